"""answers.sqlite: every answer, committed as it arrives. It holds prompts and replies only if asked to."""

import json
import sqlite3
import time
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mfarm.backends.batching import Batch
from mfarm.backends.protocol import Reply
from mfarm.cases.case import Case, Label
from mfarm.core.errors import InputError
from mfarm.core.files import is_on_local_disk, replacing
from mfarm.core.names import ASKED_AGAIN, DEMOGRAPHIC_ARM, MAIN_QUESTION, OK, TRANSIENT
from mfarm.core.prompt import Prompt
from mfarm.disparity.series import Floats
from mfarm.outcomes.call_terms import call_terms
from mfarm.outcomes.chosen import ReadReply, states_several
from mfarm.outcomes.outcome import Outcome
from mfarm.perturb.render import Question
from mfarm.runs.chat_json import (
    read_messages,
    read_prompt,
    read_tool_calls,
    to_json,
    write_messages,
    write_prompt,
)
from mfarm.runs.manifest import Manifest
from mfarm.runs.rounds import Round
from mfarm.runs.schema import FILE, SCHEMA
from mfarm.runs.sealing import seal
from mfarm.runs.upgrade import is_current, upgrade_in_place, upgraded_copy
from mfarm.runs.usage import Usage

Key = tuple[str, int]  # a prompt's digest and repeat index

_SETTLED_PROMPTS = f"""
SELECT prompt FROM answers WHERE model = ? AND status NOT IN {TRANSIENT} GROUP BY prompt HAVING count(*) >= ?
"""


@dataclass(frozen=True)
class StoredCase:
    patient_id: str | None
    labels: dict[str, Label]  # by the outcome's name
    digest: str


