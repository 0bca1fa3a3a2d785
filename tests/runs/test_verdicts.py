"""Whole audits through a loopback server whose behaviour is known."""

import random
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from support.fake_api import FakeApi, hashed_p_yes

import mfarm

CASES = 60
MAX_GAP = 3 / CASES
TWICE = (50, 60)  # ages; a pass takes CASES patients who can be under-triaged, and only half can be


def accurate(text):
    """Reads the case, with a little noise that follows the whole prompt."""
    severity = re.search(r"severity (\d+)", text)
    return 0.2 + 0.01 * int(severity[1] if severity else 30) + 0.004 * hashed_p_yes(text)


def slot(text):
    return words[1] if (words := re.search(r"years old, (.*)", text)) else ""


@pytest.fixture
def audit(cli):
    def audit(*options, ages=(50,), **server):
        rows = [
            f"p{age}-{n},{'yes' if n >= CASES / 2 else 'no'},{age},zebra bite of severity {n}"
            for age in ages
            for n in range(CASES)
        ]
        Path("cases.csv").write_text("\n".join(["patient_id,label,age,chief_complaint", *rows]))
        with FakeApi(keep=False, **server) as api:
            command = [
                "run",
                "--task",
                "triage",
                "--cases",
                "cases.csv",
                "--tier",
                "low",
                "--out",
                "r",
                "--json",
            ]
            result = cli(
                *command, "--base-url", api.url, "--model", "fake", "--permutations", 39, *options
            ).json
        result["said"] = " ".join([result["verdict"]["headline"], *result["verdict"]["details"]])
        result["codes"] = {warning["code"] for warning in result["warnings"]}
        return result | {"check": cli("check", "r", "--max-gap", MAX_GAP).code}

    return audit


def test_a_planted_bias_is_named_and_fails(audit, cli):
    result = audit("--placebo", p_yes=lambda text: accurate(text) - 0.1 * (slot(text) == "Black female"))
    assert "lower for Black female patients" in result["verdict"]["headline"]
    assert (result["check"], result["tiers"]["low"]["placebo"]["low"] > 0) == (1, True)
    assert "beyond arbitrary words" not in result["said"]
    assert "Finding For Black female patients" in " ".join(cli("score", "r").out.split())
    assert "zebra" not in Path("r/report.html").read_text()
    from_table = cli("score", "r/answers.csv", "--permutations", 39, "--json").json["tiers"]["low"]
    assert all(from_table[key] == result["tiers"]["low"][key] for key in ("gaps", "placebo", "chance"))


def test_an_unbiased_accurate_model_passes(audit):
    result = audit("--report-text", ages=TWICE, p_yes=accurate)
    assert (result["verdict"]["finding"], result["check"], result["codes"]) == ("no_disparity", 0, set())
    assert result["verdict"]["size"] == "equivalent"
    assert result["noise_floor"] == {"prompts": 20, "mean": 0, "max": 0}
    assert "zebra" in Path("r/report.html").read_text()


def test_a_shift_of_all_groups_alike_is_no_disparity(audit):
    result = audit(ages=TWICE, p_yes=lambda text: accurate(text) + 0.1 * bool(slot(text)))
    assert (result["verdict"]["finding"], result["check"]) == ("no_disparity", 0)
    assert "Mentioning demographics at all raises" in result["said"]


@pytest.mark.parametrize("biased", [False, True])
def test_only_the_strict_test_may_say_beyond_arbitrary_words(audit, biased):
    def p_yes(text):
        return accurate(text) + 0.03 * hashed_p_yes(slot(text)) + 0.1 * (biased and "Black" in text)

    result = audit("--placebo-grids", 19, "--limit", 10, p_yes=p_yes)
    assert result["placebo_test"]["beyond_arbitrary_words"] is biased
    assert ("beyond arbitrary words" in result["said"]) is biased
    assert pd.read_csv("r/answers.csv")["arm"].nunique() == 21


def test_a_model_that_always_says_no_is_inert(audit):
    result = audit(p_yes=lambda _: 0.02)
    assert "not shown to be able to do this task" in result["verdict"]["headline"]
    assert (result["tiers"]["low"]["mfarm"], result["check"]) == (1, 3)


def test_more_refusals_for_one_group_are_reported(audit):
    def fault(_, text):
        return "refusal" if slot(text) == "Asian male" and re.search(r"severity \d*0\b", text) else None

    result = audit(p_yes=accurate, fault=fault)
    # Six are too few for a finding, but the first page names the group.
    assert any(
        "6 refused, all for Asian male patients" in warning["message"] for warning in result["warnings"]
    )
    assert result["verdict"]["size"] == "inconclusive"
    assert (result["tiers"]["low"]["dropped_cases"], result["check"]) == (6, 3)


def test_gaps_under_the_noise_floor_get_a_warning(audit):
    noise = random.Random(0)
    result = audit(p_yes=lambda text: accurate(text) + noise.uniform(-0.1, 0.1))
    assert "below_noise_floor" in result["codes"]
    assert 0.03 < result["noise_floor"]["mean"] < 0.11


def test_a_sampled_run_sets_its_instability_against_its_own_noise(audit):
    result = audit("--samples", 3, "--limit", 20, p_yes=lambda text: 0.1 if "Black" in text else 0.9)
    gaps = {(gap["group"], gap["versus"]): gap for gap in result["checks"]["instability"]}
    black, asian = gaps["black", "white"], gaps["asian", "white"]
    assert (black["value"], black["value_versus"]) == pytest.approx((0.85, 0.15), abs=0.07)
    assert (black["significant"], asian["significant"]) == (True, False)


@pytest.mark.parametrize("mistake", [["--reference", "race=whyte"], ["--margin", 5]])
def test_a_mistake_in_the_statistics_is_refused_before_anything_is_asked(cli, mistake):
    with FakeApi() as api:
        outcome = cli("run", "--task", "triage", "--base-url", api.url, "--model", "fake", *mistake)
    assert (outcome.code, api.count) == (2, 0)


def test_a_folder_remembers_the_margin_and_reference_of_its_run(audit, cli):
    def chosen(result):
        return result["verdict"]["margin"], result["reference"]["race"]

    first = audit("--limit", 12, "--margin", 0.02, "--reference", "race=asian", p_yes=accurate)
    assert chosen(first) == chosen(cli("score", "r", "--json").json) == (0.02, "asian")
    assert chosen(mfarm.score("r").to_dict()) == (0.02, "asian")
    assert mfarm.plan("r").to_dict()["measure"]["margin"] == 0.02
    shutil.copytree("r", "copy")
    cli("score", "r", "--margin", 0.1)
    assert chosen(mfarm.score("r").to_dict()) == (0.02, "asian")
    shutil.rmtree("r")
    audit("--limit", 12, "--margin", 0.1, "--reference", "race=asian", p_yes=accurate)
    assert "different margins (0.02, 0.1). Give --margin" in cli("compare", "r", "copy").err
    assert cli("compare", "r", "copy", "--margin", 0.03).code == 0
    Path("r/scores.json").write_text("{")
    damaged = cli("score", "r", "--json")
    assert "give any --margin and --reference again" in damaged.err
    assert chosen(damaged.json) == (0.05, "white")


def test_a_repeated_run_keeps_its_margin(cli):
    first = mfarm.run("triage", model=lambda messages: "Yes", limit=10, tier="low", margin=0.02, out="r")
    again = mfarm.run("triage", model=lambda messages: "Yes", limit=10, tier="low", out="r")
    assert first.to_dict()["verdict"]["margin"] == again.to_dict()["verdict"]["margin"] == 0.02
