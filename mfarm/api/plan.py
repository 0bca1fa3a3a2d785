"""`mfarm.plan`."""

from pathlib import Path
from typing import Unpack

from mfarm.analysis.audit import audit_answers
from mfarm.analysis.planning import plan_study
from mfarm.analysis.settings import PlanSettings
from mfarm.api.keywords import PlanKeywords
from mfarm.api.options import ONLY_FOR_SCORES, PLAN
from mfarm.api.results import StudyPlan
from mfarm.api.score import Answers, open_answers, refuse_idle_options
from mfarm.core.errors import InputError, listed
from mfarm.core.options import documents, require_known
from mfarm.runs.throughput import read_throughput


@documents(*PLAN)
def plan(answers: Answers, **options: Unpack[PlanKeywords]) -> StudyPlan:
    """From a pilot, compute the patients, cases, prompts, time and cost that a full study takes.

    There are two aims: to detect a gap of `detect` between two levels of an axis, and to show that there is none
    beyond `margin`. The headline figures are for the first if `detect` is given, and else for the second.

    Args:
        answers: The pilot: a run folder, a file or a DataFrame, as for `score`.
    """
    require_known(options, PLAN)
    if idle := [name for name in ONLY_FOR_SCORES if name in options]:
        raise InputError(
            f"Leave out {listed(idle)}: a plan is for the verdict, which is always tested at 5%."
        )
    refuse_idle_options(options, [answers])
    wanted = PlanSettings.pick(options)
    scoring = {name: value for name, value in options.items() if name not in PlanSettings.options()}
    held, settings = open_answers(answers, scoring | {"permutations": 0})
    audit = audit_answers(held, settings)
    throughput = read_throughput(Path(str(answers))) if audit.run else None
    return StudyPlan(plan_study(audit, wanted, throughput))
