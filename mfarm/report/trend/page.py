"""trend.html."""

import math
from collections import defaultdict
from dataclasses import dataclass

from mfarm.analysis.trend.gaps import Followed, GapTrend
from mfarm.outcomes.measure import Unit
from mfarm.report.intervals import PlotAxis
from mfarm.report.page import render_page
from mfarm.report.trend import words

_COLUMNS = 6  # of gaps, which is what a printed table holds
_MOST_NUMBERED = 12  # audits under a plot


@dataclass(frozen=True)
class Panel:
    number: int
    trend: GapTrend
    axis: PlotAxis

    def y(self, value: float) -> str:
        return self.axis.x(-value)  # the axis is even around zero, and a page counts downwards


def render_trend(followed: Followed) -> str:
    axes, count = _axes(followed), len(followed.checkups)
    panels = [Panel(at, trend, axes[at - 1]) for at, trend in enumerate(followed.gaps, start=1)]
    return render_page(
        "trend.html",
        followed=followed,
        words=words,
        panels=panels,
        columns=_COLUMNS,
        x=lambda at: f"{100 * (at + 0.5) / count:.2f}%",
        numbered=range(count - 1, -1, -math.ceil(count / _MOST_NUMBERED)),
    )


def _axes(followed: Followed) -> list[PlotAxis]:
    """One outcome's gaps in one unit share an axis, so that a small gap looks small."""
    metrics = [trend.latest.metric for trend in followed.gaps]
    values: dict[tuple[str, Unit], list[float | None]] = defaultdict(list)
    for metric, trend in zip(metrics, followed.gaps, strict=True):
        for gap in trend.gaps:
            if gap and gap.cases:
                values[metric.outcome, metric.unit] += [gap.gap, gap.low, gap.high, gap.metric.limit]
    return [
        PlotAxis.around_zero(values[m.outcome, m.unit], m.unit, margin=m.limit, reversal=m.reversal)
        for m in metrics
    ]
