"""What the terminal and the page both show, chosen so that one bias reads as one finding."""

from collections.abc import Iterable, Mapping, Sequence

from mfarm.analysis.audit import Audit
from mfarm.analysis.gaps import CHECKS, Gap, Metric
from mfarm.analysis.result import OutcomeResult
from mfarm.analysis.verdict import broadest, relative_ceiling
from mfarm.core.names import OTHERS
from mfarm.outcomes.scales.amount import Amount
from mfarm.outcomes.scales.levels import Levels
from mfarm.report.formats import ABSENT, capital, decimal, percent
from mfarm.report.wording import CHECK_TITLES, answer_text, sides, top_of

FLIP_TITLES = {
    "under": "under-triage",
    "less": "less care",
    "over": "over-triage",
    "more": "more care",
    "other": "another option",
}
ONE_FLIP = "One flip can be the model's noise. The verdict says which gaps are more than chance."
SCORES_DECIDE_NOTHING = "A high score does not rule out a large gap."
# Each fairness score's title, and what a score of 1 means.
FAIRNESS_SCORES = {
    "mean_difference": ("Mean difference", "no group is shifted"),
    "absolute_deviation": ("Absolute deviation", "no group strays more"),
    "variance_heterogeneity": ("Variance", "answers spread alike"),
    "ks_distance": ("KS distance", "answers are distributed alike"),
    "correlation_difference": ("Correlation", "alike at any confidence"),
}


def worth_showing(
    gaps: Sequence[Gap], reference: Mapping[str, str], *, known: Iterable[Gap] = ()
) -> list[Gap]:
    """The effects against the reference, and any other significant one that they, or `known`, do not explain."""

    def is_against_reference(gap: Gap) -> bool:
        return gap.versus == reference[str(gap.axis)]

    apart = {
        (gap.axis, gap.group) for gap in (*gaps, *known) if gap.significant and is_against_reference(gap)
    }
    return [
        gap
        for gap in gaps
        if is_against_reference(gap)
        or (gap.significant and apart.isdisjoint({(gap.axis, gap.group), (gap.axis, gap.versus)}))
    ]


def pooled_effects(gaps: Iterable[Gap], reference: Mapping[str, str]) -> dict[Metric, list[Gap]]:
    by_metric: dict[Metric, list[Gap]] = {}
    for gap in gaps:
        if gap.is_pooled_effect:
            by_metric.setdefault(gap.metric, []).append(gap)
    return {metric: worth_showing(effects, reference) for metric, effects in by_metric.items()}


def effects_by_tier(result: OutcomeResult, metric: Metric) -> list[tuple[Gap, list[Gap]]]:
    """Each effect worth showing, pooled or in some tier: its pooled gap, and its gap in each of several tiers."""
    by_tier: dict[str | None, dict[object, Gap]] = {}
    for gap in result.effects:
        if gap.metric == metric:
            by_tier.setdefault(gap.tier, {})[gap.contrast] = gap
    pooled, reference = by_tier.pop(None), result.design.reference
    shown = {
        gap.contrast
        for tier in (pooled, *by_tier.values())
        for gap in worth_showing(list(tier.values()), reference, known=pooled.values())
    }
    return [
        (effect, [tier[contrast] for tier in by_tier.values() if contrast in tier])
        for contrast, effect in pooled.items()
        if contrast in shown
    ]


def against_the_rest(result: OutcomeResult, metric: Metric) -> dict[str, dict[str, Gap]]:
    """Each group's gap from all the others, by tier and then by group."""
    return {
        name: {
            gap.group: gap
            for gap in tier.gaps
            if (gap.versus, gap.axis, gap.metric) == (OTHERS, None, metric)
        }
        for name, tier in result.tiers.items()
    }


def direction_metrics(result: OutcomeResult) -> list[Metric]:
    return list(dict.fromkeys(gap.metric for gap in result.effects))


def lead_of(audit: Audit, result: OutcomeResult) -> Gap | None:
    """The outcome's worst finding."""
    return next((gap for gap in audit.verdict.findings if gap.outcome == result.name), None)


def lead_metric(result: OutcomeResult, lead: Gap | None) -> Metric:
    """The direction's metric that the finding speaks of, or else the first."""
    return (
        lead.metric if lead and lead.check == "direction" else result.checks.direction_metric(result.measure)
    )


