"""A table of results and its metadata, joined on an id, with columns found by name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from mfarm.disparity.intervals import Codes
from mfarm.disparity.series import Floats
from mfarm.errors import InputError, counted, listed, suggest
from mfarm.subgroups.inputs import groups
from mfarm.subgroups.notes import Notes
from mfarm.subgroups.settings import TableSettings
from mfarm.tables.cells import plain
from mfarm.tables.read import read_table
from mfarm.tables.table import Table
from mfarm.tables.values import read_numbers

PATHS = ("path", "image path", "image", "file path", "file name", "file")
IDS = ("image index", "image id", "dicom id", "sample id", "id", *PATHS, "report id", "study id", "case id")
PATIENTS = ("patient id", "subject id", "patient", "subject", "mrn")
_EXPECTED = (*IDS, *PATIENTS, *(name for names in groups.KNOWN.values() for name in names))
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")


@dataclass(frozen=True)
class Column:
    table: Table
    header: str
    rows: Codes  # the table's row for each row of the sheet

    def text(self) -> "pd.Series[str]":
        return self.table.cells[self.header].iloc[self.rows].reset_index(drop=True)

    def numbers(self) -> Floats:
        used, places = np.unique(self.rows, return_inverse=True)
        own = replace(self.table, cells=self.table.cells[[self.header]].iloc[used])
        return np.asarray(read_numbers(own, self.header), dtype=np.float64)[places]

    def paths(self) -> list[Path]:
        """From the table's own folder."""
        folder = Path(self.table.source).parent
        return [folder / Path(cell.replace("\\", "/")).expanduser() for cell in self.text()]

    def refuse(self, bad: Any, problem: str) -> None:
        marked = np.isin(np.arange(len(self.table.cells)), self.rows[np.asarray(bad)])
        self.table.refuse(self.header, pd.Series(marked, index=self.table.cells.index), problem)


@dataclass(frozen=True)
class Sheet:
    sides: tuple[tuple[Table, Codes], ...]  # the results and then any metadata, each with its rows
    ids: "pd.Index[str]"  # what a message calls each row
    settings: TableSettings
    notes: Notes

    @classmethod
    def open(cls, path: Path, settings: TableSettings, notes: Notes, *, expected: Sequence[str] = ()) -> Self:
        return cls.of(read(path, settings, expected, beside=settings.metadata), settings, notes)

    @classmethod
    def of(cls, table: Table, settings: TableSettings, notes: Notes) -> Self:
        notes.inputs.setdefault("files", []).append(Path(table.source).name)
        header = _find(table, [settings.id.partition("=")[0]] if settings.id else IDS)
        names = [""] * len(table.cells) if header is None else table.cells[header]
        ids = pd.Index([name or f"row {row}" for row, name in zip(table.cells.index, names, strict=True)])
        return cls(((table, np.arange(len(ids))),), ids, settings, notes)

    @property
    def rows(self) -> Codes:
        """Where each row stands in the results."""
        return self.sides[0][1]

    @property
    def headers(self) -> list[str]:
        return list(self.sides[0][0].cells.columns)

    def take(self, kept: Any) -> Self:
        return replace(
            self, sides=tuple((table, rows[kept]) for table, rows in self.sides), ids=self.ids[kept]
        )

    def joined(self, *, expected: Sequence[str] = (), fate: str = "are left out") -> Self:
        """With the metadata, if there is any, and without the rows that it lacks."""
        table, rows = self.sides[0]
        if (repeated := self.ids.duplicated()).any() and not _is_patient(self.settings.id):
            message = f"{counted(repeated.sum(), 'row')} repeat the id of an earlier one. Each is counted."
            self.notes.warn("repeated_ids", message, self.ids[repeated])
        if self.settings.metadata is None:
            return self
        other = read(self.settings.metadata, self.settings, expected, beside=Path(table.source))
        self.notes.inputs["files"].append(self.settings.metadata.name)
        left, right = _keys(table, other, self.settings.id)
        keys, name = table.cells[left].iloc[rows], self.settings.metadata.name
        places = _places(keys, other, right)
        lost = places < 0
        if lost.all():
            raise InputError(
                f"No id joins: {left!r} in {table.source} has {listed(keys.unique(), most=2)}, but {right!r} in "
                f"{other.source} has {listed(other.cells[right].unique(), most=2)}. Write them alike, or name other "
                "columns with --id."
            )
        spare = len(other.cells) - np.count_nonzero(other.cells[right].isin(keys))
        self.notes.inputs["id"] = left
        self.notes.say(
            f"Joined {counted(np.count_nonzero(~lost), 'row')} to {name} on {left!r}"
            + (f" = {right!r}" if left != right else "")
            + (f"; {spare:,} of its rows are not used." if spare else ".")
        )
        if lost.any():
            message = f"{lost.sum():,} of {len(lost):,} rows have an id that is not in {name}, and {fate}."
            self.notes.warn("unmatched_ids", message, self.ids[lost])
        return replace(self, sides=(*self.sides, (other, places))).take(~lost)

    def find(self, names: Sequence[str], *, side: int | None = None) -> Column | None:
        """The first of `names` that is there: in the results (side 0), the metadata (1) or either."""
        for name in names:
            sides = self.sides if side is None else self.sides[side : side + 1]
            found = [Column(table, header, rows) for table, rows in sides if (header := _find(table, [name]))]
            if len(found) > 1:
                problem = f"is not what {found[1].table.source} has for it. Remove the column from one file"
                found[0].refuse(found[0].text() != found[1].text(), problem)
            if found:
                return found[0]
        return None

    def column(
        self, role: str, named: str | None, names: Sequence[str], *, side: int | None = None
    ) -> Column | None:
        """The column that the user `named`, which must be there, or else one with a usual name."""
        found = self.find([named] if named else names, side=side)
        if found:
            self.notes.inputs[role] = found.header
            self.notes.say(f"{role.replace('_', ' ').capitalize()}: column {found.header!r}.")
        elif named:
            raise self.lacks(repr(named), named)
        return found

    def lacks(self, what: str, like: str = "", fix: str = "") -> InputError:
        files = " or ".join(table.source for table, _ in self.sides)
        headers = [header for table, _ in self.sides for header in table.short_headers]
        return InputError(f"There is no column {what} in {files}. {fix}{suggest(like, headers)}")

    def patients(self) -> Codes:
        column = self.column("patient", self.settings.patient, PATIENTS)
        return groups.make_patients(
            column.text() if column else None, len(self.ids), self.settings, self.notes
        )

    def attributes(self, *, required: bool = True) -> list[groups.Attribute]:
        columns = {}
        for name in self.settings.by or groups.KNOWN:
            if column := self.find([name, *groups.KNOWN.get(plain(name), ())]):
                columns[name] = column
            elif self.settings.by:
                raise self.lacks(repr(name), name)
        if not columns and required:
            raise self.lacks("of sex, age or race", fix="Name one with --by, or add a file with --metadata. ")
        self.notes.inputs["by"] = {name: column.header for name, column in columns.items()}
        if columns:
            self.notes.say(
                f"Groups: {', '.join(f'{name} from {c.header!r}' for name, c in columns.items())}."
            )
        # Bins may go by the header or by our name for it.
        ours = {plain(column.header): name for name, column in columns.items()}
        bins = {ours.get(plain(name), name): cuts for name, cuts in self.settings.bins.items()}
        values = {name: _grouping(c, plain(name) in map(plain, bins)) for name, c in columns.items()}
        settings = self.settings.model_copy(update={"bins": bins})
        return groups.make_attributes(values, settings, self.notes, self.ids)


