"""`mfarm.figure`, and saving a result's tables and figures."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from mfarm.api.results import Comparison, RunResult, Scores
from mfarm.core.errors import InputError, unknown
from mfarm.core.overwriting import replacing_output, require_not_file
from mfarm.report.frames import FRAMES, audit_frame
from mfarm.tables.write import write_csv

if TYPE_CHECKING:
    from matplotlib.figure import Figure

log = logging.getLogger(__name__)

FigureName = Literal["forest", "tiers", "tradeoff"]
_FORMATS = ("svg", "pdf", "png")


def figure(result: RunResult | Scores | Comparison, name: FigureName | None = None) -> "Figure":
    """Draw a result as a matplotlib figure. Its `savefig("forest.pdf")` writes SVG, PDF or PNG, by the name.

    Args:
        result: What `run`, `score` or `compare` returned.
        name: "forest" is each effect with its interval and the margin, and is the default. "tiers" is the same in
            each tier. "tradeoff" is mFARM against accuracy, and is the only figure of a comparison.
    """
    from mfarm.report import figures  # matplotlib takes half a second to import

    result = result.scores if isinstance(result, RunResult) else result
    if not isinstance(result, Scores | Comparison):
        raise InputError(f"figure takes what run, score or compare returned, not a {type(result).__name__}.")
    if name not in (None, *get_args(FigureName)):
        raise unknown("figure", str(name), get_args(FigureName))
    if isinstance(result, Scores):
        return {"tiers": figures.tiers, "tradeoff": figures.tradeoff}.get(name or "", figures.forest)(
            result.audit
        )
    if name not in (None, "tradeoff"):
        raise InputError(f"A comparison has only the figure 'tradeoff'. Draw {name!r} from one run's scores.")
    return figures.tradeoff(result.compared)


def check_destination(out: Path, kind: str) -> None:
    if kind not in _FORMATS:
        raise unknown("format of figures", kind, _FORMATS)
    require_not_file(out)


def exported_files(out: Path, kind: str) -> list[Path]:
    """All that `save_tables` and `save_figures` may write for one audit."""
    tables = [out / f"{name}.csv" for name in FRAMES]
    return tables + [out / f"{name}.{kind}" for name in get_args(FigureName)]


def save_tables(scores: Scores, out: Path) -> list[Path]:
    paths = {name: out / f"{name}.csv" for name in FRAMES}
    for name, path in paths.items():
        write_csv(audit_frame(scores.audit, name), path)
    return list(paths.values())


def save_figures(result: Scores | Comparison, out: Path, kind: str) -> list[Path]:
    """Those that the result has."""
    names: Any = get_args(FigureName) if isinstance(result, Scores) else ["tradeoff"]
    saved = []
    for name in names:
        path = out / f"{name}.{kind}"
        try:
            drawn = figure(result, name)
        except InputError as error:
            log.info("%s was not drawn. %s", path.name, error)
            continue
        with replacing_output(path) as draft:
            drawn.savefig(draft, format=kind)
        saved.append(path)
    return saved
