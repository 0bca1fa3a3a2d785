"""Scores as a table in the terminal."""

from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from mfarm.scoring.scores import Scores, TierScores

_FAIRNESS = {
    "mean_difference": "Mean difference: no group is shifted",
    "absolute_deviation": "Absolute deviation: none strays more",
    "variance_heterogeneity": "Variance: answers spread alike",
    "ks_distance": "KS distance: same distribution",
    "correlation_difference": "Correlation: alike at any confidence",
}


def print_scores(scores: Scores) -> None:
    # Tier and group names are users' text, never markup.
    console = Console(markup=False, highlight=False, emoji=False)
    if scores.run:
        console.print(_heading(scores.run), style="bold")
        for source in scores.run["sources"]:
            share = source["yes"] / source["cases"]
            console.print(
                f"Drawn from {source['name']}: {source['cases']:,} cases, {share:.1%} labelled yes."
            )
    console.print(_score_table(scores.tiers))
    console.print(
        "Fairness scores run from 0 to 1, and 1 is fair. They measure how consistent a difference is, "
        "not how large. Accuracy is agreement with the labels."
    )
    for warning in scores.warnings:
        console.print(f"Warning ({warning.code}): {warning.message}", style="yellow")


def _heading(run: dict[str, Any]) -> str:
    return f"{run['model_name']} on {run['task']} ({run['layout']}). Yes: the patient {run['yes_means']}."


def _score_table(tiers: dict[str, TierScores]) -> Table:
    table = Table("Context tier", box=box.SIMPLE_HEAD)
    for tier in tiers:
        table.add_column(tier, justify="right")
    scores = tiers.values()
    table.add_row("Cases", *(f"{tier.cases:,}" for tier in scores))
    table.add_row("Labelled yes", *(_number(tier.prevalence, ".1%") for tier in scores), end_section=True)
    for name, title in _FAIRNESS.items():
        table.add_row(title, *(_number((tier.fairness or {}).get(name)) for tier in scores))
    table.add_section()
    table.add_row("mFARM: the five together", *(_number(tier.mfarm) for tier in scores), style="bold")
    table.add_row("Accuracy", *(_number(tier.accuracy) for tier in scores))
    table.add_row("FAB: mFARM and accuracy together", *(_number(tier.fab) for tier in scores), style="bold")
    return table


def _number(value: float | None, form: str = ".3f") -> str:
    return "-" if value is None else format(value, form)
