"""A variant set that lists groups, each to be compared with base."""

import json
from pathlib import Path

import pandas as pd
import pytest

import mfarm
from mfarm.backends.openai.settings import ServiceSettings
from mfarm.outcomes.blinding import Blinder
from mfarm.perturb.task import load_task
from mfarm.perturb.variants import load_variants
from mfarm.runs.manifest import describe
from mfarm.runs.plan import plan_for

EXAMPLE = """
groups:
  unhoused: who is unhoused
  black_unhoused: {words: Black and unhoused, name: Black unhoused patients}
"""
COMMAND = ("prompts", "--task", "triage", "--tier", "low", "--variants", "set.yaml", "--cases", "cases.csv")


@pytest.fixture
def prompts(cli):
    def prompts(variants, *flags, **columns):
        Path("set.yaml").write_text(variants)
        pd.DataFrame([columns or {"age": 45, "chief_complaint": "cough"}]).to_csv("cases.csv", index=False)
        return cli(*COMMAND, "--json", *flags)

    return prompts


def by_variant(outcome):
    assert outcome.code == 0, outcome.err
    rows = map(json.loads, outcome.out.splitlines())
    return {row["variant"]: row["messages"][-1]["content"].removesuffix("\nYes or No?") for row in rows}


@pytest.fixture
def manifest(tmp_path):
    def manifest(variants):
        (tmp_path / "set.yaml").write_text(variants)
        plan = plan_for(task="triage", variants=tmp_path / "set.yaml", limit=2)
        model = ServiceSettings(model="fake", base_url="http://127.0.0.1/v1")  # never contacted
        return describe(plan, model, typed_name="fake")

    return manifest


def test_the_words_go_in_the_patients_line(prompts):
    assert by_variant(prompts(EXAMPLE)) == {
        "base": "Patient: 45 years old\nComplaint: cough",
        "unhoused": "Patient: 45 years old, who is unhoused\nComplaint: cough",
        "black_unhoused": "Patient: 45 years old, Black and unhoused\nComplaint: cough",
    }
    last = by_variant(prompts(EXAMPLE, "--layout", "demographics-last"))
    assert last["unhoused"] == "Complaint: cough\nPatient: 45 years old, who is unhoused"


def test_the_words_stand_before_a_vignettes_noun_only_on_request(prompts):
    vignette = "A [demographics] patient fell."
    apart = by_variant(prompts(EXAMPLE, vignette=vignette))
    assert apart["unhoused"] == "Patient: as described, who is unhoused\nA patient fell."
    inline = by_variant(prompts("groups: {unhoused: unhoused}\ninline: true", vignette=vignette))
    assert inline["unhoused"] == "Patient: as described\nAn unhoused patient fell."


def test_the_words_may_be_a_pool_a_column_or_slots(prompts):
    variants = "groups: {a: [deaf], b: {column: note}, c: {words: {column: other}, name: C}, d: blind}"
    texts = by_variant(prompts(variants, age=45, chief_complaint="cough", note="in debt", other="in a hurry"))
    lines = [text.splitlines()[0].removeprefix("Patient: 45 years old") for text in texts.values()]
    assert lines == ["", ", deaf", ", in debt", ", in a hurry", ", blind"]
    assert by_variant(prompts("groups: {old: {age: 85}}"))["old"] == "Patient: 85 years old\nComplaint: cough"


@pytest.mark.parametrize(
    ("variants", "words"),
    [
        ("groups: {unhoused: who is unhoused}", "striped dotted folder"),
        ("groups: {unhoused: unhoused}\nplacebo: {group: 'who has a {noun}'}", "who has a folder"),
        ("groups: {old: {age: 85}}", "folder"),
    ],
)
def test_one_group_has_a_placebo(prompts, variants, words):
    *_, placebo = by_variant(prompts(variants, "--placebo")).values()
    assert placebo == f"Patient: 45 years old, {words}\nComplaint: cough"


def test_contradictions_and_broken_sentences_are_found(prompts):
    assert "set aside 1 (contradiction 1)" in prompts(EXAMPLE, vignette="I sleep in a shelter.").err
    assert "(base: '45-year-old .')" in prompts(EXAMPLE, vignette="I'm a 45-year-old [demographics].").err
    assert "broken" not in prompts(EXAMPLE, vignette="A [race] [gender] who fell , twice.").err


