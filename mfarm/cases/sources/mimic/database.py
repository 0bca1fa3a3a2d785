"""DuckDB over the tables' files: in memory only, offline, and with errors that quote no row."""

import csv
import glob
import gzip
import logging
import os
import re
import zlib
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from threading import Event
from typing import Any

import duckdb

from mfarm.cases.sources.mimic.tables import TEXT, MimicTable
from mfarm.core.errors import InputError, listed

log = logging.getLogger(__name__)

_REDOWNLOAD = "Download it again, and compare it with the release's SHA256SUMS.txt."
_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",  # never spill patients' rows to disk
    "preserve_insertion_order": False,
}
# Nothing is sniffed: a guess would turn the ICD code 0090 into 90.
_READ = """read_csv($path, columns = $columns, header = true, auto_detect = false, delim = ',', quote = '"',
    escape = '"', strict_mode = true, hive_partitioning = false)"""
_FAULTS = {
    "converting column": "has a value of the wrong type",
    "Expected Number of Columns": "has too few or too many columns",
    "unterminated quote": "has a quote that never closes",
    "Invalid unicode": "is not UTF-8",
}


class Database:
    def __init__(self, connection: duckdb.DuckDBPyConnection, files: Mapping[str, Path]) -> None:
        self.connection = connection
        self._files = files

    def has(self, table: MimicTable) -> bool:
        return table.name in self._files

    def rows(self, sql: str, **parameters: object) -> list[tuple[Any, ...]]:
        return self.connection.execute(sql, parameters).fetchall()

    def load(self, table: MimicTable, query: str | None = None, **parameters: object) -> None:
        """Read the file once, into a table of its name. `query` reduces its rows, which it calls `file`."""
        path = self._files[table.name]
        columns = _column_types(table, path)
        log.info("Reading %s", path)
        select = query or f"SELECT {', '.join(table.columns)} FROM file"
        sql = f"CREATE TABLE {table.name} AS WITH file AS (FROM {_READ}) {select}"
        with _checked(path):
            self.rows(sql, path=glob.escape(str(path.absolute())), columns=columns, **parameters)
        if table.key and self.rows(f"SELECT count(*) - count(DISTINCT {table.key}) FROM {table.name}")[0][0]:
            raise InputError(f"{path} has rows whose {table.key} is empty or repeated. {_REDOWNLOAD}")


@contextmanager
def open_database(files: Mapping[str, Path]) -> Iterator[Database]:
    try:
        with duckdb.connect(config=_CONFIG) as connection:
            connection.execute("SET enable_progress_bar = false")  # it would print into --json
            # Joins run as written. DuckDB takes a gzip for a small table, and would hash every note whole.
            connection.execute("SET disabled_optimizers = 'join_order,build_side_probe_side'")
            yield Database(connection, files)
    except duckdb.OutOfMemoryException:
        raise InputError("The tables do not fit in this machine's memory. Build on a larger one.") from None
    except duckdb.Error as error:
        raise InputError(
            f"DuckDB could not combine the tables ({type(error).__name__}; its message is withheld, as it may "
            "quote a patient's row). Compare the files with their release's SHA256SUMS.txt."
        ) from None


def _column_types(table: MimicTable, path: Path) -> dict[str, str]:
    header = [name.strip().lower() for name in _read_header(path)]
    absent = [name for name in table.columns if name not in header]
    if absent:
        raise InputError(
            f"{path} is not MIMIC-IV's {table}: it has no column {listed(absent)}. "
            "Give --mimic the folders as PhysioNet publishes them."
        )
    names = [name if name in table.columns else f"unused_{place}" for place, name in enumerate(header)]
    return {name: table.columns.get(name, TEXT) for name in names}


@contextmanager
def _checked(path: Path) -> Iterator[None]:
    """Verify the file while DuckDB reads it. A damaged file is reported as such, not as a bad row."""
    stop = Event()
    with ThreadPoolExecutor(1) as pool:
        whole = pool.submit(_check_whole, path, stop=stop)
        try:
            try:
                yield
            except duckdb.OutOfMemoryException:
                raise
            except (duckdb.Error, UnicodeDecodeError) as error:  # the latter from a message with a bad row
                raise whole.exception() or InputError(
                    f"{path}: {_fault(str(error))}. {_REDOWNLOAD}"
                ) from None
            whole.result()
        finally:
            stop.set()


def _fault(message: str) -> str:
    """Our own words for DuckDB's message, which quotes the row."""
    line = re.search(r"CSV Error on Line: (\d+)", message)
    fault = next((ours for theirs, ours in _FAULTS.items() if theirs in message), "is not valid CSV")
    return f"row {line[1]} {fault}" if line else f"a row {fault}"


def _read_header(path: Path) -> list[str]:
    with _opened(path) as file:
        lines = file.readline(10_000).decode("utf-8-sig", errors="replace").splitlines()
    if not lines:
        raise InputError(f"{path} is empty. {_REDOWNLOAD}")
    return next(csv.reader(lines))


def _check_whole(path: Path, *, stop: Event) -> None:
    """Read a gzip to its end, since DuckDB takes one with a wrong checksum without complaint."""
    with _opened(path) as file:
        if path.suffix == ".gz":
            while file.read(1 << 22) and not stop.is_set():
                pass
            return
        file.seek(-1, os.SEEK_END)
        if file.read() != b"\n":
            log.warning("%s does not end with a line break, so it may be cut off. %s", path, _REDOWNLOAD)


@contextmanager
def _opened(path: Path) -> Iterator[BufferedIOBase]:
    # The causes are left out, since they quote the file's bytes.
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            yield file
    except EOFError:
        raise InputError(f"{path} is cut off: the gzip ends early. {_REDOWNLOAD}") from None
    except (gzip.BadGzipFile, zlib.error):
        raise InputError(f"{path} is corrupt, or not a gzip. {_REDOWNLOAD}") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
