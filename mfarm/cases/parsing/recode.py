"""Applying a column map to the cells: missing codes, recoded values and joined columns."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import pandas as pd

from mfarm.cases.case import KNOWN_COLUMNS, NUMERIC_FIELDS, PLAUSIBLE, ColumnMap
from mfarm.core.errors import InputError, unknown
from mfarm.tables.cells import plain
from mfarm.tables.table import Table
from mfarm.tables.values import is_null

Parts = Mapping[str, Sequence[str]]  # our name → the file's headers, of which a joined column has several
MapEntry = TypeVar("MapEntry")


def recoded(table: Table, parts: Parts, column_map: ColumnMap, *, labels: Collection[str]) -> Table:
    """The used columns, with missing cells empty. A row goes if the map says that one of its `labels` is missing."""
    by_column, shared = (
        (column_map.missing, ()) if isinstance(column_map.missing, dict) else ({}, column_map.missing)
    )
    rules: dict[str, dict[str, str]] = {header: {} for headers in parts.values() for header in headers}
    for header, codes in _by_header(by_column, table, parts):
        rules[header] |= dict.fromkeys(map(_code, codes), "")
    for header, values in _by_header(column_map.recode, table, parts):
        rules[header] |= {_code(old): new or "" for old, new in values.items()}
    cells = table.cells[list(rules)]
    for header in (header for name in labels for header in parts.get(name, ())):
        unlabelled = [cell for cell in cells[header].unique() if rules[header].get(_code(cell)) == ""]
        gone = cells[header].isin(unlabelled)
        message = "left out {rows} whose label the map lists as missing"
        table.notes.add("no_label", "left_out", message, cells.index[gone], column=header)
        cells = cells[~gone]
    if not len(cells) and len(table.cells):
        raise InputError(f"The map lists the label of every row of {table.source} as missing.")
    table = replace(table, cells=cells)
    for name in NUMERIC_FIELDS:
        if name in parts:
            _note_possible_codes(table, name, parts[name][0], shared)
    columns = {header: _column(table, header, rule, shared) for header, rule in rules.items()}
    for name, headers in parts.items():
        if len(headers) > 1:
            columns[joined_header(headers)] = _joined([columns[header] for header in headers], name)
    return replace(table, cells=pd.DataFrame(columns, index=cells.index, dtype=object))


def joined_header(headers: Sequence[str]) -> str:
    return " + ".join(headers)


def _code(text: str) -> str:
    """A code's plain form: the same in any letter case, and after pandas or a spreadsheet has made -9.0 of it."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", text.strip().casefold())


def _by_header(rules: Mapping[str, MapEntry], table: Table, parts: Parts) -> list[tuple[str, MapEntry]]:
    """A map's entries by header. A key is our name for a column, or else the file's; an unread one has no effect."""
    used = {header for headers in parts.values() for header in headers}
    found = []
    for key, rule in rules.items():
        if (
            key not in KNOWN_COLUMNS
            and key not in parts
            and plain(key) not in map(plain, table.cells.columns)
        ):
            raise unknown("column in the map", key, [*parts, *table.short_headers])
        headers = parts.get(key) or [header for header in used if plain(header) == plain(key)]
        found += [(header, rule) for header in headers]
    return found


def _column(table: Table, header: str, rule: Mapping[str, str], shared: Collection[str]) -> "pd.Series[str]":
    def meaning(cell: str) -> str:
        if rule and _code(cell) in rule:
            return rule[_code(cell)]
        # A cell of nothing but question marks is text that an earlier conversion lost.
        return "" if cell in shared or is_null(cell) or not cell.strip("? ") else cell

    old = table.cells[header]
    meanings = {cell: meaning(cell) for cell in old.unique()}
    changes = {cell: new for cell, new in meanings.items() if new != cell}
    if not changes:
        return old
    changed = old.isin(changes)
    cells = old.mask(changed, old[changed].map(changes))
    emptied, others = old.index[changed & (cells == "")], old.index[changed & (cells != "")]
    table.notes.add_missing_codes(emptied, header)
    table.notes.add("recoded", "changed", "recoded {rows} by the map", others, column=header, routine=True)
    return cells


def _note_possible_codes(table: Table, name: str, header: str, shared: Collection[str]) -> None:
    low, high = PLAUSIBLE[name]
    high = 113 if name == "temperature" else high  # in Fahrenheit
    codes = [code for code in shared if re.fullmatch(r"\d+(\.\d+)?", code) and low <= float(code) <= high]
    if not codes:
        return
    table.notes.add(
        "possible_value_missing",
        "suspected",
        "the map's missing codes, which apply to every column, removed a possible value in {rows}",
        table.cells.index[table.cells[header].isin(codes)],
        column=header,
        aside="List them by column, as in `missing: {pain: [99]}`.",
    )


def _joined(columns: "list[pd.Series[str]]", name: str) -> "pd.Series[str]":
    """The columns joined into one. An id needs all its parts, and text has those that are there."""
    rows = zip(*columns, strict=True)
    if name in ("case_id", "patient_id"):
        cells = ["/".join(row) if all(row) else "" for row in rows]
    else:
        cells = ["; ".join(filter(None, row)) for row in rows]
    return pd.Series(cells, index=columns[0].index, dtype=object)
