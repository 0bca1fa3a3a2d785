"""A table of results beside its metadata, with columns found by name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from mfarm.core.errors import InputError, counted, listed, suggest, unknown
from mfarm.disparity.intervals import Codes
from mfarm.subgroups.inputs import groups
from mfarm.subgroups.inputs.columns import IDS, PATHS, PATIENTS, JoinedColumn, TableRows, is_among, join
from mfarm.subgroups.results import AuditNotes
from mfarm.subgroups.settings import TableSettings
from mfarm.tables.cells import plain
from mfarm.tables.read import applicable, read_table
from mfarm.tables.table import Table
from mfarm.tables.values import check_ids

_EXPECTED = (*IDS, *PATIENTS, *(name for names in groups.KNOWN.values() for name in names))
RESULTS, METADATA = slice(1), slice(1, None)


@dataclass(frozen=True)
class ImageTable:
    """A row for each image, drawn from one or more joined tables."""

    sides: tuple[TableRows, ...]  # of the join: the results, and then any metadata
    ids: "pd.Index[str]"  # what a message calls each row
    settings: TableSettings
    notes: AuditNotes

    @classmethod
    def open(cls, path: Path, settings: TableSettings, *, expected: Sequence[str] = ()) -> Self:
        return cls.of(read(path, settings, expected), settings, AuditNotes())

    @classmethod
    def of(cls, table: Table, settings: TableSettings, notes: AuditNotes) -> Self:
        notes.inputs.setdefault("files", []).append(Path(table.source).name)
        notes.reading += table.notes.found
        side = TableRows(table, np.arange(len(table.cells)))
        column = side.find(settings.id_names(IDS))
        names = column.text() if column else [""] * len(side.rows)
        ids = pd.Index([name or f"row {row}" for row, name in zip(table.cells.index, names, strict=True)])
        return cls((side,), ids, settings, notes)

    @property
    def rows(self) -> Codes:
        """Where each row stands in the results."""
        return self.sides[0].rows

    @property
    def headers(self) -> list[str]:
        return list(self.sides[0].table.cells.columns)

    def take(self, kept: Any) -> Self:
        sides = tuple(replace(side, rows=side.rows[kept]) for side in self.sides)
        return replace(self, sides=sides, ids=self.ids[kept])

    def with_metadata(self, *, expected: Sequence[str] = (), fate: str = "are left out") -> Self:
        """The table joined to its metadata, less the rows that those lack, and within the split that was asked for."""
        joined, named = self, self.settings.id
        for path in self.settings.metadata:
            other = read(path, self.settings, expected)
            self.notes.reading += other.notes.found
            side, named = join(joined.sides, other, named, self.notes), None
            lost = side.rows < 0
            if lost.any():
                message = (
                    f"{lost.sum():,} of {len(lost):,} rows have an id that is not in {path.name}, and {fate}."
                )
                self.notes.warn("unmatched_ids", message, joined.ids[lost])
            joined = replace(joined, sides=(*joined.sides, side)).take(~lost)
        joined = joined._in_split()
        by_patient = is_among(self.settings.id_names([""])[0], PATIENTS)
        repeated = joined.ids.duplicated()
        if repeated.any() and not by_patient:
            message = (
                f"An earlier row's id comes again in {counted(repeated.sum(), 'row')}. Each row is counted."
            )
            self.notes.warn("repeated_ids", message, joined.ids[repeated])
        return joined

    def find(self, names: Sequence[str], *, within: slice = slice(None)) -> JoinedColumn | None:
        """The first of `names` that is there. Tables that share it must agree."""
        for name in names:
            found = [column for side in self.sides[within] if (column := side.find([name]))]
            if found:
                for other in found[1:]:
                    problem = f"is not what {other.table.source} has for it. Remove the column from one file"
                    found[0].refuse(found[0].text() != other.text(), problem)
                return found[0]
        return None

    def column(self, role: str, named: str | None, names: Sequence[str]) -> JoinedColumn | None:
        """The column that the user `named`, which must be there, or else one with a usual name."""
        found = self.find([named] if named else names)
        if found:
            self.notes.inputs[role] = found.header
            self.notes.say(f"{role.replace('_', ' ').capitalize()}: column {found.header!r}.")
        elif named:
            raise self.missing_column(repr(named), named)
        return found

    def missing_column(self, what: str, like: str = "", fix: str = "") -> InputError:
        files = " or ".join(side.table.source for side in self.sides)
        headers = [header for side in self.sides for header in side.table.short_headers]
        return InputError(f"There is no column {what} in {files}. {fix}{suggest(like, headers)}")

    def patient_ids(self) -> "pd.Series[str] | None":
        column = self.column("patient", self.settings.patient, PATIENTS)
        if column:
            return column.text()
        if paths := self.sides[0].find(PATHS):  # CheXpert names the patient only there
            folders = paths.text().str.extract(r"(?:^|/)(patient\d+)/")[0]
            if folders.notna().all():
                self.notes.say(f"Patient: the patient's folder in {paths.header!r}.")
                return folders
        return None

    def patients(self) -> Codes:
        return groups.make_patients(self.patient_ids(), len(self.ids), self.settings.resamples, self.notes)

    def attributes(self, *, required: bool = True) -> list[groups.Attribute]:
        columns = {}
        for name in self.settings.by or groups.KNOWN:
            column = self.find([name, *groups.KNOWN.get(plain(name), ())])
            if column:
                columns[name] = column
            elif self.settings.by:
                raise self.missing_column(repr(name), name)
            self.refuse_ids(name)
        if not columns and required:
            fix = "Name one with --by, or add a file with --metadata. "
            raise self.missing_column("of sex, age or race", fix=fix)
        self.notes.inputs["by"] = {name: column.header for name, column in columns.items()}
        if columns:
            found = ", ".join(f"{name} from {column.header!r}" for name, column in columns.items())
            self.notes.say(f"Groups: {found}.")
        # Bins may go by the header or by our name for it.
        ours = {plain(column.header): name for name, column in columns.items()}
        bins = {ours.get(plain(name), name): cuts for name, cuts in self.settings.bins.items()}
        values = {name: _grouping(name, c, is_among(name, bins)) for name, c in columns.items()}
        for group in self.settings.exclude:
            key = groups.group_key(group)
            hits = {name: column.text().map(groups.group_key) == key for name, column in columns.items()}
            if not any(hit.any() for hit in hits.values()):
                raise InputError(f"--exclude names {group!r}, which is no group of {listed(values)}.")
            values = {name: cells.mask(hits[name]) for name, cells in values.items()}
            self.notes.say(f"The group {group!r} counts as missing.")
        settings = self.settings.model_copy(update={"bins": bins})
        return groups.make_attributes(values, settings, self.notes, self.ids)

    def refuse_ids(self, attribute: str) -> None:
        named = (self.settings.patient or "", *(self.settings.id or "").split("="))
        if is_among(attribute, (*IDS, *PATIENTS, *filter(None, named))):
            raise InputError(
                f"Groups by {attribute} would put ids in the report. Choose something that patients share."
            )

    def _in_split(self) -> Self:
        wanted, column = self.settings.split, self.find(["split"])
        if column is None and wanted:
            raise self.missing_column("'split'", "split")
        splits = column.text().str.lower() if column else pd.Series([""])
        if wanted is None:
            found = set(splits) - {""}
            if len(found) > 1:
                self.notes.warn(
                    "mixed_splits", f"{len(found)} splits are pooled. Pick one with --split, such as test."
                )
            return self
        kept = (splits == wanted.lower()).to_numpy()
        if not kept.any():
            raise unknown("split", wanted, splits.unique())
        self.notes.say(f"Split {wanted}: {kept.sum():,} of {counted(len(kept), 'row')}.")
        return self.take(kept)


def read(path: Path, settings: TableSettings, expected: Sequence[str] = ()) -> Table:
    reading = applicable(dict(settings), path)
    table = read_table(path, expected=(*_EXPECTED, *expected, *settings.by), **reading)
    named = (settings.patient or "", *(settings.id or "").split("="))
    for header in table.cells.columns.drop_duplicates(keep=False):
        if is_among(header, (*IDS, *PATIENTS, *filter(None, named))):
            check_ids(table, header)
    return table


def _grouping(name: str, column: JoinedColumn, binned: bool) -> "pd.Series[Any]":
    """Numbers where they are to be binned, and text otherwise, so that a code such as 007 keeps its zeros."""
    text, age = column.text(), groups.is_age(name)
    if binned or (age and groups.many_numbers(text.unique())):
        return pd.Series(column.numbers(_years if age else None))
    return text


def _years(cell: str) -> str:
    """DICOM's 063Y, and the 90+ or >89 that hides the oldest."""
    return "90" if re.fullmatch(r"90 ?\+|> ?89|(>=|≥) ?90", cell) else re.sub(r"(?<=\d)Y$", "", cell)
