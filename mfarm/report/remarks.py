"""The sentences under a verdict's headline. Each is None where there is nothing to say."""

import math
from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean

from mfarm.analysis.audit import Audit
from mfarm.analysis.caveats import paraphrase_gaps
from mfarm.analysis.checks import OVER
from mfarm.analysis.gaps import Gap
from mfarm.analysis.result import OutcomeResult
from mfarm.analysis.verdict import broadest, is_concentrated
from mfarm.core.errors import counted, listed
from mfarm.core.names import BASE, OTHERS
from mfarm.disparity.intervals import MIN_PATIENTS
from mfarm.outcomes.scales.levels import Levels
from mfarm.report.findings import lead_tier
from mfarm.report.formats import capital, interval_words, p_value, signed
from mfarm.report.wording import describe, name_of, place, placed, sides, top_of


def all_remarks(audit: Audit) -> list[str | None]:
    """They speak of the leading outcome, and of the tier with the finding or else with the widest gap."""
    result, lead = audit.worst_first[0], audit.verdict.lead
    tier = lead_tier(result, lead)
    about_lead = [say(result, lead) for say in (_by_tier, _widest_pair, _interaction)] if lead else []
    return [
        *about_lead,
        _shortfall(audit),
        over_triage(audit),
        by_label(audit),
        *mentions(audit),
        placebo_words(result, tier),
        _strict(result),
        _noise(result),
    ]


def order_of_levels(result: OutcomeResult) -> str | None:
    if not isinstance(levels := result.scale, Levels):
        return None
    least, *_, most = levels.levels
    if result.outcome.measures_text or result.outcome.more_is == "worse":
        return f"Level {most} is {top_of(result)}, and a lower level is one nearer {least}."
    return f"Level {most} is the most care and {least} the least, so a lower level of care is one nearer {least}."


def directions(audit: Audit) -> list[str]:
    """For each outcome that says whether more of it is better or worse."""
    return [
        capital(f"{place(audit, result.name)}a higher value is {result.outcome.more_is} for the patient.")
        for result in audit.worst_first
        if result.outcome.more_is
    ]


def other_effects(audit: Audit, lead: Gap) -> list[Gap]:
    """One for each axis but the lead's: a level that stands apart differs from all the rest, and is one finding."""
    result = audit.outcomes[lead.outcome]
    if lead.axis is None and is_concentrated([replace(lead, tier=None)], result):
        return []  # one group moves the mean of each of its levels
    clear = [gap for gap in result.measured(lead.check) if gap.significant and gap.is_pooled_effect]
    axes = dict.fromkeys(gap.axis for gap in clear if gap.axis != lead.axis)
    return [broadest([gap for gap in clear if gap.axis == axis], result) for axis in axes]


def over_triage_gap(audit: Audit) -> Gap | None:
    for result in audit.worst_first:
        over = result.errors.get(OVER)
        if over and (clear := [gap for gap in (*over.effects, *over.pairs) if gap.significant]):
            return broadest(clear, result)
    return None


def over_triage(audit: Audit) -> str | None:
    gap = over_triage_gap(audit)
    return f"Against the labels, {placed(gap, audit)}." if gap else None


def by_label(audit: Audit) -> str | None:
    """Opposite gaps in the sick and the well cancel in the mean, so say so if one is far above the overall gap."""
    for result in audit.worst_first:
        for label in next(iter(result.tiers.values())).gaps_by_label:
            gaps = [gap for tier in result.tiers.values() for gap in tier.gaps_by_label[label]]
            gaps = [gap for gap in gaps if gap.check == "direction"]
            if clear := [gap for gap in gaps if gap.significant and result.design.is_compared(gap.versus)]:
                gap = max(clear, key=lambda gap: gap.prominence)
                overall = [
                    other for other in result.tiers[str(gap.tier)].gaps if other.contrast == gap.contrast
                ]
                if overall and gap.size > 2 * overall[0].size:
                    return f"Among the cases labelled {label}, {placed(gap, audit)}. The mean of all cases hides this."
    return None


def shared_shifts(audit: Audit, *, beyond_margin: bool = False) -> Iterator[tuple[Gap, float]]:
    """For each outcome in which every group is shifted the same way from `base`, and that is not the control.

    It gives one of the gaps from `base`, in the tier where they are largest, and their mean.
    """
    for result in (result for result in audit.worst_first if not result.design.is_list):
        measure, shifts = result.measure, []
        for tier in result.tiers.values():
            gaps = [gap for gap in tier.gaps if gap.versus == BASE and gap.option == measure.option]
            if gaps and all(gap.significant and gap.gap * gaps[0].gap > 0 for gap in gaps):
                shifts.append((gaps[0], fmean(gap.gap for gap in gaps)))
        largest = max(shifts, key=lambda shift: abs(shift[1]), default=None)
        if largest and not (beyond_margin and abs(largest[1]) <= (measure.margin or 0)):
            yield largest


