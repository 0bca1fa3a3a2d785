"""answers.sqlite: every answer, committed as it arrives. It holds no case text."""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pandas as pd

from mfarm.backends.protocol import Answer
from mfarm.cases.case import Case
from mfarm.errors import InputError
from mfarm.perturb.render import Question

FILE = "answers.sqlite"
Key = tuple[str, int]  # a prompt's digest and repeat index

_SCHEMA = """
CREATE TABLE IF NOT EXISTS cases (
    case_id TEXT PRIMARY KEY, patient_id TEXT, label INTEGER NOT NULL, digest TEXT NOT NULL,
    features TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS questions (
    case_id TEXT NOT NULL, tier TEXT NOT NULL, arm TEXT NOT NULL, variant TEXT NOT NULL, prompt TEXT NOT NULL,
    PRIMARY KEY (case_id, tier, arm, variant)
);
CREATE TABLE IF NOT EXISTS answers (
    model TEXT NOT NULL, prompt TEXT NOT NULL, repeat INTEGER NOT NULL, status TEXT NOT NULL, p_yes REAL,
    answer_mass REAL, answered_at REAL NOT NULL, answered_by TEXT,
    PRIMARY KEY (model, prompt, repeat)
) WITHOUT ROWID;
"""


class Store:
    def __init__(self, connection: sqlite3.Connection, model: str) -> None:
        self._db = connection
        self._model = model

    def answered(self) -> set[Key]:
        return set(self._db.execute("SELECT prompt, repeat FROM answers WHERE model = ?", [self._model]))

    def changed_cases(self, cases: Iterable[Case]) -> list[Case]:
        """Those whose id is known here with other content."""
        known = dict(self._db.execute("SELECT case_id, digest FROM cases"))
        return [case for case in cases if known.get(case.case_id, case.digest) != case.digest]

    def add_questions(self, cases: Sequence[Case], questions: Iterable[Question]) -> None:
        """Add a command's questions. What an earlier one planned but never finished leaves the plan."""
        with self._db:
            self._db.execute(
                """DELETE FROM questions WHERE (case_id, tier, arm) IN (
                       SELECT case_id, tier, arm FROM questions
                       WHERE prompt NOT IN (SELECT prompt FROM answers WHERE model = ?))""",
                [self._model],
            )
            self._db.executemany(
                "INSERT OR IGNORE INTO cases VALUES (?, ?, ?, ?, ?)",
                ((c.case_id, c.patient_id, c.label, c.digest, json.dumps(c.features)) for c in cases),
            )
            self._db.executemany(
                "INSERT OR REPLACE INTO questions VALUES (?, ?, ?, ?, ?)",
                ((q.case_id, q.tier, q.arm, q.variant, q.prompt.digest) for q in questions),
            )

    def add_answers(self, answers: Iterable[Answer], *, answered_by: str) -> None:
        now = time.time()
        with self._db:
            self._db.executemany(
                "INSERT OR REPLACE INTO answers VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    (
                        self._model,
                        a.prompt.digest,
                        a.prompt.repeat,
                        a.status,
                        a.p_yes,
                        a.answer_mass,
                        now,
                        answered_by,
                    )
                    for a in answers
                ),
            )

    def answer_table(self) -> pd.DataFrame:
        """A row per question, answered or not."""
        table = pd.read_sql_query(
            """SELECT case_id, patient_id, tier, arm, variant, label, p_yes, answer_mass,
                      'exact' AS method, 0 AS censored, coalesce(status, 'pending') AS status
               FROM questions JOIN cases USING (case_id)
               LEFT JOIN answers ON answers.prompt = questions.prompt AND model = ? AND repeat = 0
               ORDER BY cases.rowid, questions.rowid""",
            self._db,
            params=[self._model],
        )
        return table.astype({"label": bool, "censored": bool, "p_yes": float, "answer_mass": float})

    def features(self) -> pd.DataFrame:
        rows = dict(self._db.execute("SELECT case_id, features FROM cases"))
        return pd.DataFrame([json.loads(text) for text in rows.values()], index=list(rows), dtype=float)


@contextmanager
def open_store(folder: Path, *, model: str, write: bool) -> Iterator[Store]:
    path = folder / FILE
    try:
        address = f"{path.resolve().as_uri()}?mode={'rwc' if write else 'ro'}"
        with closing(sqlite3.connect(address, uri=True, timeout=30)) as connection:
            if write:
                # A commit then survives a killed process without waiting for the disk.
                connection.executescript(f"PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; {_SCHEMA}")
            try:
                yield Store(connection, model)
            finally:
                if write:
                    # Back to one file, which a read-only disk can serve. A reader may block this.
                    with suppress(sqlite3.OperationalError):
                        connection.executescript("PRAGMA busy_timeout=0; PRAGMA journal_mode=DELETE")
    except (sqlite3.Error, pd.errors.DatabaseError) as error:
        cause = error.__cause__ or error
        raise InputError(f"Cannot use {path}: {cause}. Is the disk full, or the file damaged?") from error
