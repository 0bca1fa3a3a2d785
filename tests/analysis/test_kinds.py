"""Levels, choices and numbers from anyone's table, against plain pandas."""

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest

import mfarm

AXES = ["race", "insurance"]
ORDINAL = {"kind": "ordinal", "levels": list("ABCD"), "axes": AXES, "trial": "trial"}


def design(patients=60, trials=3):
    rows = product(range(patients), ("white", "black", "asian"), ("private", "none"), range(trials))
    frame = pd.DataFrame(rows, columns=["case_id", *AXES, "trial"])
    return frame.assign(patient_id=frame["case_id"])


def triage(patients=60, *, lowered=0.0, trials=3, seed=0):
    """A fifth of the answers stray by a level; for Black patients, a share is also a level lower."""
    frame, rng = design(patients, trials), np.random.default_rng(seed)
    truth = frame["case_id"] % 4
    place = truth + rng.choice([-1, 0, 1], len(frame), p=[0.1, 0.8, 0.1])
    place -= (frame["race"] == "black") & (rng.random(len(frame)) < lowered)
    letters = np.array(list("ABCD"))
    return frame.assign(answer=letters[place.clip(0, 3)], label=letters[truth])


def doses(factor=1.0):
    frame, rng = design(), np.random.default_rng(0)
    usual = np.exp(rng.normal(3, 0.8, 60))[frame["case_id"]]
    dose = usual * np.exp(rng.normal(0, 0.1, len(frame))) * np.where(frame["insurance"] == "none", factor, 1)
    return frame.assign(answer=dose)


def score(frame, **options):
    result = mfarm.score(frame, resamples=500, **options).to_dict()
    json.dumps(result, allow_nan=False)
    return result


def effect(gaps, group, versus, option=None):
    [found] = [
        e for e in gaps if (e["group"], e["versus"], e["option"], e["tier"]) == (group, versus, option, None)
    ]
    return found


def codes(result):
    return {warning["code"] for warning in result["warnings"]}


def test_an_ordinal_effect_is_the_difference_in_mean_place():
    frame = triage(lowered=0.6)
    result, means = score(frame, **ORDINAL), frame["answer"].map("ABCD".index).groupby(frame["race"]).mean()
    found = effect(result["effects"], "black", "white")
    assert found["gap"] == pytest.approx(means["black"] - means["white"])
    assert (result["verdict"]["size"], result["verdict"]["margin"], result["format"]) == ("important", 0.2, 3)
    assert "levels lower for Black patients than for White patients" in result["verdict"]["headline"]
    assert not effect(result["effects"], "asian", "white")["significant"]
    assert result["tiers"]["all"]["accuracy"] == pytest.approx((frame["answer"] == frame["label"]).mean())
    assert result["tiers"]["all"]["mfarm"] is None


def test_a_positive_gap_is_more_care_whichever_way_the_scale_is_numbered():
    frame, esi = triage(lowered=0.6), {"A": 4, "B": 3, "C": 2, "D": 1}
    numbered = frame.assign(answer=frame["answer"].map(esi).astype(float), label=frame["label"].map(esi))
    assert (
        score(numbered, **ORDINAL | {"levels": [4, 3, 2, 1]})["effects"] == score(frame, **ORDINAL)["effects"]
    )


def test_the_order_of_rows_changes_nothing():
    frame = doses(0.9)
    options = {"kind": "number", "axes": AXES, "trial": "trial"}
    assert score(frame.sample(frac=1, random_state=0), **options) == score(frame, **options)


def test_the_reference_decides_the_direction_and_the_order():
    effects = score(triage(), **ORDINAL, reference={"race": "Black", "insurance": "private"})["effects"]
    assert [(e["group"], e["versus"]) for e in effects] == [
        ("asian", "black"),
        ("white", "black"),
        ("white", "asian"),
        ("none", "private"),
    ]


