"""The `mfarm` command. Results go to stdout; progress and notices go to stderr."""

import logging
import os
import sys
import traceback
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from mfarm.cli import cases, subgroups
from mfarm.cli.card import card_command
from mfarm.cli.check import check_command
from mfarm.cli.compare import compare_command
from mfarm.cli.export import export_command
from mfarm.cli.list import list_command
from mfarm.cli.plan import plan_command
from mfarm.cli.prompts import prompts_command
from mfarm.cli.ratings import ratings_command
from mfarm.cli.run import run_command
from mfarm.cli.score import score_command
from mfarm.cli.show import show_command
from mfarm.cli.streams import StreamError, guarded_streams, tell
from mfarm.cli.sweep import sweep_command
from mfarm.cli.trend import trend_command
from mfarm.cli.tune import tune_command
from mfarm.core.errors import MfarmError, exit_code
from mfarm.core.process import fewer_collections, keep_freed_memory
from mfarm.core.version import __version__


class _BareHelp:
    def get_help_option(self, ctx: Any) -> Any:
        option = super().get_help_option(ctx)  # type: ignore[misc]
        option.metavar = " "  # Typer would list the switch as <bool>
        return option


class _Command(_BareHelp, TyperCommand):
    pass


class _Group(_BareHelp, TyperGroup):
    pass


# Rich tracebacks can print local variables, and those hold patient text.
app = typer.Typer(cls=_Group, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command("run")(run_command)
app.command("score")(score_command)
app.command("show")(show_command)
app.command("export")(export_command)
app.command("ratings")(ratings_command)
app.command("check")(check_command)
app.command("card")(card_command)
app.command("plan")(plan_command)
app.command("compare")(compare_command)
app.command("trend")(trend_command)
app.command("sweep")(sweep_command)
app.command("tune")(tune_command)
app.command("prompts")(prompts_command)
app.command("list")(list_command)
app.add_typer(cases.app, name="cases", cls=_Group)
app.add_typer(subgroups.app, name="subgroups", cls=_Group)
for _group in (app, cases.app, subgroups.app):
    for _command in _group.registered_commands:
        _command.cls = _Command


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option(
            "--version", metavar=" ", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Does a language model treat the same patient differently when only race or gender changes?"""


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


def main() -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    keep_freed_memory()
    log = logging.getLogger("mfarm")
    log.handlers, log.propagate = [_Notices()], False
    log.setLevel(logging.INFO)
    with guarded_streams(), fewer_collections():
        try:
            app(prog_name="mfarm")
        except MfarmError as error:
            tell(f"Error: {error}")
            sys.exit(exit_code(error))
        except StreamError:
            raise
        except Exception as error:
            tell(traceback.format_exc().rstrip())
            sys.exit(exit_code(error))
