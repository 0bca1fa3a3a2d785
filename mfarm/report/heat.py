"""The heat map: each group's gap from the others, laid out by its axes."""

from dataclasses import dataclass

from mfarm.analysis.gaps import Gap, Metric
from mfarm.analysis.result import OutcomeResult
from mfarm.report.findings import against_the_rest
from mfarm.report.gaps import axis_for_gaps
from mfarm.report.intervals import PlotAxis
from mfarm.report.wording import name_of

_MOST_COLUMNS = 5  # what fits a phone
# Blue and orange stay apart under every common colour blindness; black text is legible on both.
_LOWER, _HIGHER = (96, 165, 220), (240, 150, 50)


@dataclass(frozen=True)
class HeatCell:
    text: str
    colour: str
    strong: bool


@dataclass(frozen=True)
class HeatMap:
    columns: list[str]
    tiers: dict[str, list[tuple[str, list[HeatCell | None]]]]
    key: list[HeatCell]


def heat_map(result: OutcomeResult, metric: Metric) -> HeatMap | None:
    by_tier = against_the_rest(result, metric)
    gaps = {name: by_group for name, by_group in by_tier.items() if result.tiers[name].paired_cases}
    if not any(gaps.values()):
        return None
    plot_axis = axis_for_gaps((gap for tier in gaps.values() for gap in tier.values()), metric)
    columns, rows = _layout(result, list({group: None for tier in gaps.values() for group in tier}))
    # Blue stays the side of less care.
    full = -plot_axis.high if result.outcome.more_is == "worse" else plot_axis.high
    cells = {
        name: [
            (title, [_cell(tier.get(row.get(c, "")), plot_axis, full) for c in columns])
            for title, row in rows
        ]
        for name, tier in gaps.items()
    }
    key = [HeatCell(text, _colour(value / full), strong=False) for value, text in plot_axis.ticks]
    return HeatMap(columns, cells, key)


def _layout(result: OutcomeResult, groups: list[str]) -> tuple[list[str], list[tuple[str, dict[str, str]]]]:
    """The column titles, and each row's title with its group by column. One narrow axis runs across."""
    axes, levels = result.design.axes, result.design.groups
    across = min(axes, key=lambda axis: len(axes[axis]))
    crossed = len(axes) > 1 and all(levels.get(group, {}).keys() == axes.keys() for group in groups)
    if not crossed or len(axes[across]) > _MOST_COLUMNS:
        return ["Gap"], [(name_of(result.design, group), {"Gap": group}) for group in groups]
    titles = {level: name_of(result.design, level, across) for level in axes[across]}
    rows: dict[tuple[str, ...], dict[str, str]] = {}
    for group in groups:
        rest = tuple(name_of(result.design, levels[group][axis], axis) for axis in axes if axis != across)
        rows.setdefault(rest, {})[titles[levels[group][across]]] = group
    return list(titles.values()), [(", ".join(rest), row) for rest, row in rows.items()]


def _cell(gap: Gap | None, plot_axis: PlotAxis, full: float) -> HeatCell | None:
    if gap is None:
        return None
    return HeatCell(plot_axis.text(gap.gap), _colour(gap.gap / full), gap.significant)


def _colour(share: float) -> str:
    full = _HIGHER if share > 0 else _LOWER
    return "#" + "".join(f"{round(248 + (part - 248) * abs(share)):02x}" for part in full)