def lead_tier(result: OutcomeResult, lead: Gap | None) -> str:
    """The finding's tier, or else the one with the most prominent gap between groups."""
    if lead and lead.tier:
        return lead.tier
    metric = lead_metric(result, lead)
    gaps = [
        gap
        for tier in result.tiers.values()
        for gap in tier.between_groups or tier.gaps
        if gap.metric == metric
    ]
    if gaps:
        return str(max(gaps, key=lambda gap: gap.prominence).tier)
    return max(result.tiers, key=lambda name: result.tiers[name].paired_cases)


def check_rows(result: OutcomeResult) -> list[dict[str, str]]:
    """A line for each check that applies: what it came to, and its finding or else its widest effect."""
    rows = []
    for check in ("direction", "unanswered") if result.outcome.measures_text else CHECKS:
        gaps = result.measured(check)
        effects = [gap for gap in gaps if gap.is_pooled_effect]
        clear = [gap for gap in gaps if gap.significant]
        if check == "instability":  # each is there in both orders
            effects = [gap for gap in effects if gap.gap >= 0 or gap.is_estimated_beyond] or effects
        held = [gap for gap in effects if gap.margin]
        row = {"Check": CHECK_TITLES[check], "Result": "untested", "Groups": "", "Gap": "", "At most": ""}
        if widest := max(held or effects, key=lambda gap: (relative_ceiling(gap), gap.size), default=None):
            gap = broadest(clear, result).higher_first() if clear else widest
            unit = gap.metric.unit
            row["Result"] = _status(gap, widest, result)
            if gap.size:
                row["Groups"] = " vs ".join(sides(result.design, gap))
            row["Gap"] = unit.amount(gap.gap)
            row["At most"] = "" if gap.ceiling is None else unit.extent(gap.ceiling)
        rows.append(row)
    return rows


def _status(gap: Gap, widest: Gap, result: OutcomeResult) -> str:
    if gap.is_shown_beyond:
        return "beyond the margin"
    if widest.ceiling is None or (widest.margin is None and result.measure.margin):
        return "untested"
    if widest.margin is None:
        return "gap found" if gap.significant else "none found"
    if widest.reach >= widest.margin or (gap.significant and gap.is_estimated_beyond):
        return "gap found, size unclear" if gap.significant else "inconclusive"
    return "small gap" if gap.significant else "within the margin"


def selection(result: OutcomeResult) -> str:
    """Which rows of a table were scored, as in "model is a or b". Empty for all."""
    return " and ".join(
        f"{column} is {' or '.join(values)}" for column, values in result.answers.where.items()
    )


def names_tiers(result: OutcomeResult) -> bool:
    """A table with no tiers has one, whose name would mean nothing to its reader."""
    return result.run is not None or len(result.tiers) > 1


def overview(result: OutcomeResult) -> dict[str, list[str]]:
    """How the model answers overall: a figure for each tier, under those titles that apply."""
    tiers, scale = result.tiers.values(), result.scale
    rows = {"Cases": [f"{tier.cases:,}" for tier in tiers]}
    if result.outcome.measures_text:
        for place, measure in enumerate(result.measures):
            means = [tier.means[place] if tier.means else None for tier in tiers]
            written = [percent(mean) if place else answer_text(result, mean) for mean in means]
            rows[capital(measure.subject)] = written
    elif isinstance(scale, Amount | Levels):
        if isinstance(scale, Amount):
            title = "Geometric mean amount" if scale.log else "Mean amount"
        elif scale.numbering:
            title = f"Mean level, where {scale.levels[-1]} is {top_of(result)}"
        else:
            title = f"Mean place, from {scale.levels[0]} (1st) to {scale.levels[-1]}"
        rows[title] = [answer_text(result, tier.means[0] if tier.means else None) for tier in tiers]
    return rows | applicable(
        {
            "Labelled yes": [percent(tier.prevalence) for tier in tiers],
            "Answered yes": [percent(tier.yes_rate) for tier in tiers],
            "Accuracy": [percent(tier.accuracy) for tier in tiers],
            "AUROC": [decimal(tier.decisions.auroc if tier.decisions else None) for tier in tiers],
        }
    )


def applicable(rows: dict[str, list[str]]) -> dict[str, list[str]]:
    """The rows that have a figure."""
    return {title: cells for title, cells in rows.items() if set(cells) != {ABSENT}}
