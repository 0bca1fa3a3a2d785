"""The plot on the first page: the gaps in whatever its finding speaks of."""

from dataclasses import dataclass

from mfarm.analysis.audit import Audit
from mfarm.analysis.gaps import Gap
from mfarm.outcomes.measure import POINTS, Unit
from mfarm.report.formats import capital
from mfarm.report.gaps import axis_for_gaps
from mfarm.report.intervals import Blocks, PlotAxis, Row
from mfarm.report.rates import setting, topic
from mfarm.report.scan import plainest_terms
from mfarm.report.wording import name_of, sides

_MOST_ROWS = 7


@dataclass(frozen=True)
class Picture:
    title: str
    blocks: Blocks
    plot_axis: PlotAxis
    key: str


def picture(audit: Audit, main: Gap | None) -> Picture | None:
    if not (main and main.significant) and plainest_terms(audit):
        return _of_wording(audit)
    # Bare dots at zero would look surer than any pass.
    return _of_gaps(audit, main) if main and main.low is not None else None


def _of_gaps(audit: Audit, main: Gap) -> Picture:
    result = audit.outcomes[main.outcome]
    design = result.design
    effects = [
        gap
        for gap in result.gaps
        if gap.axis and gap.cases and gap.versus == design.reference[gap.axis]
        if (gap.metric, gap.tier) == (main.metric, main.tier)
        if main.contrast not in (gap.contrast, gap.reversed().contrast)
    ]
    effects.sort(key=lambda gap: (gap.significant, gap.size), reverse=True)
    shown = [main, *effects[: _MOST_ROWS - 1]]
    plot_axis = axis_for_gaps(shown, main.metric, margin=main.metric.limit)
    blocks: dict[str, list[Row]] = {}
    for gap in shown:
        who, other = sides(design, gap)
        row = Row(capital(who), gap.gap, plot_axis.text(gap.gap), gap.low, gap.high, strong=gap.significant)
        blocks.setdefault(f"Compared with {other}", []).append(row)

    key = [
        _unit_words(main.metric.unit),
        "A line spans the gap with 95% confidence, and a filled dot is more than chance explains.",
    ]
    if plot_axis.margin:
        key.append("The dashed lines are the margin, which is explained below.")
    if len(shown) <= len(effects):
        key.append(f"These are the clearest {len(shown)} of {len(effects) + 1} gaps.")
    what = topic(main.metric, result)
    title = capital(f"{setting(main, audit, what)}gaps in {what}")
    return Picture(title, list(blocks.items()), plot_axis, " ".join(key))


def _of_wording(audit: Audit) -> Picture:
    found = plainest_terms(audit)[:_MOST_ROWS]
    plot_axis = PlotAxis.around_zero(term.share - term.share_versus for _, term in found)
    blocks: dict[str, list[Row]] = {}
    for gap, term in found:
        design, difference = audit.outcomes[gap.outcome].design, term.share - term.share_versus
        who, other = (name_of(design, side, gap.axis) for side in (gap.group, gap.versus))
        row = Row(f"“{term.term}”", difference, plot_axis.text(difference), strong=True)
        blocks.setdefault(f"{capital(who)}, compared with {other}", []).append(row)
    key = f"{_unit_words(POINTS)} A point is one reply in a hundred. Each of these gaps is more than chance explains."
    return Picture(
        "Gaps in the share of replies that have a word or phrase", list(blocks.items()), plot_axis, key
    )


def _unit_words(unit: Unit) -> str:
    return f"Left of zero is less and right is more, in {unit.name}."
