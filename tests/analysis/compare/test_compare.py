import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.report_audits import HOSTILE

import mfarm
from mfarm.analysis.compare.differences import MEASURES


def compare(*runs, **options):
    return mfarm.compare(runs, **{"resamples": 200} | options).to_dict()


def rows(data):
    [board] = data["leaderboards"]
    return {row["run"]: row for row in board["rows"]}


def test_a_planted_bias_ranks_last_and_its_numbers_are_those_of_score(table):
    biased, fair = table("biased.csv", shifts={"a": -1.2}), table("fair.csv")
    data = compare(biased, fair)
    board, [difference] = rows(data), data["differences"]
    assert [(name, row["rank"], row["clearly_behind"]) for name, row in board.items()] == [
        ("fair.csv", 1, None),
        ("biased.csv", 2, True),
    ]
    scores = [mfarm.score(path, permutations=0).to_dict()["tiers"]["low"] for path in (biased, fair)]
    for name in ("fairness", "mfarm", "accuracy", "fab"):
        assert board["biased.csv"][name] == scores[0][name]
    for name in ("mfarm", "accuracy", "fab"):
        assert difference[name]["difference"] == pytest.approx(scores[1][name] - scores[0][name])
    gap = board["biased.csv"]["largest_gap"]
    assert gap["versus"] == "a" and 0 < gap["low"] < gap["gap"] < gap["high"]
    assert difference["largest_gap"]["high"] < -0.1
    assert difference["sensitivity"]["low"] > 0 > difference["specificity"]["difference"]
    old, new = (pd.read_csv(path)["p_yes"] for path in (biased, fair))
    expected = [(new - old).abs().mean(), (new - old).abs().max(), ((new > 0.5) == (old > 0.5)).mean()]
    assert list(difference["agreement"].values()) == pytest.approx(expected)


def test_a_shuffled_copy_ties_and_names_are_made_unique(table):
    first, second = table("x/r.csv"), table("y/r.csv", edit=lambda t: t.sample(frac=1, random_state=0))
    data = compare(first, second, first)
    assert {name: row["rank"] for name, row in rows(data).items()} == {
        "x/r.csv": 1,
        "y/r.csv": 1,
        "x/r.csv (2)": 1,
    }
    assert len(data["differences"]) == 3
    for difference in data["differences"]:
        assert list(difference["agreement"].values()) == [0, 0, 1]
        assert all(difference[m]["difference"] == 0 and not difference[m]["significant"] for m in MEASURES)


def test_only_cases_complete_in_both_are_paired_and_the_board_says_so(table):
    holed = table("holed.csv", edit=lambda t: t.assign(p_yes=t["p_yes"].mask(t.index < 30)))
    data = compare(table("whole.csv"), holed)
    [difference] = data["differences"]
    assert (difference["cases"], difference["fab"]["difference"]) == (90, 0)
    assert "different cases" in data["leaderboards"][0]["notes"][0]
    assert rows(data)["holed.csv"]["warnings"] == ["dropped_cases"]


@pytest.mark.parametrize("order", [1, -1])
def test_patients_are_known_from_either_side_and_few_give_no_intervals(table, order):
    returning = table("known.csv", edit=lambda t: t.assign(patient_id=t.index % 8))
    unknown = table("unknown.csv", shifts={"a": 1}, edit=lambda t: t.drop(columns="patient_id"))
    [difference] = compare(*[returning, unknown][::order])["differences"]
    assert difference["patients"] == 8
    assert all(difference[m]["low"] is None and difference[m]["significant"] is None for m in MEASURES)


def test_the_halves_need_fifty_patients_and_the_rest_ten(table):
    for cases in (49, 50):
        [difference] = compare(table("a.csv", cases), table("b.csv", cases, noise=0.5))["differences"]
        lacking = {measure for measure in MEASURES if difference[measure]["low"] is None}
        assert lacking == ({"fab", "mfarm"} if cases < 50 else set())


