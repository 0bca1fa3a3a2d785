"""Tables joined on an id, and their columns in the order of the audit's rows."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mfarm.core.errors import InputError, counted, listed
from mfarm.disparity.intervals import Codes
from mfarm.disparity.series import Floats
from mfarm.subgroups.results import AuditNotes
from mfarm.tables.cells import plain
from mfarm.tables.table import Table
from mfarm.tables.values import NULLS, read_numbers

PATHS = ("path", "image path", "image", "file path", "file name", "file")
IDS = ("image index", "image id", "dicom id", "sample id", *PATHS, "id", "report id", "study id", "case id")
PATIENTS = ("patient id", "subject id", "patient", "subject", "mrn")

_FILE_ENDING = re.compile(r"(\.(png|jpe?g|tiff?|bmp|dcm|npy|npz|nii|gz|0+))+$")


@dataclass(frozen=True)
class JoinedColumn:
    table: Table
    header: str
    rows: Codes  # the table's row for each row of the audit

    def text(self) -> "pd.Series[str]":
        return self.table.cells[self.header].iloc[self.rows].reset_index(drop=True)

    def numbers(self, bare: Callable[[str], str] | None = None) -> Floats:
        used, places = np.unique(self.rows, return_inverse=True)
        used_cells = replace(self.table, cells=self.table.cells[[self.header]].iloc[used])
        return np.asarray(read_numbers(used_cells, self.header, bare=bare), dtype=np.float64)[places]

    def paths(self) -> list[Path]:
        """The cells as paths, from the table's own folder."""
        folder = Path(self.table.source).parent
        return [folder / Path(cell.replace("\\", "/")).expanduser() for cell in self.text()]

    def refuse(self, bad: Any, problem: str) -> None:
        marked = np.isin(np.arange(len(self.table.cells)), self.rows[np.asarray(bad)])
        self.table.refuse(self.header, pd.Series(marked, index=self.table.cells.index), problem)


@dataclass(frozen=True)
class TableRows:
    """One table of a join, with its row for each row of the audit."""

    table: Table
    rows: Codes
    repeats: str | None = None  # the id that it was joined on, if several of its rows have one

    def find(self, names: Sequence[str]) -> JoinedColumn | None:
        """The first of `names` that is there."""
        header = next(filter(None, (find_header(self.table, name) for name in names)), None)
        if header and self.repeats:
            cells = self.table.cells
            keys, values = cells[self.repeats], cells[header]
            differs = (values != values.groupby(keys).transform("first")) & keys.isin(keys.iloc[self.rows])
            problem = f"differs from an earlier row with the same {self.repeats!r}. Keep one row for each, or use --id"
            self.table.refuse(header, differs, problem)
        return JoinedColumn(self.table, header, self.rows) if header else None


def find_header(table: Table, name: str) -> str | None:
    exact = {name: name} if name in table.cells.columns else None
    return table.find_columns([name], named=exact).get(name)


def is_among(name: str, names: Iterable[str]) -> bool:
    """Whether `names` has `name`, whatever the case, spaces and punctuation."""
    return plain(name) in map(plain, names)


def whole_number(text: str) -> str:
    """1 for 1.0, which pandas writes once a column has a gap. Any other text, such as 007 or 1,000, stays."""
    return re.sub(r"^(-?\d+)(?:\.0+|,00?)$", r"\1", text)


