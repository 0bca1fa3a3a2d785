"""compare.html: one self-contained page."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from mfarm.analysis.compare.comparison import Compared
from mfarm.analysis.compare.differences import Difference
from mfarm.analysis.compare.effects import EffectChange, EffectChanges
from mfarm.analysis.compare.leaderboard import Leaderboard
from mfarm.disparity.changes import MIN_PATIENTS_TO_HALVE, Change
from mfarm.disparity.intervals import MIN_PATIENTS
from mfarm.outcomes.measure import Unit
from mfarm.report.compare import words
from mfarm.report.intervals import PlotAxis, Row, difference_row
from mfarm.report.page import render_page
from mfarm.report.scope import answer_dates
from mfarm.report.verdict import headline
from mfarm.report.warnings import warnings_of

_COLOURS = ("#0b5c99", "#a85400", "#1b7a5a", "#8b3f8f", "#b3263a", "#566270", "#6b6a00", "#00788a")
_TRENDS = ("fab", "mfarm", "accuracy")
_TOUCHING = 5  # percent of a plot's side


@dataclass(frozen=True)
class Mark:
    """A run on a plot. Positions are percentages from the top left."""

    x: float
    y: float
    numbers: list[int]  # of the runs, for the key
    colour: str
    title: str


@dataclass(frozen=True)
class Trend:
    """A plot of one score across the tiers, with a line for each run."""

    title: str
    ticks: list[tuple[float, str]]
    marks: list[Mark]
    segments: list[tuple[Mark, Mark]]


def render_comparison(comparison: Compared) -> str:
    numbers = {name: number for number, name in enumerate(comparison.runs, start=1)}
    boards = comparison.leaderboards
    scores = [score for board in boards for row in board.rows for score in row.scores.values()]
    floor = math.floor(5 * min([0.6, *(score for score in scores if score is not None)]) + 1e-9) / 5
    differences = comparison.differences + comparison.tier_differences
    changes = [change for difference in differences for change in difference.changes.values() if change]
    scatters = [(words.board_title(board), _scatter(board, numbers, floor)) for board in boards]
    return render_page(
        "compare.html",
        comparison=comparison,
        words=words,
        headline=headline,
        warnings_of=warnings_of,
        answer_dates=answer_dates,
        numbers=numbers,
        colour=_colour,
        letter=_letter,
        scale=[(share, f"{floor + (1 - floor) * share / 100:g}") for share in range(0, 101, 25)],
        scatters=[(title, marks) for title, marks in scatters if marks],
        trends=[trend for trend in _trends(boards, numbers, floor) if trend.marks],
        panels=_panels,
        effect_rows=_effect_rows,
        lacks_intervals=any(change.low is None for change in changes),
        min_patients=MIN_PATIENTS,
        min_patients_to_halve=MIN_PATIENTS_TO_HALVE,
    )


def _colour(number: int) -> str:
    return _COLOURS[(number - 1) % len(_COLOURS)]


def _letter(number: int) -> str:
    """A to Z, then AA: a number would be taken for a rank."""
    lead, last = divmod(number - 1, 26)
    return (_letter(lead) if lead else "") + chr(ord("A") + last)


def _below_top(score: float, floor: float) -> float:
    return 100 * (1 - score) / (1 - floor)


def _scatter(board: Leaderboard, numbers: dict[str, int], floor: float) -> list[Mark]:
    marks = []
    for row in board.rows:
        if row.accuracy is not None and row.mfarm is not None:
            x, y = 100 - _below_top(row.accuracy, floor), _below_top(row.mfarm, floor)
            marks.append(Mark(x, y, [numbers[row.run]], _colour(numbers[row.run]), row.run))
    return _labelled(marks)


def _labelled(marks: list[Mark]) -> list[Mark]:
    """Marks that touch hand their numbers to the first of them, so that no number hides another."""
    for place, mark in enumerate(marks):
        for first in marks[:place]:
            if first.numbers and abs(first.x - mark.x) < 2 * _TOUCHING and abs(first.y - mark.y) < _TOUCHING:
                first.numbers.append(mark.numbers.pop())
                break
    return marks


def _trends(boards: list[Leaderboard], numbers: dict[str, int], floor: float) -> list[Trend]:
    """A plot of each score across the tiers, for each task and way of scoring that has several."""
    families = defaultdict(list)
    for board in boards:
        families[board.task, board.outcome, board.layout, board.method, board.samples].append(board)
    return [
        _trend(family, score, numbers, floor)
        for family in families.values()
        if len(family) > 1
        for score in _TRENDS
    ]


def _trend(boards: list[Leaderboard], score: str, numbers: dict[str, int], floor: float) -> Trend:
    ticks = [(100 * (place + 0.5) / len(boards), board.tier) for place, board in enumerate(boards)]
    lines = defaultdict(list)
    for (x, _), board in zip(ticks, boards, strict=True):
        for row in board.rows:
            if (value := row.scores[score]) is not None:
                number = numbers[row.run]
                lines[number].append(Mark(x, _below_top(value, floor), [], _colour(number), row.run))
    for number, line in lines.items():
        line[-1].numbers.append(number)
    _labelled([line[-1] for line in lines.values()])
    sampled = ", sampled" if boards[0].method == "sampled" else ""
    return Trend(
        title=f"{words.task(boards[0])}{words.layout(boards[0])}{sampled}: {words.TITLES[score]}",
        ticks=ticks,
        marks=[mark for line in lines.values() for mark in line],
        segments=[segment for line in lines.values() for segment in pairwise(line)],
    )


def _panels(difference: Difference, plot_axes: dict[Unit, PlotAxis]) -> Iterator[tuple[PlotAxis, list[Row]]]:
    """The difference's rows, in a panel for each unit."""
    for unit, plot_axis in plot_axes.items():
        changes = {
            name: c for name, c in difference.changes.items() if c and difference.unit_of(name) == unit
        }
        if changes:
            yield plot_axis, [_row(words.TITLES[name], change, plot_axis) for name, change in changes.items()]


def _effect_rows(changes: list[EffectChange], found: EffectChanges, plot_axis: PlotAxis) -> list[Row]:
    """Each with the effect before and after, under its name."""
    rows = []
    for change in changes:
        movement = (
            f"{change.trend or ''} from {plot_axis.text(change.before)} to {plot_axis.text(change.after)}"
        )
        rows.append(_row(f"{words.effect_label(change, found)}\n{movement.strip()}", change, plot_axis))
    return rows


def _row(label: str, change: Change, plot_axis: PlotAxis) -> Row:
    row = difference_row(
        label, change.difference, change.low, change.high, plot_axis, significant=bool(change.significant)
    )
    return replace(row, note=row.note or "no interval")
