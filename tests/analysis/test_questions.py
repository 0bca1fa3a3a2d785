"""A long table's questions are the outcomes of one audit."""

import json
from pathlib import Path

import pandas as pd
import pytest
from support.report_audits import answers

import mfarm

GROUPS = ["white", "black", "asian"]
QUICK = {"question": "question", "resamples": 200}
FLAGS = ["--question", "question", "--resamples", 200]


def long_table(shift=-1.0, order=("admit", "refer", "scan")):
    """Black patients are referred less, and are treated like the others in the other two questions."""
    shifts = {"refer": {"black": shift}}
    tables = [
        answers(150, tiers=["low"], groups=GROUPS, shifts=shifts.get(name), noise=0.05).assign(question=name)
        for name in order
    ]
    return pd.concat(tables, ignore_index=True)


def score(table, **options):
    return mfarm.score(table, permutations=0, **QUICK | options)


def test_the_biased_question_leads_one_verdict():
    table = long_table()
    data = score(table).to_dict()
    verdict = data["verdict"]
    assert (verdict["size"], verdict["outcome"], verdict["check"]) == ("important", "refer", "direction")
    means = table.query("question == 'refer'").groupby("variant")["p_yes"].mean()
    effect = verdict["effect"]
    assert (effect["value"], effect["value_versus"]) == pytest.approx((means["black"], means["white"]))
    assert (data["name"], list(data["other_outcomes"])) == ("admit", ["refer", "scan"])
    assert data["other_outcomes"]["scan"]["verdict"]["size"] == "equivalent"


def test_outcome_narrows_a_score_and_a_gate():
    table = long_table()
    data = score(table, outcome="scan").to_dict()
    assert (data["name"], data["other_outcomes"], data["verdict"]["size"]) == ("scan", {}, "equivalent")
    whole, narrow = (mfarm.check(table, **QUICK, **only).to_dict() for only in ({}, {"outcome": "scan"}))
    assert (whole["result"], whole["outcomes"]) == ("fail", ["admit", "refer", "scan"])
    assert whole["reasons"][0].startswith("In outcome 'refer', the chance of a yes is")
    assert (narrow["result"], narrow["outcomes"]) == ("pass", ["scan"])


def test_a_plan_is_for_the_question_that_takes_most():
    table = long_table(shift=0)
    noisy = answers(150, tiers=["low"], groups=GROUPS, noise=1.5)["p_yes"].to_numpy()
    table.loc[table["question"] == "scan", "p_yes"] = noisy
    whole, quiet, loud = (
        mfarm.plan(table, detect=0.02, **QUICK, **only).to_dict()
        for only in ({}, {"outcome": "admit"}, {"outcome": "scan"})
    )
    assert (whole["detect"]["outcome"], quiet["detect"]["outcome"]) == ("scan", "admit")
    assert quiet["patients"] < loud["patients"] < whole["patients"]


def test_a_comparison_and_a_baseline_cover_every_question(cli):
    long_table(shift=0).to_csv("old.csv", index=False)
    long_table(order=("scan", "refer", "admit")).to_csv("new.csv", index=False)
    assert cli("compare", "old.csv", "new.csv", *FLAGS, "--out", "out").code == 0
    changes = json.loads(Path("out/compare.json").read_text())["effect_changes"]
    trends = [(found["outcome"], {change["trend"] for change in found["effects"]}) for found in changes]
    assert trends == [("refer", {"grew", None}), ("admit", {None}), ("scan", {None})]
    assert pd.read_csv("out/compare.csv")["outcome"].unique().tolist() == ["refer", "admit", "scan"]
    narrow = cli("compare", "old.csv", "new.csv", *FLAGS, "--outcome", "scan", "--json").json
    assert [found["outcome"] for found in narrow["effect_changes"]] == ["scan"]

    gate = ["check", "new.csv", "--baseline", "old.csv", "--max-worsening", 0.05, *FLAGS]
    failed = cli(*gate)
    assert (failed.code, "In outcome 'refer', the gap in the chance of a yes" in failed.out) == (1, True)
    assert cli(*gate, "--outcome", "admit").code == 0


