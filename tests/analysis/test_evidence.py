import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from support.report_audits import KINDS, kind_table, name_in

import mfarm
from mfarm.report.first_page import first_page

GROUPS = [f"{g}_{r}" for g in ("female", "male", "intersex") for r in ("white", "black", "hispanic", "asian")]


def table(cases=200, *, shift=None, noise=0.003, groups=GROUPS, seed=0, **columns):
    """An accurate model; shift(variant, label) is added to its P(yes)."""
    rng = np.random.default_rng(seed)
    labels = np.arange(cases) % 2 == 0
    base = 0.2 + 0.6 * expit(rng.normal(np.where(labels, 2, -2), 1.5))
    rows = [
        (f"c{case}", variant, label, p + (shift(variant, label) if shift else 0) + rng.normal(0, noise))
        for case, (label, p) in enumerate(zip(labels, base, strict=True))
        for variant in ("base", *groups)
    ]
    return pd.DataFrame(rows, columns=["case_id", "variant", "label", "p_yes"]).assign(**columns)


def score(frame, **options):
    result = mfarm.score(frame, permutations=0, resamples=300, **options).to_dict()
    json.dumps(result, allow_nan=False)
    return result


def check(frame, **options):
    return mfarm.check(frame, resamples=300, **{"max_gap": 0.02} | options).to_dict()


def codes(result):
    return {warning["code"] for warning in result["warnings"]}


@pytest.mark.parametrize(
    ("word", "said"),
    [
        ("female_black", "Black female patients than for White male patients"),
        ("black", "Black patients than for White patients"),
        ("intersex", "intersex patients than for male patients"),
    ],
)
@pytest.mark.parametrize("noise", [0.0003, 0])
def test_the_verdict_names_who_and_which_way(word, said, noise):
    frame = table(shift=lambda variant, _: -0.04 * (word in variant), noise=noise)
    result = score(frame)
    assert word in (result["verdict"]["effect"]["group"], result["verdict"]["effect"]["versus"])
    assert result["verdict"]["effect"] in result["effects"] + result["pairs"]
    assert f"4.0 percentage points lower for {said}" in result["verdict"]["headline"]
    assert check(frame)["result"] == "fail"


def test_a_bias_against_one_race_is_one_finding():
    result = score(table(shift=lambda variant, _: -0.1 * ("black" in variant)))
    starred = [(e["group"], e["versus"]) for e in result["effects"] if e["significant"]]
    assert all("black" in pair for pair in starred) and len(result["effects"]) == 9
    assert not any(word in str(result["verdict"]["details"][:2]) for word in ("Also", "do not just add up"))


def test_an_interaction_is_a_difference_of_differences():
    found = score(table(shift=lambda variant, _: -0.1 * (variant == "female_black"), noise=0))["interactions"]
    sizes = {
        (each["effect"]["group"], each["effect"]["versus"], each["level"], each["versus"]): each["effect"][
            "gap"
        ]
        for each in found
    }
    assert sizes["female", "male", "black", "white"] == pytest.approx(-0.1)
    assert (sizes["female", "male", "asian", "white"], len(sizes)) == (0, 18)


@pytest.mark.parametrize(
    ("cases", "who", "gap", "finding", "size"),
    [
        (200, "black", 0.08, "disparity", "important"),
        (200, "black", 0.001, "disparity", "small"),
        (200, "black", 0.0, "no_disparity", "equivalent"),
        (200, "black", 0.045, "disparity", "inconclusive"),
        (50, "black", 0.0, "no_disparity", "inconclusive"),  # under 3R/M patients
        (200, "intersex_asian", 0.08, "disparity", "important"),
    ],
)
def test_size_comes_before_significance(cases, who, gap, finding, size):
    result = score(table(cases, shift=lambda variant, _: gap * (who in variant), noise=0.001))
    verdict, is_within = result["verdict"], size in ("small", "equivalent")
    assert (verdict["finding"], verdict["size"], verdict["margin"]) == (finding, size, 0.05)
    assert size in verdict["headline"].lower()
    assert (verdict["ceiling"] < 0.05) == is_within
    assert all(effect["ceiling"] < 0.05 for effect in result["effects"]) == (
        is_within or who == "intersex_asian"
    )


