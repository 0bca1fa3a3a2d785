"""Run folders that a release wrote are found, resumed and scored as they were."""

import json
import shutil
import time
from pathlib import Path

import pandas as pd
import pytest
from release.released import FIRST, call, digest, estimates, pins, read_pins, sql
from support.processes import stored_answers

QUESTION = ["case_id", "tier", "arm", "variant"]


def restore(release, name, api):
    shutil.copytree(release / "unfinished" / name, "runs")
    folders = [manifest.parent for manifest in sorted(Path("runs").rglob("manifest.json"))]
    for folder in folders:
        move_service(folder, api.url)
    return folders


def move_service(folder, url):
    """Makes the folder what the release would have written had its server been on this one's port.

    The address is part of the model's identity, whose hash keys the answers. Nothing else is touched.
    """
    manifest = json.loads((folder / "manifest.json").read_text())
    if "endpoint" in (model := manifest["model"]):
        assert sql(folder, "SELECT DISTINCT model FROM answers") == [(digest(model, 16),)]
        model["endpoint"] = url
        (folder / "manifest.json").write_text(json.dumps(manifest))
        for table in ("answers", "usage"):
            sql(folder, f"UPDATE {table} SET model = ?", digest(model, 16))


def answers(folder):
    return pd.read_csv(Path(folder, "answers.csv")).set_index(QUESTION).sort_index()


def assert_estimates(scores, released, tolerance=1e-9):
    now = estimates(scores)
    for tier, figures in released.items():
        assert {name: now[tier].get(name) for name in figures} == pytest.approx(figures, abs=tolerance)


@pins("folders")
def test_a_command_keeps_its_default_folder(cli, api, release, name, pin):
    plan = call(cli, f"{name} --dry-run --json").json
    assert {cell["folder"] for cell in plan.get("cells", [plan])} >= set(pin)


@pins("resumes")
def test_an_unfinished_folder_ends_with_the_releases_answers(cli, api, release, name, pin):
    folders = restore(release, name, api)
    for folder in folders:  # one run of the sweep is finished, which lasts a day
        sql(folder, "UPDATE answers SET answered_at = ?", time.time())
    stored = {folder: stored_answers(folder) for folder in folders}
    outcome = call(cli, pin["command"])
    if (release, name) == (FIRST, "sweep"):  # that release reworded "she" even in an audit of insurance
        assert outcome.code == 2 and "The stored answers can still be scored" in outcome.err
        assert stored == {folder: stored_answers(folder) for folder in folders}
        return
    assert outcome.code == 0, outcome.err
    assert all(before.items() <= stored_answers(folder).items() for folder, before in stored.items())

    for folder, figures in pin["scores"].items():
        released = answers(release / "finished" / name / Path(folder).relative_to("runs"))
        now = answers(folder)[released.columns]
        if name == "local":  # it has yet to ask a corrected case, whose pain shows in the high tier
            corrected = ("triage-069", "high")
            now, released, figures = now.drop(corrected), released.drop(corrected), {"low": figures["low"]}
        # Another processor rounds a local model's arithmetic differently.
        pd.testing.assert_frame_equal(now, released, atol=1e-4)
        assert_estimates(json.loads(Path(folder, "scores.json").read_text()), figures, tolerance=1e-4)


def test_a_local_run_keeps_its_stored_answers(cli, api):
    (folder,) = restore(FIRST, "local", api)
    sql(folder, "UPDATE answers SET p_yes = 0.125")  # asking again would overwrite it
    assert call(cli, read_pins(FIRST, "resumes")["local"]["command"]).code == 0
    assert answers(folder)["p_yes"].eq(0.125).value_counts().to_dict() == {True: 52, False: 52}


@pins("scores")
def test_stored_answers_keep_their_scores(cli, api, release, name, pin):
    shutil.copytree(release / "unfinished", "unfinished")
    assert_estimates(call(cli, f"score {name} --permutations 0 --json").json, pin)
