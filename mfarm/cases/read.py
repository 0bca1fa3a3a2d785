"""Turning a table into cases."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from mfarm.cases.case import NUMERIC_FIELDS, RECORD_COLUMNS, TEXT_FIELDS, Case
from mfarm.cases.columns import ColumnMap
from mfarm.errors import InputError, listed, unknown
from mfarm.tables.read import read_table
from mfarm.tables.table import Table
from mfarm.tables.values import read_labels, read_numbers

log = logging.getLogger(__name__)

BUILTIN = Path(__file__).parent / "builtin"


def read_cases(
    path: Path, *, fields: Sequence[str], column_map: ColumnMap, yes_acuity: Sequence[int] = ()
) -> list[Case]:
    """The cases of a file, with those of `fields` that it has."""
    table = read_table(path, encoding=column_map.encoding, delimiter=column_map.delimiter)
    columns = _columns(table, fields, column_map, acuity_serves=bool(yes_acuity))
    table = _blank_missing(table, list(dict.fromkeys(columns.values())), column_map.missing)
    labels = _labels(table, columns, yes_acuity)
    values = {name: _field(table, name, columns[name]) for name in fields if name in columns}
    text = {name: table.cells[columns[name]].to_dict() for name in ("patient_id", "split") if name in columns}
    if "patient_id" in columns:
        empty = table.cells[columns["patient_id"]] == ""
        if not empty.all():
            table.refuse(columns["patient_id"], empty, "is no patient id; give one in every row or in none")
    return [
        Case(
            case_id=case_id,
            label=bool(label),
            fields={name: column[row] for name, column in values.items() if row in column},
            patient_id=text.get("patient_id", {}).get(row) or None,
            split=text.get("split", {}).get(row) or None,
            row=row,
        )
        for row, case_id, label in zip(table.cells.index, _ids(table, columns), labels, strict=True)
    ]


def _columns(
    table: Table, fields: Sequence[str], column_map: ColumnMap, *, acuity_serves: bool
) -> dict[str, str]:
    wanted = [name for name in (*RECORD_COLUMNS, *fields) if name != "acuity" or acuity_serves]
    known = {*RECORD_COLUMNS, *NUMERIC_FIELDS, *TEXT_FIELDS, *fields}
    for name in sorted(column_map.columns.keys() - known):
        raise unknown("field in the column map", name, sorted(known))
    columns = table.find_columns(wanted, named=column_map.columns)
    absent = [name for name in ("age", "chief_complaint") if name in fields and name not in columns]
    if "label" not in columns and "acuity" not in columns:
        absent.append("label (or acuity)" if acuity_serves else "label")
    if absent:
        raise InputError(
            f"{table.source} has no column for {listed(absent)}. "
            f"It has {listed(table.cells.columns, most=30)}. Rename them, or give a map with --columns."
        )
    return columns


def _blank_missing(table: Table, headers: list[str], markers: Sequence[str]) -> Table:
    cells = table.cells[headers]
    # A cell of nothing but question marks is text that an earlier conversion lost.
    lost = cells.apply(lambda column: column.str.fullmatch(r"[? ]+")).astype(bool)
    return replace(table, cells=cells.mask(cells.isin(markers) | lost, ""))


def _ids(table: Table, columns: dict[str, str]) -> list[str]:
    if "case_id" not in columns:
        return [str(number) for number in range(1, len(table.cells) + 1)]
    ids = table.cells[columns["case_id"]]
    table.refuse(columns["case_id"], ids == "", "is no case id")
    repeated = ids.duplicated()
    if repeated.any():
        first = ids.index[ids == ids[repeated].iloc[0]][0]
        table.refuse(columns["case_id"], repeated, f"is a duplicate of the id in row {first}")
    return list(ids)


def _labels(table: Table, columns: dict[str, str], yes_acuity: Sequence[int]) -> "pd.Series[bool]":
    if "label" in columns:
        return read_labels(table, columns["label"])
    acuity = read_numbers(table, columns["acuity"])
    table.refuse(columns["acuity"], ~acuity.isin(range(1, 6)), "is not an acuity from 1 to 5")
    return acuity.isin(yes_acuity)


def _field(table: Table, name: str, header: str) -> dict[object, str | float]:
    """Row → value, for the rows that have one."""
    if name not in NUMERIC_FIELDS:
        return {row: text for row, text in table.cells[header].items() if text}
    numbers = read_numbers(table, header).dropna()
    if name == "temperature" and (fahrenheit := numbers > 60).any():
        log.info("%s: %d temperatures over 60 were read as Fahrenheit.", table.source, fahrenheit.sum())
        numbers = numbers.mask(fahrenheit, ((numbers - 32) / 1.8).round(1))
    return dict(numbers.items())
