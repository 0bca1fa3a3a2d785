"""Options that several commands share, so that they are spelt and explained once."""

import inspect
import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

import typer

from mfarm.core.options import Option, Options

Command = Callable[..., None]

COMMON = "Common options"
_PANEL_ORDER = {COMMON: -2, "Output": -1, "Reading a table": 1}  # the others stand between, as declared
_KEYWORD = inspect.Parameter.KEYWORD_ONLY
_METAVARS: dict[Any, str | None] = {bool: None, int: "N", float: "X", Path: "FILE", str: "NAME"}


def option(panel: str, metavar: str | None, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar or " ", help=help, rich_help_panel=panel, show_default=False)


def takes(
    *kinds: type[Options], without: Collection[str] = (), common: Sequence[str] = ()
) -> Callable[[Command], Command]:
    """Give a command a flag for each option of `kinds`. Its `**options` gets those that the user set.

    --help lists the `common` ones first, in this order.
    """

    def decorate(command: Command) -> Command:
        declared_here = [
            p for p in inspect.signature(command).parameters.values() if p.kind is not p.VAR_KEYWORD
        ]
        taken, shared = {*without, *(p.name for p in declared_here)}, []
        for kind in kinds:
            declared = (
                replace(each, title=COMMON) if each.name in common else each
                for each in kind.options().values()
            )
            added = [_parameter(each) for each in declared if each.flag is not False]
            shared += [p for p in added if p.name not in taken]
            taken |= {p.name for p in added}
        parameters = [
            *(p.replace(kind=_KEYWORD) for p in declared_here if p.default is p.empty),
            *shared,
            *(p.replace(kind=_KEYWORD) for p in declared_here if p.default is not p.empty),
        ]
        parameters.sort(key=lambda p: (_place_of_panel(p), common.index(p.name) if p.name in common else -1))

        def call(**arguments: Any) -> None:
            command(**{name: value for name, value in arguments.items() if value is not None})

        call.__doc__ = command.__doc__
        call.__annotations__ = {p.name: p.annotation for p in parameters}
        call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return call

    return decorate


def _place_of_panel(parameter: inspect.Parameter) -> int:
    return _PANEL_ORDER.get(get_args(parameter.annotation)[1].rich_help_panel, 0)


def _parameter(declared: Option) -> inspect.Parameter:
    """Typer converts only the plainest types. The settings class checks the rest, and has the default."""
    first, *others = declared.types
    kind: Any = first if first in _METAVARS and not others else str
    metavar = declared.metavar or _METAVARS[kind]
    if get_origin(first) in (tuple, list, dict) and not others:
        paths = get_args(first)[0] is Path
        kind, metavar = (list[Path] if paths else list[str]), declared.metavar or ("FILE" if paths else "A,B")
    flag = option(
        declared.title, metavar, declared.help, declared.flag or f"--{declared.name.replace('_', '-')}"
    )
    if declared.field.is_required():
        return inspect.Parameter(declared.name, _KEYWORD, annotation=Annotated[kind, flag])
    return inspect.Parameter(declared.name, _KEYWORD, default=None, annotation=Annotated[kind | None, flag])


def print_json(data: object) -> None:
    print(json.dumps(data, indent=2, allow_nan=False))


Answers = Annotated[Path, typer.Argument(metavar="RUN_OR_TABLE", help="A run folder or an answer table.")]
OutFile = Annotated[Path, option("Output", "FILE", "The file to write.")]
DryRun = Annotated[bool, option("Output", None, "Only count prompts, tokens and cost.", "--dry-run")]
Details = Annotated[bool, option("Output", None, "Also print the effects, errors and scores.", "--details")]
Json = Annotated[bool, option("Output", None, "Print JSON.", "--json")]
