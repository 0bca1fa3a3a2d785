import logging
from pathlib import Path
from typing import Annotated, Any

import typer

from mfarm.api.options import ONLY_FOR_SCORES, SCORE
from mfarm.cli import options as o

log = logging.getLogger(__name__)

Audits = Annotated[
    list[Path],
    typer.Argument(
        metavar="RUN_OR_TABLE...", help="Run folders in any order, or answer tables oldest first."
    ),
]
By = Annotated[str | None, o.option("A table of answers", "COLUMN", "Each value of this column is an audit.")]
Out = Annotated[Path | None, o.option(o.COMMON, "DIR", "Write trend.csv, .json and .html here.")]


@o.takes(*SCORE, without=ONLY_FOR_SCORES)
def trend_command(
    audits: Audits, by: By = None, out: Out = None, as_json: o.Json = False, **options: Any
) -> None:
    """Follow each gap from audit to audit, and say whether it is growing. Loads no model.

    Example: mfarm trend runs/triage* --out trend
    """
    from mfarm.api.trend import trend
    from mfarm.report.trend.terminal import print_trend

    result = trend(audits, by=by, out=out, **options)
    if as_json:
        o.print_json(result.to_dict())
    else:
        print_trend(result.followed)
    if out:
        log.info("Wrote trend.csv, trend.json and trend.html in %s.", out)