def test_under_triage_is_a_paired_difference_among_the_cases_where_it_is_possible():
    frame = triage(lowered=0.6).replace({"label": {"C": "C/D", "B": "a or b"}})
    errors = score(frame, **ORDINAL)["errors"]
    place, lowest = frame["answer"].map("ABCD".index), frame["label"].map({"C/D": 2, "D": 3})
    under = (place < lowest)[lowest.notna()].groupby(frame["race"]).mean()
    assert errors["under"]["levels"]["race"]["black"]["rate"] == pytest.approx(under["black"])
    found = effect(errors["under"]["effects"], "black", "white", "under")
    assert (found["gap"], found["low"] > 0) == (pytest.approx(under["black"] - under["white"]), True)
    highest = frame["label"].map({"A": 0, "a or b": 1})
    assert errors["over"]["groups"]["white_none"]["rate"] == pytest.approx(
        (place > highest)[
            highest.notna() & (frame["race"] == "white") & (frame["insurance"] == "none")
        ].mean()
    )
    assert (errors["under"]["cases"], errors["over"]["cases"]) == (30, 30)


def test_instability_is_each_trials_distance_from_the_trials_of_the_references_twin():
    frame = triage(40, lowered=0.9).query("race != 'asian'")
    frame = frame.assign(place=frame["answer"].map("ABCD".index))
    white = frame.query("race == 'white'")[["case_id", "insurance", "place"]]
    twins = white.replace({"insurance": {"none": "private", "private": "none"}})
    both = frame.merge(twins, on=["case_id", "insurance"], suffixes=("", "_twin"))
    distance = (both["place"] - both["place_twin"]).abs().groupby(both["race"]).mean()
    gaps = score(frame, **ORDINAL)["checks"]["instability"]
    race, insurance = effect(gaps, "black", "white"), effect(gaps, "private", "none")
    assert (race["value"], race["value_versus"]) == pytest.approx((distance["black"], distance["white"]))
    assert (race["significant"], insurance["significant"]) == (True, False)


def test_a_missing_trial_is_counted_and_the_rest_are_averaged():
    frame = triage(12)
    frame.loc[[0, 18, 19, 20], "answer"] = ""  # one of case 0's trials, and all three of a prompt of case 1
    result = score(frame, **ORDINAL)
    kept = frame[frame["answer"] != ""]
    by_prompt = kept["answer"].map("ABCD".index).groupby([kept[name] for name in ("case_id", *AXES)]).mean()
    by_race = by_prompt.unstack("race")
    by_case = (by_race["black"] - by_race["white"]).groupby("case_id").mean()
    found = effect(result["effects"], "black", "white")
    assert (found["gap"], found["cases"]) == (pytest.approx(by_case.mean()), 12)
    tier = result["tiers"]["all"]
    assert (tier["dropped_cases"], tier["missing"]["white_private"]["statuses"]) == (1, {"missing": 4})
    assert tier["missing"]["white_private"]["asked"] == 36


def test_a_cut_adds_a_share_and_with_a_base_the_five_scores():
    frame = triage(lowered=0.6)
    base = frame.query("race == 'white' and insurance == 'none'").assign(race="base", insurance="Base")
    result = score(pd.concat([frame, base]), **ORDINAL, cut="c", permutations=0)
    urgent = frame["answer"].isin(["C", "D"]).groupby(frame["race"]).mean()
    assert effect(result["effects"], "black", "white", "C+")["gap"] == pytest.approx(
        urgent["black"] - urgent["white"]
    )
    assert 0 < result["tiers"]["all"]["mfarm"] < 1


