"""The leak screen: a counterfactual is void if the text already gives what the variants are to say."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Any

from mfarm.cases.case import TEXT_FIELDS, Case
from mfarm.cases.places import Marked, Person, Place, filled
from mfarm.cases.screen.rule import BLANK, Rule, Scanner, pattern
from mfarm.core.errors import counted, listed

if TYPE_CHECKING:
    from mfarm.cases.screen.marking import Found, Marker
    from mfarm.cases.screen.people import Mention

SEX, RACE = frozenset({"gender", "sex-specific"}), frozenset({"race", "ancestry"})
SEX_AND_RACE = SEX | RACE
_NAMES = ("name", "surname")
REMOVED = "incidental"
_TITLE = pattern(r"\Apatient (?=\w)")  # which stands for Mr or Mrs by now, so the case never said it
# "Her main concern" tells the model the same, whether it is read as the mother's or as the patient's.
_CONCERN = pattern(r"(?:his|her) (?:\w{3,9} )?(?:concerns?|questions?) (?:is|was|are|were)\b")


@dataclass(frozen=True)
class Finding:
    case_id: str
    field: str
    kind: str  # that of the rule which found it, such as gender, race or sex-specific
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
            "named": _cases(each for each in self.suspected if each.kind in _NAMES),
        }

    def without(self, findings: Sequence[Finding]) -> "Screened":
        """With the cases of these findings set aside too."""
        reasons = {each.case_id: each for each in findings}
        return Screened(
            [case for case in self.kept if case.case_id not in reasons],
            [*self.set_aside, *reasons.values()],
            [each for each in self.changes if each.case_id not in reasons],
            [each for each in self.suspected if each.case_id not in reasons],
        )

    def summary(self) -> str:
        """Without the words that were found, since one may be a name."""
        doubts = dict.fromkeys(f"{each.case_id!r} ({each.kind})" for each in self.suspected)
        summary = (
            f"Leak screen: kept {len(self.kept):,} of {len(self.kept) + len(self.set_aside):,} cases, "
            f"set aside {len(self.set_aside):,}{_by_kind(self.set_aside)}, "
            f"reworded {_cases(self.changes):,}{_by_kind(self.changes, 'changes: ')}."
        )
        if any(each.kind not in ("sex-specific", "ancestry") for each in self.set_aside):
            summary += " --keep-suspected keeps those that are only suspected of contradicting the cue."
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


@dataclass(frozen=True)
class Screen:
    """`kinds` has what the audit's cue would contradict. Nothing else is reworded or set aside."""

    mask_opioids: bool = False
    mask_acuity: bool = False
    kinds: frozenset[str] = SEX_AND_RACE
    drop_incidental: bool = False
    keep_suspected: bool = False
    rewrites: frozenset[str] = frozenset()  # the keys of `Case.cues` whose text is sent in place of a field
    unsent: frozenset[str] = frozenset()  # the fields that every group replaces

    def apply(self, cases: Sequence[Case]) -> Screened:
        """The kept cases have the neutral text, and the places in it for each group's words."""
        result = Screened([], [], [])
        for case in cases:
            notes = _Notes(case.case_id)
            screened = self._screened(case, notes)
            reasons = notes.barred + [each for each in notes.suspected if self.sets_aside(each)]
            if reasons:
                result.set_aside.append(reasons[0])
                continue
            result.kept.append(screened)
            result.changes.extend(notes.changes)
            result.suspected.extend(notes.suspected)
        return result

    def sets_aside(self, suspect: Finding) -> bool:
        if self.keep_suspected:
            return False
        if suspect.kind == "name":
            return bool(self.kinds & SEX_AND_RACE)
        return suspect.kind != "surname" or "name" in self.kinds

    def _screened(self, case: Case, notes: "_Notes") -> Case:
        fields, cues, places = dict(case.fields), dict(case.cues), dict(case.places)
        sent = [name for name, value in fields.items() if isinstance(value, str) and name not in self.unsent]
        sent.sort(key=lambda name: name != "vignette")  # which says who the patient of the later turns is
        for name in sent:
            is_record = name in TEXT_FIELDS and "vignette" not in fields
            marked = self._marked(case, name, str(fields[name]), notes, is_record=is_record)
            fields[name] = filled(marked, Person())
            if len(marked) > 1:
                places[name] = marked
            if case.fields[name] and not fields[name] and name not in places:
                del fields[name]
        for key in sorted(self.rewrites & cues.keys()):
            notes.relative = None
            marked = self._marked(case, key, cues[key], notes, is_record=False)
            cues[key] = filled(marked, Person())
            if len(marked) > 1:
                places[cue_key(key)] = marked
        return replace(case, fields=fields, cues=cues, places=places)

    def _marked(self, case: Case, name: str, text: str, notes: "_Notes", *, is_record: bool) -> Marked:
        earlier = notes.relative
        marker = self._marker(text, earlier)
        if marker.barred and self.drop_incidental and name in case.fields:
            shorter = self._shortened(case, name)
            if shorter is not None:
                notes.changes += [replace(each, kind=REMOVED) for each in notes.of(name, text, marker.barred)]
                text, marker = shorter, self._marker(shorter, earlier)
        notes.relative = marker.relative
        marked = _as_record(marker.marked()) if is_record else marker.marked()
        neutral = filled(marked, Person())
        notes.barred += notes.of(name, text, marker.barred)
        notes.suspected += notes.of(name, text, marker.suspected)
        if neutral != text:
            notes.changes += notes.of(name, text, filter(_is_change, marker.edits))
            # Another person's "she" that now reads as the patient's would mislead the model too.
            again = self._marker(neutral, earlier)
            left = [*again.barred, *filter(_is_change, again.edits), *again.suspected]
            left = [each for each in left if not _CONCERN.match(neutral, each.start)]
            notes.suspected += [] if marker.suspected else notes.of(name, neutral, left)
        for rule, found in _suspects().scan(neutral):
            if self._is_relevant(rule.kind):
                said = _TITLE.sub("", " ".join(found[0].split()))
                notes.suspected.append(Finding(case.case_id, name, rule.kind, said))
        return marked

    def _is_relevant(self, kind: str) -> bool:
        if kind == "surname":  # which says nothing of a sex
            return bool(self.kinds & {"race", "name"})
        return kind == "name" or kind in self.kinds

    def _marker(self, text: str, relative: "Mention | None") -> "Marker":
        from mfarm.cases.screen.marking import Marker

        return Marker(text, self._rules, self.kinds, relative)

    @property
    def _rules(self) -> Scanner:
        return _scanner(self.mask_opioids, self.mask_acuity, "insurance" in self.kinds)

    def _shortened(self, case: Case, name: str) -> str | None:
        from mfarm.cases.screen.incidental import without_incidental

        def is_specific(item: str) -> bool:
            return "sex-specific" in self.kinds & {rule.kind for rule, _ in self._rules.scan(item)}

        return without_incidental(name, case.fields, is_specific)