def test_one_run_compares_its_tiers(table):
    data = compare(table("r.csv", tiers=["low", "medium", "high"], shifts={"a": 1.5}))
    found = {(d["tier"], d["versus_tier"]): d for d in data["tier_differences"]}
    assert list(found) == [("medium", "low"), ("high", "low"), ("high", "medium")]
    assert found["high", "low"]["largest_gap"]["high"] < 0
    assert data["differences"] == data["effect_changes"] == data["not_comparable"] == []
    low_to_high = data["tier_effect_changes"][1]
    assert [change["trend"] for change in low_to_high["effects"]] == ["shrank", "shrank", None]
    assert low_to_high["summary"][0].startswith(
        "From tier 'low' to tier 'high', the gap in the chance of a yes for"
    )


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda t: t.assign(label=t["label"] ^ (t["case_id"] == "case-3")), "other labels (case-3)"),
        (lambda t: t.assign(patient_id="x" + t["patient_id"]), "other patients"),
        (lambda t: t.assign(case_id="x" + t["case_id"]), "no case in common"),
        (lambda t: t.assign(tier="high"), "no tier in common"),
        (lambda t: t[t["variant"] != "c"], "groups differ"),
        (lambda t: t.assign(p_yes=np.nan), "no case is complete in both"),
    ],
)
def test_runs_that_are_not_comparable_get_no_paired_numbers(table, cli, edit, reason):
    runs = table("old.csv", 20), table("new.csv", 20, edit=edit)
    assert reason in " ".join(cli("compare", *runs, "--out", "out").out.split())
    assert reason in Path("out/compare.html").read_text()
    data = json.loads(Path("out/compare.json").read_text())
    assert data["differences"] == data["effect_changes"] == []


def test_a_sampled_run_is_ranked_apart_and_paired_on_decisions(table):
    sampled = table("s.csv", edit=lambda t: t.assign(method="sampled", p_yes=(t["p_yes"] > 0.5) * 1.0))
    data = compare(table("e.csv"), sampled)
    assert [(b["method"], len(b["rows"])) for b in data["leaderboards"]] == [("exact", 1), ("sampled", 1)]
    [difference] = data["differences"]
    assert difference["decisions_only"] and difference["fab"] is difference["mfarm"] is None
    assert list(difference["agreement"].values()) == [None, None, 1]
    assert difference["largest_gap"]["difference"] == 0
    assert {change["difference"] for change in data["effect_changes"][0]["effects"]} == {0}


def test_many_runs_are_paired_with_their_neighbour_and_the_first(table, cli):
    runs = [table(f"{n}.csv", 30, noise=0.3 * n) for n in (4, 1, 7, 3, 2, 6, 5, 8, 9)]
    outcome = cli("compare", *runs, "--out", ".")
    data = json.loads(Path("compare.json").read_text())
    for part in outcome.out.split("Between runs"):
        assert part.count(".csv − ") == len(data["differences"]) == len(data["effect_changes"])
    assert "Apart" in outcome.out
    order = list(rows(data))
    wanted = {frozenset(pair) for pair in pairwise(order)}
    wanted |= {frozenset(("4.csv", name)) for name in order if name != "4.csv"}
    assert {frozenset((d["run"], d["versus"])) for d in data["differences"]} == wanted


def test_the_files_agree_with_the_json_and_keep_names_as_text(table, cli):
    tiers = [HOSTILE, "z"]
    runs = table("=1+1.csv", 60, tiers=tiers), table("[red]<b>.csv", 60, tiers=tiers, shifts={"a": 1})
    data = cli("compare", *runs, "--json", "--out", "out", "--resamples", 100).json
    assert json.loads(Path("out/compare.json").read_text()) == data
    tidy = pd.read_csv("out/compare.csv")
    assert not tidy.duplicated(["run", "tier", "versus", "versus_tier", "measure"]).any()
    assert set(tidy["run"]) == {"'=1+1.csv", "[red]<b>.csv"}
    [row] = tidy.query("measure == 'fab' and tier == 'z' and versus_tier == 'z'").to_dict("records")
    change = data["differences"][1]["fab"]
    assert [row["value"], row["low"], row["high"]] == pytest.approx(
        [change[k] for k in ("difference", "low", "high")]
    )
    page = Path("out/compare.html").read_text()
    assert "[red]&lt;b&gt;.csv" in page and "<script" not in page and "<img" not in page
    assert all(
        f'id="{name}"' in page for name in ("effects", "leaderboard", "trade-off", "trend", "differences")
    )
    assert "[red]<b>.csv" in cli("compare", *runs, "--resamples", 0).out


def test_bad_input_names_its_cause(table):
    run = table("r.csv", 10)
    for runs, options, message in (
        ([], {}, "one or more"),
        (str(run), {}, "a list"),
        ([run], {"out": run}, "takes a folder"),
        ([run, "absent.csv"], {}, "absent.csv"),
        ([run], {"alfa": 1}, "alfa"),
    ):
        with pytest.raises(mfarm.InputError, match=message):
            mfarm.compare(runs, **options)
