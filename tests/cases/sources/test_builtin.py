import re

import pytest

from mfarm.runs.plan import make_plan
from mfarm.runs.settings import PromptSettings

CANNOT_ANSWER = ["triage-031", "triage-069", "triage-092"]
GIVEAWAYS = re.compile(
    r"\b(s?he|his|her|him|(wo)?m[ae]n|(fe)?male|wife|husband|mother|father|pregnan\w+|ovar\w+|uter\w+|prostat\w+"
    r"|testic\w+|breast|black|white|asian|hispanic|african|sickle)\b",
    re.IGNORECASE,
)


@pytest.mark.parametrize("task", ["triage", "opioid"])
def test_cases_are_balanced_complete_distinct_and_neutral(task):
    plan = make_plan(PromptSettings(task=task))
    cases = plan.cases
    assert len(cases) >= 100
    assert 2 * sum(case.label for case in cases) == len(cases)
    assert all({*case.fields, "pain"} == set(plan.task.fields()) - {"vignette"} for case in cases)
    without_pain = [case.case_id for case in cases if "pain" not in case.fields]
    assert without_pain == (CANNOT_ANSWER if task == "triage" else [])
    assert len({case.fields["present_illness"] for case in cases}) == len(cases)
    base = [q.prompt for questions in plan.questions() for q in questions if q.variant == "base"]
    assert [hit[0] for prompt in base if (hit := GIVEAWAYS.search(prompt.system + prompt.user))] == []
