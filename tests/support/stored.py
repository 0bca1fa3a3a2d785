"""Looking into a run folder's store, and making its answers older."""

import sqlite3
from contextlib import closing
from pathlib import Path

from mfarm.runs.answerers import model_changed
from mfarm.runs.manifest import read_manifest
from mfarm.runs.store import open_store


def is_blend(folder):
    with open_store(Path(folder), read_manifest(Path(folder)), write=False) as store:
        return model_changed(store)


def update_answers(folder, assignment):
    with closing(sqlite3.connect(Path(folder, "answers.sqlite"))) as db, db:
        db.execute(f"UPDATE answers SET {assignment}")


def age(folder, *, hours):
    update_answers(folder, f"answered_at = answered_at - {hours * 3600}")
