from typing import Any

from mfarm.api.options import ONLY_FOR_SCORES, PLAN
from mfarm.cli import options as o


@o.takes(*PLAN, without=ONLY_FOR_SCORES, common=["detect", "margin", "power"])
def plan_command(answers: o.Answers, as_json: o.Json = False, **options: Any) -> None:
    """From a pilot: the patients, prompts, time and cost that it takes to detect a gap, or to rule one out.

    Example: mfarm plan runs/demo --detect 0.02
    """
    from mfarm.api.plan import plan
    from mfarm.report.planning import print_plan

    study = plan(answers, **options)
    if as_json:
        o.print_json(study.to_dict())
    else:
        print_plan(study.study)