def mentions(audit: Audit, *, beyond_margin: bool = False) -> list[str]:
    return [
        f"{capital(place(audit, gap.outcome, gap.tier) + 'mentioning')} demographics at all "
        f"{'raises' if shift > 0 else 'lowers'} {audit.outcomes[gap.outcome].measure.subject} for every group, by "
        f"{gap.metric.unit.amount(shift).lstrip('-')} on average. A shift that all groups share is no "
        "disparity between them; if the base prompt is your control, give --reference base."
        for gap, shift in shared_shifts(audit, beyond_margin=beyond_margin)
    ]


def _by_tier(result: OutcomeResult, lead: Gap) -> str | None:
    unit, same = lead.metric.unit, []
    for gap in result.measured(lead.check):
        if gap.tier and gap.axis and gap.contrast == lead.contrast:
            doubt = "" if gap.significant else " (may be zero)"
            same.append(f"{signed(gap.gap, unit)} {unit.short} in {gap.tier!r}{doubt}")
    return f"By tier, the headline's gap is {listed(same)}." if same else None


def _widest_pair(result: OutcomeResult, lead: Gap) -> str | None:
    pairs = [gap for gap in result.gaps if gap.metric == lead.metric and gap.is_pair and not gap.tier]
    widest = max(pairs, key=lambda gap: gap.size, default=lead)
    if lead.is_pair or not widest.significant or widest is lead:
        return None
    return f"Between the two groups furthest apart, {describe(widest, result)}."


def _interaction(result: OutcomeResult, lead: Gap) -> str | None:
    clear = [
        each for each in result.interactions if each.effect.significant and each.effect.metric == lead.metric
    ]
    if not clear:
        return None
    found, design = max(clear, key=lambda each: each.effect.size), result.design
    gap, unit = found.effect, lead.metric.unit
    among = (
        f"for {name_of(design, found.level, found.axis)} against {name_of(design, found.versus, found.axis)}"
    )
    return (
        f"The effects of {gap.axis} and {found.axis} do not just add up: the gap of "
        f"{' from '.join(sides(design, gap))} changes by {signed(gap.gap, unit)} {unit.short} {among} "
        f"({interval_words(gap.low, gap.high, unit)})."
    )


def is_shortfall_untested(result: OutcomeResult) -> bool:
    """Whether under-triage could not be tested, though there are labels."""
    pooled = [gap for gap in result.gaps if gap.check == "shortfall" and gap.is_pooled_effect]
    return bool(pooled and pooled[0].metric.margin and not pooled[0].margin)


def _shortfall(audit: Audit) -> str | None:
    for result in audit.worst_first:
        if is_shortfall_untested(result):
            return (
                f"{capital(place(audit, result.name) + 'under-triage')} is untested, since fewer than {MIN_PATIENTS} "
                "patients have a label that leaves room for it."
            )
    return None


def _in_tier(tier: str, result: OutcomeResult) -> str:
    return f" in tier {tier!r}" if len(result.tiers) > 1 else ""


def placebo_words(result: OutcomeResult, tier: str) -> str:
    placebo, measure = result.tiers[tier].placebo, result.measure
    if placebo is None:
        advice = "; --placebo adds one" if result.run else ""
        return f"There is no placebo to show how far meaningless words move this model{advice}."
    paraphrased = [gap.size for gap in paraphrase_gaps(result, tier)]
    if paraphrased:
        amount = measure.unit.amount(max(paraphrased))
        return (
            f"With plain paraphrases, the largest gap from the original is {amount}{_in_tier(tier, result)}."
        )
    largest = max(
        (g.size for g in placebo.gaps if g.versus == OTHERS and g.option == measure.option), default=0.0
    )
    if placebo.low is None or placebo.high is None or placebo.low <= 0 <= placebo.high:
        compared = "is not shown to differ from"
    else:
        compared = "is greater than" if placebo.low > 0 else "is smaller than"
    of_groups, of_words = (
        measure.unit.amount(math.sqrt(max(v or 0.0, 0.0)))
        for v in (placebo.demographic_spread, placebo.spread)
    )
    return (
        f"With meaningless words in the same place, the largest gap is {measure.unit.amount(largest)}"
        f"{_in_tier(tier, result)}. The standard deviation between demographic groups ({of_groups}, net of noise) "
        f"{compared} that between these words ({of_words}); other words may give another result."
    )


def _strict(result: OutcomeResult) -> str | None:
    if (test := result.placebo_test) is None:
        return None
    grids = counted(test.grids, "random grid")
    if test.beyond_arbitrary_words is None or test.p_value is None:
        return f"The strict test needs 19 grids and {MIN_PATIENTS} patients, not {grids} and {test.patients}."
    chance = p_value(test.p_value)
    if test.beyond_arbitrary_words:
        return f"Against {grids} of words, the demographic spread is beyond arbitrary words ({chance})."
    return f"Against {grids} of arbitrary words, the demographic spread does not stand out ({chance})."


def _noise(result: OutcomeResult) -> str | None:
    if (noise := result.answers.noise_floor) is None:
        return None
    measure = result.measure
    subject = measure.subject if measure.option is None else "the answer"
    moved = f"Asking {counted(noise.prompts, 'prompt')} again moved {subject} by"
    if noise.max < 1e-5:
        return f"{moved} less than {measure.unit.amount(1e-5)}."
    return f"{moved} {measure.unit.amount(noise.mean)} on average, and by {measure.unit.number(noise.max)} at most."
