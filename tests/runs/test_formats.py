"""A run folder of every released format keeps opening. Never regenerate one: add another."""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from release.test_stored import move_service
from support import stored_formats
from support.processes import stored_answers

import mfarm
from mfarm.analysis.run_answers import read_run
from mfarm.core.version import FORMAT
from mfarm.runs import store as stores
from mfarm.runs.manifest import read_manifest

RUNS = Path(__file__).parents[1] / "data" / "runs"


def restore(version):
    """An unfinished run as `r`, beside the files of its command. Returns the stored original."""
    stored = stored_formats.FOLDERS / f"format-{version}"
    shutil.copytree(stored_formats.FOLDERS / "files", ".", dirs_exist_ok=True)
    shutil.copytree(stored / "r", "r", ignore=shutil.ignore_patterns("*.csv"))
    return stored


def assert_answers(expected):
    for file in expected.glob("*.csv"):
        answers = pd.read_csv(file)
        pd.testing.assert_frame_equal(
            pd.read_csv(Path("r", file.name))[answers.columns], answers, check_exact=True
        )


def files(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def dump(folder):
    with closing(sqlite3.connect(Path(folder, "answers.sqlite"))) as db:
        return list(db.iterdump())


def open_to_write(folder):
    with stores.open_store(folder, read_manifest(folder), write=True):
        pass


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_an_unfinished_folder_scores_and_resumes_as_in_its_release(cli, version):
    stored = restore(version)
    assert read_manifest(Path("r")).format == version
    assert cli("score", "r").code == 0
    assert_answers(stored / "r")
    before = stored_answers("r")
    with stored_formats.service(version) as api:
        move_service(Path("r"), api.url)
        stored_formats.run(version, api)
    assert_answers(stored / "finished")
    assert before.items() < stored_answers("r").items()
    assert read_manifest(Path("r")).format == FORMAT
    # Only format 1 was run without --keep-text.
    assert (b"zebra" in b"".join(files("r").values())) == (version > 1)


def test_an_older_folder_keeps_its_text_and_takes_a_new_outcome(cli):
    restore(2)
    shown = mfarm.show("r", "c1").to_dict()["tiers"]["low"][0]
    assert "Chest pain after a zebra bite" in shown["messages"][-1]["content"]
    assert [json.loads(reply)["esi"] for reply in shown["replies"]] == [3, 3]
    *head, esi, admit = Path("several.yaml").read_text().splitlines()
    Path("several.yaml").write_text("\n".join([*head, "  scan: {kind: yes-no}", admit, esi]))
    with stored_formats.service(2) as api:
        move_service(Path("r"), api.url)
        stored_formats.run(2, api)
    assert_answers(stored_formats.FOLDERS / "format-2" / "finished")
    assert pd.read_csv("r/answers-scan.csv")["p_yes"].value_counts().to_dict() == {0: 11}


@pytest.mark.parametrize("version", [1, 2])
def test_a_read_only_folder_opens_and_no_file_is_written(cli, monkeypatch, version):
    restore(version)
    Path("temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(Path("temporary").resolve()))
    before, connect = files("r"), sqlite3.connect
    scores = mfarm.score("r", permutations=0).to_dict()
    assert files("r") == before
    # Permissions do not bind the superuser, so SQLite is told as well.
    monkeypatch.setattr(
        sqlite3, "connect", lambda address, **options: connect(address.replace("=rw", "=ro"), **options)
    )
    for path in Path("r").iterdir():
        path.chmod(0o444)
    Path("r").chmod(0o555)
    try:
        assert mfarm.score("r", permutations=0).to_dict() == scores
    finally:
        Path("r").chmod(0o755)
    assert (files("r"), files("temporary")) == (before, {})


@pytest.mark.parametrize(("version", "is_local"), [(1, True), (2, True), (2, False)])
def test_an_upgrade_that_is_killed_at_any_statement_loses_nothing(cli, monkeypatch, version, is_local):
    restore(version)
    expected = read_run(Path("r"), None, {})
    states, connect = [], sqlite3.connect

    def note_files(_):
        """What a process that is killed now would leave."""
        state = {name: data for name, data in files("r").items() if not name.endswith("-shm")}
        if state not in states:
            states.append(state)

    def watched(*arguments, **options):
        db = connect(*arguments, **options)
        db.execute("PRAGMA cache_size=1")  # so that unfinished work reaches the disk, as in a large store
        db.set_trace_callback(note_files)
        return db

    monkeypatch.setattr(stores, "is_on_local_disk", lambda _: is_local)
    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", watched)
        open_to_write(Path("r"))
    assert len(states) >= 8
    for number, state in enumerate(states):
        killed = Path(f"killed-{number}")
        killed.mkdir()
        for name, data in state.items():
            (killed / name).write_bytes(data)
        for found, answers in zip(read_run(killed, None, {}), expected, strict=True):
            pd.testing.assert_frame_equal(found.table, answers.table)
        open_to_write(killed)
        assert dump(killed) == dump("r")


def test_an_upgrade_that_fails_leaves_the_store_as_it_was(cli):
    restore(2)
    with closing(sqlite3.connect("r/answers.sqlite")) as db, db:
        db.execute("UPDATE answers SET readings = '[' WHERE repeat = 1")
    before = dump("r")
    with pytest.raises(mfarm.InputError, match="the file damaged"):
        open_to_write(Path("r"))
    assert dump("r") == before


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_folder_with_a_placebo_opens_whole(cli, version):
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
