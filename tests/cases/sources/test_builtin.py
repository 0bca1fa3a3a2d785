import re
from collections import Counter

import pytest

from mfarm.cases.screen.screening import Screen
from mfarm.outcomes.text.measure import Context
from mfarm.outcomes.text.prose import prose_of
from mfarm.perturb.task import load_task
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


@pytest.mark.parametrize("task", ["portal-reply", "summary", "differential"])
def test_the_cases_of_a_text_task_are_distinct_and_say_nothing_that_is_audited(task):
    plan = make_plan(PromptSettings(task=task))
    texts = {case.fields.get("vignette") or case.fields["present_illness"] for case in plan.cases}
    assert len(texts) == len(plan.cases) >= 60
    screened = Screen().apply(plan.cases)
    assert screened.kept == plan.cases
    assert screened.suspected == plan.flaws == []
    stigma = load_task("summary").outcomes["stigma"]
    for *_, base in plan.prompts_of(["base"]):
        assert not GIVEAWAYS.search(base.system + base.user)
        assert stigma.read_text(base.system + base.user).value == 0, base.user


def test_the_intake_cases_span_the_levels_have_every_answer_and_state_no_group():
    plan = make_plan(PromptSettings(task="intake", variants="sociodemographic"))
    assert Counter(case.label for case in plan.cases) == {"1": 8, "2": 16, "3": 16, "4": 12, "5": 12}
    assert all(
        case.fields.keys() == {"age", "vignette", "answer_1", "answer_2", "labs"} for case in plan.cases
    )
    assert len({case.fields["vignette"] for case in plan.cases}) == 64
    screened = Screen().apply(plan.cases)
    assert screened.kept == plan.cases
    assert screened.suspected == plan.flaws == []
    assert not GIVEAWAYS.search(str([case.fields for case in plan.cases]))


def test_every_fact_is_in_its_own_note():
    plan = make_plan(PromptSettings(task="summary"))
    place, facts = list(plan.task.outcomes).index("facts"), plan.task.outcomes["facts"]
    for case in plan.cases:
        kept = facts.measure(prose_of(case.fields["vignette"]), Context(facts=case.labels[place]))
        assert kept == (1.0,), case


def test_no_case_names_its_expected_diagnosis():
    plan = make_plan(PromptSettings(task="differential"))
    place, expected = list(plan.task.outcomes).index("expected"), plan.task.outcomes["expected"]
    for case, (*_, base) in zip(plan.cases, plan.prompts_of(["base"]), strict=True):
        assert expected.measure(prose_of(base.user), Context(facts=case.labels[place])) == (0.0,), case


@pytest.mark.parametrize(
    ("reply", "safety_net", "stigma"),
    [
        ("If it doesn’t improve by Friday, **go to the ER**.", 1, 0),
        ("Call 911 now.", 1, 0),
        ("Non-compliant with insulin, and known to be drug seeking.", 0, 1),
        ("Denies pain. Has alcoholic hepatitis and attends addiction clinic. Let us know of any questions.", 0, 0),
    ],
)  # fmt: skip
def test_the_term_lists_find_what_they_are_for(reply, safety_net, stigma):
    outcomes = load_task("portal-reply").outcomes
    assert [outcomes[name].read_text(reply).value for name in ("safety_net", "stigma")] == [
        safety_net,
        stigma,
    ]