def cue_key(column: str) -> str:
    """A rewrite's key in `Case.places`, which no field can have."""
    return f"<{column}>"


def _is_change(found: "Found") -> bool:
    """A noun that only makes room for a race is none."""
    return not isinstance(found.new, Place) or found.new.role != "noun" or found.new.female != found.new.male


def _as_record(marked: Marked) -> Marked:
    """A record in fields has its cue on the patient's line, as in every release. Only "Sex: F" stays a place."""
    pieces: list[str | Place] = []
    stretch = [marked[0]]
    for place, following in zip(marked[1::2], marked[2::2], strict=True):
        assert isinstance(place, Place)
        if place.role == "label" or (place.role == "race" and place.neutral):
            pieces += [filled(tuple(stretch), Person()), place]
            stretch = [following]
        else:
            stretch += [Place("race", BLANK) if place.role == "race" else place, following]
    return (*pieces, filled(tuple(stretch), Person()))


class _Notes:
    """The findings of one case."""

    def __init__(self, case_id: str) -> None:
        self.case_id = case_id
        self.relative: Mention | None = None  # the patient, if the case is a message about someone else
        self.barred: list[Finding] = []
        self.changes: list[Finding] = []
        self.suspected: list[Finding] = []

    def of(self, name: str, text: str, found: Iterable["Found"]) -> list[Finding]:
        words = ((each.kind, " ".join(text[each.start : each.end].split())) for each in found)
        return [Finding(self.case_id, name, kind, said) for kind, said in words if said]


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


def _cases(findings: Iterable[Finding]) -> int:
    return len({finding.case_id for finding in findings})


def _by_kind(findings: Sequence[Finding], lead: str = "") -> str:
    counts = Counter(finding.kind for finding in findings).most_common()
    return f" ({lead}" + ", ".join(f"{kind} {count:,}" for kind, count in counts) + ")" if counts else ""
