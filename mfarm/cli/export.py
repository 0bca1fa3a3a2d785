from pathlib import Path
from typing import Annotated, Any

from mfarm.api.options import SCORE
from mfarm.cli import options as o
from mfarm.core.errors import InputError
from mfarm.core.overwriting import require_replaceable

Out = Annotated[Path, o.option(o.COMMON, "DIR", "The folder to write to.")]
Figures = Annotated[str, o.option(o.COMMON, "FORMAT", "svg, pdf or png. Default: svg.")]


@o.takes(*SCORE, common=["margin", "reference"])
def export_command(answers: o.Answers, out: Out, figures: Figures = "svg", **options: Any) -> None:
    """Save an audit's results as tidy CSV files and figures. Loads no model.

    Example: mfarm export runs/demo --out paper --figures pdf
    """
    from mfarm.api.figure import check_destination, exported_files, save_figures, save_tables
    from mfarm.api.score import score

    check_destination(out, figures)
    if out.resolve() in (answers.resolve(), answers.resolve().parent) or (out / "manifest.json").exists():
        raise InputError(f"{out} holds answers, which could be overwritten. Give --out a folder of its own.")
    require_replaceable(exported_files(out, figures), inputs=[answers])
    scores = score(answers, **options)
    print(*save_tables(scores, out), *save_figures(scores, out, figures), sep="\n")
