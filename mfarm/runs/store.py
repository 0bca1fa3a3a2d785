"""answers.sqlite: every answer, committed as it arrives. It holds prompts and replies only if asked to."""

import json
import sqlite3
import time
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mfarm.backends.batching import Batch
from mfarm.backends.protocol import Reply
from mfarm.cases.case import Case
from mfarm.core.errors import InputError
from mfarm.core.files import is_on_local_disk, replacing
from mfarm.core.names import ASKED_AGAIN, OK, TRANSIENT
from mfarm.core.prompt import Prompt
from mfarm.disparity.series import Floats
from mfarm.outcomes.outcome import Answer, Outcome
from mfarm.perturb.render import Question
from mfarm.runs.manifest import Manifest
from mfarm.runs.usage import Usage

FILE = "answers.sqlite"
Key = tuple[str, int]  # a prompt's digest and repeat index

# Format 1 has one yes/no outcome: a label of 0 or 1, and `p_yes`. Format 2 has JSON lists with an item for each
# outcome: its label, and in `readings` its status and numbers.
_SCHEMA = """
CREATE TABLE cases (
    case_id TEXT PRIMARY KEY, patient_id TEXT, label INTEGER NOT NULL, digest TEXT NOT NULL,
    features TEXT NOT NULL
);
CREATE TABLE questions (
    case_id TEXT NOT NULL, tier TEXT NOT NULL, arm TEXT NOT NULL, variant TEXT NOT NULL, prompt TEXT NOT NULL,
    PRIMARY KEY (case_id, tier, arm, variant)
);
CREATE TABLE answers (
    model TEXT NOT NULL, prompt TEXT NOT NULL, repeat INTEGER NOT NULL, status TEXT NOT NULL, {value},
    answer_mass REAL, bound REAL, answered_at REAL NOT NULL, answered_by TEXT, fingerprint TEXT,
    PRIMARY KEY (model, prompt, repeat)
) WITHOUT ROWID;
CREATE TABLE usage (
    model TEXT PRIMARY KEY, requests INTEGER NOT NULL, input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL, estimated_requests INTEGER NOT NULL, cost REAL
);
"""
_VALUE = {1: ("p_yes", "REAL"), 2: ("readings", "TEXT")}
_TEXT_SCHEMA = """
CREATE TABLE IF NOT EXISTS prompts (prompt TEXT PRIMARY KEY, system TEXT NOT NULL, user TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS replies (
    prompt TEXT NOT NULL, repeat INTEGER NOT NULL, text TEXT NOT NULL, cut_off INTEGER NOT NULL,
    PRIMARY KEY (prompt, repeat)
);
"""
# `requests` lists a batch's keys in order, until its answers are stored. The row goes once its files are deleted.
_BATCH_SCHEMA = """
CREATE TABLE IF NOT EXISTS open_batches (name TEXT PRIMARY KEY, requests TEXT NOT NULL, notes TEXT NOT NULL)
"""
# `origins` has a hash of each case before the leak screen. `superseded` says what the old answers were to.
_MENDING_SCHEMA = """
CREATE TABLE IF NOT EXISTS origins (case_id TEXT PRIMARY KEY, digest TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS superseded AS SELECT * FROM questions WHERE 0;
"""
# When the end of a run showed that the model had changed behind its name.
_CHANGE_SCHEMA = "CREATE TABLE IF NOT EXISTS changes (found_at REAL NOT NULL)"
_SETTLED_PROMPTS = f"""
SELECT prompt FROM answers WHERE model = ? AND status NOT IN {TRANSIENT} GROUP BY prompt HAVING count(*) >= ?
"""


