"""The plots of each group's gaps, tier by tier."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from mfarm.analysis.gaps import Gap, Metric
from mfarm.analysis.result import OutcomeResult
from mfarm.analysis.tier import TierScores
from mfarm.core.names import BASE, OTHERS
from mfarm.report.intervals import Blocks, PlotAxis, Row, difference_row
from mfarm.report.wording import name_of, sides

_PAIRS_SHOWN = 2


@dataclass(frozen=True)
class PanelPairs:
    """Two panels a tier, all on one axis."""

    plot_axis: PlotAxis
    tiers: dict[str, list[Blocks]]


def axis_for_gaps(gaps: Iterable[Gap], metric: Metric, *, margin: float | None = None) -> PlotAxis:
    values = (value for gap in gaps for value in (gap.gap, gap.low, gap.high))
    return PlotAxis.around_zero(values, metric.unit, margin=margin, reversal=metric.reversal)


def gap_row(label: str, gap: Gap, plot_axis: PlotAxis) -> Row:
    return difference_row(label, gap.gap, gap.low, gap.high, plot_axis, significant=gap.significant)


def against_others(result: OutcomeResult, metric: Metric) -> PanelPairs:
    return _panel_pairs(result, metric, _both_arms, _summary)


def against_base(result: OutcomeResult, metric: Metric) -> PanelPairs:
    return _panel_pairs(result, metric, _both_arms, lambda gaps: [gap for gap in gaps if gap.versus == BASE])


def by_label(result: OutcomeResult, metric: Metric) -> PanelPairs:
    return _panel_pairs(result, metric, lambda tier: tier.gaps_by_label.values(), _summary)


def _panel_pairs(
    result: OutcomeResult,
    metric: Metric,
    sides_of: Callable[[TierScores], Iterable[list[Gap]]],
    choose: Callable[[list[Gap]], list[Gap]],
) -> PanelPairs:
    chosen = {
        name: [choose([gap for gap in side if gap.metric == metric]) for side in sides_of(tier)]
        for name, tier in result.tiers.items()
    }
    plot_axis = axis_for_gaps((gap for pair in chosen.values() for side in pair for gap in side), metric)
    panels = {name: [_blocks(result, side, plot_axis) for side in pair] for name, pair in chosen.items()}
    return PanelPairs(plot_axis, panels)


def _blocks(result: OutcomeResult, gaps: list[Gap], plot_axis: PlotAxis) -> Blocks:
    headings = {BASE: f"Against {name_of(result.design, BASE)}", OTHERS: "Each against the others"}
    blocks: dict[str, list[Row]] = {}
    for gap in gaps:
        who, other = sides(result.design, gap)
        row = gap_row(f"{who}\nvs {other}" if gap.is_pair else who, gap, plot_axis)
        blocks.setdefault(headings.get(gap.versus, "Widest pairs"), []).append(row)
    return list(blocks.items())


def _summary(gaps: Sequence[Gap]) -> list[Gap]:
    """Each group, and the widest pairs: a finding may rest on a pair alone. Whole levels are left to the effects."""
    pairs = [gap.higher_first() for gap in gaps if gap.is_pair]
    pairs.sort(key=lambda gap: gap.prominence, reverse=True)
    return [gap for gap in gaps if gap.versus == OTHERS and not gap.axis] + pairs[:_PAIRS_SHOWN]


def _both_arms(tier: TierScores) -> tuple[list[Gap], list[Gap]]:
    return tier.gaps, tier.placebo.gaps if tier.placebo else []
