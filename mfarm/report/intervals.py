"""Values with intervals, placed on an axis for the `panel` macro."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from mfarm.outcomes.measure import POINTS, Unit
from mfarm.report.formats import interval, signed_in_column

# An axis fitted to any data would make a thousandth of a point look alarming.
_SMALLEST_EXTENT = 0.01  # of one reversed decision
_PADDING = 4  # percent of the width on each side, so that a mark at the end is whole


@dataclass(frozen=True)
class PlotAxis:
    """The number line under a panel: its range, its ticks, and how a value on it is written."""

    low: float
    high: float
    ticks: tuple[tuple[float, str], ...]
    digits: int = 2
    unit: Unit = POINTS
    margin: float | None = None  # drawn on both sides of zero

    @classmethod
    def around_zero(
        cls,
        values: Iterable[float | None],
        unit: Unit = POINTS,
        *,
        margin: float | None = None,
        reversal: float = 1.0,
    ) -> Self:
        """The narrowest round axis that holds every value, and the margin. Ratios lie on a logarithmic one."""
        widest = max(_SMALLEST_EXTENT * reversal, 1.1 * (margin or 0), *(abs(value or 0) for value in values))
        needed = unit.shown(widest)
        power = 10.0 ** math.floor(math.log10(needed))
        extent = next(s * power for s in (1, 1.6, 2, 3, 4, 6, 8, 10) if s * power >= needed * (1 - 1e-12))

        def gap_of(shown: float) -> float:
            return math.log1p(shown / unit.scale) if unit.logarithm else shown / unit.scale

        high = gap_of(extent)
        shown = [unit.shown(high * share) for share in (-1, -0.5, 0, 0.5, 1)]
        if unit.logarithm:
            shown = [float(f"{value:.2g}") for value in shown]
        ticks = tuple(
            (gap_of(value), f"{value:+g}".replace("-", "−") if value else "0")
            for value in shown
            if not unit.logarithm or value > -unit.scale
        )
        return cls(-high, high, ticks, max(1, 2 - math.floor(math.log10(1.99 * extent))), unit, margin)

    @classmethod
    def covering(cls, values: Iterable[float]) -> Self:
        """A round axis for figures in [0, 1], at least a tenth wide."""
        low, high = min(values := list(values)), max(values)
        for step in (0.025, 0.05, 0.1, 0.25):
            first = min(math.floor(low / step + 1e-9), round(1 / step) - 4)
            if (first + 4) * step >= high - 1e-9:
                break
        ticks = tuple((at * step, f"{at * step:g}") for at in range(first, first + 5, 2))
        return cls(ticks[0][0], ticks[-1][0], ticks, digits=3)

    def text(self, gap: float) -> str:
        return signed_in_column(gap, self.digits, self.unit)

    def x(self, value: float) -> str:
        share = (value - self.low) / (self.high - self.low)
        return f"{_PADDING + (100 - 2 * _PADDING) * share:.2f}%"


@dataclass(frozen=True)
class Row:
    label: str
    value: float
    text: str
    low: float | None = None
    high: float | None = None
    note: str = ""
    strong: bool = False
    placebo: float | None = None  # drawn beside the value


Blocks = list[tuple[str, list[Row]]]  # runs of rows, each under a heading


def difference_row(
    label: str, value: float, low: float | None, high: float | None, plot_axis: PlotAxis, *, significant: bool
) -> Row:
    """A signed difference, with its interval, if it has one, as the note."""
    return Row(
        label, value, plot_axis.text(value), low, high, interval(low, high, plot_axis.text), significant
    )
