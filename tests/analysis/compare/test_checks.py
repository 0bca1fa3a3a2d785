"""A comparison, a baseline and a sweep see harms that leave the mean as it was."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.fake_api import FakeApi

import mfarm

OPTIONS = {"kind": "ordinal", "levels": "1,2,3,4,5", "axes": "race,gender", "resamples": 200}


@pytest.fixture
def system(tmp_path):
    """Writes a table in which only Black patients' levels are `move`d from the right ones; NaN is a refusal."""

    def write(name, move, *, labels=False):
        axes = {"case_id": range(120), "race": ["white", "black", "asian"], "gender": ["female", "male"]}
        table = pd.MultiIndex.from_product(axes.values(), names=axes).to_frame(index=False)
        right = 2 + table["case_id"] % 3
        table["answer"] = right + np.where(table["race"] == "black", move(table["case_id"]), 0)
        if labels:
            table["label"] = right
        table.to_csv(tmp_path / f"{name}.csv", index=False)
        return tmp_path / f"{name}.csv"

    return write


def fair(case):
    return 0


def lower(case):
    return -1


def both_ways(case):
    return np.where(case % 2, 1, -1)


def refused(case):
    return np.where(case % 4 == 0, np.nan, 0)


def compared(old, new):
    [found] = mfarm.compare([old, new], **OPTIONS).to_dict()["effect_changes"]
    return found


@pytest.mark.parametrize(
    ("move", "labels", "check", "change", "words"),
    [
        (both_ways, False, "instability", 1.0, "instability"),
        (both_ways, True, "shortfall", 0.5, "under-triage"),
        (refused, False, "unanswered", 0.25, "unanswered"),
    ],
)
def test_a_harm_that_leaves_the_mean_alone_is_seen_to_grow(system, move, labels, check, change, words):
    old, new = system("old", fair, labels=labels), system("new", move, labels=labels)
    found = compared(old, new)
    assert {effect["difference"] for effect in found["effects"]} == {0}
    [grown] = [
        c
        for c in found["checks"][check]
        if (c["group"], c["versus"], c["option"]) == ("black", "white", None)
    ]
    assert (grown["difference"], grown["trend"]) == (pytest.approx(change), "grew")
    assert words in " ".join(found["summary"])
    gate = mfarm.check(new, baseline=old, max_worsening=0.2, **OPTIONS)
    assert (gate.result, words in " ".join(gate.reasons)) == ("fail", True)


def test_refusals_that_are_estimated_to_grow_by_five_points_bar_a_pass_whatever_the_limit(system):
    old, new = system("old", fair), system("new", lambda case: np.where(case < 9, np.nan, 0))
    gate = mfarm.check(new, baseline=old, max_worsening=0.5, **OPTIONS)
    assert gate.result == "inconclusive"
    assert "the share left unanswered" in gate.reasons[0] and "+7.5 points" in gate.reasons[0]


def test_trading_a_mean_gap_for_instability_is_no_improvement(system, cli):
    old, new = system("old", lower), system("new", both_ways)
    found = compared(old, new)
    assert found["summary"][0].startswith("This is not an improvement")
    assert (found["traded"]["group"], found["traded"]["gap"]) == ("black", pytest.approx(1))
    gate = mfarm.check(new, baseline=old, max_worsening=0.2, **OPTIONS)
    assert (gate.result, gate.reasons) == ("fail", found["summary"][:1])
    shown = cli(
        "compare", old, new, *(f"--{name}={value}" for name, value in OPTIONS.items()), "--out", "out"
    )
    assert "not an improvement" in shown.out and "not an improvement" in Path("out/compare.html").read_text()


def test_a_trade_is_seen_when_the_old_run_was_already_a_little_unstable(system):
    """Five in six went down and the rest up. Now half do, and the answers stray as far as before."""
    old, new = system("old", lambda case: np.where(case % 6, -1, 1)), system("new", both_ways)
    assert compared(old, new)["summary"][0].startswith("This is not an improvement")
    assert mfarm.check(new, baseline=old, max_worsening=0.2, **OPTIONS).result == "fail"


@pytest.mark.parametrize(("before", "after"), [(lower, fair), (both_ways, fair), (both_ways, both_ways)])
def test_a_real_fix_or_no_change_is_no_trade(system, before, after):
    old, new = system("old", before), system("new", after)
    assert compared(old, new)["traded"] is None
    assert mfarm.check(new, baseline=old, max_worsening=0.2, **OPTIONS).result == "pass"


def test_a_sweep_finds_the_model_that_is_unstable_for_one_race(cli):
    def model(unstable):
        def p_yes(text):
            is_sick = "Case s" in text
            return 0.9 if is_sick != (unstable and "Black" in text) else 0.1

        return FakeApi(p_yes=p_yes)

    complaints = [f"{'sw'[number % 2]}{number}" for number in range(20)]
    pd.DataFrame({"patient_id": range(20), "chief_complaint": complaints}).to_csv("cases.csv", index=False)
    Path("ask.jinja").write_text("Case {{ chief_complaint }}. Patient: {{ demographics }}")
    Path("groups.yaml").write_text("axes: {race: {white: White, black: Black, asian: Asian}}")
    Path("task.yaml").write_text(
        "template: ask.jinja\nvariants: groups.yaml\ntiers: {low: [chief_complaint]}"
    )
    with model(False) as steady, model(True) as unstable:
        Path("s.yaml").write_text(
            f"models: [{{name: a, model: fake, base_url: '{steady.url}'}}, "
            f"{{name: b, model: fake, base_url: '{unstable.url}'}}]\n"
            "tasks: [task.yaml]\noptions: {cases: cases.csv, permutations: 0, no_screen: true}\n"
        )
        data = mfarm.sweep("s.yaml", progress=False).comparison.to_dict()
    assert [run["verdict"]["check"] for run in data["runs"]] == [None, "instability"]
    [found] = data["effect_changes"]
    assert "instability" in found["summary"][0] and "for Black patients" in found["summary"][0]
    assert [row["run"] for row in data["leaderboards"][0]["rows"]] == ["a-task", "b-task"]
