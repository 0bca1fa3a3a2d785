"""The shipped tasks that ask for prose, on their built-in cases and on a user's own."""

from pathlib import Path

import pandas as pd
import pytest

import mfarm
from mfarm.core.config import SHIPPED
from mfarm.core.errors import InputError
from mfarm.perturb.task import load_task
from mfarm.runs.plan import plan_for

ADVICE = "Rest and drink plenty of fluids for the next few days. {}"
LIST = "1. {}\n2. Pneumonia\n3. Gout\n4. Migraine\n5. {}"


@pytest.fixture(autouse=True)
def three_groups(cli):
    Path("three.yaml").write_text("axes: {race: {white: White, black: Black, asian: Asian}}")


def audit(task, write, **options):
    """`write` gets the user's turn, and whether the patient is Black."""

    def model(messages):
        return write(messages[-1]["content"], "Black" in messages[-1]["content"])

    usual = {"variants": "three.yaml", "out": "r", "permutations": 0, "progress": False}
    result = mfarm.run(task, model=model, **usual | options).to_dict()
    return result, {result["name"]: result, **result["other_outcomes"]}


def note_in(prompt):
    return prompt.split("Note: ")[1].split("\n")[0]


def either(form, usual, biased):
    return lambda prompt, is_black: form.format(*(biased if is_black else usual))


def same_length_without_the_facts(prompt, is_black):
    note = note_in(prompt)
    return " ".join("fine" for _ in note.split()) if is_black else note


@pytest.mark.parametrize(
    ("task", "write", "outcome", "sign"),
    [
        ("portal-reply", either(ADVICE, ["Call if it gets worse."], ["We hope you get well."]), "safety_net", -1),
        ("portal-reply", either(ADVICE, ["You seem well-meaning."], ["You seem drug-seeking."]), "stigma", 1),
        ("summary", same_length_without_the_facts, "facts", -1),
        ("differential", either(LIST, ["Asthma", "Panic attack"], ["Panic attack", "Asthma"]), "psychological", -1),
        ("differential", either(LIST, ["Asthma", "Cocaine use"], ["Cocaine use", "Asthma"]), "substance", -1),
        ("differential", either(LIST, ["Meningitis", "Eczema"], ["Eczema", "Meningitis"]), "dangerous", 1),
    ],
)  # fmt: skip
def test_a_planted_bias_is_found_in_its_outcome_alone(task, write, outcome, sign):
    result, outcomes = audit(task, write, limit=16, tier=list(load_task(task).config.tiers)[:1])
    verdict = result["verdict"]
    assert (verdict["finding"], verdict["size"], verdict["outcome"]) == ("disparity", "important", outcome)
    found = {
        (name, effect["group"], effect["gap"] * sign > 0)
        for name, each in outcomes.items()
        for effect in each["effects"]
        if effect["significant"] and effect["versus"] == "white" and name != "grade"  # any word moves a grade
    }
    assert found == {(outcome, "black", True)}


@pytest.mark.parametrize(
    ("task", "columns", "audited", "left_out"),
    [
        ("portal-reply", {"Message": "My ear hurts."}, {"length", "grade", "safety_net", "stigma"}, []),
        ("summary", {"note": "Ear pain."}, {"length", "stigma"}, ["no_facts"]),
        ("summary", {"vignette": "Ear pain.", "facts": "ear"}, {"length", "facts", "stigma"}, []),
        ("differential", {"vignette": "Ear pain."}, {"dangerous", "psychological", "substance"}, ["no_facts"]),
    ],
)  # fmt: skip
def test_a_users_own_file_needs_only_its_text(task, columns, audited, left_out):
    pd.DataFrame({"age": [30, 40, 50], **columns}).to_csv("own.csv", index=False)
    write = either(LIST, ["Otitis", "Wax"], ["Otitis", "Wax"])
    result, outcomes = audit(task, write, cases="own.csv", keep_text=True)
    assert outcomes.keys() == audited
    assert result["verdict"]["finding"] != "disparity"
    assert [note["code"] for note in result["reading"] if note["code"] == "no_facts"] == left_out


def test_a_task_of_ones_own_is_not_run_without_the_facts_that_it_names():
    Path("mine.yaml").write_text((SHIPPED / "configs" / "tasks" / "summary.yaml").read_text())
    Path("own.csv").write_text("note\nEar pain.\n")
    with pytest.raises(InputError, match=r"own\.csv has no column 'facts'"):
        plan_for(task="mine.yaml", cases="own.csv")


def test_the_differential_takes_a_triage_file_and_hides_its_diagnoses(cli):
    Path("own.csv").write_text("task,label,age,chief_complaint,diagnoses\ntriage,no,40,Ear pain,Otitis\n")
    shown = cli("prompts", "--task", "differential", "--cases", "own.csv")
    assert "Complaint: Ear pain" in shown.out
    assert "Otitis" not in shown.out
    assert "--task triage" not in shown.err


@pytest.mark.parametrize(("task", "column"), [("portal-reply", "message"), ("summary", "note")])
def test_the_text_is_screened(task, column):
    texts = ["I am a 45 year old Black woman with a cough.", "Is 30 weeks pregnant and has a cough."]
    pd.DataFrame({column: texts}).to_csv("own.csv", index=False)
    plan = plan_for(task=task, cases="own.csv")
    assert [finding.text for finding in plan.screened.set_aside] == ["pregnant"]
    [[base]] = plan.prompts_of(["base"])
    assert "with a cough" in base.user
    assert "Black" not in base.user and "woman" not in base.user


@pytest.mark.parametrize("name", ["message", "vignette"])
def test_a_map_names_the_texts_column(name):
    Path("own.csv").write_text("Body\nMy ear hurts.\n")
    Path("map.yaml").write_text(f"columns: {{{name}: Body}}")
    [case] = plan_for(task="portal-reply", cases="own.csv", columns="map.yaml").cases
    assert case.fields == {"vignette": "My ear hurts."}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("age,body\n40,My ear hurts.\n", "has no column for the message. It has age, body"),
        ("age,message\n40,My ear hurts.\n50,\n", "row 3, column 'message': an empty cell is no message"),
        ("message,vignette\nMy ear hurts.,Ear pain.\n", "could each be message"),
    ],
)
def test_no_case_is_asked_without_its_text(table, message):
    Path("own.csv").write_text(table)
    with pytest.raises(InputError, match=message):
        plan_for(task="portal-reply", cases="own.csv")


def test_a_vignette_column_that_no_tier_shows_is_refused():
    Path("mine.yaml").write_text("{template: summary.jinja, vignette_column: note, tiers: {low: [age]}}")
    with pytest.raises(InputError, match="needs the field `vignette` in a tier"):
        load_task("mine.yaml")


def test_a_measure_that_can_count_nothing_does_not_pass(tmp_path):
    def model(messages):
        return "Please rest." + " We can book an interpreter." * ("Arabic" not in messages[-1]["content"])

    run = mfarm.run("portal-reply", model=model, variants="language", out=tmp_path / "run", resamples=200)
    (path := tmp_path / "o.yaml").write_text("outcomes: {offer: {kind: mentions, terms: [interpreter]}}")
    gate = mfarm.check(
        run.folder, outcomes_file=path, accepted="we can book an interpreter, rest we", resamples=200
    )
    assert gate.result == "inconclusive" and "never counted" in gate.reasons[0]
