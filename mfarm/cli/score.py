from pathlib import Path
from typing import Annotated, Any

import typer

from mfarm.cli import options as o

Answers = Annotated[Path, typer.Argument(metavar="RUN_OR_TABLE", help="A run folder or an answer table.")]
STATISTICS = o.panel(
    "Statistics",
    alpha=(float, "P", "The five scores' significance level. Default: 0.05."),
    correction=(str, "NAME", "bonferroni (default) or none."),
)


@o.takes(STATISTICS, o.TABLE)
def score_command(answers: Answers, as_json: o.Json = False, **options: Any) -> None:
    """Score a run folder, or any table with case_id, variant, label and p_yes. Loads no model."""
    from mfarm.api import rebuild, score
    from mfarm.report.terminal import print_scores

    scores = score(answers, **options)
    if answers.is_dir():
        rebuild(answers, scores)
    if as_json:
        o.print_json(scores.to_dict())
    else:
        print_scores(scores)
