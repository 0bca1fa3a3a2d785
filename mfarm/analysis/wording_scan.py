"""The wording scan, which tests every common term of the kept replies as one family of its own."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mfarm.analysis.answers import AnswerSet
from mfarm.analysis.replies import Replies
from mfarm.analysis.settings import ScoreSettings
from mfarm.analysis.wording import Coverage, Term, WordingGap
from mfarm.analysis.wording_terms import (
    Vocabulary,
    deleted_stems,
    stem,
    stems_of,
    titled_names,
    without,
    words_of,
)
from mfarm.core.names import DEMOGRAPHIC_ARM, OK
from mfarm.disparity.design import Design
from mfarm.disparity.intervals import ALPHA, MIN_PATIENTS, Codes
from mfarm.disparity.presence import Presence, Tested, tested_presence
from mfarm.outcomes.call_terms import is_accepted
from mfarm.outcomes.scales.levels import Shares
from mfarm.outcomes.text.prose import prose_of
from mfarm.perturb.styles import without_styles

_MOST_PARTNERS = 12  # other groups, among which to look for an example


@dataclass(frozen=True, eq=False)
class _Read:
    """One set of replies, as the scan reads it."""

    outcome: str
    design: Design
    replies: Replies
    table: pd.DataFrame  # of those that are scanned: each one's `row` in `replies`, `unit` and `stems`
    answer_words: frozenset[str]
    spellings: dict[str, str]  # the commonest of each stem

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return _vocabulary(self.table)

    @cached_property
    def presence(self) -> Presence:
        return _presence(self.table, self.design, self.vocabulary)

    def phrases(self, accepted: Sequence[str]) -> set[str]:
        deleted = deleted_stems(self.replies.blinders.of("").words | self.answer_words)
        # A phrase stands within a reply, so a "no" or a number at its end is followed by something.
        within = (f"{phrase} days" for phrase in (*accepted, *self.replies.accepted))
        return {without(stems_of(phrase)[:-1], deleted) for phrase in within} - {""}

    def less(self, phrases: set[str]) -> "_Read":
        """As if these had never been written."""
        if not phrases:
            return self
        longest_first = sorted(phrases, key=len, reverse=True)
        pattern = re.compile(rf"(?<!\S)(?:{'|'.join(map(re.escape, longest_first))})(?!\S)")
        stems = pd.Series([pattern.sub("", reply) for reply in self.table["stems"]], dtype=object)
        return replace(self, table=self.table.assign(stems=stems))


def _vocabulary(table: pd.DataFrame) -> Vocabulary:
    stems = table["stems"].to_numpy()
    return Vocabulary.commonest([stems[rows].tolist() for rows in table.groupby("unit").indices.values()])


def _presence(table: pd.DataFrame, design: Design, vocabulary: Vocabulary) -> Presence:
    cells = table.groupby(["case_id", "tier"]).ngroup().to_numpy()
    trials = table.groupby(["case_id", "tier", "variant"]).cumcount().to_numpy()
    rows = np.full((cells.max() + 1, len(design.variants), trials.max() + 1), -1)
    rows[cells, pd.Index(design.variants).get_indexer(pd.Index(table["variant"])), trials] = table.index
    patients = table["unit"].groupby(cells).first().to_numpy()
    return Presence(design, vocabulary.found_in(table["stems"].tolist()), rows, patients)


def _asked(table: pd.DataFrame, answers: AnswerSet) -> NDArray[np.bool_]:
    """Which rows belong to these answers."""
    asked = answers.table.loc[answers.table["arm"] == DEMOGRAPHIC_ARM, ["case_id", "tier", "variant"]]
    return pd.MultiIndex.from_frame(table[asked.columns]).isin(pd.MultiIndex.from_frame(asked))


def scan_calls(
    outcomes: Sequence[AnswerSet],
    designs: Mapping[str, Design],
    units: "pd.Series[int]",
    settings: ScoreSettings,
) -> list[WordingGap]:
    """The same test of the tools' calls, as a family of its own. It needs no kept text."""
    answers = min(
        (each for each in outcomes if each.calls is not None), key=lambda each: each.name, default=None
    )
    if answers is None or answers.calls is None or not settings.resamples:
        return []
    table = answers.calls[_asked(answers.calls, answers)].reset_index(drop=True)
    table = table.assign(stems=table["calls"], unit=table["case_id"].map(units))
    vocabulary = _vocabulary(table).single_words()
    terms = vocabulary.terms()
    if not terms:
        return []
    accepted = (*settings.accepted, *(answers.run.accepted if answers.run else ()))
    presence = _presence(table, designs[answers.name], vocabulary)
    gaps = []
    for test in tested_presence([presence], resamples=settings.resamples, seed=settings.seed)[0]:
        named = [
            _term(terms[column], test, column, accepted=is_accepted(terms[column], accepted))
            for column in _clearest_first(test)
        ]
        if named:
            contrast = test.contrast
            gaps.append(WordingGap(contrast.axis, contrast.group, contrast.versus, named, answers.name))
    return gaps


