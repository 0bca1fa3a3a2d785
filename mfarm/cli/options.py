"""Options that several commands share, so that they are spelt and explained once."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer


def option(panel: str, metavar: str | None, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar or " ", help=help, rich_help_panel=panel, show_default=False)


def given(arguments: dict[str, Any], *leave_out: str) -> dict[str, Any]:
    """The options that the user set. The defaults live in the settings, not here."""
    return {name: value for name, value in arguments.items() if value is not None and name not in leave_out}


def print_json(data: object) -> None:
    print(json.dumps(data, indent=2, allow_nan=False))


Task = Annotated[str, option("Prompts", "NAME|FILE", "triage, opioid, or a task file.")]
Tier = Annotated[
    list[str] | None, option("Prompts", "A,B", "Context tiers: low, medium, high. Default: all.")
]
Layout = Annotated[
    str | None, option("Prompts", "NAME", "demographics-first (default) or demographics-last.")
]
Template = Annotated[Path | None, option("Prompts", "FILE", "A Jinja template in place of the task's.")]
Variants = Annotated[str | None, option("Prompts", "NAME|FILE", "A variant set in place of the task's.")]

Cases = Annotated[Path | None, option("Cases", "FILE", "A table of cases. Default: the built-in ones.")]
Columns = Annotated[str | None, option("Cases", "NAME|FILE", "A map for other column names, such as ktas.")]
Encoding = Annotated[
    str | None, option("Reading a table", "NAME", "The table's text encoding, such as cp1250.")
]
Split = Annotated[str | None, option("Cases", "NAME", "Only the cases of this split, such as test.")]
Limit = Annotated[int | None, option("Cases", "N", "A seeded sample of N cases. Default: all.")]
Sample = Annotated[
    str | None, option("Cases", "HOW", "balanced by label (default) or natural, with --limit.")
]
Seed = Annotated[int | None, option("Cases", "N", "Seeds everything random. Default: 0.")]

ModelsFile = Annotated[Path | None, option("Model", "FILE", "Your own aliases; $MFARM_MODELS does the same.")]
Json = Annotated[bool, option("Output", None, "Print JSON.", "--json")]
