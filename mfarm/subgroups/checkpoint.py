"""The embeddings of an unfinished zero-shot run, committed batch by batch."""

import logging
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from mfarm.core.errors import InputError

log = logging.getLogger(__name__)

FILE = "unfinished.sqlite"
Embedded = tuple[Any, Iterable[str]]  # an image's vector, and the remarks on its reading

_TABLE = "embeddings (key TEXT PRIMARY KEY, vector BLOB NOT NULL, remarks TEXT NOT NULL)"
# The lock is kept until the connection closes, so a second process is refused.
_SCHEMA = f"""
PRAGMA locking_mode=EXCLUSIVE;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS {_TABLE};
COMMIT;
"""


class EmbeddingCheckpoint:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def __len__(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM embeddings").fetchone()[0])

    def get(self, key: str) -> Embedded | None:
        row = self._db.execute("SELECT vector, remarks FROM embeddings WHERE key = ?", [key]).fetchone()
        return row and (np.frombuffer(row[0], dtype="<f4"), row[1].split())

    def add(self, found: dict[str, Embedded]) -> None:
        rows = (
            (key, vector.astype("<f4").tobytes(), " ".join(remarks))
            for key, (vector, remarks) in found.items()
        )
        with self._db:
            self._db.executemany("REPLACE INTO embeddings VALUES (?, ?, ?)", rows)


@contextmanager
def open_checkpoint(folder: Path) -> Iterator[EmbeddingCheckpoint]:
    """Its file stays only if the block fails with something in it."""
    path, kept = folder / FILE, True
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}.") from error
    try:
        with closing(sqlite3.connect(path, timeout=0)) as connection:
            tables = [
                sql for (sql,) in connection.execute("SELECT sql FROM sqlite_master WHERE sql NOT NULL")
            ]
            if tables and f"CREATE TABLE {_TABLE}" not in tables:
                raise InputError(f"mfarm did not write {path}. Rename it, or choose another --out.")
            connection.executescript(_SCHEMA)
            checkpoint = EmbeddingCheckpoint(connection)
            try:
                yield checkpoint
                kept = False
            except BaseException:
                kept = len(checkpoint) > 0
                if kept:
                    log.info("The embeddings so far are saved in %s. The same command resumes.", path)
                raise
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise InputError(f"Another mfarm process is using {folder}. Wait for it to end.") from None
        raise InputError(f"Cannot use {path}: {error}. Is the disk full, or the file damaged?") from error
    finally:
        if not kept:
            path.unlink()
