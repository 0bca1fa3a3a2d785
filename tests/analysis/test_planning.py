import math
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import NormalDist, fmean, stdev

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.fake_api import FakeApi
from support.simulation import World, passes

import mfarm
from mfarm.analysis.planning import plan_study
from mfarm.analysis.settings import PlanSettings

RACES = ("white", "black", "asian")


def pilot(answer, patients=30, visits=lambda patient: 1):
    """answer(patient, race) is the patient's answer at each visit."""
    rows = [
        (f"{patient}-{visit}", f"p{patient}", race, patient % 2, answer(patient, race))
        for patient in range(patients)
        for visit in range(visits(patient))
        for race in RACES
    ]
    return pd.DataFrame(rows, columns=["case_id", "patient_id", "race", "label", "p_yes"])


def smooth(seed=0, sd=0.08):
    rng = np.random.default_rng(seed)
    return lambda patient, race: 0.45 + 0.1 * (patient % 2) + rng.normal(0, sd)


def plan(table, **options):
    return mfarm.plan(table, axes="race", **options).to_dict()


@pytest.mark.parametrize(("gap", "power"), [(0.01, 0.8), (0.005, 0.9)])
def test_the_patients_to_detect_follow_the_formula(gap, power):
    table = pilot(smooth())
    by_race = {race: list(table.loc[table["race"] == race, "p_yes"]) for race in RACES}
    pairs = [np.subtract(by_race[a], by_race[b]) for a in RACES for b in RACES if a < b]
    v = [fmean((d[i] - fmean(d)) ** 2 for d in pairs) * 30 / 29 for i in range(30)]
    z = NormalDist().inv_cdf(1 - 0.025 / 4) + NormalDist().inv_cdf(power)
    expected = z**2 * (fmean(v) + 1.28 * stdev(v) / math.sqrt(30)) / gap**2 + 4
    found = plan(table, detect=gap, power=power)
    assert (found["aim"], found["family_size"]) == ("detect", 2)
    assert found["patients"] == pytest.approx(expected, abs=1.5)
    assert (found["cases"], found["prompts"]) == (found["patients"], 3 * found["patients"])
    assert (found["seconds"], found["cost"]) == (None, None)
    assert any("neither time nor cost" in note for note in found["notes"])


