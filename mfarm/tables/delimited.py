"""Reading CSV, TSV and other text with a separator."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from typing import Literal

import pandas as pd

from mfarm.core.errors import InputError
from mfarm.tables import limits
from mfarm.tables.grid import plain_grid
from mfarm.tables.layout import HEAD_ROWS, NumberedRow, count_known, find_table
from mfarm.tables.notes import TableNotes
from mfarm.tables.quotes import refuse_swallowed_rows

_NAMED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_SEP_LINE = re.compile(rb'"?sep=([^\r\n])"?[,;\t ]*(\r\n?|\n)', re.IGNORECASE)
_SENTENCE = re.compile(r"(?!.*(?:\t|[,;|][^ ]))(?:\S+ +){3}")  # its commas have a space after them
_NO_MARK = "\0"  # no text has one, so each row is one cell


class _StrayQuoteError(InputError):
    pass


def read_delimited(
    data: bytes, notes: TableNotes, *, delimiter: str | None, names: Collection[str]
) -> pd.DataFrame:
    """The cells of UTF-8 `data`. With no `delimiter`, the separator that fits best is used."""
    source = notes.source
    if data.lstrip().startswith(b"```"):
        raise InputError(f"{source} is wrapped in a Markdown fence. Remove the ``` lines.")
    if stated := _SEP_LINE.match(data):  # Excel obeys this line, and neither shows nor counts it
        data, delimiter = data[stated.end() :], delimiter or stated[1].decode()
    previous = csv.field_size_limit(limits.MAX_CELL_CHARACTERS)
    try:
        mark = _named(delimiter) if delimiter else _best_mark(data, names)
        try:
            return find_table(
                _rows(data, mark, source, quoted=True), notes, names=names, grid=plain_grid(data, mark)
            )
        except _StrayQuoteError:
            if mark not in "\t|" or b'""' in data or data.startswith(b'"'):
                raise
        # Databases write tab and pipe files with no quoting, so a quote there is part of the text.
        return find_table(_rows(data, mark, source, quoted=False), notes, names=names)
    finally:
        csv.field_size_limit(previous)


def _named(delimiter: str) -> str:
    mark = _NAMED.get(delimiter.lower(), delimiter)
    if len(mark) != 1 or mark in '"\r\n':
        raise InputError(f"--delimiter takes one character, such as ';', or the word tab; not {delimiter!r}.")
    return mark


def _lines(data: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", errors="ignore", newline="")


def _best_mark(data: bytes, names: Collection[str]) -> str:
    """The separator that fits best, or none for sentences under one header, whose commas are their own."""
    fits = {mark: _fit(data, mark, names) for mark in ",;\t|"}
    mark = max(fits, key=fits.__getitem__)
    header, *lines = list(islice(filter(str.strip, _lines(data)), HEAD_ROWS)) or [""]
    sentences = [line for line in lines if _SENTENCE.match(line)]
    has_known_headers = fits[mark][0] > 0
    if not has_known_headers and mark not in header and 2 * len(sentences) > len(lines):
        return _NO_MARK
    return mark


def _fit(data: bytes, mark: str, names: Collection[str]) -> tuple[int, ...]:
    """How well a separator splits the first rows: known headers first, then evenness."""
    rows: list[list[str]] = []
    with suppress(csv.Error):
        reader = csv.reader(_lines(data[:1_000_000]), delimiter=mark, skipinitialspace=True)
        rows.extend(islice(filter(any, reader), HEAD_ROWS))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return (-1,)
    width, even = widths.most_common(1)[0]
    return max(count_known(row, names) for row in rows), widths.total() - len(rows), even, width


def _rows(data: bytes, mark: str, source: str, *, quoted: bool) -> Iterator[NumberedRow]:
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(_lines(data), delimiter=mark, quoting=quoting, skipinitialspace=True, strict=True)
    number = line = 0
    sample: list[list[str]] = []
    spanning = []
    try:
        for number, row in enumerate(reader, start=1):
            if len(sample) < 200 and len(row) > 1 and any(row):
                sample.append(row)
            if reader.line_num > line + 1:
                spanning.append((line + 1, row))
            line = reader.line_num
            yield number, row
    except csv.Error as error:
        where = f"{source}, row {number + 1}"
        if "field limit" in str(error):
            raise limits.long_cell(where) from None
        if "end of data" in str(error):
            raise InputError(
                f"{where}: a quote is never closed. Close it, or check whether the file is cut off."
            ) from None
        raise _StrayQuoteError(
            f"{where}: text follows a closing quote in line {reader.line_num}. Write a quote inside a cell "
            'twice (""), or name the separator with --delimiter.'
        ) from None
    if spanning and sample:
        start = data[:1000].decode(errors="ignore")
        spaced = start.count(f"{mark} ") > 0.9 * start.count(mark)
        refuse_swallowed_rows(spanning, sample, mark, source, spaced=spaced)
