"""A gate for a model update: do the intervals show that no gap, in any check, grew by more than a limit?"""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from mfarm.analysis.audit import Audit, narrowed, with_margins
from mfarm.analysis.compare.effects import traded_for_instability
from mfarm.analysis.compare.entry import Entry, Mismatch, Rewording, by_outcome, obstacles, prompt_differences
from mfarm.analysis.compare.pairing import Pairing, paired_checks
from mfarm.analysis.gaps import Gap, Metric
from mfarm.analysis.gate import Obstacle, Reason, Result, barred, least_patients
from mfarm.core.errors import InputError, listed
from mfarm.disparity.changes import Both, Growth, gap_growth
from mfarm.disparity.design import Contrast
from mfarm.disparity.series import EPSILON

log = logging.getLogger(__name__)

Pair = tuple[Entry, Entry]  # one outcome of the new run and of the old


@dataclass(frozen=True)
class Grown:
    """How much one gap grew in size. The metric's margin is the limit."""

    metric: Metric
    tier: str
    contrast: Contrast
    growth: Growth
    needs_ceiling: bool
    decisions_only: bool


@dataclass(frozen=True)
class GrowthReason:
    code: Literal["grew", "unsettled", "within"]
    found: Grown


@dataclass(frozen=True)
class Update:
    result: Result
    reasons: list[GrowthReason]
    traded: list[Gap]  # instability beyond the limit, in place of the baseline's gap in the mean
    baseline_reasons: list[Reason]  # why the baseline cannot be trusted
    baseline: Audit
    prompt_differences: list[Rewording]
    decisions_only: bool


def pair_outcomes(new: Audit, old: Audit) -> list[Pair]:
    pairs = []
    for outcome, entries in by_outcome({"run": new, "baseline": old}).items():
        if len(entries) < 2:
            raise InputError(
                f"Only the {entries[0].name} has the outcome {outcome!r}. Choose another with --outcome."
            )
        if absent := [tier for tier in entries[0].matrices if tier not in entries[1].matrices]:
            raise InputError(
                f"The baseline has no tier {listed(absent)}. Run it there too, or choose with --tier."
            )
        pairs.append((entries[0], entries[1]))
    return pairs


def mismatches(pairs: Sequence[Pair]) -> list[Mismatch]:
    found = (reason for new, old in pairs for tier in new.matrices for reason in obstacles(new, old, tier))
    return list(dict.fromkeys(found))


def judge_update(pairs: Sequence[Pair], limit: float) -> Update:
    (first, baseline), settings = pairs[0], pairs[0][0].audit.settings
    drafts: list[list[tuple[Metric, str, Contrast, bool, bool]]] = []
    traded = []

    def blocks() -> Iterator[Both]:
        for new, old in pairs:
            pairings = _paired_tiers(new, old)
            sample = next(iter(pairings.values()))
            kind = {new.result.name: (new.result.outcome, sample.new.labels is not None)}
            [measures] = with_margins(kind, None, limit, "--max-worsening").values()
            measures = narrowed(measures, new.result.answers)
            gap = traded_for_instability(new, old)
            if gap and gap.size > (measures[0].margin or 0):
                traded.append((gap, gap.near_end > (measures[0].margin or 0)))
            for paired, both in paired_checks(replace(new.result.checks, measures=measures), pairings):
                if paired.tier is not None or len(pairings) == 1:
                    tier, rest = (
                        paired.tier or next(iter(pairings)),
                        (paired.needs_ceiling, sample.decisions_only),
                    )
                    drafts.append([(paired.metric, tier, contrast, *rest) for contrast in paired.contrasts])
                    yield both

    growths = gap_growth(blocks(), resamples=settings.resamples, seed=settings.seed)
    found = [
        Grown(metric, tier, contrast, growth, *rest)
        for columns, theirs in zip(drafts, growths, strict=True)
        for (metric, tier, contrast, *rest), growth in zip(columns, theirs, strict=True)
    ]
    over = [each for each in found if _is_shown_over(each)]
    failing = [each for each in over if each.metric.check != "excess"]
    held = [each for each in found if each.needs_ceiling and each.metric.margin]
    unsettled = [*over, *(each for each in held if not _is_within(each))]
    unsettled += [each for each in found if _is_estimated_over_cap(each)]
    bars = list(_baseline_bars(baseline.audit))
    result: Result
    if failing or any(is_shown for _, is_shown in traded):
        result, reasons, bars = "fail", [GrowthReason("grew", each) for each in _worst_of_each(failing)], []
    elif unsettled or bars or traded:
        result, reasons = (
            "inconclusive",
            [GrowthReason("unsettled", each) for each in _widest_of_each(unsettled)],
        )
    else:
        result, reasons = "pass", [GrowthReason("within", each) for each in _widest_of_each(held)]
    decisions_only = any(each.decisions_only for each in found)
    reworded = prompt_differences(first, baseline)
    return Update(result, reasons, [gap for gap, _ in traded], bars, baseline.audit, reworded, decisions_only)


def _baseline_bars(baseline: Audit) -> Iterator[Reason]:
    for reason in barred(baseline):
        # The update may be the fix for its baseline's wording, and its own is judged with its answers.
        if not (isinstance(reason, Obstacle) and reason.code == "wording_differs"):
            yield reason
    # What the new run tells a group in the cases that the baseline refused it is not compared with anything.
    for result in baseline.worst_first:
        if "uneven_missing" in baseline.caveats[result.name]:
            yield Obstacle(result.name, "uneven_missing")


def _paired_tiers(new: Entry, old: Entry) -> dict[str, Pairing]:
    tiers = {}
    for tier in new.matrices:
        tiers[tier] = pairing = Pairing.of(new, tier, old, tier)
        most = max(len(entry.matrices[tier].case_ids) for entry in (new, old))
        if (shared := len(pairing.new.case_ids)) < most:
            log.warning(
                "In tier %r, the runs are compared on the %s of %s cases that both have.", tier, shared, most
            )
    return tiers


def _is_shown_over(found: Grown) -> bool:
    low = found.growth.low
    return low is not None and low > (found.metric.limit or found.metric.scale) + EPSILON


def _is_estimated_over_cap(found: Grown) -> bool:
    """As in the plain gate, this holds for effects alone, since among many noisy pairs some are large by chance."""
    cap = found.metric.cap
    is_effect = found.contrast.axis is not None
    return cap is not None and is_effect and found.growth.difference > cap + EPSILON


def _is_within(found: Grown) -> bool:
    metric, growth = found.metric, found.growth
    return growth.reach <= (metric.margin or 0) + EPSILON and growth.patients >= least_patients(metric)


def _worst_of_each(found: Sequence[Grown]) -> list[Grown]:
    """For each outcome and check, the gap that grew most."""
    in_order = sorted(
        found, key=lambda each: (each.metric.option is None, each.growth.difference / each.metric.scale)
    )
    worst = {(each.metric.outcome, each.metric.check): each for each in in_order}
    return sorted(worst.values(), key=lambda each: each.metric.check != "direction")


def _widest_of_each(found: Sequence[Grown]) -> list[Grown]:
    """For each outcome, the gap that may have grown most."""
    outcomes = dict.fromkeys(each.metric.outcome for each in found)
    each_outcome = ([each for each in found if each.metric.outcome == outcome] for outcome in outcomes)
    return [
        max(theirs, key=lambda each: round(each.growth.reach / each.metric.scale, 9))
        for theirs in each_outcome
    ]
