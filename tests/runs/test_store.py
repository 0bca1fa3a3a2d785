"""The store on each kind of disk. Which kind a folder is on comes from a made-up table of mounts."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.fake_api import FakeApi
from support.processes import stored_answers

import mfarm
from mfarm.backends.protocol import Reply
from mfarm.core import files
from mfarm.core.prompt import Message, Prompt, Tool, ToolCall
from mfarm.runs.manifest import read_manifest
from mfarm.runs.rounds import play
from mfarm.runs.store import open_store


@pytest.fixture
def folder_on(tmp_path, monkeypatch):
    def mounted(kind):
        point, mounts = tmp_path.resolve() / "my disk", tmp_path / "mounts"
        escaped = str(point).replace(" ", r"\040")
        # Of two mounts at one place the later counts, and a name that only starts alike does not.
        rows = [("/", "ext4"), (escaped, "autofs"), (escaped, kind), (f"{escaped}/r", "xfs")]
        if kind:
            mounts.write_text("".join(f"source {place} {own} rw 0 0\n" for place, own in rows))
        monkeypatch.setattr(files, "_MOUNTS", mounts, raising=False)
        point.mkdir()
        (tmp_path / "link").symlink_to(point)
        return tmp_path / "link" / "run"

    return mounted


@pytest.mark.parametrize("kind", ["nfs4", "lustre", "gpfs", None, "ext4"])
def test_only_a_local_disk_is_asked_for_shared_memory(folder_on, kind):
    folder = shutil.copytree(Path(__file__).parents[1] / "data" / "runs" / "format-1", folder_on(kind))
    with open_store(folder, read_manifest(folder), write=True) as store:
        store.keep_text()
        store.save_usage(store.usage())
        assert stored_answers(folder), "another process can read meanwhile"
        assert (folder / "answers.sqlite-shm").exists() == (kind == "ext4")
    assert [path.name for path in folder.glob("answers.sqlite*")] == ["answers.sqlite"]


@pytest.mark.parametrize("keeps_text", [True, False])
def test_a_conversation_and_its_tool_calls_are_kept_only_on_request(tmp_path, keeps_text):
    call = ToolCall("1", "get_labs", '{"of": "zebra')
    messages = (
        Message("user", "zebra"),
        Message("assistant", "", (call,)),
        Message("tool", "K 4", tool_call_id="1"),
    )
    prompt = Prompt(messages, (Tool("get_labs", "Labs of a zebra", '{"type": "object"}'),))
    manifest = read_manifest(Path(__file__).parents[1] / "data" / "runs" / "format-1")
    with open_store(tmp_path, manifest, write=True) as store:
        if keeps_text:
            store.keep_text()
        store.add_round(play([Reply(prompt, tool_calls=(call,))], manifest.outcomes), store.usage())
    with open_store(tmp_path, manifest, write=False) as store:
        kept = [*store.prompts({prompt.digest}).values(), *(r.tool_calls for r in store.replies().values())]
    assert kept == ([prompt, (call,)] if keeps_text else [])
    assert (b"zebra" in (tmp_path / "answers.sqlite").read_bytes()) == keeps_text


@pytest.mark.parametrize("kind", ["nfs4", "ext4"])
def test_a_folder_that_was_killed_with_its_answers_in_the_wal_resumes(folder_on, tmp_path, kind):
    first, killed = tmp_path / "first", folder_on(kind)
    with FakeApi() as api:
        options = {"model": "fake", "base_url": api.url, "tier": "low"}
        mfarm.run("triage", limit=1, out=first, **options)
        with closing(sqlite3.connect(first / "answers.sqlite")) as db:
            db.executescript("PRAGMA journal_mode=WAL; UPDATE answers SET answered_at = answered_at + 1")
            shutil.copytree(first, killed, ignore=shutil.ignore_patterns("*-shm"))
        assert (killed / "answers.sqlite-wal").stat().st_size
        if kind != "ext4":
            (killed / "answers.sqlite-shm").symlink_to("absent/file")  # shared memory cannot be had
        mfarm.run("triage", limit=2, out=killed, **options)
    assert stored_answers(first).items() < stored_answers(killed).items()
    assert not (killed / "answers.sqlite-wal").exists()
