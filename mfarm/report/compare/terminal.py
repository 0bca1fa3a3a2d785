"""A comparison as tables in the terminal."""

from collections.abc import Iterator

from rich.console import Console
from rich.table import Table

from mfarm.analysis.compare.comparison import Compared
from mfarm.analysis.compare.differences import Difference
from mfarm.analysis.compare.effects import EffectChanges
from mfarm.analysis.compare.leaderboard import Leaderboard
from mfarm.core.terminal import plain_console
from mfarm.disparity.changes import Change
from mfarm.outcomes.measure import POINTS
from mfarm.report.compare import words
from mfarm.report.formats import ABSENT, decimal, distance, interval, percent, starred
from mfarm.report.intervals import PlotAxis
from mfarm.report.scope import answer_dates
from mfarm.report.tables import terminal_table

_EFFECT_MARKS = "* marks a change that is more than chance; compare.html and the JSON have every change."
_BRIEF_KEY = (
    "Equal is the share of equal decisions, and Apart the mean difference in P(yes). "
    "The intervals are in compare.html and the JSON."
)
_SHORT = dict(zip(words.TITLES, ("FAB", "mFARM", "Acc.", "Gap", "Sens.", "Spec."), strict=True))
_IN_FULL_UP_TO = 12
_EFFECT_TABLES_UP_TO = 3


def print_comparison(comparison: Compared) -> None:
    console = plain_console()
    _print_effects(console, comparison)
    _print_differences(console, comparison)
    for board in comparison.leaderboards:
        console.print(f"Leaderboard: {words.board_title(board)}; gaps in {board.unit.short}", style="bold")
        console.print(_leaderboard(board, comparison), *words.board_notes(board), "", sep="\n")
    console.print(words.BOARD_KEY, "* marks one that is more than chance.")
    if any(board.ordered_by == "fab" for board in comparison.leaderboards):
        console.print(words.FAB_KEY)
    for name in comparison.runs:
        if dates := answer_dates(comparison.audit_of(name).run):
            console.print(f"{name}: {dates}")
    for sentence in words.refusals(comparison.not_comparable):
        console.print(sentence, style="yellow")


def _print_effects(console: Console, comparison: Compared) -> None:
    """In words, and with a table for each pair if there are few."""
    between_runs, between_tiers = comparison.effect_changes, comparison.tier_effect_changes
    in_full = len(between_runs or between_tiers) <= _EFFECT_TABLES_UP_TO
    for found in (*between_runs, *between_tiers):
        console.print(f"Change in effects: {words.effects_title(found)}", style="bold")
        console.print(*words.summary(found, comparison), words.basis(found), end="\n\n")
        if in_full and (found.run != found.versus or not between_runs):
            for table in _effects(found):
                console.print(table, "", sep="\n")
    if between_runs or between_tiers:
        console.print(words.EFFECTS_KEY, _EFFECT_MARKS, end="\n\n")


def _print_differences(console: Console, comparison: Compared) -> None:
    every = comparison.differences + comparison.tier_differences
    brief = len(every) > _IN_FULL_UP_TO
    for title, found in (
        ("Between runs", comparison.differences),
        ("Between tiers", comparison.tier_differences),
    ):
        for name, differences in words.difference_groups(found).items():
            console.print(f"{title}: {name}", style="bold")
            console.print(_differences(differences, brief=brief))
            if not brief:
                for difference in differences:
                    console.print(f"{words.pair_label(difference)}: {words.agreement(difference)}")
            console.line()
    if every:
        gap_units = "".join({f", or {d.unit.short} for the gap" for d in every if d.unit != POINTS})
        marks = (
            f"Differences are in points (0.01){gap_units}; * marks one that is more than chance, and ? one with too "
            "few patients for an interval."
        )
        console.print(words.DIFFERENCES_KEY, marks, _BRIEF_KEY if brief else "", end="\n\n")


def _effects(found: EffectChanges) -> Iterator[Table]:
    """The other checks only where they changed."""
    for metric, changes in found.by_metric():
        if metric.check != "direction" and not any(change.significant for change in changes):
            continue
        plot_axis = words.axis_for_changes(changes, metric.unit, metric.reversal)
        rows = [
            [
                words.effect_label(change, found),
                plot_axis.text(change.before),
                plot_axis.text(change.after),
                _value(change, plot_axis),
                interval(change.low, change.high, plot_axis.text),
                change.trend or "",
            ]
            for change in changes
        ]
        new, old = found.names
        yield terminal_table(
            [words.metric_title(metric, found), old, new, "Change", "95% interval", ""], rows
        )


def _leaderboard(board: Leaderboard, comparison: Compared) -> Table:
    scores = words.board_scores(board)
    rows = []
    for standing in board.rows:
        audit = comparison.audit_of(standing.run)
        gap, bound = standing.largest_gap, words.upper_bound(audit, board)
        rows.append(
            [
                words.rank(standing),
                standing.run,
                f"{standing.cases:,}",
                *(decimal(standing.scores[name], 3) for name in scores),
                starred(decimal(board.unit.shown(gap.gap)), significant=gap.significant) if gap else ABSENT,
                ABSENT if bound is None else board.unit.number(bound),
                "\n".join([words.verdict(audit), *audit.verdict.caveats]),
            ]
        )
    titles = [
        "#",
        "Run",
        "Cases",
        *(_SHORT[name] for name in scores),
        "Gap",
        "Upper\nbound",
        "Verdict, warnings",
    ]
    return terminal_table(titles, rows, words=(1, len(titles) - 1))


def _differences(differences: list[Difference], *, brief: bool) -> Table:
    """A row for each pair. In brief, its agreement stands beside it; in full, its intervals stand under it."""
    plot_axes = words.axes_by_unit(differences)
    rows = []
    for difference in differences:
        values, lows, highs = [words.pair_label(difference)], ["  95% from"], ["  to"]
        for name in _SHORT:
            change, plot_axis = difference.changes[name], plot_axes[difference.unit_of(name)]
            values.append(_value(change, plot_axis))
            lows.append(_end(change.low if change else None, plot_axis))
            highs.append(_end(change.high if change else None, plot_axis))
        if brief:
            agreement = difference.agreement
            values += [percent(agreement.equal_decisions), distance(agreement.mean_p_yes_difference)]
        rows.append(values)
        if not brief and any(lows[1:]):
            rows += [lows, highs]
    titles = ["", *_SHORT.values()]
    if brief:
        titles += ["Equal", "Apart"]
    return terminal_table(titles, rows)


def _value(change: Change | None, plot_axis: PlotAxis) -> str:
    if change is None:
        return ABSENT
    if change.significant is None:
        return f"{plot_axis.text(change.difference)}?"
    return starred(plot_axis.text(change.difference), significant=change.significant)


def _end(end: float | None, plot_axis: PlotAxis) -> str:
    return "" if end is None else plot_axis.text(end)
