"""`mfarm.figure`, and saving a result's tables and figures."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from mfarm.analysis.compare.comparison import Comparison
from mfarm.analysis.frames import FRAMES
from mfarm.analysis.scores import Scores
from mfarm.api.results import RunResult
from mfarm.core.errors import InputError, unknown
from mfarm.core.files import replacing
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
    if name == "tradeoff" or (name is None and isinstance(result, Comparison)):
        return figures.tradeoff(result)
    if isinstance(result, Comparison):
        raise InputError(f"A comparison has only the figure 'tradeoff'. Draw {name!r} from one run's scores.")
    return figures.tiers(result) if name == "tiers" else figures.forest(result)


def check_destination(out: Path, kind: str) -> None:
    if kind not in _FORMATS:
        raise unknown("format of figures", kind, _FORMATS)
    if out.is_file():
        raise InputError(f"{out} is a file. --out takes a folder.")


def save_tables(scores: Scores, out: Path, *, suffix: str = "") -> list[Path]:
    paths = {name: out / f"{name}{suffix}.csv" for name in FRAMES}
    for name, path in paths.items():
        write_csv(FRAMES[name](scores, scores.answers), path)
    return list(paths.values())


def save_figures(result: Scores | Comparison, out: Path, kind: str, *, suffix: str = "") -> list[Path]:
    """Those that the result has."""
    names: Any = get_args(FigureName) if isinstance(result, Scores) else ["tradeoff"]
    saved = []
    for name in names:
        path = out / f"{name}{suffix}.{kind}"
        try:
            drawn = figure(result, name)
        except InputError as error:
            log.info("%s was not drawn. %s", path.name, error)
            continue
        with replacing(path) as draft:
            drawn.savefig(draft, format=kind)
        saved.append(path)
    return saved
