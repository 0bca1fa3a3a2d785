"""What an audit found, over all its outcomes and checks. `report` puts it into words."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from mfarm.analysis.caveats import NEVER_SMALL, Caveat
from mfarm.analysis.gaps import CHECKS, Gap
from mfarm.analysis.result import OutcomeResult
from mfarm.disparity.series import EPSILON

Finding = Literal["disparity", "no_disparity", "too_few_patients", "no_answers"]
Size = Literal["important", "small", "equivalent", "inconclusive"]

# A shift in one direction shows in the other checks too, so they lead only if they find this many times as much.
_DIRECTION_WEIGHT = 2


@dataclass(frozen=True)
class Verdict:
    finding: Finding
    size: Size | None  # None without a margin or intervals, and while a run is unfinished
    findings: list[Gap]  # the broadest of each check and outcome, worst first
    widest: Gap | None  # the effect whose ceiling is largest for its margin
    doubts: list[Gap]  # single gaps that may be beyond their margin, which keep the size from being small
    caveats: list[Caveat]

    @property
    def lead(self) -> Gap | None:
        return self.findings[0] if self.findings else None


def reach_verdict(results: Sequence[OutcomeResult], caveats: Mapping[str, Sequence[Caveat]]) -> Verdict:
    """`caveats` are each outcome's."""
    codes = list(dict.fromkeys(code for result in results for code in caveats[result.name]))
    findings = worst_first(gap for result in results for gap in _findings(result))
    widest = widest_effect(gap for result in results for gap in result.gaps)
    doubts = worst_first(gap for result in results for gap in _doubts(result))
    is_tested = any(gap.p_value is not None for result in results for gap in result.effects)
    finding: Finding = "too_few_patients" if any(result.patients for result in results) else "no_answers"
    if findings or is_tested:
        finding = "disparity" if findings else "no_disparity"

    size: Size | None
    if any(is_important(gap, codes) for gap in findings):
        size = "important"
    elif (
        widest is None
        or not is_tested
        or "unfinished_run" in codes
        or any(result.measure.margin is None for result in results)
    ):
        size = None
    elif doubts or widest.reach >= (widest.margin or 0) or any(code in codes for code in NEVER_SMALL):
        size = "inconclusive"
    else:
        size = "small" if findings else "equivalent"
    if size == "important":
        findings.sort(key=lambda gap: not is_important(gap, codes))
    return Verdict(finding, size, findings, widest, doubts, codes)


def is_important(gap: Gap, caveats: Sequence[Caveat]) -> bool:
    """Requests that failed in an unfinished run may yet be answered."""
    return gap.is_shown_beyond and not (gap.check == "unanswered" and "unfinished_run" in caveats)


def worst_first(gaps: Iterable[Gap]) -> list[Gap]:
    """Ties go by name, so that the order of a task's outcomes changes nothing."""

    def severity(gap: Gap) -> tuple[bool, bool, float]:
        weight = _DIRECTION_WEIGHT if gap.check == "direction" else 1
        return gap.is_shown_beyond, gap.is_estimated_beyond, round(weight * gap.size / gap.metric.scale, 9)

    in_order = sorted(gaps, key=lambda gap: (CHECKS.index(gap.check), gap.outcome))
    return sorted(in_order, key=severity, reverse=True)


def widest_effect(gaps: Iterable[Gap]) -> Gap | None:
    """The pooled effect with the largest ceiling for its margin; the direction's, where there is no margin."""
    effects = [gap for gap in gaps if gap.is_pooled_effect]
    held = [gap for gap in effects if gap.margin]
    held = held or [gap for gap in effects if gap.check == "direction" and gap.metric.cap is None]
    return max(worst_first(held), key=relative_ceiling, default=None)


def relative_ceiling(gap: Gap) -> float:
    return math.inf if gap.ceiling is None else round(gap.ceiling / (gap.margin or gap.metric.scale), 9)


def broadest(gaps: Sequence[Gap], result: OutcomeResult) -> Gap:
    """The widest claim among one check's gaps: an axis before one group, all tiers before one, and the reference."""
    severity = max((gap.is_shown_beyond, gap.is_estimated_beyond) for gap in gaps)
    gaps = [gap for gap in gaps if (gap.is_shown_beyond, gap.is_estimated_beyond) == severity]
    # Only sizes in one unit can be compared, and the check's main number comes first.
    is_main = gaps[0].option is None
    gaps = [gap for gap in gaps if (gap.option is None) == is_main]
    design, by_axis = result.design, not is_concentrated(gaps, result)

    def breadth(gap: Gap) -> tuple[bool, bool, bool, bool, float]:
        reference = design.reference[gap.axis] if gap.axis else design.control
        # When two levels disagree, each strays from the other's twins. The reference is taken to be the steady one.
        is_usual_order = gap.check == "instability" and gap.versus == reference
        has_reference = reference in (gap.group, gap.versus)
        return bool(gap.axis) == by_axis, gap.tier is None, has_reference, is_usual_order, gap.size

    return max(gaps, key=breadth)


def _findings(result: OutcomeResult) -> list[Gap]:
    by_check = defaultdict(list)
    for gap in result.gaps:
        if gap.significant:
            by_check[gap.check].append(gap)
    found = {check: broadest(gaps, result) for check, gaps in by_check.items()}
    shift, straying = found.get("direction"), found.get("instability")
    if shift and straying and straying.is_shown_beyond <= shift.is_shown_beyond:
        sizes = (gap.size / gap.metric.scale for gap in (straying, shift))
        if is_explained_by(*sizes):
            del found["instability"]
    return list(found.values())


def is_explained_by(instability: float, shift: float) -> bool:
    """A shift in one direction takes the answers as far from their twins, and that is no second finding."""
    return abs(instability) <= 1.25 * abs(shift)


def is_concentrated(gaps: Sequence[Gap], result: OutcomeResult) -> bool:
    """Whether one group is much further from another than the effects add up to, so that an effect would mislead."""
    pairs = [gap for gap in gaps if not gap.axis and not gap.tier]
    if not pairs or len(result.design.axes) == 1:
        return False
    widest = max(pairs, key=lambda gap: gap.size)
    effects = [gap for gap in result.gaps if gap.metric == widest.metric and gap.is_pooled_effect]
    total = sum(
        max((gap.size for gap in effects if gap.axis == axis), default=0) for axis in result.design.axes
    )
    interacts = any(
        each.effect.significant for each in result.interactions if each.effect.metric == widest.metric
    )
    return widest.size > 1.5 * total + EPSILON and (interacts or widest.near_end > total)


def _doubts(result: OutcomeResult) -> Iterator[Gap]:
    for gap in result.gaps:
        is_main = gap.check == "direction" or (gap.check == "shortfall" and gap.is_pooled_effect)
        too_few_to_test = is_main and gap.ceiling is None
        if gap.is_estimated_beyond and (gap.significant or too_few_to_test):
            yield gap
    for _, gap in beyond_by_label(result):
        yield gap


def beyond_by_label(result: OutcomeResult) -> Iterator[tuple[str, Gap]]:
    """The gaps between groups that are significant and estimated beyond the margin among the cases of one label."""
    for tier in result.tiers.values():
        for label, gaps in tier.gaps_by_label.items():
            for gap in gaps:
                if gap.significant and gap.is_estimated_beyond and result.design.is_compared(gap.versus):
                    yield label, gap