def read(
    path: Path, settings: TableSettings, expected: Sequence[str] = (), *, beside: Path | None = None
) -> Table:
    for_the_other = beside and beside.suffix.lower() in _WORKBOOKS and path.suffix.lower() not in _WORKBOOKS
    return read_table(
        path,
        encoding=settings.encoding,
        delimiter=settings.delimiter,
        decimal=settings.decimal,
        sheet=None if for_the_other else settings.sheet,
        expected=(*_EXPECTED, *expected, *settings.by),
    )


def _find(table: Table, names: Sequence[str]) -> str | None:
    for name in names:
        exact = {name: name} if name in table.cells.columns else None
        if found := table.find_columns([name], named=exact):
            return found[name]
    return None


def _is_patient(name: str | None) -> bool:
    return plain((name or "").partition("=")[0]) in map(plain, PATIENTS)


def _keys(table: Table, other: Table, named: str | None) -> tuple[str, str]:
    if named:
        left, _, right = named.partition("=")
        found = [
            side.find_columns(["--id"], named={"--id": name})
            for side, name in ((table, left), (other, right or left))
        ]
        return found[0]["--id"], found[1]["--id"]
    lefts, rights = ({name: h for name in IDS if (h := _find(side, [name]))} for side in (table, other))
    if shared := next((name for name in lefts if name in rights), None):
        return lefts[shared], rights[shared]
    # Two kinds of id can share small numbers by chance, so a pair with different names is tried last.
    patients = _find(table, PATIENTS), _find(other, PATIENTS)
    if patients[0] and patients[1] and not (lefts and rights):
        return patients[0], patients[1]
    pairs = [(left, right) for left in lefts.values() for right in rights.values()]
    if not pairs:
        raise InputError(
            f"{table.source} and {other.source} share no id column that is known. Name it with --id NAME, or with "
            "--id NAME=OTHER if the two files call it differently."
        )
    return max(pairs, key=lambda pair: table.cells[pair[0]].isin(other.cells[pair[1]]).sum())


def _places(keys: "pd.Series[str]", other: Table, header: str) -> Codes:
    own = other.cells[header]
    differs = own.duplicated() & own.isin(keys) & (own != "")
    if differs.any():
        differs &= ~other.cells.duplicated()
    other.refuse(
        header, differs, "is also the id of an earlier row with other values. Join on a unique id with --id"
    )
    first = np.flatnonzero(~own.duplicated() & (own != ""))
    return np.asarray(np.append(first, -1)[pd.Index(own.iloc[first]).get_indexer(pd.Index(keys))])


def _grouping(column: Column, binned: bool) -> "pd.Series[Any]":
    """Numbers where they are to be binned, and text otherwise, so that a code such as 007 keeps its zeros."""
    text = column.text()
    distinct = text.unique()
    numbers = sum(bool(re.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)?Y?", cell)) for cell in distinct)
    if binned or (numbers > groups.FEW_AGES and 2 * numbers > len(distinct)):
        return pd.Series(column.numbers())
    return text