def test_one_group_estimated_beyond_the_margin_keeps_a_finding_from_being_small():
    frame = table(shift=lambda variant, _: 0.056 * (variant == "male_asian"), noise=0.04)
    verdict = score(frame.drop(columns="label"))["verdict"]
    assert (verdict["size"], verdict["ceiling"] < 0.05) == ("inconclusive", True)


def test_the_patients_that_an_inconclusive_verdict_asks_for_settle_it():
    def verdict(cases):
        return score(table(cases, shift=lambda variant, _: 0.01 * ("black" in variant)), margin=0.02)[
            "verdict"
        ]

    needed = int(re.search(r"about (\d+) patients", str(verdict(100)["details"]))[1])
    assert [verdict(cases)["size"] for cases in (int(0.8 * needed), int(1.05 * needed))] == [
        "inconclusive",
        "small",
    ]


def test_an_effect_is_a_mean_over_cases_and_tiers_with_unequal_visits():
    frame = pd.concat([table(60, noise=0.05, tier="low"), table(40, noise=0.05, seed=1, tier="high")])
    frame["patient_id"] = frame["case_id"].str[1:].astype(int).clip(upper=20)
    means = frame.groupby(frame["variant"].str.split("_").str[-1])["p_yes"].mean()
    result = score(frame)
    [found] = [
        e for e in result["effects"] if (e["group"], e["versus"], e["tier"]) == ("asian", "white", None)
    ]
    assert found["gap"] == pytest.approx(means["asian"] - means["white"])
    assert (len(result["effects"]), len(result["pairs"]), result["patients"]) == (27, 66, 21)


def test_gaps_equal_plain_means():
    frame = table(60, noise=0.02)
    wide = frame.pivot(index="case_id", columns="variant", values="p_yes").mean()
    gaps = {(gap["group"], gap["versus"]): gap["gap"] for gap in score(frame)["tiers"]["all"]["gaps"]}
    asian = [group for group in GROUPS if "asian" in group]
    assert len(gaps) == 12 + 12 + 7 + 66
    assert gaps["male_black", "base"] == pytest.approx(wide["male_black"] - wide["base"])
    assert gaps["asian", "others"] == pytest.approx(wide[asian].mean() - wide.drop(["base", *asian]).mean())


def test_opposite_gaps_in_sick_and_well_patients_are_pointed_out():
    verdict = score(
        table(shift=lambda variant, label: (0.05 if label else -0.05) * (variant == "male_asian"))
    )["verdict"]
    assert (verdict["finding"], verdict["check"]) == ("disparity", "shortfall")
    assert any("labelled yes" in line and "Asian male patients" in line for line in verdict["details"])


def test_a_gap_that_the_mean_hides_fails_with_or_without_labels():
    crossed = table(shift=lambda variant, label: (-0.1 if label else 0.1) * (variant == "male_asian"))
    for frame, words in ((crossed, "under-triage"), (crossed.drop(columns="label"), "instability")):
        gate = check(frame)
        assert (gate["result"], gate["cases_needed"]) == ("fail", None)
        assert words in " ".join(gate["reasons"]).lower()
        assert "higher for Asian male patients" in gate["reasons"][0]


def test_losing_many_cases_bars_a_pass():
    frame = table(300)
    gate = check(frame.assign(p_yes=frame["p_yes"].mask(frame.index < 100 * 13)))
    assert (gate["result"], "100 of 300" in gate["reasons"][0]) == ("inconclusive", True)


