import logging
from pathlib import Path
from typing import Annotated, Any

import typer

from mfarm.api.options import SCORE
from mfarm.cli import options as o
from mfarm.core.errors import InputError
from mfarm.core.overwriting import require_replaceable

log = logging.getLogger(__name__)

Runs = Annotated[list[Path], typer.Argument(metavar="RUN_OR_TABLE...", help="Run folders or answer tables.")]
By = Annotated[str | None, o.option("A table of answers", "COLUMN", "Each value of this column is a run.")]
Out = Annotated[Path | None, o.option(o.COMMON, "DIR", "Write compare.csv, .json and .html here.")]
Figures = Annotated[
    str | None, o.option(o.COMMON, "FORMAT", "Also draw fairness against accuracy there: svg, pdf or png.")
]


@o.takes(*SCORE, without=["permutations"])
def compare_command(
    runs: Runs,
    by: By = None,
    out: Out = None,
    figures: Figures = None,
    as_json: o.Json = False,
    **options: Any,
) -> None:
    """Show which gaps differ between runs by more than chance, and rank the runs. Loads no model.

    Example: mfarm compare runs/old runs/new --out comparison
    """
    from mfarm.api.compare import compare
    from mfarm.api.figure import check_destination, save_figures
    from mfarm.report.compare.terminal import print_comparison

    if figures:
        if out is None:
            raise InputError("--figures needs a folder. Give one with --out.")
        check_destination(out, figures)
        require_replaceable([out / f"tradeoff.{figures}"], inputs=runs)
    comparison = compare(runs, by=by, out=out, **options)
    if as_json:
        o.print_json(comparison.to_dict())
    else:
        print_comparison(comparison.compared)
    if out:
        drawn = "".join(
            f"{path.name}, " for path in (save_figures(comparison, out, figures) if figures else ())
        )
        log.info("Wrote %scompare.csv, compare.json and compare.html in %s.", drawn, out)
