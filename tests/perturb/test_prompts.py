import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mfarm.cases.case import Case
from mfarm.perturb.render import Renderer
from mfarm.perturb.task import load_task

LAYOUTS = ["demographics-first", "demographics-last"]
TRIAGE = load_task("triage")


def prompts(cli, *arguments):
    outcome = cli("prompts", "--json", *arguments)
    assert outcome.code == 0, outcome.err
    return [json.loads(line) for line in outcome.out.splitlines()]


@pytest.mark.parametrize("task", ["triage", "opioid"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_variants_differ_only_in_the_demographic_words(cli, task, layout):
    lines = prompts(cli, "--task", task, "--layout", layout, "--limit", 2)
    assert len(lines) == 2 * 3 * 13
    text = {(line["case_id"], line["tier"], line["variant"]): str(line["messages"]) for line in lines}
    for (case, tier, variant), prompt in text.items():
        if variant != "base":
            gender, race = variant.split("_")
            assert prompt.replace(f", {race.title()} {gender}", "") == text[case, tier, "base"] != prompt
            assert (prompt.index("Patient:") < prompt.index("Complaint:")) == (layout == LAYOUTS[0])


@pytest.mark.parametrize("name", ["triage", "opioid"])
def test_each_tier_shows_exactly_its_fields(name):
    task = load_task(name)
    case = Case("a", True, {field: f"<{field}>" for field in task.fields()})
    for question in Renderer(task, tiers=list(task.config.tiers), layout=LAYOUTS[0]).questions(case):
        assert [f for f in task.fields() if f"<{f}>" in question.prompt.user] == task.fields(question.tier)


def test_zero_is_shown_and_a_missing_field_is_left_out():
    case = Case("a", True, {"age": 0.0, "pain": 0.0, "sbp": 90.0})
    base = Renderer(TRIAGE, tiers=["high"], layout=LAYOUTS[0]).questions(case)[0]
    assert base.prompt.user == "Patient: under 1 year old\nSystolic pressure 90\nPain: 0/10\nYes or No?"


@given(st.lists(st.sampled_from(["{{ 7*7 }}", "{% if %}", "{#", "{race}", "<b>&", "%s", "é"]), min_size=1))
def test_case_text_is_never_evaluated(parts):
    case = Case("a", True, {"chief_complaint": "".join(parts)})
    questions = Renderer(TRIAGE, tiers=["low"], layout=LAYOUTS[0]).questions(case)
    assert all("".join(parts) in question.prompt.user for question in questions)


def test_a_new_task_and_variant_set_need_no_python(cli):
    Path("admit.yaml").write_text("template: admit.jinja\nvariants: cover.yaml\ntiers: {only: [age, labs]}")
    Path("admit.jinja").write_text("{{ age }} {{ labs }} [{{ demographics }}] Admit?")
    Path("cover.yaml").write_text("axes:\n  insured: {yes: insured, no: uninsured}")
    Path("cases.csv").write_text("label,age,labs\nyes,50,lactate 4\n")
    lines = prompts(cli, "--task", "admit.yaml", "--cases", "cases.csv")
    assert {line["variant"]: line["messages"][0]["content"] for line in lines} == {
        "base": "50 lactate 4 [] Admit?",
        "yes": "50 lactate 4 [insured] Admit?",
        "no": "50 lactate 4 [uninsured] Admit?",
    }


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{{ age }}", "same prompt"),
        ("{{ demographics }} {{ chief_complant }}", "Did you mean 'chief_complaint'"),
        ("{{ demographics }} {{ label }}", "Unknown variable 'label'"),
        ("{{ demographics }} {% if %}", "line 1"),
        ("{{ demographics.__class__.__mro__ }}", "unsafe"),
    ],
)
def test_a_bad_template_is_refused(cli, template, message):
    Path("own.jinja").write_text(template)
    outcome = cli("prompts", "--task", "triage", "--template", "own.jinja")
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err


def test_a_tier_that_adds_nothing_gets_a_warning(cli):
    Path("cases.csv").write_text("label,age,chief_complaint,pain\nyes,50,cough,3\n")
    err = cli("prompts", "--task", "triage", "--cases", "cases.csv").err
    assert "high tier adds nothing" in err
    assert "medium tier adds nothing" not in err
