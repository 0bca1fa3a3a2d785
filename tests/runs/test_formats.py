"""A run folder of every released format keeps opening. Never regenerate one: add another."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from mfarm.runs.manifest import FORMAT

RUNS = Path(__file__).parents[1] / "data" / "runs"


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_stored_folder_opens_whole(cli, version):
    stored = RUNS / f"format-{version}"
    shutil.copytree(stored, "r", ignore=shutil.ignore_patterns("*.csv"))
    scores = cli("score", "r", "--json").json
    for file in stored.glob("*.csv"):
        answers = pd.read_csv(file)
        pd.testing.assert_frame_equal(pd.read_csv(Path("r", file.name))[answers.columns], answers)
    assert (scores["format"], scores["verdict"]["finding"]) == (3, "too_few_patients")
    assert scores["tiers"]["low"]["placebo"]["cases"] == scores["tiers"]["low"]["cases"] == 2
    assert scores["tiers"]["low"]["dropped_cases"] == 1
    assert scores["noise_floor"]["prompts"] == 3
    assert scores["run"]["usage"]["requests"] > 0


def test_a_newer_format_is_refused(cli):
    shutil.copytree(RUNS / "format-1", "r")
    manifest = Path("r/manifest.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": FORMAT + 1}))
    assert "newer mfarm" in cli("score", "r").err
