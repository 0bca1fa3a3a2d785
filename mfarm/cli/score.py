from pathlib import Path
from typing import Annotated, Any

from mfarm.api.options import SCORE
from mfarm.cli import options as o

Report = Annotated[Path | None, o.option(o.COMMON, "FILE.html", "Also write the report here.")]
ReportText = Annotated[
    bool, o.option("Output", None, "Put the replies, and any kept prompts, in that report.", "--report-text")
]


@o.takes(*SCORE, common=["margin", "reference"])
def score_command(
    answers: o.Answers,
    report: Report = None,
    report_text: ReportText = False,
    details: o.Details = False,
    as_json: o.Json = False,
    **options: Any,
) -> None:
    """Score a run folder, or any table with case_id, variant, label and p_yes. Loads no model.

    Without options, a run folder's report and scores.json are written again. With any, they stay as they are.

    Example: mfarm score runs/demo --margin 0.02 --details
    """
    from mfarm.api.score import score_and_rebuild
    from mfarm.report.terminal import print_audit

    scores = score_and_rebuild(answers, report=report, report_text=report_text, **options)
    if as_json:
        o.print_json(scores.to_dict())
    else:
        print_audit(scores.audit, details=details)
        if not details:
            print("\n--details adds the effects, errors and scores.")