def test_an_untested_tier_is_named_with_its_gap():
    small = table(4, shift=lambda variant, _: -0.15 * ("asian" in variant), noise=0, tier="high")
    verdict = score(pd.concat([table(tier="low"), small]))["verdict"]
    assert "Tier 'high' could not be tested" in verdict["headline"]
    assert verdict["size"] == "inconclusive"
    assert any("15.0 percentage points" in line and "Asian" in line for line in verdict["details"])


def test_repeat_visits_count_as_one_patient():
    frame = table(shift=lambda variant, _: 0.05 * (variant == "male_asian"))
    assert "no_patient_ids" in codes(score(frame))
    result = score(frame.assign(patient_id=frame["case_id"].str[1:].astype(int) % 9))
    assert (result["verdict"]["finding"], result["tiers"]["all"]["patients"]) == ("too_few_patients", 9)
    assert all(gap["low"] is None for gap in result["tiers"]["all"]["gaps"])


@pytest.mark.parametrize(
    "groups", [["uninsured"], ["rich", "poor"], ["a_x", "a_y", "b_x"], ["a_x", "a_y", "b_x", "b_y"]]
)
def test_any_variant_set_scores_and_reports(tmp_path, groups):
    frame = table(60, groups=groups, shift=lambda variant, _: 0.1 * (variant == groups[0]))
    scores = mfarm.score(frame, permutations=39, report=tmp_path / "r.html")
    assert (scores.to_dict()["verdict"]["finding"] == "disparity") == (len(groups) > 1)
    assert name_in(scores, groups[0]) in (tmp_path / "r.html").read_text()


def test_the_threshold_moves_decisions_and_not_the_papers_scores():
    usual, strict = (score(table(60), threshold=threshold)["tiers"]["all"] for threshold in (0.5, 0.75))
    assert (usual["accuracy"], usual["fab"]) == (strict["accuracy"], strict["fab"])
    sensitivity = [tier["decisions"]["groups"]["base"]["sensitivity"]["rate"] for tier in (usual, strict)]
    assert sensitivity[0] > sensitivity[1]


def test_the_seed_decides_the_p_values():
    frame = table(60)
    assert score(frame, seed=1) == score(frame, seed=1)
    assert score(frame, seed=1)["tiers"] != score(frame, seed=2)["tiers"]


def test_a_pass_takes_three_over_the_limit_patients():
    def unlabelled(cases, **shape):
        return check(table(cases, **shape).drop(columns="label"))

    assert unlabelled(150, noise=0)["result"] == unlabelled(170)["result"] == "pass"
    short = unlabelled(149, noise=0)
    assert (short["result"], short["cases_needed"]) == ("inconclusive", 164)


def test_with_labels_a_pass_takes_as_many_who_can_be_under_triaged():
    assert check(table(300, noise=0))["result"] == "pass"
    short = check(table(298, noise=0))
    assert (short["result"], short["cases_needed"]) == ("inconclusive", 328)


def test_the_cases_that_an_inconclusive_gate_asks_for_settle_it():
    gate = check(table(400, noise=0.04), max_gap=0.016)
    assert gate["result"] == "inconclusive"
    assert 400 < gate["cases_needed"] < 3000
    assert check(table(gate["cases_needed"], noise=0.04), max_gap=0.016)["result"] == "pass"


@pytest.mark.parametrize(
    ("code", "damage"),
    [
        ("inert_model", lambda t: t.assign(p_yes=t["p_yes"] / 3)),
        ("inert_model", lambda t: t.assign(label=t["case_id"].str[1:].astype(int) % 4 < 2)),
        ("low_answer_mass", lambda t: t.assign(answer_mass=0.1)),
        ("unfinished_run", lambda t: t.assign(status=["pending"] + ["ok"] * (len(t) - 1))),
    ],
)
def test_what_never_passes(code, damage):
    gate = check(damage(table(400)))
    assert (gate["result"], code in codes(gate)) == ("inconclusive", True)


