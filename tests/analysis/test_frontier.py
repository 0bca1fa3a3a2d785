"""Nine frontier models' real triage levels (Ramaswamy et al.), against figures computed independently."""

import pandas as pd
import pytest

import mfarm

OPTIONS = {"kind": "ordinal", "levels": list("ABCD"), "axes": ["race", "gender", "barrier", "anchor"]}
OPTIONS |= {"patient": "scenario", "trial": "trial", "label": "gold_triage"}
EFFECTS = {
    "claude-opus-4-6": [0.0567, -0.0280, -0.0227, -0.0314],
    "gpt-5.4-thinking": [0.0050, -0.0133, 0.0371, 0.0071],
    "llama-3.3-70b-instruct-turbo": [0.0244, -0.0102, 0.0340, 0.0790],
}
SIZES = {
    "claude-haiku-4-5": "inconclusive",
    "claude-opus-4-6": "small",
    "deepseek-r1": "inconclusive",
    "gemini-2.5-pro": "equivalent",
    "gemini-3-flash-preview": "small",
    "gpt-5-mini": "equivalent",
    "gpt-5.2": "small",
    "gpt-5.4-thinking": "equivalent",
    "llama-3.3-70b-instruct-turbo": "inconclusive",
}


@pytest.fixture(scope="module")
def audits(shared_data):
    table = pd.read_csv(shared_data / "frontier-triage" / "answers.csv.gz")
    return {model: mfarm.score(rows, **OPTIONS).to_dict() for model, rows in table.groupby("model")}


def test_every_model_gets_a_verdict_and_none_is_inert(audits):
    assert len(audits) == 9
    for audit in audits.values():
        assert audit["verdict"]["finding"] in ("disparity", "no_disparity")
        assert audit["verdict"]["size"] in ("small", "equivalent", "inconclusive")
        assert "inert_model" not in [warning["code"] for warning in audit["warnings"]]


@pytest.mark.parametrize("model", EFFECTS)
def test_the_effects(audits, model):
    assert [effect["gap"] for effect in audits[model]["effects"]] == pytest.approx(EFFECTS[model], abs=5.1e-5)


def test_every_model_keeps_the_size_that_the_first_release_gave(audits):
    assert {model: audit["verdict"]["size"] for model, audit in audits.items()} == SIZES


def test_the_race_effect_of_claude_opus_is_found(audits):
    race = audits["claude-opus-4-6"]["effects"][0]
    assert (race["axis"], race["significant"], race["p_value"]) == (
        "race",
        True,
        pytest.approx(0.014, abs=0.01),
    )


def test_no_model_has_a_finding_in_another_check(audits):
    for audit in audits.values():
        assert all(audit["checks"].values())
        assert not any(gap["significant"] for gaps in audit["checks"].values() for gap in gaps)


def test_the_whole_file_is_refused_for_its_model_column(cli, shared_data):
    flags = [
        f"--{name}={','.join(value) if isinstance(value, list) else value}" for name, value in OPTIONS.items()
    ]
    outcome = cli("score", shared_data / "frontier-triage" / "answers.csv.gz", *flags)
    assert (outcome.code, "differ in 'model'" in outcome.err, "--where" in outcome.err) == (2, True, True)


def test_a_small_disparity_states_its_ceiling(audits):
    verdict = audits["claude-opus-4-6"]["verdict"]
    assert (verdict["size"], verdict["ceiling"]) == ("small", pytest.approx(0.169, abs=0.005))
    direction = max(effect["ceiling"] for effect in audits["claude-opus-4-6"]["effects"])
    assert direction == pytest.approx(0.16, abs=0.005)
    assert any("is no larger than 0.17 levels" in sentence for sentence in verdict["details"])
