"""Upgrading the store of an older run folder. No other module knows the older formats.

Format 1 has one yes/no outcome, as the columns `label` and `p_yes`. Format 2 has JSON lists in `label` and `readings`,
in the order of the manifest's outcomes. Both hold a prompt as two strings, and make a table when it is first needed.
"""

import json
import logging
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from mfarm.core.prompt import Prompt
from mfarm.core.version import FORMAT
from mfarm.runs.manifest import read_manifest
from mfarm.runs.schema import SCHEMA

log = logging.getLogger(__name__)

# One transaction, so that a process which is killed leaves the store as it was.
_UPGRADE = """
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS prompts (prompt, system, user);
CREATE TABLE IF NOT EXISTS replies (prompt, repeat, text, cut_off);
ALTER TABLE cases RENAME TO old_cases;
ALTER TABLE questions RENAME TO old_questions;
ALTER TABLE answers RENAME TO old_answers;
ALTER TABLE prompts RENAME TO old_prompts;
ALTER TABLE replies RENAME TO old_replies;
{schema}
INSERT INTO cases SELECT case_id, patient_id, by_name({labels}), digest, features FROM old_cases ORDER BY rowid;
INSERT INTO questions SELECT case_id, tier, arm, variant, prompt, '' FROM old_questions ORDER BY rowid;
INSERT INTO prompts SELECT prompt, as_messages(system, user), '[]', 'null' FROM old_prompts;
INSERT INTO replies SELECT prompt, repeat, text, '[]', cut_off, '[]' FROM old_replies;
INSERT INTO answers
    SELECT model, prompt, repeat, status, by_name({readings}), answer_mass, bound, answered_at, answered_by,
        fingerprint, '', ''
    FROM old_answers;
-- The status was the first outcome's. A reply that was kept, or that any outcome could look into, had arrived whole.
UPDATE answers SET status = 'ok'
    WHERE (prompt, repeat) IN (SELECT prompt, repeat FROM replies)
    OR instr(readings, '["ok"') OR instr(readings, '["unparsable"');
DROP TABLE old_cases;
DROP TABLE old_questions;
DROP TABLE old_answers;
DROP TABLE old_prompts;
DROP TABLE old_replies;
COMMIT;
"""


def is_current(database: sqlite3.Connection) -> bool:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    return bool(version == FORMAT)


def upgrade_in_place(database: sqlite3.Connection, folder: Path) -> None:
    """The caller holds the folder's lock, and has not yet changed the outcomes in its manifest."""
    manifest = read_manifest(folder)
    # The manifest goes first, so that an older mfarm refuses the folder by its format and never misreads the store.
    manifest.model_copy(update={"format": FORMAT}).save(folder)
    database.execute(
        "PRAGMA synchronous=FULL"
    )  # so that no later manifest reaches the disk before the upgrade
    _upgrade(database, list(manifest.outcomes))
    log.info("%s is upgraded to format %d, which an older mfarm cannot open.", folder, FORMAT)


@contextmanager
def upgraded_copy(database: sqlite3.Connection, folder: Path) -> Iterator[sqlite3.Connection]:
    """A copy in memory, so that the folder stays as it is and none of its text reaches another disk."""
    outcomes = list(read_manifest(folder).outcomes)
    with closing(sqlite3.connect(":memory:")) as copy:
        database.backup(copy)
        if not is_current(copy):  # a run may have upgraded the folder meanwhile
            _upgrade(copy, outcomes)
        yield copy


def _upgrade(database: sqlite3.Connection, outcomes: Sequence[str]) -> None:
    def by_name(values: str) -> str:
        return json.dumps(dict(zip(outcomes, json.loads(values), strict=True)))

    database.create_function("by_name", 1, by_name)
    database.create_function("as_readings", 2, _as_readings)
    database.create_function("as_messages", 2, _as_messages)
    # Told by the columns, since the manifest of an upgrade that was killed already has the new format.
    columns = [name for _, name, *_ in database.execute("PRAGMA table_info(answers)")]
    if "p_yes" in columns:
        labels, readings = "CASE WHEN label THEN '[true]' ELSE '[false]' END", "as_readings(status, p_yes)"
    else:
        labels, readings = "label", "readings"
    database.execute("PRAGMA temp_store=MEMORY")  # or SQLite may spill patient text into a temporary file
    with database:  # rolls back after an error
        database.executescript(_UPGRADE.format(schema=SCHEMA, labels=labels, readings=readings))


def _as_readings(status: str, p_yes: float | None) -> str:
    """Not SQLite's own JSON, which would round the probability."""
    numbers = None if p_yes is None else [p_yes]
    return json.dumps([[status, numbers]])


def _as_messages(system: str, user: str) -> str:
    return json.dumps(Prompt.of(system, user).to_chat())
