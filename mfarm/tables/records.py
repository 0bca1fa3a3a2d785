"""Reading the formats that name their columns themselves: JSON, JSON Lines, Parquet and Feather."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import pandas as pd

from mfarm.core.errors import InputError, listed
from mfarm.tables import limits
from mfarm.tables.cells import cell_text, trim
from mfarm.tables.layout import note_empty_rows
from mfarm.tables.notes import TableNotes

_NOT_SPACE = re.compile(r"\S")


def read_arrow(data: bytes, notes: TableNotes, *, decimal: str | None) -> pd.DataFrame:
    import pyarrow as pa  # large, and an audit of a text table runs without it

    source = notes.source
    try:
        table = _arrow_table(data, source).flatten()
        columns = []
        for name, column in zip(table.column_names, table.columns, strict=True):
            if column.type == pa.float32():  # by way of text, or 36.6 would become 36.599998
                column = column.cast(pa.string()).cast(pa.float64())
            columns.append((name, _texts(column.to_pylist(), decimal)))
    except (pa.ArrowException, OSError, UnicodeError, OverflowError):
        raise InputError(
            f"{source} is a Parquet or Feather file that is cut off or damaged. Save it again."
        ) from None
    return _frame(columns, range(1, table.num_rows + 1), notes)


def _arrow_table(data: bytes, source: str) -> Any:
    import pyarrow as pa
    from pyarrow import feather, parquet

    if data.startswith(b"PAR1"):
        about = parquet.read_metadata(pa.BufferReader(data))
        limits.check_shape(about.num_rows, about.num_columns, source)
        size = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        limits.check_bytes(size, source, unpacked=True)
        return parquet.ParquetFile(pa.BufferReader(data)).read()
    if data.startswith(b"FEA1"):  # the first Feather format has no compression
        return feather.read_table(pa.BufferReader(data))
    reader = pa.ipc.open_file(data)
    batches, rows, size = [], 0, 0
    for at in range(reader.num_record_batches):
        batch = reader.get_batch(at)
        batches.append(batch)
        rows += batch.num_rows
        size += batch.nbytes
        limits.check_shape(rows, batch.num_columns, source)
        limits.check_bytes(size, source, unpacked=True)
    return pa.Table.from_batches(batches, reader.schema)


def read_json(text: str, notes: TableNotes, *, decimal: str | None) -> pd.DataFrame:
    source = notes.source
    columns: dict[str, list[str]] = {}
    numbers: list[int] = []
    shared: dict[str, str] = {}
    try:
        for number, record in _records(text, source):
            if not isinstance(record, dict):
                raise InputError(
                    f"{source}, row {number}: each record must be an object of names and values."
                )
            for name, value in _flat(record):
                column = columns.setdefault(name, [])
                if len(column) > len(numbers):
                    raise InputError(f"{source}, row {number}: the key {name!r} appears twice. Remove one.")
                column += [""] * (len(numbers) - len(column))
                cell = cell_text(value, decimal)
                column.append(shared.setdefault(cell, cell))
            numbers.append(max(number, numbers[-1] + 1) if numbers else number)  # records can share a line
            limits.check_shape(len(numbers), len(columns), source)
    except RecursionError:
        raise InputError(f"{source} is nested too deeply to be a table. Save a list of records.") from None
    padded = [(name, column + [""] * (len(numbers) - len(column))) for name, column in columns.items()]
    return _frame(padded, numbers, notes)


def _records(text: str, source: str) -> Iterator[tuple[int, Any]]:
    """The records with their numbers: by line in JSON Lines, and from 1 in one document."""
    values = json_values(text, source, parse_int=str)
    opening = list(islice(values, 2))
    if len(opening) == 1:
        return enumerate(_document(opening[0][1], source), start=1)
    return chain(opening, values)


def json_values(text: str, source: str, *, parse_int: type[int | str] = int) -> Iterator[tuple[int, Any]]:
    """Each value of JSON or JSON Lines, with the line on which it starts."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        record = dict(pairs)
        if len(record) < len(pairs):
            name = Counter(name for name, _ in pairs).most_common(1)[0][0]
            raise InputError(f"{source}: the key {name!r} appears twice in one object. Remove one.")
        return record

    decoder = json.JSONDecoder(object_pairs_hook=unique, parse_int=parse_int)
    text = re.sub(r"\r\n?", "\n", text)
    line, counted_to, end = 1, 0, 0
    while found := _NOT_SPACE.search(text, end):
        line += text.count("\n", counted_to, found.start())
        counted_to = found.start()
        try:
            value, end = decoder.raw_decode(text, found.start())
        except json.JSONDecodeError as error:
            raise InputError(
                f"{source}, line {error.lineno}: not valid JSON ({error.msg}). Fix it, or check whether it is cut off."
            ) from None
        yield line, value


def _document(value: Any, source: str) -> Iterable[Any]:
    """The records of a list, of an object that wraps one, or of the layouts that pandas writes."""
    if isinstance(value, list):
        return value
    parts = list(value.values())
    lists = [
        name for name, part in value.items() if isinstance(part, list) and part and isinstance(part[0], dict)
    ]
    if len(lists) > 1:
        raise InputError(f"{source} has records under {listed(map(repr, lists))}. Save one list to a file.")
    if lists:
        return list(value[lists[0]])
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        names, rows = value["columns"], value["data"]
        if any(not isinstance(row, list) or len(row) != len(set(map(str, names))) for row in rows):
            raise InputError(
                f"{source}: each row needs one value for each column, and each column its own name."
            )
        return (dict(zip(map(str, names), row, strict=False)) for row in rows)
    if all(isinstance(part, list) for part in parts):
        if len(set(map(len, parts))) > 1:
            raise InputError(f"{source}: its columns differ in length. Give each one value for every row.")
        return (dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True))
    if all(isinstance(part, dict) for part in parts):
        if all(map(str.isdigit, value)):
            return parts
        keys = dict.fromkeys(key for part in parts for key in part)
        return ({name: part.get(key) for name, part in value.items()} for key in keys)
    return [value]


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _texts(values: Iterable[Any], decimal: str | None) -> list[str]:
    shared: dict[str, str] = {}
    texts = (cell_text(value, decimal) for value in values)
    return [shared.setdefault(text, text) for text in texts]


def _frame(columns: list[tuple[str, list[str]]], numbers: Sequence[int], notes: TableNotes) -> pd.DataFrame:
    if any(max(map(len, cells), default=0) > limits.MAX_CELL_CHARACTERS for _, cells in columns):
        raise limits.long_cell(notes.source)
    frame = pd.DataFrame(
        {at: cells for at, (_, cells) in enumerate(columns)}, index=pd.Index(numbers), dtype=object
    )
    filled = (frame != "").any(axis="columns")
    if not filled.any():
        raise InputError(f"{notes.source} has no rows.")
    note_empty_rows(notes, frame.index[~filled])
    return frame[filled].set_axis([trim(name) for name, _ in columns], axis="columns")
