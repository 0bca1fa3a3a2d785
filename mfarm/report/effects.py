"""The forest plots that lead the page: the effects of each axis, on the answers and on their errors."""

from collections.abc import Iterable
from dataclasses import dataclass

from mfarm.analysis.checks import ELSEWHERE, UNDER
from mfarm.analysis.details import Interaction
from mfarm.analysis.gaps import Gap, Metric
from mfarm.analysis.result import OutcomeResult
from mfarm.report.findings import direction_metrics, effects_by_tier, pooled_effects
from mfarm.report.gaps import axis_for_gaps, gap_row
from mfarm.report.intervals import Blocks, PlotAxis, Row
from mfarm.report.wording import name_of, sides, subject

Entry = tuple[str, str, Gap]  # a heading, the row's label under it, and what is drawn


@dataclass(frozen=True)
class Forest:
    metric: Metric
    subject: str
    blocks: Blocks
    plot_axis: PlotAxis

    @property
    def has_clear_gap(self) -> bool:
        return any(row.strong for _, rows in self.blocks for row in rows)


def pooled(result: OutcomeResult, findings: Iterable[Gap] = ()) -> list[Forest]:
    """The direction's effects."""
    return _with_findings(result, result.effects, findings)


def per_100_words(result: OutcomeResult) -> list[Forest]:
    return _with_findings(result, result.per_100_words, ())


def checks(result: OutcomeResult, findings: Iterable[Gap] = ()) -> list[Forest]:
    """The effects in the other three checks. Their further numbers are shown only with a clear gap."""
    gaps = [gap for gap in result.gaps if gap.check != "direction" and gap.cases]
    clear = {gap.metric for gap in gaps if gap.significant}
    gaps = [gap for gap in gaps if gap.option not in (UNDER, ELSEWHERE) or gap.metric in clear]
    if result.checks.is_complete:
        gaps = [gap for gap in gaps if gap.check != "unanswered"]
    return _with_findings(result, gaps, findings)


def by_tier(result: OutcomeResult) -> list[Forest]:
    entries = {
        metric: [
            (" vs ".join(sides(result.design, effect)), str(gap.tier), gap)
            for effect, in_tiers in effects_by_tier(result, metric)
            for gap in in_tiers
        ]
        for metric in direction_metrics(result)
    }
    return _forests(result, entries, with_margin=True)


def interactions(result: OutcomeResult) -> list[Forest]:
    design = result.design
    entries = {
        metric: [
            (
                f"The gap of {' from '.join(sides(design, each.effect))}",
                f"for {name_of(design, each.level, each.axis)} vs {name_of(design, each.versus, each.axis)}",
                each.effect,
            )
            for each in _interactions_to_show(result, metric)
        ]
        for metric in direction_metrics(result)
    }
    return _forests(result, entries, with_margin=False)


def errors(result: OutcomeResult) -> dict[str, Forest]:
    """By `under` and `over`."""
    gaps = [gap for rates in result.errors.values() for gap in rates.effects]
    shown = pooled_effects(gaps, result.design.reference)
    entries = {metric: _by_axis(result, effects) for metric, effects in shown.items()}
    return {str(forest.metric.option): forest for forest in _forests(result, entries, with_margin=False)}


def _with_findings(result: OutcomeResult, gaps: Iterable[Gap], findings: Iterable[Gap]) -> list[Forest]:
    """The pooled effects, and any finding that is none of them."""
    shown = pooled_effects(gaps, result.design.reference)
    entries = {metric: _by_axis(result, effects) for metric, effects in shown.items()}
    for gap in (
        gap.higher_first() for gap in findings if gap.metric in shown and gap not in shown[gap.metric]
    ):
        heading = "The gap that the verdict names" + (f", in tier {gap.tier}" if gap.tier else "")
        entries[gap.metric].append((heading, "\nvs ".join(sides(result.design, gap)), gap))
    return _forests(result, entries, with_margin=True)


def _interactions_to_show(result: OutcomeResult, metric: Metric) -> list[Interaction]:
    """Those against both references; and for two axes where none of these is significant, any other that is."""
    reference = result.design.reference

    def is_against_references(each: Interaction) -> bool:
        return (each.versus, each.effect.versus) == (reference[each.axis], reference[str(each.effect.axis)])

    found = [each for each in result.interactions if each.effect.metric == metric]
    explained = {(e.axis, e.effect.axis) for e in found if e.effect.significant and is_against_references(e)}
    return [
        each
        for each in found
        if is_against_references(each)
        or (each.effect.significant and (each.axis, each.effect.axis) not in explained)
    ]


def _by_axis(result: OutcomeResult, gaps: Iterable[Gap]) -> list[Entry]:
    entries = []
    for gap in gaps:
        axis, (who, other) = str(gap.axis), sides(result.design, gap)
        if gap.versus == result.design.reference[axis]:
            entries.append((f"Against {other}", who, gap))
        else:
            entries.append((f"Between other levels of {axis}", f"{who}\nvs {other}", gap))
    return entries


def _forests(result: OutcomeResult, entries: dict[Metric, list[Entry]], *, with_margin: bool) -> list[Forest]:
    """Metrics with the same unit share the axis of their plots."""
    forests = []
    for metric, rows in entries.items():
        alike = (gap for other, theirs in entries.items() if other.unit == metric.unit for *_, gap in theirs)
        plot_axis = axis_for_gaps(alike, metric, margin=metric.limit if with_margin else None)
        blocks: dict[str, list[Row]] = {}
        for heading, label, gap in rows:
            blocks.setdefault(heading, []).append(gap_row(label, gap, plot_axis))
        forests.append(Forest(metric, subject(metric, result.measures), list(blocks.items()), plot_axis))
    return [forest for forest in forests if forest.blocks]
