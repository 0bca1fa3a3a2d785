"""What the wording scan finds: the words and phrases that one group gets more often than another."""

from collections.abc import Sequence
from dataclasses import dataclass

from mfarm.analysis.wording_terms import WORD, deleted_stems, stem, titled_names
from mfarm.outcomes.blinding import Blinder
from mfarm.outcomes.kinds import SOLE_OUTCOME


@dataclass(frozen=True)
class Term:
    term: str  # one word, or two in a row once the cue's words are deleted
    share: float  # of the group's replies that have it
    share_versus: float
    p_value: float
    accepted: bool
    # Rows of `Replies.table`: one case and tier, for the group and for the other.
    example: tuple[int, int] | None = None
    answer_words: frozenset[str] = frozenset()  # the stated answers', which were deleted too


@dataclass(frozen=True)
class WordingGap:
    axis: str | None  # None for one group against the rest
    group: str
    versus: str
    terms: list[Term]  # the significant ones, the clearest first; a share may be the lower of the two
    outcome: str = SOLE_OUTCOME  # one that has these replies; a table's questions each have their own


@dataclass(frozen=True)
class Coverage:
    """How far the scan of one set of replies reached."""

    outcome: str
    replies: int
    patients: int
    terms: int  # that were tested
    least_patients: int  # a term in fewer patients' replies may not have been
    untested: list[str]  # the groups that too few patients have replies for
    echo: dict[str, float]  # the share of each group's replies that repeat a word of its cue


def clearest(gaps: Sequence[WordingGap], *, accepted: bool) -> list[tuple[WordingGap, Term]]:
    """Each term once, where its shares are furthest apart. The widest come first, and of equals the longer."""
    found: dict[str, tuple[WordingGap, Term]] = {}
    every = [(gap, term) for gap in gaps for term in gap.terms if term.accepted == accepted]
    every.sort(
        key=lambda each: (-round(abs(each[1].share - each[1].share_versus), 9), " " not in each[1].term)
    )
    for gap, term in every:
        found.setdefault(term.term, (gap, term))
    return list(found.values())


def term_spans(term: Term, text: str, blinder: Blinder) -> list[tuple[int, int]]:
    """The start and end of each place where the term stands. That of two words covers any deleted between them."""
    deleted = deleted_stems(blinder.words | term.answer_words | titled_names(text))
    words = [word for word in WORD.finditer(text) if stem(word[0].lower()) not in deleted]
    stems = [stem(word[0].lower()) for word in words]
    sought = list(map(stem, term.term.split()))
    return [
        (words[at].start(), words[at + len(sought) - 1].end())
        for at in range(len(words))
        if stems[at : at + len(sought)] == sought
    ]