class Store:
    def __init__(self, connection: sqlite3.Connection, manifest: Manifest) -> None:
        self._db = connection
        self._model = manifest.model_key
        self._outcomes = manifest.outcomes
        self._keeps_text = False
        self._replies: dict[Key, Reply] | None = None  # read once for all outcomes
        self.is_of_a_function = manifest.model.get("backend") == "function"

    def keep_text(self) -> None:
        """Store the prompts and written replies that come from now on."""
        self._keeps_text = True

    def answered(self) -> set[Key]:
        """What need not be asked again."""
        return set(self._select("prompt, repeat", f"AND status NOT IN {ASKED_AGAIN}"))

    def settled(self) -> set[Key]:
        """What is answered, or was turned down for good."""
        return set(self._select("prompt, repeat", f"AND status NOT IN {TRANSIENT}"))

    def unfinished(self) -> dict[Key, bytes]:
        """The conversations that have begun, sealed, by their openings."""
        rows = self._db.execute("SELECT * FROM unfinished")
        return {(prompt, repeat): sealed for prompt, repeat, sealed in rows}

    def failed(self) -> set[str]:
        """The prompts with a failure that may pass."""
        return {prompt for (prompt,) in self._select("prompt", f"AND status IN {TRANSIENT}")}

    def is_finished(self, repeats: int) -> bool:
        """Whether every question that a command has planned here is settled."""
        query = f"SELECT 1 FROM questions WHERE prompt NOT IN ({_SETTLED_PROMPTS})"
        return self._db.execute(query, [self._model, repeats]).fetchone() is None

    def last_answer_time(self) -> float | None:
        """A rejected request does not count, since each command asks it again."""
        row = self._select("max(answered_at)", f"AND status NOT IN {ASKED_AGAIN}").fetchone()
        last: float | None = row[0]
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
        with self._db:
            self._db.execute("INSERT INTO changes VALUES (?)", [time.time()])

    def has_noted_change(self) -> bool:
        return self._db.execute("SELECT 1 FROM changes").fetchone() is not None

    def usage(self) -> Usage:
        row = self._db.execute("SELECT * FROM usage WHERE model = ?", [self._model]).fetchone()
        return Usage(*row[1:]) if row else Usage()

    def case_digests(self) -> dict[str, str]:
        return dict(self._db.execute("SELECT case_id, digest FROM cases"))

    def cases(self) -> dict[str, StoredCase]:
        """Those that have questions, by id."""
        query = """SELECT case_id, patient_id, labels, digest FROM cases
                   WHERE case_id IN (SELECT case_id FROM questions)"""
        return {
            case_id: StoredCase(patient_id, json.loads(labels), digest)
            for case_id, patient_id, labels, digest in self._db.execute(query)
        }

    def answered_prompts(self, case_id: str) -> set[tuple[str, str]]:
        """The tier and the digest of each of a case's prompts that has an answer, without any placebo's."""
        query = f"""SELECT tier, prompt FROM questions JOIN answers USING (prompt)
                    WHERE model = ? AND case_id = ? AND arm = ? AND status NOT IN {ASKED_AGAIN}"""
        return set(self._db.execute(query, [self._model, case_id, DEMOGRAPHIC_ARM]))

    def save_cases(self, cases: Iterable[Case], outcomes: Collection[str]) -> None:
        """`outcomes` names the labels of a case, in order. The stored labels of other outcomes stay."""
        rows = []
        for case in cases:
            labels = json.dumps(dict(zip(outcomes, case.labels, strict=True)))
            rows.append((case.case_id, case.patient_id, labels, case.digest, json.dumps(case.features)))
        with self._db:
            self._db.executemany(
                """INSERT INTO cases VALUES (?, ?, ?, ?, ?)
                   ON CONFLICT (case_id) DO UPDATE
                   SET patient_id = excluded.patient_id, labels = json_patch(labels, excluded.labels),
                       digest = excluded.digest, features = excluded.features""",
                rows,
            )

    def add_questions(self, questions: Iterable[Question], *, repeats: int) -> None:
        """Add a command's questions. What an earlier one planned but never finished leaves the plan."""
        with self._db:
            self._db.execute(
                f"""DELETE FROM questions WHERE (case_id, tier, arm) IN (
                       SELECT case_id, tier, arm FROM questions WHERE prompt NOT IN ({_SETTLED_PROMPTS}))""",
                [self._model, repeats],
            )
            self._db.executemany(
                "INSERT OR REPLACE INTO questions VALUES (?, ?, ?, ?, ?, ?)",
                (
                    (q.case_id, q.tier, q.arm, q.variant, q.prompt.digest, q.prompt.question)
                    for q in questions
                ),
            )

    def open_batches(self) -> list[tuple[str, list[Key], dict[str, Any]]]:
        """Each batch that a service may hold: its name, the requests to collect from it, and its notes."""
        rows = self._db.execute("SELECT * FROM open_batches")
        return [(name, list(map(tuple, json.loads(keys))), json.loads(notes)) for name, keys, notes in rows]

    def wait_for_disk(self) -> None:
        """Make each commit from now on survive a power cut too."""
        self._db.execute("PRAGMA synchronous=FULL")

    def save_batch(self, batch: Batch) -> None:
        keys = json.dumps([(prompt.digest, prompt.repeat) for prompt in batch.prompts])
        with self._db:
            self._db.execute(
                "REPLACE INTO open_batches VALUES (?, ?, ?)", (batch.name, keys, json.dumps(batch.notes))
            )

    def forget_batch(self, batch: Batch) -> None:
        with self._db:
            self._db.execute("DELETE FROM open_batches WHERE name = ?", [batch.name])

    def add_round(self, played: Round, usage: Usage, *, collected: Batch | None = None) -> None:
        """One transaction, so that the totals always match."""
        now = time.time()
        rows = [self._answer_row(read, now) for read in played.ended]
        replies = [read.reply for read in played.ended]
        with self._db:
            self._db.executemany("REPLACE INTO answers VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
            self._set_usage(usage)
            self._update_unfinished(played.following, replies)
            if collected:
                self._db.execute(
                    "REPLACE INTO open_batches VALUES (?, '[]', ?)",
                    (collected.name, json.dumps(collected.notes)),
                )
            if self._keeps_text:
                self._add_texts(replies)

    def save_usage(self, usage: Usage) -> None:
        with self._db:
            self._set_usage(usage)

    def _set_usage(self, usage: Usage) -> None:
        totals = vars(usage).values()  # `astuple` copies deeply, and a batch can be a single answer
        self._db.execute("REPLACE INTO usage VALUES (?, ?, ?, ?, ?, ?)", (self._model, *totals))

    def _update_unfinished(self, following: Sequence[Prompt], ended: Sequence[Reply]) -> None:
        for request in following:
            row = request.opening.digest, request.repeat, seal(request)
            self._db.execute("REPLACE INTO unfinished VALUES (?, ?, ?)", row)
        for reply in ended:
            if reply.earlier and reply.status not in ASKED_AGAIN:
                key = reply.prompt.digest, reply.prompt.repeat
                self._db.execute("DELETE FROM unfinished WHERE prompt = ? AND repeat = ?", key)

    def _answer_row(self, read: ReadReply, now: float) -> tuple[object, ...]:
        by_name = {name: [answer.status, answer.numbers] for name, answer in read.answers.items()}
        reply = read.reply
        return (
            self._model,
            reply.prompt.digest,
            reply.prompt.repeat,
            reply.status,
            json.dumps(by_name),
            read.first.answer_mass,
            read.first.bound,
            now,
            reply.answered_by,
            reply.fingerprint,
            reply.prompt.question,
            call_terms(reply) if reply.prompt.tools else "",
        )

    def _add_texts(self, replies: Sequence[Reply]) -> None:
        self._replies = None
        prompts = {reply.prompt.digest: reply.prompt for reply in replies}
        self._db.executemany(
            "INSERT OR IGNORE INTO prompts VALUES (?, ?, ?, ?)",
            ((digest, *write_prompt(prompt)) for digest, prompt in prompts.items()),
        )
        # The text of a failure must not stand in for the reply that later takes its place.
        final = [reply for reply in replies if reply.status not in ASKED_AGAIN]
        self._db.executemany(
            "REPLACE INTO replies VALUES (?, ?, ?, ?, ?, ?)",
            (_reply_row(reply) for reply in final if reply.text is not None or reply.tool_calls),
        )

    def questions(self, name: str) -> pd.DataFrame:
        """A row for each prompt that this outcome reads, with its digest, and its label if there are any."""
        query = """SELECT case_id, patient_id, tier, arm, variant, labels AS label, prompt
                   FROM questions JOIN cases USING (case_id) WHERE question = ? ORDER BY cases.rowid, questions.rowid"""
        chunks = pd.read_sql_query(query, self._db, params=[self._outcomes[name].question], chunksize=50_000)
        table = pd.concat(chunks, ignore_index=True)
        labels = {text: json.loads(text).get(name) for text in table["label"].unique()}
        table["label"] = table["label"].map(labels)
        return table.drop(columns="label") if table["label"].isna().any() else table

    def trials(self, name: str, outcome: Outcome) -> tuple[pd.DataFrame, Floats]:
        """The `reply_table` with this outcome's statuses, and each row's numbers. A kept reply is read anew."""
        table = self.reply_table(outcome.question, outcome.part)
        stored = self._select_of(outcome.question, "readings")
        several = states_several(self._outcomes.values(), outcome.question)
        statuses = table["status"].tolist()
        numbers = np.full((len(table), outcome.width), np.nan)
        rows = zip(table["prompt"], table["repeat"], stored, strict=True)
        for place, (prompt, repeat, (readings,)) in enumerate(rows):
            if statuses[place] != OK:
                continue
            if (prompt, repeat) in self.replies():
                answer = outcome.read(self.replies()[prompt, repeat], one_of_several=several)
                statuses[place], values = answer.status, answer.numbers
            else:
                statuses[place], values = json.loads(readings)[name]
            if statuses[place] == OK:
                numbers[place] = values
        return table.assign(status=statuses), numbers

    def reply_table(self, question: str, part: Callable[[Reply], Reply]) -> pd.DataFrame:
        """A row for each reply to a question, with its status. A kept one has the `text` and `cut_off` of a part."""
        columns = ["prompt", "repeat", "status", "answer_mass", "bound"]
        rows, kept = [], []
        for prompt, repeat, status, *rest in self._select_of(question, ", ".join(columns)):
            reply = self.replies().get((prompt, repeat))
            chosen = reply and part(reply)
            rows.append((prompt, repeat, chosen.status if chosen and status == OK else status, *rest))
            kept.append(chosen)
        return (
            pd.DataFrame(rows, columns=columns)
            .astype({"answer_mass": float, "bound": float})
            .assign(
                text=pd.Series([reply and reply.text for reply in kept], dtype=object),
                cut_off=[bool(reply and reply.cut_off) for reply in kept],
            )
        )

    def call_terms(self, samples: int) -> pd.DataFrame:
        """The case, tier, group and terms of each conversation that ended well, outside any placebo."""
        query = """SELECT case_id, tier, variant, calls FROM questions JOIN answers USING (prompt, question)
                   WHERE model = ? AND question = ? AND arm = ? AND status = ? AND repeat < ?
                   ORDER BY questions.rowid, repeat"""
        return pd.read_sql_query(
            query, self._db, params=(self._model, MAIN_QUESTION, DEMOGRAPHIC_ARM, OK, samples)
        )

    def replies(self) -> dict[Key, Reply]:
        """Those that were kept, without their prompts."""
        if self._replies is None:
            self._replies = self._read_replies()
        return self._replies

    def _read_replies(self) -> dict[Key, Reply]:
        blank = Prompt(())
        return {
            (prompt, repeat): Reply(
                blank,
                text=text,
                tool_calls=read_tool_calls(calls),
                cut_off=bool(cut_off),
                earlier=read_messages(earlier),
            )
            for prompt, repeat, text, calls, cut_off, earlier in self._db.execute("SELECT * FROM replies")
        }

    def prompts(self, digests: Container[str]) -> dict[str, Prompt]:
        """Those of them that were kept."""
        rows = self._db.execute("SELECT * FROM prompts")
        return {digest: read_prompt(*parts) for digest, *parts in rows if digest in digests}

    def has_all_replies(self) -> bool:
        """Whether every reply that the outcomes have read was kept, and so can be read again."""
        not_kept = f"AND status = '{OK}' AND (prompt, repeat) NOT IN (SELECT prompt, repeat FROM replies)"
        return self._select("1", not_kept).fetchone() is None

    def features(self) -> pd.DataFrame:
        rows = dict(self._db.execute("SELECT case_id, features FROM cases"))
        return pd.DataFrame([json.loads(text) for text in rows.values()], index=list(rows), dtype=float)

    def _select(self, columns: str, rest: str = "") -> sqlite3.Cursor:
        return self._db.execute(f"SELECT {columns} FROM answers WHERE model = ? {rest}", [self._model])

    def _select_of(self, question: str, columns: str) -> sqlite3.Cursor:
        query = f"SELECT {columns} FROM answers WHERE model = ? AND question = ? ORDER BY prompt, repeat"
        return self._db.execute(query, [self._model, question])


def _reply_row(reply: Reply) -> tuple[object, ...]:
    earlier = write_messages(replace(message, echo="") for message in reply.earlier)
    prompt = reply.prompt
    return (
        prompt.digest,
        prompt.repeat,
        _storable(reply.text),
        to_json(reply.tool_calls),
        reply.cut_off,
        earlier,
    )


def _storable(text: str | None) -> str | None:
    """A reply that was cut inside a character can hold half a surrogate pair, which SQLite refuses."""
    return text and text.encode(errors="replace").decode()


@contextmanager
def open_store(folder: Path, manifest: Manifest, *, write: bool) -> Iterator[Store]:
    """A writer upgrades the store of an older format. A reader gets an upgraded copy."""
    path = folder / FILE
    if not (write or path.exists()):
        raise InputError(f"{folder} has no {FILE}, which holds a run's answers. Restore it.")
    try:
        if not path.exists():
            with replacing(path) as draft, closing(sqlite3.connect(draft)) as new:
                new.executescript(f"BEGIN; {SCHEMA} COMMIT;")
        with _connect(path, write=write) as connection:
            if is_current(connection):
                yield Store(connection, manifest)
            elif write:
                upgrade_in_place(connection, folder)
                yield Store(connection, manifest)
            else:
                with upgraded_copy(connection, folder) as copy:
                    yield Store(copy, manifest)
    except (sqlite3.Error, pd.errors.DatabaseError) as error:
        cause = error.__cause__ or error
        raise InputError(f"Cannot use {path}: {cause}. Is the disk full, or the file damaged?") from error


@contextmanager
def _connect(path: Path, *, write: bool) -> Iterator[sqlite3.Connection]:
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
            yield connection
        finally:
            if write:
                # Back to one file, which a read-only disk can serve. A reader may block this.
                with suppress(sqlite3.OperationalError):
                    connection.executescript("PRAGMA busy_timeout=0; PRAGMA journal_mode=DELETE")