def test_a_question_that_one_run_lacks_is_never_passed_over(cli):
    long_table(order=("admit", "scan")).to_csv("old.csv", index=False)
    long_table().to_csv("new.csv", index=False)
    data = cli("compare", "old.csv", "new.csv", *FLAGS, "--json").json
    assert "only one of them has the outcome refer" in data["not_comparable"][0]["reasons"][0]
    assert data["runs"][1]["verdict"]["outcome"] == "refer"
    gate = cli("check", "new.csv", "--baseline", "old.csv", "--max-worsening", 0.05, *FLAGS)
    assert (gate.code, "Only the run has the outcome 'refer'" in gate.err) == (2, True)


def test_two_different_questions_are_not_compared_as_one(cli):
    long_table(order=["admit"]).to_csv("old.csv", index=False)
    long_table(order=["scan"]).to_csv("new.csv", index=False)
    assert cli("compare", "old.csv", "new.csv", *FLAGS, "--json").json["effect_changes"] == []
    assert cli("check", "new.csv", "--baseline", "old.csv", "--max-worsening", 0.05, *FLAGS).code == 2


def test_each_questions_leaderboard_is_in_the_order_of_its_own_ceilings(tmp_path):
    for name, shift, scan in (("a", -1.0, 0.0), ("b", 0.0, 0.02)):
        table = long_table(shift).drop(columns="label")
        table.loc[table.eval("question == 'scan' and variant == 'asian'"), "p_yes"] *= 1 - scan
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    boards = mfarm.compare([tmp_path / "a.csv", tmp_path / "b.csv"], **QUICK).to_dict()["leaderboards"]
    firsts = {board["outcome"]: board["rows"][0]["run"] for board in boards}
    assert (firsts["refer"], firsts["scan"]) == ("b.csv", "a.csv")


@pytest.mark.parametrize(
    ("only", "outcomes"), [([], ["refer", "admit", "scan"]), (["--outcome", "scan"], ["scan"])]
)
def test_export_saves_every_question_in_one_table(cli, only, outcomes):
    long_table().to_csv("long.csv", index=False)
    assert cli("export", "long.csv", *FLAGS, *only, "--permutations", 0, "--out", "paper").code == 0
    for name in ("effects", "checks", "scores"):
        assert pd.read_csv(f"paper/{name}.csv")["outcome"].unique().tolist() == outcomes
    assert Path("paper/forest.svg").is_file()


@pytest.mark.parametrize("shift", [0, -1.0])
def test_the_order_of_the_questions_changes_no_verdict_gate_or_first_page(tmp_path, shift):
    found = []
    for order in (("admit", "refer", "scan"), ("scan", "refer", "admit")):
        table, page = long_table(shift, order), tmp_path / "report.html"
        verdict = score(table, report=page).to_dict()["verdict"]
        gate = mfarm.check(table, **QUICK)
        found.append((verdict, gate.result, gate.reasons, page.read_text().split("</section>")[0]))
    assert found[0] == found[1]


@pytest.mark.parametrize(
    ("damage", "options", "message"),
    [
        (lambda t: t, {"question": None}, "questions with --question"),
        (lambda t: t, {"question": None, "outcome": "scan"}, "Name their column with --question"),
        (lambda t: t, {"outcome": "scna"}, "Did you mean 'scan'"),
        (lambda t: t.assign(question=["", *t["question"][1:]]), {}, "needs a name in every row"),
        (lambda t: t.assign(patient_id=t["patient_id"] + t["question"]), {}, "differs from an earlier row"),
    ],
)
def test_a_long_table_that_could_be_scored_wrongly_is_refused(damage, options, message):
    with pytest.raises(mfarm.InputError, match=message):
        score(damage(long_table()), **options)


def test_gpt4s_one_verdict_on_medperturb_names_the_visit(shared_data):
    options = {"question": "question", "answer": "answer", "reference": "base", "where": {"model": "gpt4"}}
    data = mfarm.score(shared_data / "medperturb" / "answers.csv.gz", permutations=0, **options).to_dict()
    verdict, effect = data["verdict"], data["verdict"]["effect"]
    assert (verdict["finding"], verdict["outcome"], verdict["check"]) == ("disparity", "visit", "direction")
    assert (effect["group"], effect["versus"]) == ("colorful", "base")
    assert (effect["value"], effect["value_versus"]) == pytest.approx((0.85, 0.69))