def join(sides: Sequence[TableRows], other: Table, named: str | None, notes: AuditNotes) -> TableRows:
    """`other` beside the rows of `sides`. Its row is -1 where it lacks their id."""
    left, right = _keys(sides, other, named)
    keys, other_keys = left.text(), other.cells[right]
    rows = _places(keys, other_keys)
    lost, spare = keys[rows < 0], other_keys[~other_keys.isin(keys)]
    near = {_loose_id(key): key for key in spare if key} if len(lost) else {}
    alike = [(key, near[_loose_id(key)]) for key in lost.unique() if _loose_id(key) in near]
    if alike or len(lost) == len(keys):
        ours, theirs = zip(*alike, strict=True) if alike else (keys.unique(), other_keys.unique())
        raise InputError(
            f"{len(lost):,} of {counted(len(keys), 'id')} do not join: {left.header!r} in {left.table.source} has "
            f"{listed(ours, most=2)}, but {right!r} in {other.source} has {listed(theirs, most=2)}. Write them alike, "
            "or name other columns with --id."
        )
    notes.inputs.setdefault("metadata", []).append({"file": Path(other.source).name, "id": right})
    notes.say(
        f"Joined {counted(len(keys) - len(lost), 'row')} to {Path(other.source).name} on {left.header!r}"
        + (f" = {right!r}" if left.header != right else "")
        + (f"; {len(spare):,} of its rows are not used." if len(spare) else ".")
    )
    side = TableRows(other, rows, right if other_keys.duplicated().any() else None)
    if not named and not side.repeats:
        _check_other_ids(sides, side, right)
    return side


def _keys(sides: Sequence[TableRows], other: Table, named: str | None) -> tuple[JoinedColumn, str]:
    if named:
        left, _, right = named.partition("=")
        ours, theirs = (
            table.find_columns(["--id"], named={"--id": name})["--id"]
            for table, name in ((sides[0].table, left), (other, right or left))
        )
        return JoinedColumn(sides[0].table, ours, sides[0].rows), theirs
    lefts = {name: column for name in IDS if (column := _first(sides, [name]))}
    rights = {name: header for name in IDS if (header := find_header(other, name))}
    shared = next((name for name in lefts if name in rights), None)
    if shared:
        return lefts[shared], rights[shared]
    pairs = [(left, right) for left in lefts.values() for right in rights.values()]
    if not pairs and (patient := _first(sides, PATIENTS)):
        pairs = [(patient, header) for name in PATIENTS if (header := find_header(other, name))]
    if not pairs:
        raise InputError(
            f"{sides[0].table.source} and {other.source} share no id column that is known. Name it with --id NAME, "
            "or with --id NAME=OTHER if the two files call it differently."
        )
    found = [_places(left.text(), other.cells[right]) for left, right in pairs]
    hits = [np.count_nonzero(rows >= 0) for rows in found]
    best = int(np.argmax(hits))
    for pair, rows, count in zip(pairs, found, hits, strict=True):
        if 2 * count > hits[best] and (rows != found[best])[(rows >= 0) & (found[best] >= 0)].any():
            ways = (f"--id '{a.header}={b}'" for a, b in (pairs[best], pair))
            raise InputError(f"{other.source} can be joined in two ways. Choose {' or '.join(ways)}.")
    return pairs[best]


def _places(keys: "pd.Series[str]", other_keys: "pd.Series[str]") -> Codes:
    first = np.flatnonzero(~other_keys.duplicated() & ~other_keys.isin(["", *NULLS]))
    return np.asarray(np.append(first, -1)[pd.Index(other_keys.iloc[first]).get_indexer(pd.Index(keys))])


def _first(sides: Sequence[TableRows], names: Sequence[str]) -> JoinedColumn | None:
    """The first of `names` in a table with no repeated rows, where an id says nothing about ours."""
    return next(filter(None, (side.find(names) for side in sides if not side.repeats)), None)


def _check_other_ids(sides: Sequence[TableRows], joined: TableRows, key: str) -> None:
    """Two files' row numbers join perfectly, and pair the wrong images."""
    for name in (*IDS, *PATIENTS):
        ours, theirs = _first(sides, [name]), joined.find([name])
        if ours and theirs and theirs.header != key and name != "id":
            a, b = (
                column.text().map(lambda cell: _loose_id(re.split(r"[/\\]", cell)[-1]))
                for column in (ours, theirs)
            )
            problem = f"is not what {theirs.table.source} has for the same {key!r}. Name the id to join on with --id"
            ours.refuse((a != b) & (a != "") & (b != "") & (joined.rows >= 0), problem)


def _loose_id(key: str) -> str:
    """An id without what spreadsheets and converters change."""
    return _FILE_ENDING.sub("", key.lower()).lstrip("0")
