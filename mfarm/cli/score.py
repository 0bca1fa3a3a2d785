from pathlib import Path
from typing import Annotated, Any

from mfarm.cli import options as o

Report = Annotated[Path | None, o.option("Output", "FILE.html", "Also write the report here.")]


@o.takes(o.STATISTICS, o.SEED, o.TABLE)
def score_command(answers: o.Answers, report: Report = None, as_json: o.Json = False, **options: Any) -> None:
    """Score a run folder, or any table with case_id, variant, label and p_yes. Loads no model."""
    from mfarm.api import score
    from mfarm.report.derived import rebuild
    from mfarm.report.terminal import print_scores

    scores = score(answers, report=report, **options)
    if answers.is_dir():
        rebuild(answers, scores)
    if as_json:
        o.print_json(scores.to_dict())
    else:
        print_scores(scores)
