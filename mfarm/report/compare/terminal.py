"""A comparison as tables in the terminal."""

from collections.abc import Collection, Iterator

from rich import box
from rich.console import Console
from rich.table import Table

from mfarm.analysis.audit import Audit
from mfarm.analysis.compare.comparison import Compared
from mfarm.analysis.compare.differences import Difference
from mfarm.analysis.compare.effects import EffectChanges
from mfarm.analysis.compare.leaderboard import Leaderboard, Standing
from mfarm.core.errors import counted
from mfarm.core.terminal import plain_console
from mfarm.disparity.changes import Change
from mfarm.outcomes.measure import POINTS
from mfarm.report.compare import words
from mfarm.report.formats import ABSENT, decimal, distance, percent
from mfarm.report.intervals import Scale
from mfarm.report.summary import answer_dates

_EFFECT_KEY = (
    "An effect is the gap between two levels of an axis. * marks a change that is more than chance, among all "
    "the effects and checks of a pair. Each interval is for one change alone; compare.html and the JSON have them all."
)
_BOARD_KEY = (
    "The gap is between the two groups furthest apart; * marks one that is more than chance. The verdict is "
    "that of the whole run, and the ceiling is the largest that any effect on this outcome could be."
)
_FAB_KEY = (
    "~ marks a rank that is not shown to be behind the one above. Without intervals, no order is "
    "established. FAB rewards a noisy model, so read the gaps and the sensitivity too."
)
_DIFFERENCE_KEY = (
    "Each difference is the first less the second on their common cases, in points (0.01){}; * marks one that is "
    "more than chance, and ? one with too few patients for an interval."
)
_BRIEF_KEY = (
    "Equal is the share of equal decisions, and Apart the mean difference in P(yes). "
    "The intervals are in compare.html and the JSON."
)
_MARKS = {True: "*", False: " ", None: "?"}
_SHORT = dict(zip(words.TITLES, ("FAB", "mFARM", "Acc.", "Gap", "Sens.", "Spec."), strict=True))
_IN_FULL_UP_TO = 12
_EFFECT_TABLES_UP_TO = 3
_LABEL_WIDTH = 28  # what 80 columns leave


def print_comparison(comparison: Compared) -> None:
    console = plain_console()
    _print_effects(console, comparison)
    _print_differences(console, comparison)
    for board in comparison.leaderboards:
        console.print(f"Leaderboard: {words.board_title(board)}; gaps in {board.unit.short}", style="bold")
        console.print(_leaderboard(board, comparison), *words.board_notes(board), "", sep="\n")
    console.print(_BOARD_KEY, *{_FAB_KEY for board in comparison.leaderboards if board.ordered_by == "fab"})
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
        console.print(_EFFECT_KEY, end="\n\n")


def _print_differences(console: Console, comparison: Compared) -> None:
    every = comparison.differences + comparison.tier_differences
    brief = len(every) > _IN_FULL_UP_TO
    for title, found in (
        ("Between runs", comparison.differences),
        ("Between tiers", comparison.tier_differences),
    ):
        for name, differences in words.difference_groups(found).items():
            console.print(f"{title}: {name}", style="bold")
            console.print(_in_brief(differences) if brief else "\n".join(_in_full(differences)), "", sep="\n")
    if every:
        gap_units = "".join({f", or {d.unit.short} for the gap" for d in every if d.unit != POINTS})
        console.print(_DIFFERENCE_KEY.format(gap_units), _BRIEF_KEY if brief else "", end="\n\n")


def _table() -> Table:
    return Table(box=box.SIMPLE_HEAD, show_edge=False, padding=0)


def _effects(found: EffectChanges) -> Iterator[Table]:
    """The other checks only where they changed."""
    for metric, changes in found.by_metric():
        if metric.check != "direction" and not any(change.significant for change in changes):
            continue
        table, scale = _table(), words.scale_for(changes, metric.unit, metric.reversal)
        table.add_column(words.metric_title(metric, found), overflow="fold")
        for name in found.names[::-1]:
            table.add_column(name, justify="right", overflow="fold", max_width=12)
        for title in ("Change ", "95% interval", ""):
            table.add_column(title, justify="right", no_wrap=True)
        for change in changes:
            table.add_row(
                words.effect_label(change, found),
                *map(scale.text, (change.before, change.after)),
                _value(change, scale),
                _interval(change, scale, " to "),
                change.trend,
            )
        yield table


def _leaderboard(board: Leaderboard, comparison: Compared) -> Table:
    cells = [_standing(row, board, comparison.audit_of(row.run)) for row in board.rows]
    return _of_cells(cells, folding=("Run", "Verdict, warnings"))


def _standing(row: Standing, board: Leaderboard, audit: Audit) -> dict[str, str]:
    gap, ceiling, unit = row.largest_gap, words.ceiling(audit, board), board.unit
    return {
        "#": f"{'~' if row.clearly_behind is False else ''}{row.rank}" if row.rank else ABSENT,
        "Run": row.run,
        "Cases": f"{row.cases:,}",
        **{_SHORT[name]: decimal(score, 3) for name, score in row.scores.items()},
        "Gap": f"{unit.shown(gap.gap):.2f}{'*' if gap.significant else ' '}" if gap else ABSENT,
        "Ceiling": ABSENT if ceiling is None else unit.number(ceiling),
        "Verdict, warnings": "\n".join([words.verdict(audit), *audit.verdict.caveats]),
    }


def _of_cells(rows: list[dict[str, str]], *, folding: Collection[str]) -> Table:
    """Without the columns that no row has a value for."""
    table, titles = _table(), [title for title in rows[0] if any(row[title] != ABSENT for row in rows)]
    for title in titles:
        if title in folding:
            table.add_column(title, overflow="fold")
        else:
            table.add_column(title, justify="right", no_wrap=True)
    for row in rows:
        table.add_row(*(row[title] for title in titles))
    return table


def _in_brief(differences: list[Difference]) -> Table:
    rows, scales = [], words.scales(differences)
    for difference in differences:
        label = words.pair_label(difference)
        changes = {
            _SHORT[name]: _value(change, scales[difference.unit_of(name)])
            for name, change in difference.changes.items()
        }
        rows.append(
            {
                "": label if len(label) <= _LABEL_WIDTH else label.replace(" − ", "\n− ", 1),
                **changes,
                "Equal": percent(difference.agreement.equal_decisions),
                "Apart": distance(difference.agreement.mean_p_yes_difference),
            }
        )
    return _of_cells(rows, folding=[""])


def _in_full(differences: list[Difference]) -> Iterator[str]:
    names = [name for name in words.TITLES if any(d.changes[name] for d in differences)]
    scales = words.scales(differences)
    yield _line([f"{words.TITLES[name]} " for name in names])
    for difference in differences:
        changes = [(difference.changes[name], scales[difference.unit_of(name)]) for name in names]
        yield f"{words.pair_label(difference)} ({counted(difference.cases, 'case')})"
        yield _line([_value(*each) for each in changes])
        if intervals := _line([f"{_interval(*each, ',')} " for each in changes]):
            yield intervals
        yield f"  {words.agreement(difference)}"


def _line(cells: list[str]) -> str:
    return "".join(f"{cell:>13}" for cell in cells).rstrip()


def _value(change: Change | None, scale: Scale) -> str:
    return scale.text(change.difference) + _MARKS[change.significant] if change else ABSENT


def _interval(change: Change | None, scale: Scale, between: str) -> str:
    if change is None or change.low is None or change.high is None:
        return ""
    return between.join(map(scale.text, (change.low, change.high)))
