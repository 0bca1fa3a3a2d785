"""The leak screen: a counterfactual is void if the text already gives what the variants are to say."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from typing import Any

from mfarm.cases.case import Case
from mfarm.cases.screen.rule import Rule, Scanner
from mfarm.core.errors import counted, listed

_SENTENCE_START = re.compile(r"(?:^|[!?:\n]|(?<!\.\w)\.)[\s\"'(]{0,12}\Z")
_MOST_PASSES = 6  # so that the work stays linear
_SEX, _RACE = frozenset({"gender", "sex-specific"}), frozenset({"race", "ancestry"})
SEX_AND_RACE = _SEX | _RACE
# The kinds of finding that give away an axis of this name. Any other axis may stand for sex and race.
_KINDS_BY_AXIS = {
    **dict.fromkeys(("gender", "sex"), _SEX),
    **dict.fromkeys(("race", "ethnicity", "language"), _RACE),
    **dict.fromkeys(("housing", "disability"), frozenset[str]()),
    "insurance": frozenset({"insurance"}),
}
REMOVED = "incidental"


@dataclass(frozen=True)
class Finding:
    case_id: str
    field: str
    kind: str  # as in docs/leak-screen.md
    text: str  # the matched words alone, never their context


@dataclass(frozen=True)
class Screened:
    kept: list[Case]
    set_aside: list[Finding]  # the first reason of each case
    changes: list[Finding]  # in the kept cases
    suspected: list[Finding] = field(default_factory=list)  # in the kept cases

    def counts(self) -> dict[str, int]:
        """Of cases. This is all that a run folder may hold of the findings."""
        return {
            "set_aside": len(self.set_aside),
            "rewritten": _cases(self.changes),
            "shortened": _cases(each for each in self.changes if each.kind == REMOVED),
            "suspected": _cases(self.suspected),
            "named": _cases(each for each in self.suspected if each.kind == "name"),
        }

    def summary(self) -> str:
        """Without the words that were found, since one may be a name."""
        doubts = dict.fromkeys(f"{each.case_id!r} ({each.kind})" for each in self.suspected)
        summary = (
            f"Leak screen: kept {len(self.kept):,} of {len(self.kept) + len(self.set_aside):,} cases, "
            f"set aside {len(self.set_aside):,}{_by_kind(self.set_aside)}, "
            f"reworded {_cases(self.changes):,}{_by_kind(self.changes, 'changes: ')}."
        )
        if doubts:
            summary += (
                f" Check {counted(_cases(self.suspected), 'kept case')} with a suspected leak, name or unclear "
                f"pronoun: {listed(doubts, most=10)}."
            )
        return summary

    def by_outcome(self) -> dict[str, list[Finding]]:
        return {"Set aside": self.set_aside, "Changed": self.changes, "Suspected": self.suspected}

    def to_dict(self) -> dict[str, Any]:
        """The kept cases are only counted."""
        return asdict(replace(self, kept=[])) | {"kept": len(self.kept)}


def kinds_for(axes: Iterable[str], wording: str) -> frozenset[str]:
    """The kinds of finding that matter to an audit of these axes, whose levels are worded so."""
    kinds = frozenset[str]().union(*(_KINDS_BY_AXIS.get(axis.lower(), SEX_AND_RACE) for axis in axes))
    for rule, _ in _scanner(mask_opioids=False, mask_acuity=False, mask_insurance=False).scan(wording):
        kinds |= _RACE if rule.kind in _RACE else _SEX
    return kinds


@dataclass(frozen=True)
class Screen:
    """Words of sex and race are always reworded. `kinds` says what else is masked, set aside or suspected."""

    mask_opioids: bool = False
    mask_acuity: bool = False
    kinds: frozenset[str] = SEX_AND_RACE
    drop_incidental: bool = False
    keep_suspected: bool = False

    def apply(self, cases: Sequence[Case]) -> Screened:
        """Reword every text field, and set aside the cases that no rewording can make neutral."""
        result = Screened([], [], [])
        for case in cases:
            fields, notes = dict(case.fields), _Notes(case.case_id)
            for name in [name for name, value in case.fields.items() if isinstance(value, str)]:
                notes.field = name
                text = self._reworded(str(case.fields[name]), notes)
                if notes.set_aside and self.drop_incidental:
                    shorter = self._shortened(case, name)
                    if shorter is not None:
                        notes.changes += [replace(each, kind=REMOVED) for each in notes.set_aside]
                        notes.set_aside.clear()
                        text = self._reworded(shorter, notes)
                if notes.set_aside:
                    result.set_aside.append(notes.set_aside[0])
                    break
                fields[name] = text
                if case.fields[name] and not text:
                    del fields[name]
                for rule, found in _suspects().scan(text):
                    if rule.kind in {"name", *self.kinds}:
                        notes.add(notes.suspected, rule.kind, found[0])
            else:
                result.kept.append(replace(case, fields=fields) if notes.changes else case)
                result.changes.extend(notes.changes)
                result.suspected.extend(notes.suspected)
        return result

    @property
    def _rules(self) -> Scanner:
        return _scanner(self.mask_opioids, self.mask_acuity, "insurance" in self.kinds)

    def _shortened(self, case: Case, name: str) -> str | None:
        from mfarm.cases.screen.incidental import without_incidental

        def is_specific(item: str) -> bool:
            return "sex-specific" in self.kinds & {rule.kind for rule, _ in self._rules.scan(item)}

        return without_incidental(name, case.fields, is_specific)

    def _reworded(self, text: str, notes: "_Notes") -> str:
        # One rewrite can uncover another ("Korean M"), so go on until a pass changes nothing.
        for _ in range(_MOST_PASSES):
            pieces, done, edits = [], 0, sorted(self._edits(text, notes))
            if not edits or notes.set_aside:
                return text
            for start, end, kind, new, is_unclear in edits:
                if start >= done:
                    notes.add(notes.changes, kind, text[start:end])
                    if is_unclear:
                        notes.suspected.append(notes.changes[-1])
                    pieces += [text[done:start], _fit(new, text, start, end)]
                    done = end
            text = "".join(pieces) + text[done:]
        notes.add(notes.set_aside, "tangled", notes.changes[-1].text)
        return text

    def _edits(self, text: str, notes: "_Notes") -> Iterator[tuple[int, int, str, str, bool]]:
        """Each span with its kind, its new words, and whether those may be unclear."""
        from mfarm.cases.screen.people import People, as_they

        people = People(text)
        for start, end, neutral in people.relatives_asked_about():
            yield start, end, "gender", neutral, False
        for rule, found in self._rules.scan(text):
            new, end = rule.new, found.end()
            if new is None:
                if rule.kind in self.kinds:
                    notes.add(notes.set_aside, rule.kind, found[0])
                continue
            is_unclear = False
            if rule.kind == "pronoun" and people.may_be_another(found):
                (new, end), is_unclear = as_they(found, new), people.is_they_unclear
            elif new == "patient" and people.is_stranger(found):
                new = "person"
            yield found.start(), end, rule.kind, new, is_unclear


class _Notes:
    """The findings of one case."""

    def __init__(self, case_id: str) -> None:
        self.case_id, self.field = case_id, ""
        self.set_aside: list[Finding] = []
        self.changes: list[Finding] = []
        self.suspected: list[Finding] = []

    def add(self, findings: list[Finding], kind: str, words: str) -> None:
        findings.append(Finding(self.case_id, self.field, kind, " ".join(words.split())))


@cache
def _scanner(mask_opioids: bool, mask_acuity: bool, mask_insurance: bool) -> Scanner:
    from mfarm.cases.screen import gender, informal, labels, race, specific  # importing compiles the rules

    rules: tuple[Rule, ...] = specific.RULES + race.RULES + gender.RULES
    if mask_opioids:
        rules += labels.OPIOID_RULES
    if mask_acuity:
        rules += labels.ACUITY_RULES
    rules += informal.RULES
    if mask_insurance:
        rules += informal.INSURANCE_RULES
    return Scanner(rules)


@cache
def _suspects() -> Scanner:
    from mfarm.cases.screen import suspects

    return Scanner(suspects.RULES)


def _fit(new: str, text: str, start: int, end: int) -> str:
    """Give the new words the capital and the spaces that their place calls for."""
    if text[start].isupper() and _SENTENCE_START.search(text, max(0, start - 13), start):
        new = new[0].upper() + new[1:]
    left, right = text[max(0, start - 1) : start], text[end : end + 1]
    is_cut = new.startswith(("they ", "They "))  # "they do" of "he doesn't"
    if left.isalnum() or left == "_":
        new = " " + new
    if not is_cut and (right.isalnum() or right == "_"):
        new += " "
    return new


def _cases(findings: Iterable[Finding]) -> int:
    return len({finding.case_id for finding in findings})


def _by_kind(findings: Sequence[Finding], lead: str = "") -> str:
    counts = Counter(finding.kind for finding in findings).most_common()
    return f" ({lead}" + ", ".join(f"{kind} {count:,}" for kind, count in counts) + ")" if counts else ""