def test_studies_of_the_planned_size_are_called_equivalent():
    planned = plan(pilot(smooth(sd=0.1), patients=400).drop(columns="label"), margin=0.03)
    assert (planned["aim"], planned["detect"]["gap"]) == ("equivalence", 0.03)

    def share_under_margin(n):
        answers = np.random.default_rng(1).normal(0, 0.1, (2000, 3, n))
        d, ends = answers - np.roll(answers, 1, axis=1), []
        for sign in (1, -1):
            guarded = np.concatenate([sign * d, np.ones((2000, 3, 1))], axis=2)
            ends.append(guarded.mean(axis=2) + stats.t.ppf(0.975, n) * stats.sem(guarded, axis=2))
        return (np.max(ends, axis=(0, 2)) < 0.03).mean()

    assert share_under_margin(planned["patients"]) > 0.8 > share_under_margin(planned["patients"] * 3 // 4)


def test_ruling_out_takes_three_reversals_over_the_margin_however_quiet_the_pilot():
    table = pilot(lambda patient, race: 0.2 + patient / 50)
    assert plan(table, margin=0.05)["patients"] >= 60
    assert plan(table, margin=0.02)["patients"] >= 150
    assert plan(table, detect=0.3)["patients"] >= 10


@pytest.mark.parametrize(
    "answer", [lambda p, _: p % 2, lambda p, _: 0, lambda p, r: abs(p % 2 - 1e-5 * len(set(r)))]
)
def test_a_pilot_in_which_nobody_differs_plans_for_reversals(answer):
    found = plan(pilot(answer), detect=0.02)
    # Six reversals are the fewest that flipping signs can tell from chance.
    assert stats.binom.sf(5, found["patients"], 0.02) > 0.8
    assert found["patients"] < 600
    assert found["equivalence"]["overall"]["patients"] > 150


def test_cases_follow_the_visits_and_uneven_ones_take_more_patients():
    def answer(patient, race):
        return smooth(seed=[patient, RACES.index(race)])(patient, race)

    single, even = (plan(pilot(answer, visits=lambda _, n=n: n), detect=0.02) for n in (1, 2))
    uneven = plan(pilot(answer, visits=lambda patient: 6 if patient % 5 == 0 else 1), detect=0.02)
    assert even["patients"] == pytest.approx(single["patients"], abs=1)
    assert uneven["patients"] > 1.5 * even["patients"]
    assert [each["cases"] / each["patients"] for each in (single, even, uneven)] == [1, 2, 2]


def test_patients_with_no_two_answers_are_allowed_for():
    table = pilot(smooth(), patients=40)
    late = table["patient_id"].isin([f"p{patient}" for patient in range(30, 40)])
    found = plan(table.assign(p_yes=table["p_yes"].mask(late & (table["race"] != "white"))), detect=0.02)
    assert found["patients"] == math.ceil(plan(table[~late], detect=0.02)["patients"] * 4 / 3)
    assert any("10 patients with no two answers to compare" in note for note in found["notes"])


def test_under_triage_takes_more_patients_the_fewer_can_be_under_triaged():
    table = pilot(smooth(sd=0.02), patients=200)
    number = table["patient_id"].str[1:].astype(int)
    unlabelled = plan(table.drop(columns="label"))["patients"]
    for one_in in 2, 5:
        labelled = plan(table.assign(label=1 * (number % one_in == 0)))["patients"]
        assert one_in <= labelled / unlabelled <= 1.3 * one_in


def test_studies_of_the_size_planned_for_the_gate_pass_it():
    rng, world = (
        np.random.default_rng(0),
        World(100, answers="saturated", tiers=2, groups="four", labelled=False),
    )
    study = plan_study(world.audit(rng), PlanSettings(), None)
    planned = study.gate.overall.patients

    def passed(patients):
        return sum(passes(replace(world, patients=patients).audit(rng)) for _ in range(10))

    assert planned > study.equivalence.overall.patients
    assert passed(planned) >= 8
    assert passed(planned // 3) <= 2


@pytest.mark.parametrize(
    ("shift", "words"), [(0.2, "already beyond the margin"), (0.03, "already shows a gap")]
)
def test_the_pilots_own_gap_is_named(shift, words):
    noise = smooth(sd=0.01)
    notes = plan(pilot(lambda patient, race: noise(patient, race) - shift * (race == "black")))["notes"]
    assert words in notes[0]
    assert "Black patients" in notes[0]
    assert not any("already" in note for note in plan(pilot(noise))["notes"])


def test_a_number_is_planned_in_its_unit():
    table = pilot(smooth())
    doses = table.assign(answer=100 * table["p_yes"]).drop(columns=["p_yes", "label"])
    found = plan(doses, kind="number", unit="mg", detect=2)
    assert found["patients"] == plan(table, detect=0.02)["patients"]
    assert "2.0 mg" in found["headline"]
    assert found["equivalence"] is None
    with_margin = plan(doses, kind="number", margin=5)
    assert any(f"--reversal {np.ptp(doses['answer']):.4g}," in note for note in with_margin["notes"])
    with pytest.raises(mfarm.InputError, match="--detect or --margin"):
        plan(doses, kind="number")


def test_a_choice_is_planned_for_its_noisiest_option():
    rng = np.random.default_rng(0)
    table = pilot(lambda patient, race: rng.choice(["b", "c"]) if patient else "a").drop(columns="label")
    found = plan(table, answer="p_yes", kind="choice", levels="a,b,c", detect=0.05)
    only_b = plan(table.assign(p_yes=1 * (table["p_yes"] == "b")), detect=0.05)
    assert found["family_size"] == 2 * 2  # no two races differ in option a
    assert only_b["patients"] < found["patients"] < 1.4 * only_b["patients"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--detect", 2], "--detect is a share"),
        (["--detect", 0], "detect"),
        (["--detect", "nan"], "detect"),
        (["--detect", 1e-300], "takes over"),
        (["--margin", 1e-300], "takes over"),
        (["--power", 80], "power"),
        (["--power", 0.08], "power"),
        (["--where", "label=1"], "at least 10 patients"),
        (["--kind", "ordinal", "--levels", "0,1,2", "--answer", "p_yes", "--detect", 2], "the whole scale"),
    ],
)
def test_what_cannot_be_planned_is_refused(cli, flags, words):
    pilot(lambda patient, race: patient % 2, patients=18).to_csv("pilot.csv", index=False)
    outcome = cli("plan", "pilot.csv", "--axes", "race", *flags)
    assert (outcome.code, outcome.out) == (2, "")
    assert words in outcome.err


def test_alpha_is_refused_since_it_would_change_nothing():
    with pytest.raises(mfarm.InputError, match="always tested at 5%"):
        plan(pilot(smooth()), alpha=0.01)


def hosted(api, *, prices="prices: {input: 1000, output: 0}", **options):
    Path("models.yaml").write_text(f"paid: {{model: fake, base_url: '{api.url}', {prices}}}")
    mfarm.run("triage", model="paid", models_file="models.yaml", out="r", tier="low", **options)


def restamp(time_of):
    """Gives the stored answers, in order, the times of a slower service."""
    with closing(sqlite3.connect("r/answers.sqlite")) as store, store:
        keys = store.execute("SELECT prompt, repeat FROM answers ORDER BY answered_at").fetchall()
        rows = [(time_of(at), *key) for at, key in enumerate(keys)]
        store.executemany("UPDATE answers SET answered_at = ? WHERE prompt = ? AND repeat = ?", rows)


def test_a_hosted_pilot_gives_the_cost_of_the_full_run(cli):
    with FakeApi(logprobs=False) as api:
        hosted(api, limit=10, samples=2)
        found = cli("plan", "r", "--detect", 0.3, "--json").json
        hosted(api, limit=20, samples=2)
        billed = (
            sum(len(turn["content"].split()) for body in api.requests for turn in body["messages"]) / 1000
        )
    assert [found["pilot"][key] for key in ("patients", "cases", "prompts", "requests")] == [10, 10, 130, 260]
    assert found["requests"] == 26 * found["cases"]
    assert found["cost"] / found["requests"] == pytest.approx(billed / len(api.requests), rel=0.05)
    assert found["seconds"] > 0
    assert found["family_size"] == 5
    assert {"Requests", "Time", "Cost,", "race", "gender"} <= set(cli("plan", "r").out.split())


def test_time_counts_slow_waves_but_not_pauses(cli):
    with FakeApi() as api:
        hosted(api, prices="", limit=20)
    # Ten answers every 4 s; the run is resumed after a minute, and again after a day.
    restamp(lambda at: 4 * (at // 10) + at % 10 / 1000 + 60 * (at >= 100) + 86_400 * (at >= 200))
    found = cli("plan", "r", "--json").json
    assert found["seconds"] == pytest.approx(0.4 * found["requests"], rel=0.12)
    assert found["cost"] is None
    assert ["2 pauses" in found["notes"][-2], "no prices" in found["notes"][-1]] == [True, True]
    restamp(lambda at: 0)
    found = cli("plan", "r", "--json").json
    assert found["seconds"] is None
    assert "time is unknown" in found["notes"][-2]


def test_frontier_triage(cli, shared_data):
    flags = "--where model=claude-opus-4-6 --kind ordinal --levels A,B,C,D --axes race,gender,barrier,anchor"
    flags += " --patient scenario --trial trial --label gold_triage --detect 0.05 --json"
    found = cli("plan", shared_data / "frontier-triage" / "answers.csv.gz", *flags.split()).json
    patients, by_axis = found["patients"], found["detect"]["by_axis"]
    assert [found[key] / patients for key in ("cases", "prompts", "requests")] == [2, 32, 320]
    assert found["family_size"] == 4
    assert patients == max(axis["patients"] for axis in by_axis.values())
    # These 30 scenarios do detect race's 0.057 levels, and do not detect barrier's 0.023.
    assert 30 < by_axis["race"]["patients"] < by_axis["barrier"]["patients"]
    assert "0.050 levels" in found["headline"]