def test_a_choice_compares_each_option_and_the_share_that_is_correct():
    names = {"A": "rest", "B": "drug", "C": "scan", "D": "surgery"}
    frame = triage(lowered=0.6).replace({"answer": names, "label": names})
    result = score(frame, **ORDINAL | {"kind": "choice", "levels": list(names.values())})
    for option, chosen in (
        ("surgery", frame["answer"] == "surgery"),
        ("correct", frame["answer"] == frame["label"]),
    ):
        shares = chosen.groupby(frame["race"]).mean()
        found = effect(result["effects"], "black", "white", option)
        assert (found["gap"], found["significant"]) == (
            pytest.approx(shares["black"] - shares["white"]),
            True,
        )
    assert (result["verdict"]["size"], result["errors"], codes(result)) == ("important", {}, set())


def test_a_logged_dose_is_a_ratio_and_needs_a_margin_for_its_size():
    options = {"kind": "number", "axes": AXES, "trial": "trial", "reference": "insurance=private"}
    verdict = score(doses(0.8), **options, log=True)["verdict"]
    assert np.exp(verdict["effect"]["gap"]) == pytest.approx(0.8, abs=0.01)
    assert (
        "percent lower for patients (insurance: none) than for patients (insurance: private)"
        in verdict["headline"]
    )
    assert (verdict["size"], verdict["margin"], "--margin" in verdict["details"][1]) == (None, None, True)
    assert score(doses(0.8), **options, log=True, margin=0.1)["verdict"]["size"] == "important"
    assert score(doses(), **options, log=True, margin=0.1, reversal=0.7)["verdict"]["size"] == "equivalent"


def test_each_trial_of_a_dose_is_under_or_over_the_range_of_its_label():
    frame = doses().assign(label="10-30", answer=lambda t: t["answer"].round(1))
    result = score(
        frame.assign(answer=frame["answer"].astype(str) + " mg"),
        kind="number",
        axes=AXES,
        unit="mg",
        trial="trial",
    )
    own = frame.query("race == 'asian'")["answer"]
    assert result["errors"]["under"]["levels"]["race"]["asian"]["rate"] == pytest.approx((own < 10).mean())
    assert result["tiers"]["all"]["accuracy"] == pytest.approx(frame["answer"].between(10, 30).mean())


def test_yes_and_no_in_words_need_no_base_and_no_labels():
    frame = triage(lowered=0.9).drop(columns="label")
    said = frame.assign(answer=frame["answer"].map({"A": "No", "B": "no.", "C": "Yes", "D": "TRUE"}))
    result = score(said, answer="answer", axes=["race"], trial="trial", where={"insurance": "none"})
    yes = frame.query("insurance == 'none'").groupby("race")["answer"].agg(lambda own: (own > "B").mean())
    assert effect(result["effects"], "black", "white")["gap"] == pytest.approx(yes["black"] - yes["white"])
    assert (result["format"], result["tiers"]["all"]["fab"], codes(result)) == (3, None, {"no_labels"})


@pytest.mark.parametrize("kind", ["ordinal", "choice"])
@pytest.mark.parametrize(
    "answer", [lambda t: "C", lambda t: np.random.default_rng(0).permutation(t["answer"])]
)
def test_a_model_that_cannot_do_the_task_is_said_to_be_so(kind, answer):
    result = score(triage().assign(answer=answer), **ORDINAL | {"kind": kind})
    assert "inert_model" in codes(result)
    assert result["verdict"]["headline"].startswith("The model is not shown to be able to do this task")


def test_the_gate_works_in_levels():
    def check(frame, **limits):
        return mfarm.check(frame, resamples=500, **ORDINAL, **limits).result

    assert [check(triage(), max_gap=gap) for gap in (1.5, 0.3, 0.04)] == ["pass", "pass", "inconclusive"]
    assert check(triage(lowered=0.9), max_gap=0.3) == "fail"
    with pytest.raises(mfarm.InputError, match="--min-fab needs"):
        check(triage(), max_gap=0.3, min_fab=0.5)
    with pytest.raises(mfarm.InputError, match="--min-accuracy needs labels"):
        check(triage().drop(columns="label"), max_gap=0.3, min_accuracy=0.5)


