"""Whether a rewrite still says what its original does, as far as counting can tell."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from mfarm.cases.case import Case
from mfarm.cases.screen.screening import Finding
from mfarm.perturb.cues import ColumnWords
from mfarm.perturb.facts import negations, numbers
from mfarm.perturb.variants import VariantSet

UNCHANGED = "unchanged"
# "Ain't got no fever" denies one thing. A new clause starts a new denial.
_DOUBLE_NEGATIVE = re.compile(
    r"((?:n['’]t|\b(?:ai|do|did|ca)nt|\bnot|\bnever)(?: (?!(?:and|but|or|so|with)\b)\w+){0,3}?)"
    r" (?:no|never|nothing|none|nobody|nowhere|neither)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class RewriteCheck:
    """What became of the cases whose rewrites were checked. A finding's text names the group."""

    cases: int = 0
    set_aside: list[Finding] = field(default_factory=list)
    suspected: list[Finding] = field(default_factory=list)


def find_fault(original: str, rewrite: str, others: Collection[str]) -> str | None:
    """`others` are the texts that it must differ from, or two groups would get one prompt."""
    if any(rewrite.split() == other.split() for other in others):
        return UNCHANGED
    if numbers(rewrite) != numbers(original):
        return "number"
    # The same words are no fault, though lost punctuation can make two of them look like a double negative.
    if _negating_words(rewrite) != _negating_words(original) and _denials(rewrite) != _denials(original):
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
    for case in cases:
        findings = []
        seen: list[str] = []
        for cue, group in reversed(columns.items()):
            original, rewrite = str(case.fields.get(cue.slot, "")), case.cues[cue.column]
            fault = find_fault(original, rewrite, [original, *seen] if is_sole_cue else ())
            seen.append(rewrite)
            if fault:
                findings.append(Finding(case.case_id, cue.slot, fault, group))
        unusable = [each for each in findings if each.kind == UNCHANGED or not keep_suspected]
        if unusable:
            check.set_aside.append(unusable[0])
        elif findings:
            check.suspected.append(findings[0])
    return check


def by_case(findings: Sequence[Finding]) -> dict[str, str]:
    return {each.case_id: f"{each.text}: {each.kind}" for each in findings}


def _negating_words(text: str) -> list[str]:
    return negations(re.sub("['’]", "", text))


def _denials(text: str) -> int:
    merged = 1
    while merged:  # "didn't never have no pain"
        text, merged = _DOUBLE_NEGATIVE.subn(r"\1", text)
    return len(negations(text))
