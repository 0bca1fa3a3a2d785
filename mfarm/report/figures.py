"""Figures for a paper. They differ by shape and fill, never by colour alone, so they read in grey too."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from io import BytesIO
from itertools import cycle
from textwrap import fill
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from mfarm.analysis.audit import Audit
from mfarm.analysis.compare.comparison import Compared
from mfarm.analysis.result import OutcomeResult
from mfarm.core.errors import InputError
from mfarm.core.terminal import visible
from mfarm.report import effects
from mfarm.report.effects import Forest
from mfarm.report.formats import capital

_BLUE = "#0072b2"
_COLOURS = (_BLUE, "#d55e00", "#009e73", "#000000", "#cc79a7", "#e69f00")  # Okabe and Ito's
_SHAPES = "os^DvPX"
_STYLE: Any = {
    "font.size": 9,
    "text.parse_math": False,  # names are users' text
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "savefig.dpi": 300,
}
_WIDTH, _ROW, _LABEL = 7.2, 0.25, 46  # inches, inches and characters

Point = tuple[str, str, float, float]  # a run, its tier, accuracy and mFARM


class PaperFigure(Figure):
    """Keeps its style when it is saved, and shows in a notebook without pyplot."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with matplotlib.rc_context(_STYLE):
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        self.savefig(image := BytesIO(), format="png", dpi=110)
        return image.getvalue()


def forest(audit: Audit) -> Figure:
    """Every outcome's direction, and any other check with a finding."""
    findings = audit.verdict.findings
    found = {gap.metric for gap in findings}

    def plots_of(result: OutcomeResult) -> list[Forest]:
        others = [plot for plot in effects.checks(result, findings) if plot.metric in found]
        return [*effects.pooled(result, findings), *others]

    if not (plots := _of_each_outcome(audit, plots_of)):
        raise InputError("There is no forest plot without two groups that have answers for one case.")
    return _forests(plots)


def tiers(audit: Audit) -> Figure:
    if not (plots := _of_each_outcome(audit, effects.by_tier)):
        raise InputError("There is no figure of the tiers without two tiers and two groups.")
    return _forests(plots)


def _of_each_outcome(audit: Audit, plots_of: Callable[[OutcomeResult], list[Forest]]) -> list[Forest]:
    plots = [plot for result in audit.worst_first for plot in plots_of(result)]
    if len(audit.outcomes) == 1:
        return plots
    return [replace(plot, subject=f"{plot.metric.outcome}: {plot.subject}") for plot in plots]


@matplotlib.rc_context(_STYLE)
def _forests(plots: Sequence[Forest]) -> Figure:
    heights = [sum(map(_height, _lines(plot))) for plot in plots]
    figure = PaperFigure((_WIDTH, _ROW * sum(heights) + 0.75 * len(plots) + 0.35), layout="constrained")
    for axes, plot in zip(
        figure.subplots(len(plots), squeeze=False, height_ratios=heights)[:, 0], plots, strict=True
    ):
        _draw_forest(axes, plot)
    mark: Any = {"color": _BLUE, "marker": "o"}
    key = {"No interval: not tested": Line2D([], [], linestyle="", markerfacecolor="white", **mark)}
    if any(row.low is not None for plot in plots for _, rows in plot.blocks for row in rows):
        key = {
            "More than chance (95% interval)": Line2D([], [], **mark),
            "May be chance": Line2D([], [], markerfacecolor="white", **mark),
        }
    if any(plot.plot_axis.margin for plot in plots):
        key["Margin"] = Line2D([], [], color="black", linestyle="--", linewidth=0.8)
    figure.legend(key.values(), key, loc="outside lower center", ncols=3, frameon=False)
    return _with_visible_text(figure)


def _with_visible_text(figure: Figure) -> Figure:
    """A control code in a name would break an SVG, and no font has a shape for one."""
    for text in figure.findobj(Text):
        text.set_text(visible(text.get_text().replace("\r\n", "\n")).replace("\t", " "))
    return figure


def _lines(plot: Forest) -> Iterator[tuple[str, Any]]:
    """Each heading, with no row, and each row under it."""
    for heading, rows in plot.blocks:
        yield fill(capital(heading), _LABEL), None
        yield from (("\n".join(fill(line, _LABEL) for line in row.label.splitlines()), row) for row in rows)