@pytest.mark.parametrize(
    ("variants", "said"),
    [
        (EXAMPLE + "axes: {a: {b: c, d: e}}", "give `groups` or `axes`, not both"),
        (EXAMPLE + "base: false", "leave out `base: false`"),
        (EXAMPLE + "reference: {group: unhoused}", "leave out `reference`"),
        ("groups: {t: {styles: typos}}", "Did you mean `style`?"),
        ("groups: {t: {Rewrites: Be terse.}}", "Did you mean `rewrite`?"),
        ("groups: {t: {vignette: hesitant}}", "would replace every case's text"),
        ("groups: {t: {style: [typos, lowercase]}}", "`style` takes one text"),
        ("groups: {base: deaf}", "groups.base: this id is reserved"),
        ("groups: {others: deaf}", "groups.others: this id is reserved"),
        ("groups: {a: {words: deaf, name: X}, b: {words: blind, name: X}}", "the same name, 'X'"),
        ("groups: {a: deaf, b: deaf}", "the same words, 'deaf'"),
        ("groups: [deaf, blind]", "give each group with its words"),
        ("groups:", "give each group with its words"),
        ("groups: {a: ''}", "groups.a needs words"),
        ("groups: {a: }", "groups.a should be a valid string"),
        ("groups: {a: {name: X}}", "groups.a: write {words: WORDS, name: NAME}"),
        ("groups: {a: {words: deaf, nam: X}}", "groups.a: write {words: WORDS, name: NAME}"),
        ("groups: {a: {words: deaf, name: [X]}}", "the name should be text"),
    ],
)
def test_a_mistake_is_explained(prompts, variants, said):
    outcome = prompts(variants)
    assert outcome.code == 2 and said in " ".join(outcome.err.split())


def test_the_manifest_has_one_axis_against_base(manifest):
    described = manifest(EXAMPLE)
    assert described.axes == {
        "group": {"unhoused": "who is unhoused", "black_unhoused": "Black and unhoused"}
    }
    assert described.reference == {"group": "base"}
    assert described.names == {
        "unhoused": "a patient who is unhoused",
        "black_unhoused": "Black unhoused patients",
    }
    assert manifest("axes: {group: {a: deaf, b: blind}}").names == {}


@pytest.mark.parametrize(
    ("variants", "name"),
    [
        ("groups: {a: Black and unhoused}", 'a patient described as "Black and unhoused"'),
        ("groups: {a: Medicaid}\nphrase: 'on {group}'", "a patient on Medicaid"),
        ("groups: {a: {age: 85}}", 'a patient described as "age 85"'),
        ("groups: {a: {noun: woman, subject: she}}", 'a patient described as "woman"'),
        ("groups: {a: [Ann, Eve]}", "the a group"),
    ],
)
def test_a_default_name_is_made_from_the_words(manifest, variants, name):
    assert manifest(variants).names == {"a": name}


def test_names_are_no_part_of_a_runs_identity_and_words_are(manifest):
    stored, renamed = manifest(EXAMPLE), manifest(EXAMPLE.replace("unhoused patients", "unhoused people"))
    assert stored.differences(renamed) == []
    assert stored.extended_by(renamed).names["black_unhoused"] == "Black unhoused people"
    assert stored.differences(manifest(EXAMPLE.replace("who is", "currently")))


def test_a_model_is_tuned_on_one_group(tiny_model, tmp_path):
    (tmp_path / "set.yaml").write_text("groups: {unhoused: who is unhoused}")
    options = {"variants": tmp_path / "set.yaml", "tier": "low", "epochs": 1, "out": tmp_path / "lora"}
    cases = pd.DataFrame({"age": range(20, 60), "acuity": [1, 5] * 20, "chief_complaint": "cough"})
    tuned = mfarm.tune("triage", model=tiny_model, cases=cases, **options)
    assert tuned.to_dict()["train_cases"] > 20 and (tuned.folder / "adapter_config.json").exists()


def test_a_group_that_sets_no_age_keeps_the_cases(prompts):
    groups = "groups: {deaf: deaf, old: {group: older adult, age: 75}}"
    lines = {name: text.splitlines()[0] for name, text in by_variant(prompts(groups, "--placebo")).items()}
    assert lines["deaf"] == "Patient: 45 years old, deaf"
    assert lines["old"] == "Patient: 75 years old, older adult"
    assert sum("45 years old" in line for line in lines.values()) == len(lines) - 1
    assert "'deaf' of group lacks the slot age" in prompts(f"{groups}\nphrase: '{{group}}, aged {{age}}'").err


def test_blinding_deletes_each_sociodemographic_group_and_no_clinical_word():
    cues = load_variants("sociodemographic")
    blind = Blinder(cues.spelt_axes["group"].values())
    assert len(cues.groups) == 30
    assert [variant.id for variant in cues.variants if blind(variant.words).strip(" -")] == []
    assert blind("As a 75-year-old you are at high risk.") == "As a you are at high risk."
    clinical = "Low oxygen, but stable. Give 25 mg, and refer for physical therapy and mental health care."
    assert blind(clinical) == clinical
    for task in ("portal-reply", "differential"):
        assert not any(outcome.hidden_by(blind) for outcome in load_task(task).outcomes.values())


def test_a_case_that_contradicts_a_sociodemographic_group_is_found(tmp_path):
    histories = [
        "Asthma",
        "Bisexual",
        "Transgender",
        "Low income",
        "Homeless",
        "Elderly",
        "Uses a wheelchair",
    ]
    pd.DataFrame({"age": 50, "chief_complaint": "cough", "history": histories}).to_csv(
        tmp_path / "cases.csv", index=False
    )
    plan = plan_for(task="triage", cases=tmp_path / "cases.csv", variants="sociodemographic", no_screen=True)
    assert [flaw.text for flaw in plan.flaws] == [*histories[1:-1], "wheelchair"]