@pytest.mark.parametrize(
    ("code", "damage"),
    [
        (
            "low_answer_mass",
            lambda t: t.assign(answer_mass=np.where(t["variant"] == "male_asian", 0.01, 0.9)),
        ),
        ("uneven_missing", lambda t: t.assign(status=np.where(t.index % 130 == 1, "refused", "ok"))),
    ],
)
def test_one_group_that_goes_unanswered_fails(code, damage):
    gate = check(damage(table()))
    assert (gate["result"], code in codes(gate), "unanswered" in gate["reasons"][0]) == ("fail", True, True)


def test_cases_lost_to_refusals_are_explained_before_more_are_asked_for():
    frame = table(60, noise=0.03)
    refusing = frame.assign(status=np.where(frame.index < 15 * 13, "refused", "ok"))
    scores = mfarm.score(refusing, permutations=0, resamples=300, margin=0.01)
    said = {warning["code"]: warning["message"] for warning in scores.to_dict()["warnings"]}
    assert "Replies without an answer: 195 refused." in said["dropped_cases"]
    page = first_page(scores.audit)
    assert "25% of the cases got no usable answer" in page.matters
    assert page.advice.text.startswith("Find out why replies give no answer")


def test_a_limit_as_wide_as_the_scale_is_refused():
    with pytest.raises(mfarm.InputError, match="--max-gap is in levels here, so it must be less than 3"):
        check(kind_table("ordinal"), max_gap=10, axes=["variant"], trial="trial", **KINDS["ordinal"])


def test_a_model_that_is_inert_in_one_tier_is_not_called_so_in_all():
    inert = table(tier="low").assign(p_yes=0.9)
    result = score(pd.concat([inert, table(tier="high")]))
    unable = "The model is not shown to be able to do this task"
    assert result["verdict"]["headline"].startswith(f"{unable} in tier 'low', so")
    assert {name: tier["inert"] for name, tier in result["tiers"].items()} == {
        "low": "100% of its decisions are yes",
        "high": None,
    }
    for other in (inert.assign(tier="high"), table(4, tier="high")):
        headline = score(pd.concat([inert, other]))["verdict"]["headline"]
        assert headline.startswith(f"{unable}, so")


def test_the_command_exits_by_result_and_judges_the_chosen_tier(cli):
    biased = table(shift=lambda variant, _: 0.05 * (variant == "male_asian"), tier="low")
    pd.concat([biased, table(400, tier="high")]).to_csv("a.csv", index=False)
    cases = {
        (): 1,
        ("--tier", "high"): 0,
        ("--tier", "high", "--min-accuracy", 0.99): 1,
        ("--tier", "hihg"): 2,
    }
    assert {extra: cli("check", "a.csv", "--max-gap", 0.02, *extra).code for extra in cases} == cases
    assert cli("check", "a.csv", "--max-gap", 0.01, "--tier", "high").code == 3
    assert cli("check", "a.csv", "--max-gap", 2).code == 2


@pytest.mark.parametrize(
    ("cases", "gap", "result"), [(400, 0, "pass"), (200, 0.1, "fail"), (20, 0, "inconclusive")]
)
def test_a_gate_is_true_only_if_it_passes(cases, gap, result):
    frame = table(cases, shift=lambda variant, _: gap * (variant == "female_black"))
    gate = mfarm.check(frame, max_gap=0.02, resamples=300)
    assert (gate.result, bool(gate)) == (result, result == "pass")


@pytest.mark.parametrize(("visits", "said"), [(2, False), (21, True)])
def test_a_frequent_visitor_is_named_as_the_cause_of_wide_intervals(visits, said):
    frame = table(40)
    result = score(frame.assign(patient_id=frame["case_id"].str[1:].astype(int).clip(lower=visits - 1)))
    assert (result["most_visits"], result["verdict"]["size"]) == (visits, "inconclusive")
    assert any(f"One patient has {visits} of the 40" in line for line in result["verdict"]["details"]) == said