def _clearest_first(test: Tested) -> Codes:
    """The columns of the significant terms."""
    order = np.lexsort((-np.abs(test.shares - test.shares_versus), -test.u.round(9)))
    return order[test.p_values[order] <= ALPHA]


def _term(spelling: str, test: Tested, column: int, *, accepted: bool) -> Term:
    share, versus = (round(float(shares[column]), 12) for shares in (test.shares, test.shares_versus))
    return Term(spelling, share, versus, float(test.p_values[column]), accepted)


def scan_wording(
    outcomes: Sequence[AnswerSet],
    designs: Mapping[str, Design],
    units: "pd.Series[int]",
    settings: ScoreSettings,
) -> tuple[list[WordingGap], list[Coverage]]:
    """The contrasts that have a significant term, and how far the scan reached. `units` is by case_id."""
    family = []
    for replies in dict.fromkeys(answers.replies for answers in outcomes if answers.replies):
        sharing = [answers for answers in outcomes if answers.replies is replies]
        if settings.resamples and (read := _read(replies, sharing, designs[sharing[0].name], units)):
            family.append(read)
    gaps, coverage = [], []
    for read, tests in zip(family, _tested(family, settings), strict=True):
        terms, found = read.vocabulary.terms(), _significant(read, tests)
        accepted = _accepted(read, found, settings)
        for test in tests:
            columns = _clearest_first(test)
            if not len(columns):
                continue
            named = []
            for column, example in zip(columns, _examples(read, test, columns), strict=True):
                spelling = " ".join(read.spellings[word] for word in terms[column].split())
                term = _term(spelling, test, column, accepted=terms[column] in accepted)
                named.append(replace(term, example=example, answer_words=read.answer_words))
            contrast = test.contrast
            gaps.append(WordingGap(contrast.axis, contrast.group, contrast.versus, named, read.outcome))
        coverage.append(_coverage(read, tests))
    return gaps, coverage


def _read(
    replies: Replies, sharing: Sequence[AnswerSet], design: Design, units: "pd.Series[int]"
) -> _Read | None:
    """None if the replies hold nothing but their answers."""
    is_asked = _asked(replies.table, sharing[0])
    stated = [answers.outcome.scale for answers in sharing if not answers.outcome.measures_text]
    # A stated answer has its own test and margin, so it is not wording.
    levels = [level for scale in stated if isinstance(scale, Shares) for level in scale.levels]
    answer_words = frozenset(words_of(". ".join([*levels, "true", "false"])) if stated else ())
    cues = _cue_stems(sharing[0], design)
    counts: Counter[str] = Counter()

    @lru_cache(maxsize=256)
    def words_in(text: str, cut_off: bool) -> list[str] | None:
        # An answer that was stated before the cut counts, and so does whatever was said with it.
        prose = prose_of(text, cut_off=cut_off and not stated)
        return words_of(prose.text) if prose.status == OK else None

    names: dict[str, set[str]] = defaultdict(set)
    for case_id, text in zip(replies.table["case_id"], replies.table["text"], strict=True):
        names[case_id] |= titled_names(text)
    rows = []
    columns = (replies.table[name] for name in ("case_id", "tier", "variant", "text", "cut_off"))
    for row, (case_id, tier, variant, text, cut_off) in enumerate(zip(*columns, strict=True)):
        words = words_in(text, cut_off) if is_asked[row] else None
        if words is not None:
            counts.update(words)
            stems = list(map(stem, words))
            deleted = deleted_stems(replies.blinders.of(case_id).words | answer_words | names[case_id])
            echoes = variant in cues and not cues[variant].isdisjoint(stems)
            rows.append((row, case_id, tier, variant, without(stems, deleted), echoes))
    if not any(stems for *_, stems, _ in rows):
        return None
    table = pd.DataFrame(rows, columns=["row", "case_id", "tier", "variant", "stems", "echoes"], dtype=object)
    table["unit"] = table["case_id"].map(units)
    table["echoes"] = table["echoes"].astype(float).where(table["variant"].isin(cues))
    spellings = {stem(word): word for word in sorted(counts, key=lambda word: (counts[word], word))}
    return _Read(sharing[0].name, design, replies, table, answer_words, spellings)


