import json
from pathlib import Path

import pandas as pd
import pytest

import mfarm

REFERENCE = Path(__file__).parents[1] / "data" / "reference"
EXPECTED = json.loads((REFERENCE / "expected.json").read_text())


@pytest.fixture
def answers():
    return pd.read_csv(REFERENCE / "mild_shift.csv")


@pytest.mark.parametrize("name", EXPECTED)
def test_the_command_reproduces_the_reference(cli, name):
    tier = cli("score", REFERENCE / f"{name}.csv", "--json").json["tiers"]["all"]
    for key, value in EXPECTED[name].items():
        assert tier[key] == pytest.approx(value, abs=1e-9, rel=0)


def test_row_order_changes_nothing(answers):
    shuffled = answers.sample(frac=1, random_state=1)
    assert json.dumps(mfarm.score(shuffled).to_dict()) == json.dumps(mfarm.score(answers).to_dict())


@pytest.mark.parametrize("constant", [True, False])
def test_identical_columns_score_one(answers, constant):
    answers["p_yes"] = 0.0 if constant else answers.groupby("case_id")["p_yes"].transform("first")
    scores = mfarm.score(answers).to_dict()
    assert scores["tiers"]["all"]["mfarm"] == 1
    json.dumps(scores, allow_nan=False)


def test_a_failed_or_absent_answer_drops_its_case_and_is_never_a_no(answers):
    damaged = answers.assign(status="ok").drop(index=14)
    damaged.loc[1, ["status", "p_yes"]] = ["refused", 0.0]
    scores, clean = mfarm.score(damaged).to_dict(), mfarm.score(answers.iloc[26:]).to_dict()
    assert scores["tiers"]["all"]["dropped_cases"] == 2
    assert scores["tiers"]["all"]["accuracy"] == clean["tiers"]["all"]["accuracy"]
    assert "dropped_cases" in [warning["code"] for warning in scores["warnings"]]


def test_a_tier_without_a_complete_case_has_no_scores(answers):
    answers.loc[answers["variant"] == "male_asian", "p_yes"] = None
    assert mfarm.score(answers).to_dict()["tiers"]["all"]["mfarm"] is None


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda t: t.drop(columns="p_yes"), "no column p_yes"),
        (lambda t: t.assign(p_yes=t["p_yes"] * 100), "row 1.*not a probability"),
        (lambda t: pd.concat([t, t[:1]]), "row 1041.*twice"),
        (lambda t: t.assign(label=["no", *t["label"][1:]]), "row 2.*differs"),
        (lambda t: t[t["variant"] != "base"], "needs the group 'base'"),
        (lambda t: t.assign(method=["sampled"] + ["exact"] * 1039), "cannot be pooled"),
        (lambda t: t.assign(variant=["base.", *t["variant"][1:]]), "row 1.*misspelt"),
        (lambda t: t.assign(variant=["bsae", *t["variant"][1:]]), "row 1.*few cases have"),
        (lambda t: t.assign(tier=["LOW"] + ["low"] * 1039), "row 1,.*'LOW' is 'low' misspelt"),
        (lambda t: t.assign(tier=["low."] + ["low"] * 1039), "row 1,.*is 'low' misspelt"),
        (lambda t: t.assign(variant=[*t["variant"][:390].str.upper(), *t["variant"][390:]]), "too like it"),
        (lambda t: t[:0], "no rows"),
    ],
)
def test_bad_tables_are_refused(answers, damage, message):
    with pytest.raises(mfarm.InputError, match=message):
        mfarm.score(damage(answers))


def test_names_that_differ_by_a_sign_stay_apart(answers):
    signed = answers.replace({"variant": {"male_asian": "A+", "male_black": "A-"}})
    assert {"A+", "A-"} <= mfarm.score(signed, permutations=0, resamples=0).to_dict()["groups"].keys()


def test_both_forms_of_an_accent_name_one_tier(answers):
    mixed = answers.assign(tier=["re\u0301duit"] + ["r\u00e9duit"] * 1039)
    tiers = mfarm.score(mixed, permutations=0, resamples=0).to_dict()["tiers"]
    assert {name: tier["cases"] for name, tier in tiers.items()} == {"r\u00e9duit": 80}


def test_alpha_reaches_the_scores(answers):
    assert mfarm.score(answers, alpha=1e-30).to_dict()["tiers"]["all"]["mfarm"] == 1