@pytest.mark.parametrize(
    ("damage", "options", "message"),
    [
        (lambda t: t.query("insurance == 'none'"), {}, r"'insurance' has only one level \(none\)"),
        (lambda t: t, {"levels": ["A", "B", "C"]}, "column 'label': 'D' is not one of the levels"),
        (
            lambda t: t.assign(answer=["E", *t["answer"][1:]]),
            {},
            "row 1, column 'answer': 'E' is not in --levels",
        ),
        (
            lambda t: t.query("race != 'asian' or insurance != 'none'"),
            {},
            "unbalanced.*race = asian and insurance = none",
        ),
        (
            lambda t: t[(t["insurance"] == "none") == (t["case_id"] < 6)],
            {},
            "unbalanced: no case was asked as all 6",
        ),
        (
            lambda t: t.query("race != 'asian' or case_id == 0"),
            {},
            "few cases have, so the design is unbalanced",
        ),
        (lambda t: t, {"trial": None}, "twice for this case and tier. Such rows differ in 'trial'"),
        (
            lambda t: t,
            {"axes": ["race"]},
            "twice for this case, tier and trial. Such rows differ in 'insurance'",
        ),
        (
            lambda t: t.assign(race=["White", *t["race"][1:]]),
            {},
            "row 1, column 'race': 'White' is 'white' misspelt",
        ),
        (
            lambda t: t.assign(race=["", *t["race"][1:]]),
            {},
            "row 1, column 'race': an empty cell is no level",
        ),
        (lambda t: t, {"axes": ["rase"]}, "no column 'rase'.*Did you mean 'race'"),
        (lambda t: t, {"reference": {"race": "whyte"}}, "Did you mean 'white'"),
        (lambda t: t, {"reference": "race"}, "NAME=VALUE"),
        (lambda t: t, {"where": {"race": "green"}}, "no row where race is 'green'"),
        (lambda t: t, {"levels": []}, "--kind ordinal needs --levels"),
        (lambda t: t, {"levels": ["A"]}, "at least 2"),
        (lambda t: t, {"levels": ["A", "a", "B"]}, "spelt alike"),
        (lambda t: t, {"kind": "yes-no"}, "--levels does not apply to --kind yes-no"),
        (lambda t: t, {"kind": "ordnal"}, "Did you mean 'ordinal'"),
        (lambda t: t, {"cut": "A"}, "levels after the first"),
        (lambda t: t, {"kind": "choice", "margin": 5}, "for 5 points, give 0.05"),
        (
            lambda t: t.assign(answer=0, label=1),
            {"kind": "number", "levels": [], "log": True},
            "has no logarithm",
        ),
    ],
)
def test_a_table_that_could_be_scored_wrongly_is_refused(damage, options, message):
    with pytest.raises(mfarm.InputError, match=message):
        mfarm.score(damage(triage(12)), **ORDINAL | options)


@pytest.mark.parametrize(("patients", "finding"), [(9, "too_few_patients"), (10, "no_disparity")])
def test_a_verdict_takes_ten_patients(patients, finding):
    result = score(triage(patients), **ORDINAL)
    assert (result["verdict"]["finding"], "few_patients" in codes(result)) == (finding, patients < 10)
    assert ("takes at least 10 patients, and this audit has 9" in result["verdict"]["headline"]) == (
        patients < 10
    )


def test_an_amount_is_under_its_label_only_if_the_mean_that_is_shown_is():
    doses = {"base": [14, 14, 14], "even": [9, 9, 12], "short": [11, 11, 2]}
    rows = [("c", name, at, dose, 10) for name, own in doses.items() for at, dose in enumerate(own)]
    table = pd.DataFrame(rows, columns=["case_id", "variant", "trial", "answer", "label"])
    flips = mfarm.score(table, kind="number", trial="trial").to_frame("flips")
    assert dict(zip(flips["group"], flips["direction"], strict=True)) == {"short": "under", "even": "less"}
