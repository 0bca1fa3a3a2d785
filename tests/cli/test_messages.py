"""What a command says can be read, and its advice can be followed."""

import json
from pathlib import Path

import pandas as pd
import pytest

import mfarm


@pytest.fixture
def cases(cli):
    pd.DataFrame({"age": range(40, 52), "chief_complaint": "Cough", "acuity": [2] * 10 + [4, 5]}).to_csv(
        "c.csv", index=False
    )
    return "c.csv"


def test_a_check_counts_labels_of_any_kind(cli, cases):
    assert (
        "12 cases, 10 labelled 2, 1 labelled 4, 1 labelled 5."
        in cli("cases", "check", cases, "--task=esi").out
    )
    assert "12 cases, 10 labelled yes." in cli("cases", "check", cases).out
    assert "12 cases, with no labels." in cli("cases", "check", cases, "--task=opioid-dose").out
    assert json.loads(cli("cases", "check", cases, "--json").out)["labels"] == {"yes": 10, "no": 2}


def test_an_unbalanced_sample_tells_counts_from_labels(cli, cases):
    said = cli("prompts", "--task=esi", "--cases", cases, "--limit=8").err
    assert "1 labelled 5, 1 labelled 4, 6 labelled 2" in " ".join(said.split())


def test_a_run_without_labels_advises_no_flag_of_a_table(cli, cases):
    result = mfarm.run(
        "opioid-dose", model=lambda messages: "5", cases=cases, tier="low", out="r", progress=False
    )
    [advice] = [each["message"] for each in result.to_dict()["warnings"] if each["code"] == "no_labels"]
    for said in (advice, cli("check", "r", "--max-gap=1", "--min-accuracy=0.5").err):
        assert "label_column" in said and "--label" not in said


def test_a_bad_label_in_a_case_file_is_not_blamed_on_a_flag(cli):
    Path("c.csv").write_text("age,chief_complaint,label\n50,Cough,urgent\n")
    said = cli("cases", "check", "c.csv", "--task=esi").err
    assert "5, 4, 3, 2, 1" in said and "--levels" not in said


def test_a_list_of_levels_is_shown_the_right_form(cli):
    Path("v.yaml").write_text("axes: {insurance: [private, uninsured]}")
    assert (
        "insurance: {private: WORDS, uninsured: WORDS}"
        in cli("prompts", "--task=esi", "--variants=v.yaml").err
    )


def test_an_empty_system_file_gets_a_warning(cli):
    Path("s.txt").write_text("\n")
    assert "no system turn" in cli("prompts", "--task=esi", "--limit=1", "--system=s.txt").err


@pytest.fixture
def models(cli):
    columns = {"model": list("abc"), "case_id": range(100), "variant": ["base", "x", "y"]}
    rows = pd.MultiIndex.from_product(columns.values(), names=columns).to_frame()
    rows.assign(p_yes=rows["case_id"] % 2).to_csv("t.csv", index=False)
    return "t.csv"


@pytest.mark.parametrize("where", ["model=a,c", ["model=a", "model=c"], {"model": ["a", "c"]}])
def test_where_picks_several_values(models, where):
    runs = mfarm.compare([models], by="model", where=where, resamples=0).to_dict()["runs"]
    assert [run["name"] for run in runs] == ["a", "c"]


def test_where_refuses_any_value_that_no_row_has(cli, models):
    assert "no row where model is 'd'" in cli("compare", models, "--by=model", "--where=model=a,d").err


def test_a_report_names_the_chosen_rows(cli, models):
    assert "model is b" in cli("score", models, "--where=model=b", "--report=r.html", "--permutations=0").out
    assert "<h1>Bias audit of the answers where model is b</h1>" in Path("r.html").read_text(encoding="utf-8")


def test_a_plan_says_that_its_pilot_was_enough(models):
    assert "already ruled out" in mfarm.plan(models, where={"model": "a"}).to_dict()["notes"][0]
