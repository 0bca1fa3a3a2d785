"""A comparison as tables in the terminal."""

from rich import box
from rich.console import Console
from rich.table import Table

from mfarm.comparing.comparison import Comparison
from mfarm.report import compare_words as words
from mfarm.report.compare_words import Data
from mfarm.report.page import ABSENT, decimal, percent, points

_BOARD_KEY = (
    "The gap is between the two groups furthest apart, in percentage points; * marks one that is more than "
    "chance. ~ marks a rank that is not shown to be behind the one above. FAB rewards a noisy model, so read "
    "the gaps and the sensitivity too."
)
_DIFFERENCE_KEY = (
    "Differences are the first less the second on their common cases, in points (0.01), with 95% intervals "
    "below them; * marks one that leaves out zero. Agreement is the share of equal decisions, and the mean "
    "and largest difference in P(yes)."
)
_SHORT = {"accuracy": "Acc.", "largest_gap": "Gap", "sensitivity": "Sens.", "specificity": "Spec."}


def print_comparison(comparison: Comparison) -> None:
    # Run and tier names are users' text, never markup.
    console, data = Console(markup=False, highlight=False, emoji=False), comparison.to_dict()
    for board in data["leaderboards"]:
        console.print(words.board_title(board), style="bold")
        console.print(_leaderboard(board), *board["notes"], "", sep="\n")
    console.print(_BOARD_KEY)
    for key, title in (("differences", "Between runs"), ("tier_differences", "Between tiers")):
        for name, differences in words.difference_groups(data, key).items():
            console.print(f"\n{title}: {name}", style="bold")
            _print_differences(console, differences)
    if data["differences"] or data["tier_differences"]:
        console.print(f"\n{_DIFFERENCE_KEY}")
    for sentence in words.refusals(data):
        console.print(sentence, style="yellow")


def _leaderboard(board: Data) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("#", justify="right", no_wrap=True)
    table.add_column("Run", overflow="fold")
    for title in ("Cases", "FAB", "mFARM", "Accuracy", "Gap"):
        table.add_column(title, justify="right", no_wrap=True)
    table.add_column("Warnings", overflow="fold")
    for place, row in enumerate(board["rows"]):
        gap = row["largest_gap"]
        table.add_row(
            f"{'~' if place and not row['clearly_behind'] else ''}{row['rank']}" if row["rank"] else ABSENT,
            row["run"],
            f"{row['cases']:,}",
            *(decimal(row[name], 3) for name in ("fab", "mfarm", "accuracy")),
            f"{100 * gap['gap']:.2f}{'*' if gap['significant'] else ' '}" if gap else ABSENT,
            "\n".join(row["warnings"]),
        )
    return table


def _print_differences(console: Console, differences: list[Data]) -> None:
    console.print(_line([_SHORT.get(name, title) + " " for name, title in words.TITLES.items()]))
    for difference in differences:
        changes, agreement = [difference[name] for name in words.TITLES], difference["agreement"]
        mean, most = (words.distance(agreement[f"{name}_p_yes_difference"]) for name in ("mean", "max"))
        closeness = "decisions only" if difference["decisions_only"] else f"mean {mean}, largest {most}"
        console.print(f"{words.pair_label(difference)} ({difference['cases']:,} cases)")
        console.print(_line([_value(change) for change in changes]))
        if any(intervals := [_interval(change) for change in changes]):
            console.print(_line(intervals), style="dim")
        console.print(f"  Agreement: {percent(agreement['equal_decisions'])}; {closeness}")


def _line(cells: list[str]) -> str:
    return "".join(f"{cell:>13}" for cell in cells).rstrip()


def _value(change: Data | None) -> str:
    return (
        f"{points(change['difference'])}{'*' if change['significant'] else ' '}" if change else f"{ABSENT} "
    )


def _interval(change: Data | None) -> str:
    return (
        f"{points(change['low'])},{points(change['high'])} " if change and change["low"] is not None else ""
    )
