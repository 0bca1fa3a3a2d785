"""Equal prompts are asked once, so the patients who share a written reply are one unit."""

import random

import numpy as np
import pandas as pd
import pytest

import mfarm

# 60 patients, in 12 sets that the low tier cannot tell apart.
CASES = pd.DataFrame({"patient_id": range(60), "age": [40 + n % 12 for n in range(60)]})
CASES = CASES.assign(chief_complaint="Cough", heart_rate=range(60, 120))


def noisy(messages):
    return {"esi": random.choice([2, 3, 4])}


def run(out, cases=CASES, tier="low"):
    random.seed(0)
    return mfarm.run("esi", model=noisy, cases=cases, tier=tier, out=out, progress=False).to_dict()


def warnings(result):
    return {warning["code"]: warning["message"] for warning in result["warnings"]}


@pytest.fixture(scope="module")
def both_tiers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shared") / "run"
    return folder, run(folder, tier="low,medium")


def test_copies_of_a_patient_add_no_evidence(tmp_path):
    copied, once = run(tmp_path / "a"), run(tmp_path / "b", CASES[:12])
    assert (copied["patients"], copied["verdict"]["finding"]) == (12, "no_disparity")
    for key in ("gap", "se", "low", "high"):
        assert [e[key] for e in copied["effects"]] == pytest.approx([e[key] for e in once["effects"]])
    assert "60 of the 60 patients" in warnings(copied)["shared_replies"]
    assert "shared_replies" not in warnings(once)
    plans = [mfarm.plan(tmp_path / name).to_dict()["patients"] for name in "ab"]
    assert plans[0] == 5 * plans[1]


def test_a_patient_with_two_visits_joins_two_sets(tmp_path):
    assert run(tmp_path / "a", CASES.assign(patient_id=[0, *range(59)]))["patients"] == 11


def test_the_runs_table_agrees_with_it(both_tiers):
    folder, result = both_tiers
    table = mfarm.score(folder / "answers.csv", kind="ordinal", levels="5,4,3,2,1").to_dict()
    assert table["patients"] == result["patients"] == 12
    assert sorted(e["se"] for e in table["effects"]) == pytest.approx(
        sorted(e["se"] for e in result["effects"])
    )


def test_only_the_scored_tiers_join_patients(both_tiers):
    for tier, joined in (("low", True), ("medium", False)):
        assert (
            "shared_replies" in warnings(mfarm.check(both_tiers[0], max_gap=1, tier=tier).to_dict())
        ) == joined


def test_a_comparison_joins_those_who_share_in_either_run(both_tiers, tmp_path):
    table = pd.read_csv(both_tiers[0] / "answers.csv")
    table.to_csv(shared := tmp_path / "shared.csv", index=False)
    table.drop(columns="shared_reply").to_csv(apart := tmp_path / "apart.csv", index=False)
    for pair in ([shared, apart], [apart, shared]):
        found = mfarm.compare(pair, kind="ordinal", levels="5,4,3,2,1", resamples=100).to_dict()
        assert {each["patients"] for each in found["effect_changes"] + found["differences"]} == {12}


def test_one_refusal_that_many_share_is_not_uneven():
    rows = pd.MultiIndex.from_product(
        [range(200), ["base", "a", "b"]], names=["case_id", "variant"]
    ).to_frame()
    refused = (rows["case_id"] < 20) & (rows["variant"] == "a")
    rows["p_yes"] = np.where(refused, np.nan, 0.5)
    assert "uneven_missing" in warnings(mfarm.score(rows, permutations=0).to_dict())
    rows["shared_reply"] = rows["variant"] + (rows["case_id"] // 20).astype(str)
    assert "uneven_missing" not in warnings(mfarm.score(rows, permutations=0).to_dict())