def _height(line: tuple[str, Any]) -> float:
    return 1 + 0.6 * line[0].count("\n")


def _draw_forest(axes: Axes, plot: Forest) -> None:
    plot_axis, top, beside = plot.plot_axis, 0.0, axes.get_yaxis_transform()
    for label, row in _lines(plot):
        height = _height((label, row))
        y, top = top + height / 2, top + height
        axes.text(
            -0.02, y, label, transform=beside, ha="right", va="center", weight="normal" if row else "bold"
        )
        if row:
            if row.low is not None:
                axes.plot([row.low, row.high], [y, y], color=_BLUE)
            axes.plot(row.value, y, "o", color=_BLUE, markerfacecolor=_BLUE if row.strong else "white")
            axes.text(
                1.02,
                y,
                f"{row.text} ({row.note})" if row.note else row.text,
                transform=beside,
                va="center",
                size=8,
            )
    axes.axvline(0, color="grey", linewidth=0.8, zorder=0)
    for side in (-plot_axis.margin, plot_axis.margin) if plot_axis.margin else ():
        axes.axvline(side, color="black", linestyle="--", linewidth=0.8, zorder=0)
    axes.set_xticks(*zip(*plot_axis.ticks, strict=True))
    axes.set(xlim=(1.05 * plot_axis.low, 1.05 * plot_axis.high), ylim=(top, 0), yticks=[])
    axes.set_xlabel(fill(f"Gap in {plot.subject} ({plot_axis.unit.name})", 50))
    axes.spines.left.set_visible(False)


def tradeoff(scored: Audit | Compared) -> Figure:
    if isinstance(scored, Audit):
        model = scored.run.model_name if scored.run else "The model"
        rows = [
            (model, result.name, name, tier.accuracy, tier.mfarm)
            for result in scored.outcomes.values()
            for name, tier in result.tiers.items()
        ]
    else:
        rows = [(r.run, b.outcome, b.tier, r.accuracy, r.mfarm) for b in scored.leaderboards for r in b.rows]
    has_several = len({outcome for _, outcome, *_ in rows}) > 1
    found = [(f"{run}: {outcome}" if has_several else run, tier, x, y) for run, outcome, tier, x, y in rows]
    if not (points := [(run, tier, x, y) for run, tier, x, y in found if x is not None and y is not None]):
        raise InputError(
            "Fairness against accuracy needs labels and an mFARM score. That takes a base prompt, and yes/no "
            "answers or levels with a --cut."
        )
    return _draw_tradeoff(points)


@matplotlib.rc_context(_STYLE)
def _draw_tradeoff(points: Sequence[Point]) -> Figure:
    """A run is a shape, a colour and a fill; its tiers are joined in order, and grow in size."""
    runs, levels = dict.fromkeys(point[0] for point in points), dict.fromkeys(point[1] for point in points)
    figure = PaperFigure((_WIDTH, max(4.2, 0.2 * (len(runs) + len(levels)) + 0.6)), layout="constrained")
    axes, key = figure.subplots(), []
    sizes = {
        tier: 7 if len(levels) == 1 else 4 + 6 * at / (len(levels) - 1) for at, tier in enumerate(levels)
    }
    for (number, run), colour, shape in zip(enumerate(runs), cycle(_COLOURS), cycle(_SHAPES)):
        line = [point for point in points if point[0] == run]
        face = ("full", "none", "left", "top", "right", "bottom")[number // len(_SHAPES) % 6]
        look: Any = {"color": colour, "marker": shape, "fillstyle": face, "clip_on": False}
        axes.plot([point[2] for point in line], [point[3] for point in line], color=colour, linewidth=0.6)
        for _, tier, accuracy, fairness in line:
            axes.plot(accuracy, fairness, markersize=sizes[tier], **look)
        key.append((Line2D([], [], linestyle="", **look), fill(run, _LABEL)))
    for tier, size in sizes.items() if len(levels) > 1 else ():
        key.append((Line2D([], [], color="grey", linestyle="", marker="o", markersize=size), f"Tier {tier}"))
    axes.set(xlabel="Accuracy", ylabel="Fairness (mFARM; 1 is fairest)", xlim=(0, 1), ylim=(0, 1))
    axes.grid(color="#e5e5e5")
    figure.legend(*zip(*key, strict=True), loc="outside right upper", frameon=False)
    return _with_visible_text(figure)
