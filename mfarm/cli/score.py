from pathlib import Path
from typing import Annotated

import typer

from mfarm.cli import options as o
from mfarm.cli.options import option

Answers = Annotated[Path, typer.Argument(metavar="RUN_OR_TABLE", help="A run folder or an answer table.")]
Alpha = Annotated[
    float | None, option("Statistics", "P", "The five scores' significance level. Default: 0.05.")
]
Correction = Annotated[str | None, option("Statistics", "NAME", "bonferroni (default) or none.")]


def score_command(
    answers: Answers,
    alpha: Alpha = None,
    correction: Correction = None,
    encoding: o.Encoding = None,
    as_json: o.Json = False,
) -> None:
    """Score a run folder, or any table with case_id, variant, label and p_yes. Loads no model."""
    options = o.given(locals(), "as_json")
    from mfarm.api import rebuild, score
    from mfarm.report.terminal import print_scores

    scores = score(**options)
    if answers.is_dir():
        rebuild(answers, scores)
    if as_json:
        o.print_json(scores.to_dict())
    else:
        print_scores(scores)
