"""Reading a user's file into a Table."""

import csv
import io
import logging
from pathlib import Path

import pandas as pd

from mfarm.errors import InputError
from mfarm.tables.table import Table

log = logging.getLogger(__name__)


def read_table(path: Path, *, encoding: str | None = None, delimiter: str | None = None) -> Table:
    try:
        text = _decode(path.read_bytes(), encoding, path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    delimiter = delimiter or max(",;\t", key=text.partition("\n")[0].count)
    rows = {}
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
    try:
        for number, row in enumerate(reader, start=1):
            if any(cells := [cell.strip() for cell in row]):
                rows[number] = cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}.") from error
    if len(rows) < 2:
        raise InputError(f"{path} has no rows under a header.")
    header = rows.pop(min(rows))
    for number, row in rows.items():
        if len(row) != len(header):
            raise InputError(f"{path}, row {number}: {len(row)} cells under a header of {len(header)}.")
    return Table(str(path), pd.DataFrame(rows.values(), index=list(rows), columns=header, dtype=object))


def _decode(data: bytes, encoding: str | None, path: Path) -> str:
    try:
        try:
            return data.decode(encoding or "utf-8-sig")
        except UnicodeDecodeError:
            if encoding:
                raise
        log.warning("%s is not UTF-8, so it was read as Windows-1252. --encoding names another.", path)
        return data.decode("cp1252")
    except (UnicodeDecodeError, LookupError) as error:
        raise InputError(
            f"Cannot read {path} as text ({error}). Name its encoding with --encoding."
        ) from None
