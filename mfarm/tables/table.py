"""A table as text cells that remember where they came from."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import pandas as pd

from mfarm.core.errors import InputError, counted, listed, suggest
from mfarm.tables.cells import cell_text, plain
from mfarm.tables.exports import restore_cells
from mfarm.tables.notes import TableNotes


class ColumnError(InputError):
    """A fault of one column, with what a caller needs to propose a fix."""

    def __init__(
        self,
        message: str,
        *,
        column: str | None = None,  # None for one that is absent
        meaning: str = "",
        rows: Sequence[int] = (),
        rivals: Sequence[str] = (),
    ) -> None:
        super().__init__(message)
        self.column, self.meaning, self.rows, self.rivals = column, meaning, list(rows), rivals


@dataclass(frozen=True)
class Table:
    source: str  # for messages
    cells: pd.DataFrame  # stripped strings, "" where empty; indexed by the row that a spreadsheet shows
    decimal: str | None = None  # the decimal mark, if the user named it
    notes: TableNotes = field(default_factory=TableNotes)  # shared with the tables that are cut from it

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, *, source: str = "the DataFrame") -> "Table":
        columns = [[cell_text(cell) for cell in column] for _, column in frame.items()]
        cells = pd.DataFrame(dict(enumerate(columns)), index=range(1, len(frame) + 1), dtype=object)
        cells = cells.set_axis([str(name) for name in frame.columns], axis="columns")
        notes = TableNotes(source)
        restore_cells(cells, notes)
        return cls(source, cells, notes=notes)

    @property
    def short_headers(self) -> list[str]:
        """The headers, shortened for messages: in a file with no header row, these are a patient's text."""
        return [header if len(header) <= 30 else header[:30] + "…" for header in self.cells.columns]

    def chosen_rows(self, where: Mapping[str, Sequence[str]]) -> Self:
        """The rows that have one of the values in each of these columns."""
        rows = self.cells
        for name, header in self.find_columns(where, named={name: name for name in where}).items():
            absent = [value for value in where[name] if not (rows[header] == value).any()]
            if absent:
                raise InputError(
                    f"{self.source} has no row where {header} is {absent[0]!r}. "
                    f"It has {listed(rows[header].unique(), most=20)}."
                )
            rows = rows[rows[header].isin(where[name])]
        return replace(self, cells=rows)

    def find_columns(
        self, wanted: Collection[str], *, named: Mapping[str, str] | None = None
    ) -> dict[str, str]:
        """Our name → the table's header, for each of `wanted` that is there. `named` settles some by hand."""
        found = {}
        named = named or {}
        headers = list(self.cells.columns)
        for name in wanted:
            sought = named.get(name, name)
            matches = [header for header in headers if plain(header) == plain(sought)]
            if name in named and matches.count(sought) == 1:
                matches = [sought]
            header = self.sole_column(matches, name, fix="Rename or remove all but one.")
            if header is None and name in named:
                raise ColumnError(
                    f"{self.source} has no column {sought!r} for {name}. {suggest(sought, self.short_headers)}",
                    meaning=name,
                )
            if header is not None and (name in named or header not in named.values()):
                found[name] = header
        return found

    def sole_column(self, matches: Sequence[str], meaning: str, *, fix: str) -> str | None:
        """The header that matches, if one does. Several are refused, since a choice would be a guess."""
        if len(matches) > 1:
            message = f"{self.source}: {listed(map(repr, matches))} could each be {meaning}. {fix}"
            raise ColumnError(message, column=matches[0], meaning=meaning, rivals=matches)
        return matches[0] if matches else None

    def refuse(self, column: str, bad: "pd.Series[bool]", problem: str) -> None:
        """Raise for the first of the rows marked `bad`, if there are any."""
        if not bad.any():
            return
        first, *rest = bad.index[bad].unique()  # a row of a wide table is there once for each group
        value = str(self.cells.loc[[first], column].iloc[0])
        shown = "an empty cell" if not value else repr(value if len(value) <= 24 else value[:24] + "…")
        more = f" Also in {counted(len(rest), 'other row')}: {listed(rest)}." if rest else ""
        message = f"{self.source}, row {first}, column {column!r}: {shown} {problem}.{more}"
        raise ColumnError(message, column=column, rows=[first, *rest])