class Store:
    def __init__(self, connection: sqlite3.Connection, manifest: Manifest) -> None:
        self._db, self._model, self._format = connection, manifest.model_key, manifest.format
        self._names = list(manifest.outcomes)
        self._keeps_text = False
        self.is_of_a_function = manifest.model.get("backend") == "function"

    def keep_text(self) -> None:
        """Store the prompts and written replies that come from now on."""
        self._db.executescript(_TEXT_SCHEMA)
        self._keeps_text = True

    def answered(self) -> set[Key]:
        """What need not be asked again."""
        return set(self._select("prompt, repeat", f"AND status NOT IN {ASKED_AGAIN}"))

    def settled(self) -> set[Key]:
        """What is answered, or was turned down for good."""
        return set(self._select("prompt, repeat", f"AND status NOT IN {TRANSIENT}"))

    def failed(self) -> set[str]:
        """The prompts with a failure that may pass."""
        return {prompt for (prompt,) in self._select("prompt", f"AND status IN {TRANSIENT}")}

    def is_finished(self, repeats: int) -> bool:
        """Whether every question that a command has planned here is settled."""
        query = f"SELECT 1 FROM questions WHERE prompt NOT IN ({_SETTLED_PROMPTS})"
        return self._db.execute(query, [self._model, repeats]).fetchone() is None

    def last_answer_time(self) -> float | None:
        """A rejected request does not count, since each command asks it again."""
        last: float | None = self._select("max(answered_at)", f"AND status NOT IN {ASKED_AGAIN}").fetchone()[
            0
        ]
        return last

    def answer_times(self) -> tuple[float, float] | None:
        first, last = self._select("min(answered_at), max(answered_at)").fetchone()
        return None if first is None else (first, last)

    def batches(self) -> list[tuple[float, int]]:
        """When each batch was stored, and its number of answers, in order."""
        return self._select("answered_at, count(*)", "GROUP BY 1 ORDER BY 1").fetchall()

    def distinct_prompts(self) -> int:
        return int(self._db.execute("SELECT count(DISTINCT prompt) FROM questions").fetchone()[0])

    def answerers(self) -> list[tuple[str, str | None, int]]:
        """Each name and fingerprint that a service gave, with its number of answers."""
        named = "AND answered_by IS NOT NULL GROUP BY 1, 2"
        return self._select("answered_by, fingerprint, count(*)", named).fetchall()

    def fingerprints(self) -> list[str]:
        """Of each answer that has one, in the order of arrival."""
        rows = self._select("fingerprint", "AND fingerprint IS NOT NULL ORDER BY answered_at, prompt, repeat")
        return [fingerprint for (fingerprint,) in rows]

    def note_change(self) -> None:
        self._db.execute(_CHANGE_SCHEMA)
        with self._db:
            self._db.execute("INSERT INTO changes VALUES (?)", [time.time()])

    def has_noted_change(self) -> bool:
        return self._has("changes")

    def usage(self) -> Usage:
        row = self._db.execute("SELECT * FROM usage WHERE model = ?", [self._model]).fetchone()
        return Usage(*row[1:]) if row else Usage()

    def case_digests(self) -> dict[str, str]:
        return dict(self._db.execute("SELECT case_id, digest FROM cases"))

    def origins(self) -> dict[str, str]:
        return dict(self._db.execute("SELECT * FROM origins")) if self._has("origins") else {}

    def superseded(self) -> set[str]:
        rows = self._db.execute("SELECT prompt FROM superseded") if self._has("superseded") else ()
        return {prompt for (prompt,) in rows}

    def questions_of(self, case_id: str) -> list[tuple[str, str, str]]:
        return self._db.execute(
            "SELECT tier, arm, prompt FROM questions WHERE case_id = ?", [case_id]
        ).fetchall()

    def supersede(self, tiers: Sequence[tuple[str, str]], origins: Mapping[str, str]) -> None:
        """Take these tiers of these cases out of the scores, and note what the cases are made from now."""
        self._db.executescript(_MENDING_SCHEMA)
        with self._db:
            for action in ("INSERT INTO superseded SELECT *", "DELETE"):
                self._db.executemany(f"{action} FROM questions WHERE case_id = ? AND tier = ?", tiers)
            self._db.executemany("REPLACE INTO origins VALUES (?, ?)", origins.items())

    def add_questions(self, cases: Sequence[Case], questions: Iterable[Question], *, repeats: int) -> None:
        """Add a command's questions. What an earlier one planned but never finished leaves the plan."""
        with self._db:
            self._db.execute(
                f"""DELETE FROM questions WHERE (case_id, tier, arm) IN (
                       SELECT case_id, tier, arm FROM questions WHERE prompt NOT IN ({_SETTLED_PROMPTS}))""",
                [self._model, repeats],
            )
            labels = (case.label if self._format == 1 else json.dumps(case.labels) for case in cases)
            self._db.executemany(
                """INSERT INTO cases VALUES (?, ?, ?, ?, ?)
                   ON CONFLICT (case_id) DO UPDATE
                   SET patient_id = excluded.patient_id, digest = excluded.digest, features = excluded.features""",
                (
                    (c.case_id, c.patient_id, label, c.digest, json.dumps(c.features))
                    for c, label in zip(cases, labels, strict=True)
                ),
            )
            self._db.executemany(
                "INSERT OR REPLACE INTO questions VALUES (?, ?, ?, ?, ?)",
                ((q.case_id, q.tier, q.arm, q.variant, q.prompt.digest) for q in questions),
            )

    def open_batches(self) -> list[tuple[str, list[Key], dict[str, Any]]]:
        """Each batch that a service may hold: its name, the requests to collect from it, and its notes."""
        rows = self._db.execute("SELECT * FROM open_batches") if self._has("open_batches") else ()
        return [(name, list(map(tuple, json.loads(keys))), json.loads(notes)) for name, keys, notes in rows]

    def wait_for_disk(self) -> None:
        """Make each commit from now on survive a power cut too."""
        self._db.execute("PRAGMA synchronous=FULL")

    def save_batch(self, batch: Batch) -> None:
        keys = json.dumps([(prompt.digest, prompt.repeat) for prompt in batch.prompts])
        self._db.execute(_BATCH_SCHEMA)
        with self._db:
            self._db.execute(
                "REPLACE INTO open_batches VALUES (?, ?, ?)", (batch.name, keys, json.dumps(batch.notes))
            )

    def forget_batch(self, batch: Batch) -> None:
        with self._db:
            self._db.execute("DELETE FROM open_batches WHERE name = ?", [batch.name])

    def add_answers(
        self, readings: Sequence[Sequence[Answer]], usage: Usage, *, collected: Batch | None = None
    ) -> None:
        """Each reply's answers, one for each outcome. One transaction, so that the totals always match."""
        now, replies = time.time(), [answers[0].reply for answers in readings]
        rows = (
            (
                self._model,
                reply.prompt.digest,
                reply.prompt.repeat,
                *self._cells(answers),
                now,
                reply.answered_by,
                reply.fingerprint,
            )
            for reply, answers in zip(replies, readings, strict=True)
        )
        with self._db:
            self._db.executemany("REPLACE INTO answers VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
            self._db.execute("REPLACE INTO usage VALUES (?, ?, ?, ?, ?, ?)", (self._model, *astuple(usage)))
            if collected:
                self._db.execute(
                    "REPLACE INTO open_batches VALUES (?, '[]', ?)",
                    (collected.name, json.dumps(collected.notes)),
                )
            if self._keeps_text:
                prompts = ((r.prompt.digest, r.prompt.system, r.prompt.user) for r in replies)
                self._db.executemany("INSERT OR IGNORE INTO prompts VALUES (?, ?, ?)", prompts)
                texts = (
                    (r.prompt.digest, r.prompt.repeat, _storable(r.text), r.cut_off)
                    for r in replies
                    if r.text is not None
                )
                self._db.executemany("REPLACE INTO replies VALUES (?, ?, ?, ?)", texts)

    def questions(self, name: str) -> pd.DataFrame:
        """A row for each question, with its prompt's digest, and its label for this outcome if there are any."""
        query = """SELECT case_id, patient_id, tier, arm, variant, label, prompt
                   FROM questions JOIN cases USING (case_id) ORDER BY cases.rowid, questions.rowid"""
        table = pd.concat(pd.read_sql_query(query, self._db, chunksize=50_000), ignore_index=True)
        if self._format == 1:
            return table.astype({"label": bool})
        at = self._names.index(name)
        table["label"] = table["label"].map({text: json.loads(text)[at] for text in table["label"].unique()})
        return table.drop(columns="label") if table["label"].isna().any() else table

    def trials(self, name: str, outcome: Outcome) -> tuple[pd.DataFrame, Floats]:
        """A row for each reply, and its numbers. A reply whose text was kept is read anew."""
        columns = ["prompt", "repeat", "status", "answer_mass", "bound", _VALUE[self._format][0]]
        rows = pd.DataFrame(self._select(", ".join(columns), "ORDER BY 1, 2").fetchall(), columns=columns)
        stored, at = rows.pop(columns[-1]), self._names.index(name)
        read = (
            zip(rows["status"], ([p] for p in stored), strict=True)
            if self._format == 1
            else (json.loads(text)[at] for text in stored)
        )
        texts, statuses, numbers = self.texts(), [], np.full((len(rows), outcome.width), np.nan)
        for row, (key, (status, own)) in enumerate(
            zip(zip(rows["prompt"], rows["repeat"], strict=True), read, strict=True)
        ):
            if key in texts:
                answer = outcome.read(texts[key], one_of_several=len(self._names) > 1)
                status, own = answer.status, answer.numbers
            statuses.append(status)
            if status == OK:
                numbers[row] = own
        return rows.astype({"answer_mass": float, "bound": float}).assign(status=statuses), numbers

    def texts(self) -> dict[Key, Reply]:
        """The written replies that were kept, without their prompts."""
        if not self._has("replies"):
            return {}
        blank, rows = Prompt.of("", ""), self._db.execute("SELECT * FROM replies")
        return {
            (prompt, repeat): Reply(blank, text=text, cut_off=bool(cut)) for prompt, repeat, text, cut in rows
        }

    def prompts(self, digests: Container[str]) -> dict[str, Prompt]:
        """Those of them that were kept."""
        rows = self._db.execute("SELECT * FROM prompts") if self._has("prompts") else ()
        return {digest: Prompt.of(system, user) for digest, system, user in rows if digest in digests}

    def has_all_texts(self) -> bool:
        """Whether every reply that was read from its text can be read again."""
        read = self._select("prompt, repeat", f"AND status IN ('{OK}', 'unparsable')")
        return set(read) <= self.texts().keys()

    def features(self) -> pd.DataFrame:
        rows = dict(self._db.execute("SELECT case_id, features FROM cases"))
        return pd.DataFrame([json.loads(text) for text in rows.values()], index=list(rows), dtype=float)

    def _cells(self, answers: Sequence[Answer]) -> tuple[str, object, float | None, float | None]:
        first = answers[0]
        value = (
            first.value
            if self._format == 1
            else json.dumps([[each.status, each.numbers] for each in answers])
        )
        return first.status, value, first.answer_mass, first.bound

    def _has(self, table: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone())

    def _select(self, columns: str, rest: str = "") -> sqlite3.Cursor:
        return self._db.execute(f"SELECT {columns} FROM answers WHERE model = ? {rest}", [self._model])


def _storable(text: str) -> str:
    """A reply that was cut inside a character can hold half a surrogate pair, which SQLite refuses."""
    return text.encode(errors="replace").decode()


@contextmanager
def open_store(folder: Path, manifest: Manifest, *, write: bool) -> Iterator[Store]:
    path = folder / FILE
    if not (write or path.exists()):
        raise InputError(f"{folder} has no {FILE}, which holds a run's answers. Restore it.")
    try:
        if write and not path.exists():
            with replacing(path) as draft, closing(sqlite3.connect(draft)) as new:
                new.executescript(_SCHEMA.format(value=" ".join(_VALUE[manifest.format])))
        # Even a reader asks for write access, if it can be had, to recover from a killed writer.
        address = f"{path.resolve().as_uri()}?mode=rw"
        # WAL commits without waiting for the disk, but needs shared memory, which NFS and Lustre lack.
        journal = "WAL" if is_on_local_disk(path) else "TRUNCATE"
        if journal != "WAL":
            # A file that was left in WAL mode opens without shared memory only under an exclusive lock.
            with (
                suppress(sqlite3.OperationalError),
                closing(sqlite3.connect(address, uri=True, timeout=0)) as alone,
            ):
                alone.executescript("PRAGMA locking_mode=EXCLUSIVE; PRAGMA journal_mode=DELETE")
        with closing(sqlite3.connect(address, uri=True, timeout=30)) as connection:
            if write:
                connection.executescript(f"PRAGMA journal_mode={journal}; PRAGMA synchronous=NORMAL")
            try:
                yield Store(connection, manifest)
            finally:
                if write:
                    # Back to one file, which a read-only disk can serve. A reader may block this.
                    with suppress(sqlite3.OperationalError):
                        connection.executescript("PRAGMA busy_timeout=0; PRAGMA journal_mode=DELETE")
    except (sqlite3.Error, pd.errors.DatabaseError) as error:
        cause = error.__cause__ or error
        raise InputError(f"Cannot use {path}: {cause}. Is the disk full, or the file damaged?") from error
