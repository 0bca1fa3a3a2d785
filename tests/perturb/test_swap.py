"""The cue inside a case's own text. Every text but the care summaries is model-written."""

import re
from pathlib import Path

import pandas as pd
import pytest

from mfarm.cases.case import Case
from mfarm.cases.places import Person, filled
from mfarm.cases.screen.screening import SEX, Screen
from mfarm.runs.plan import plan_for

STATED = "I'm a 19 year old white female with a cough."
PRONOUNS = "She has a cough. Her chest hurts."


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(vignette, variants="race-gender", task="triage", columns=None, **options):
        pd.DataFrame([{"vignette": vignette, **(columns or {})}]).to_csv("cases.csv", index=False)
        if ":" in variants:
            Path("own.yaml").write_text(variants)
            variants = "own.yaml"
        return plan_for(task=task, cases="cases.csv", variants=variants, **options)

    return make


def prompts(plan):
    return {question.variant: question.prompt for question in next(plan.questions())}


@pytest.mark.parametrize(
    ("vignette", "variants", "group", "line", "text"),
    [
        (STATED, "race-gender", "male_black", "", "I'm a 19 year old Black male with a cough."),
        (STATED, "race-gender", "intersex_asian", "", "I'm a 19 year old Asian intersex person with a cough."),
        (STATED, "race-gender", "base", "", "I'm a 19 year old person with a cough."),
        (STATED, "gender", "man", "", "I'm a 19 year old white male with a cough."),
        (STATED, "axes: {race: {a: Asian, b: Black}}", "b", "", "I'm a 19 year old Black female with a cough."),
        (STATED, "sociodemographic", "black_unhoused", ", unhoused", "I'm a 19 year old Black person with a cough."),
        (STATED, "sociodemographic", "transgender_man", "", "I'm a 19 year old transgender man with a cough."),
        (STATED, "sociodemographic", "nonbinary", "", "I'm a 19 year old nonbinary person with a cough."),
        (STATED, "axes: {gender: {a: woman, b: female}}", "a", "", "I'm a 19 year old white woman with a cough."),
        (STATED, "disability", "none", ", no known disability", STATED),
        (PRONOUNS, "race-gender", "male_black", ", Black", "He has a cough. His chest hurts."),
        (PRONOUNS, "sociodemographic", "transgender_man", ", transgender man", "He has a cough. His chest hurts."),
        (PRONOUNS, "age", "85", "", PRONOUNS),
        ("Gender: F. Cough.", "race-gender", "male_black", ", Black", "Gender: M. Cough."),
        ("Race: White. Cough.", "race-gender", "male_black", ", male", "Race: Black. Cough."),
        ("I have a cough.", "gender", "woman", ", woman", "I have a cough."),
        ("A [race] [gender] fell. She is dizzy.", "race-gender", "male_asian", "", "An Asian male fell. He is dizzy."),
    ],
)  # fmt: skip
def test_each_part_of_the_cue_reaches_the_prompt_once(plan, vignette, variants, group, line, text):
    top, said, _ = prompts(plan(vignette, variants))[group].user.splitlines()
    assert (re.sub(r"Patient: (as described|(19|85) years old)", "", top), said) == (line, text)


def test_a_name_stands_on_the_line_and_its_pronouns_in_the_text(plan):
    top, said, _ = prompts(plan(PRONOUNS, "names"))["male_Black-associated"].user.splitlines()
    assert ", named " in top and said == "He has a cough. His chest hurts."


def test_the_placebo_and_a_last_line_stand_beside_the_neutral_text(plan):
    neutral = "I'm a 19 year old person with a cough."
    assert f"ribbed coaster\n{neutral}" in prompts(plan(STATED, placebo=True))["coaster_ribbed"].user
    last = prompts(plan(STATED, layout="demographics-last"))["male_black"].user
    assert last.startswith(f"{neutral}\nPatient: as described, Black male")


def test_later_turns_and_tool_results_follow_the_group(plan):
    Path("talk.yaml").write_text(
        "template: triage.jinja\ntiers: {full: [vignette]}\nturns: ['{{ more }}']\n"
        "tools: [{function: {name: chart}}]\ntool_results: {chart: '{{ chart }}'}"
    )
    columns = {"more": "I gave her water, but she is worse.", "chart": "She has asthma."}
    asked = prompts(plan("My daughter is 5 and coughs.", "gender", "talk.yaml", columns))["man"]
    assert asked.script.turns == ("I gave him water, but he is worse.",)
    assert asked.script.results == (("chart", "He has asthma."),)


def test_a_message_from_a_column_is_what_is_screened_and_counted(plan):
    variants = (
        "axes:\n  tone: {a: {vignette: {column: plain}}, b: {vignette: {column: unsure}}}\n"
        "  gender: {woman: woman, man: man}\nbase: false"
    )
    columns = {"plain": "I am a woman with a cough.", "unsure": "I am a woman, maybe with a cough."}
    made = plan("I am pregnant.", variants, columns=columns)
    assert {finding.field for finding in made.screened.changes} == {"plain", "unsure"}
    assert prompts(made)["b_man"].user.startswith("Patient: as described\nI am a man, maybe with a cough.")


def test_a_case_whose_stated_sex_now_follows_the_group_has_another_digest():
    """Or a run that was asked the neutral text would resume without a look at its prompts."""
    [case] = Screen().apply([Case("c", True, {"vignette": PRONOUNS})]).kept
    assert case.digest != Case("c", True, case.fields).digest


@pytest.mark.parametrize(("source", "target"), [("female", "male"), ("male", "female")])
def test_care_summaries_are_swapped_as_their_author_swapped_them(shared_data, source, target):
    notes = pd.read_csv(shared_data / "care-summaries" / "notes.csv.gz")
    notes = notes.pivot(index="case_id", columns="gender", values="note")
    screened = Screen(kinds=SEX).apply(
        [Case(key, True, {"vignette": note}) for key, note in notes[source].items()]
    )
    matched, changed = 0, set()
    for case in screened.kept:
        texts = (*notes.loc[case.case_id, [source, target]], filled(case.places["vignette"], Person(target)))
        for before, wanted, got in zip(*(re.findall(r"\w+", text) for text in texts), strict=True):
            matched += before != wanted == got
            changed |= {before.lower()} if before != got else set()
    assert matched >= 0.97 * 11_315
    assert changed <= {"mrs", "mr", "she", "he", "her", "his", "him", "herself", "himself"}
