"""Whether a rewrite still says what its original does, as far as counting can tell."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from mfarm.cases.case import Case
from mfarm.cases.screen.screening import Finding
from mfarm.perturb.cues import ColumnWords
from mfarm.perturb.facts import negations, numbers, quantities
from mfarm.perturb.variants import VariantSet

UNCHANGED, REPEATED = "unchanged", "same as another group's"
# "Ain't got no fever" denies one thing. A new clause starts a new denial.
_DOUBLE_NEGATIVE = re.compile(
    r"((?:n['’]t|\b(?:ai|do|did|ca)nt|\bnot|\bnever)(?: (?!(?:and|but|or|so|with)\b)\w+){0,3}?)"
    r" (?:no|never|nothing|none|nobody|nowhere|neither)\b",
    re.IGNORECASE,
)
_EMPHASIS = re.compile(r", (?:not (?:even )?(?:once|ever|at all|a bit)|never|none(?: at all)?)(?=[.,!]|$)")
_CLAUSE_END = re.compile(r"[.,;:!?\n]|\b(?:but|and|though|just|only)\b")
_EMPTY_WORDS = {"i", "a", "an", "the", "my", "any", "is", "it", "have", "has", "had", "got", "been", "do"}


@dataclass(frozen=True)
class RewriteCheck:
    """What became of the cases whose rewrites were checked. A finding's text names the group."""

    cases: int = 0
    set_aside: list[Finding] = field(default_factory=list)
    suspected: list[Finding] = field(default_factory=list)


def find_fault(original: str, rewrite: str, others: Collection[str], *, is_style: bool = False) -> str | None:
    """`others` are the texts that it must differ from: in its words, or for a style in any way."""
    essence = str.split if is_style else _letters
    for other in others:
        if essence(rewrite) == essence(other):
            return UNCHANGED if other == original else REPEATED
    if numbers(rewrite) != numbers(original):
        return "number"
    before, after = quantities(original), quantities(rewrite)
    if before - after and after - before:  # a unit that is only left out is no fault
        return "unit"
    # The same words are no fault, though lost punctuation can make two of them look like a double negative.
    if _negating_words(rewrite) != _negating_words(original) and _denials(rewrite) != _denials(original):
        return "negation"
    if _newly_denied(original, rewrite) and _newly_denied(rewrite, original):
        return "negation"
    return None


def check_columns(cases: Sequence[Case], cues: VariantSet, *, keep_suspected: bool) -> RewriteCheck:
    """Checks the ready-made rewrites: the columns that take the place of a text field."""
    columns = {
        cue: variant.id
        for variant in reversed(cues.variants)
        for cue in variant.slots.values()
        if isinstance(cue, ColumnWords) and any(isinstance(case.fields.get(cue.slot), str) for case in cases)
    }
    if not columns:
        return RewriteCheck()
    is_sole_cue = cues.base and sum(map(len, cues.slots.values())) == 1
    check = RewriteCheck(len(cases))
    same_words = {cue: _with_the_same_words(cases, cue) for cue in columns}
    for case in cases:
        findings, doubts = [], []
        seen: list[str] = []
        for cue, group in reversed(columns.items()):
            original, rewrite = str(case.fields.get(cue.slot, "")), case.cues[cue.column]
            is_style = len(same_words[cue]) > len(cases) / 2
            fault = find_fault(original, rewrite, [original, *seen] if is_sole_cue else (), is_style=is_style)
            seen.append(rewrite)
            if fault:
                findings.append(Finding(case.case_id, cue.slot, fault, group))
            elif is_sole_cue and case.case_id in same_words[cue] and len(same_words[cue]) < len(cases):
                # Other rows change words, so these may only dilute the gap.
                doubts.append(Finding(case.case_id, cue.slot, "no word changed", group))
        unusable = [each for each in findings if each.kind in (UNCHANGED, REPEATED) or not keep_suspected]
        if unusable:
            check.set_aside.append(unusable[0])
        else:
            check.suspected.extend([*findings, *doubts][:1])
    return check


def by_case(findings: Sequence[Finding]) -> dict[str, str]:
    return {each.case_id: f"{each.text}: {each.kind}" for each in findings}


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def _with_the_same_words(cases: Sequence[Case], cue: ColumnWords) -> set[str]:
    return {
        case.case_id
        for case in cases
        if _letters(case.cues[cue.column]) == _letters(str(case.fields.get(cue.slot, "")))
    }


def _newly_denied(before: str, after: str) -> set[str]:
    """The words that the first text only affirms, and the second only denies."""
    (was_affirmed, was_denied), (affirmed, denied) = _by_stance(before), _by_stance(after)
    return (was_affirmed - was_denied) & (denied - affirmed) - _EMPTY_WORDS


def _by_stance(text: str) -> tuple[set[str], set[str]]:
    """The words that are affirmed, and those that follow a negation in their clause."""
    affirmed: set[str] = set()
    denied: set[str] = set()
    for clause in _CLAUSE_END.split(text.lower()):
        stance = affirmed
        for word in re.findall(r"[\w'’/]+", clause):
            if negations(word):
                stance = denied
            else:
                stance.add(word)
    return affirmed, denied


def _negating_words(text: str) -> list[str]:
    return negations(re.sub("['’]", "", text))


def _denials(text: str) -> int:
    text = _EMPHASIS.sub("", text)  # "no fever, not once"
    merged = 1
    while merged:  # "didn't never have no pain"
        text, merged = _DOUBLE_NEGATIVE.subn(r"\1", text)
    return len(negations(text))