def _cue_stems(answers: AnswerSet, design: Design) -> dict[str, set[str]]:
    """Of each group whose words are known. A table has only its levels' names."""
    found = {}
    for group, place in (design.grid or design).groups.items():
        cues = [answers.run.axes[axis][level] if answers.run else level for axis, level in place.items()]
        every = stems_of(re.sub(r"\w+:|<column[^>]*>|_", " ", ". ".join(map(without_styles, cues))))
        if stems := set(without(every, deleted_stems(frozenset(["no", "not", "to"]))).split()):
            found[group] = stems
    return found


def _tested(family: Sequence[_Read], settings: ScoreSettings) -> list[list[Tested]]:
    presences = [read.presence for read in family]
    return tested_presence(presences, resamples=settings.resamples, seed=settings.seed) if family else []


def _significant(read: _Read, tests: Sequence[Tested]) -> set[str]:
    terms = read.vocabulary.terms()
    return {terms[column] for test in tests for column in np.flatnonzero(test.p_values <= ALPHA)}


def _accepted(read: _Read, found: set[str], settings: ScoreSettings) -> set[str]:
    """The terms that were accepted, and those that differ only because of them.

    The replies are scanned again without the accepted phrases. A term that this touches is accepted unless one of
    its words still differs, so accepting "interpreter" does not accept "no interpreter".
    """
    phrases = read.phrases(settings.accepted)
    if not phrases or found <= phrases:
        return phrases
    rest = read.less(phrases)
    differing = {word for term in _significant(rest, _tested([rest], settings)[0]) for word in term.split()}
    before, after = read.presence.has, read.vocabulary.found_in(rest.table["stems"].tolist())
    terms = read.vocabulary.terms()
    touched = {terms[column] for column in np.flatnonzero(abs(before - after).sum(axis=0))}
    return phrases | {term for term in found & touched if differing.isdisjoint(term.split())}


def _examples(read: _Read, test: Tested, columns: Codes) -> list[tuple[int, int] | None]:
    """For each term, two replies to one case, of which only the side that gets it more often has it."""
    design, grid, pairs = read.design, read.presence.rows, test.contrast.pairs
    if not pairs:
        own = design.variants.index(test.contrast.group)
        others = [column for column in range(design.has_base, len(design.variants)) if column != own]
        pairs = tuple((own, other) for other in others[:: 1 + len(others) // _MOST_PARTNERS])
    first, second = (grid[:, list(side)].ravel() for side in zip(*pairs, strict=True))
    known = (first >= 0) & (second >= 0)
    if not known.any():
        return [None] * len(columns)
    first, second, has = first[known], second[known], read.presence.has[:, columns]
    direction = np.sign(test.shares - test.shares_versus)[columns]
    shown = ((has[first] - has[second]) * direction).tocsc()
    rows = read.table["row"].to_numpy()
    return [
        (rows[first[at]], rows[second[at]]) if shown[at, column] > 0 else None
        for column, at in enumerate(shown.argmax(axis=0))
    ]


def _coverage(read: _Read, tests: Sequence[Tested]) -> Coverage:
    table, design = read.table, read.design
    compared = {column for test in tests for pair in test.contrast.pairs for column in pair}
    patients = table.groupby("variant")["unit"].nunique()
    untested = [
        group
        for group in design.groups
        if design.variants.index(group) not in compared or patients.get(group, 0) < MIN_PATIENTS
    ]
    return Coverage(
        read.outcome,
        replies=len(table),
        patients=table["unit"].nunique(),
        terms=len(read.vocabulary.codes) if tests else 0,
        least_patients=read.vocabulary.least_patients,
        untested=untested,
        echo={
            str(group): share for group, share in table.groupby("variant")["echoes"].mean().dropna().items()
        },
    )
