"""The options that choose what is compared, what is tested first and how strictly, and the checks' frame."""

import numpy as np
import pandas as pd
import pytest
from support.report_audits import GROUPS, answers, kind_scores, kind_table, score

import mfarm


def low(cases=120, **shape):
    return answers(cases, tiers=["low"], **shape)


def test_reference_base_sets_each_group_against_the_control():
    table = low(shifts=dict.fromkeys(GROUPS, 0.8), noise=0.05)
    assert score(table).to_dict()["verdict"]["finding"] == "no_disparity"
    data = score(table, reference="base").to_dict()
    means = table.groupby("variant")["p_yes"].mean()
    primary = {gap["group"]: gap["gap"] for gap in data["effects"] if gap["primary"]}
    assert primary == pytest.approx({group: means[group] - means["base"] for group in GROUPS})
    assert (data["verdict"]["size"], data["verdict"]["effect"]["versus"]) == ("important", "base")
    assert "patients than for patients of no stated group" in data["verdict"]["headline"]
    assert mfarm.check(table, reference="base", resamples=200).result == "fail"


def test_reference_base_needs_a_base():
    with pytest.raises(mfarm.InputError, match="needs a group named 'base'"):
        score(low(12).query("variant != 'base'"), axes="variant", reference="base")


@pytest.mark.parametrize(
    ("primary", "groups"),
    [
        ((), {"black", "hispanic", "asian", "female", "intersex"}),
        ("race", {"black", "hispanic", "asian"}),
        ("race=black", {"black"}),
        ("Black,gender", {"black", "female", "intersex"}),
    ],
)
def test_primary_chooses_the_effects_of_the_first_family(primary, groups):
    data = score(low(30), primary=primary).to_dict()
    assert {gap["group"] for gap in data["effects"] + data["pairs"] if gap["primary"]} == groups
    assert not any(gap["primary"] for gaps in data["checks"].values() for gap in gaps)


def test_a_named_hypothesis_gets_more_power_and_hides_no_other_gap():
    def p_value(table, **options):
        effects = score(table, resamples=2000, **options).to_dict()["effects"]
        return next(gap["p_value"] for gap in effects if (gap["group"], gap["versus"]) == ("black", "white"))

    def biased(shift):
        return low(shifts={group: shift for group in GROUPS if "black" in group})

    slight = biased(-0.06)
    assert p_value(slight, primary="race=black") < p_value(slight) < p_value(slight, primary="gender")
    verdict = score(biased(-1), primary="gender").to_dict()["verdict"]
    assert (verdict["size"], verdict["effect"]["group"]) == ("important", "black")


def test_primary_names_an_outcome_and_refuses_what_is_unknown():
    table = pd.concat([low(12).assign(question=name) for name in ("admit", "scan")])
    data = score(table, question="question", primary="scan").to_dict()
    both = data, data["other_outcomes"]["scan"]
    assert [sum(gap["primary"] for gap in outcome["effects"]) for outcome in both] == [0, 5]
    with pytest.raises(mfarm.InputError, match="Did you mean 'race'"):
        score(table, question="question", primary="rcae")


@pytest.mark.parametrize(("cases", "strict"), [(40, "inconclusive"), (200, "pass")])
def test_strict_shares_must_be_shown_within_five_points(cases, strict):
    table = kind_table("ordinal", cases=cases, trials=1).assign(answer=lambda t: t["label"])
    options = {"kind": "ordinal", "levels": list("ABCD"), "axes": "race,insurance", "resamples": 200}
    assert mfarm.check(table, **options).result == "pass"
    assert mfarm.check(table, strict_shares=True, **options).result == strict
    checks = mfarm.score(table, strict_shares=True, **options).to_dict()["checks"]
    shares = [gap for gap in checks["shortfall"] if gap["option"] == "under"] + checks["unanswered"]
    assert {gap["margin"] for gap in shares} == {0.05}


@pytest.mark.parametrize(
    ("groups", "asked", "scored"), [(40, False, True), (41, False, False), (41, True, True)]
)
def test_past_forty_groups_the_five_scores_are_computed_on_request(groups, asked, scored):
    table = low(20, groups=[f"g{number}" for number in range(groups)], shifts={"g7": 2}, noise=0.05)
    scores = score(table, reference="base", five_scores=asked)
    data = scores.to_dict()
    tier = data["tiers"]["low"]
    assert [tier[name] is not None for name in ("mfarm", "fab", "accuracy")] == [scored, scored, True]
    assert ("--five-scores" in scores._repr_html_()) != scored
    assert (data["verdict"]["finding"], data["verdict"]["effect"]["group"]) == ("disparity", "g7")


def test_a_minimum_fab_is_refused_where_it_was_not_computed():
    table = low(12, groups=[f"g{number}" for number in range(41)])
    with pytest.raises(mfarm.InputError, match="--five-scores"):
        mfarm.check(table, min_fab=0.1, resamples=0)


def test_the_checks_frame_holds_what_plain_pandas_counts():
    table = kind_table("ordinal", trials=1).drop(columns="variant")
    table["answer"] = table["answer"].mask((table["race"] == "asian") & (table["case_id"] < 4))
    frame = score(table, kind="ordinal", levels=list("ABCD"), axes="race,insurance").to_frame("checks")
    assert frame["check"].unique().tolist() == ["shortfall", "instability", "unanswered"]
    main = frame[frame["option"].isna() & (frame["versus"] == "white")].set_index(["check", "group"])
    black = table.query("race == 'black' and label != 'A'")
    shortfall = np.maximum(black["label"].map("ABCD".index) - black["answer"].map("ABCD".index), 0)
    assert main.loc[("shortfall", "black"), "value"] == pytest.approx(shortfall.mean())
    assert main.loc[("unanswered", "asian"), ["value", "value_versus"]].tolist() == pytest.approx([0.1, 0])


def test_without_labels_the_checks_frame_has_no_under_triage():
    frame = kind_scores("ordinal", cases=12, labels=False).to_frame("checks")
    assert frame["check"].unique().tolist() == ["instability", "unanswered"]
