"""Reading spreadsheets: xlsx, xls, xlsb and ods."""

import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from itertools import islice
from typing import IO

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from mfarm.core.errors import InputError, listed, suggest
from mfarm.tables import limits
from mfarm.tables.cells import cell_text
from mfarm.tables.layout import HEAD_ROWS, NumberedRow, count_known, find_table
from mfarm.tables.notes import TableNotes

_WIDE_CELL = re.compile(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>')
_ROW = re.compile(rb'<row r="(\d{1,9})"[^>/]*>')


def read_workbook(
    data: bytes, notes: TableNotes, *, sheet: str | None, decimal: str | None, names: Collection[str]
) -> pd.DataFrame:
    """The cells of the named sheet, or else of the only sheet that holds a table."""
    source = notes.source
    try:
        if data.startswith(b"PK"):
            _check_archive(data, source)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        chosen = _named(book, sheet, source) if sheet else _only_table(book, notes, names)
        return find_table(_rows(chosen, decimal, source), notes, names=names)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError):
        raise InputError(
            f"Cannot open {source} as a spreadsheet: it is cut off, has a password, or is some other archive. "
            "Unpack it, or save it again as xlsx or CSV."
        ) from None


def _check_archive(data: bytes, source: str) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_bytes(sum(part.file_size for part in archive.infolist()), source, unpacked=True)
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                with archive.open(name) as part:
                    limits.check_shape(*_extent(part), source)


def _extent(sheet: IO[bytes]) -> tuple[int, int]:
    """A sheet's rows and columns. Calamine fills them all, so one stray cell far away would exhaust memory."""
    rows, columns, tail = 0, 26, b""
    while block := sheet.read(1 << 22):
        block, tail = tail + block, block[-200:]
        rows = max([rows, *map(int, _ROW.findall(block))])
        for letters in set(_WIDE_CELL.findall(block)):
            columns = max(columns, sum((code - 64) * 26**place for place, code in enumerate(letters[::-1])))
    return rows, columns


def _named(book: CalamineWorkbook, sheet: str, source: str) -> CalamineSheet:
    for name in book.sheet_names:
        if name.strip().casefold() == sheet.strip().casefold():
            return book.get_sheet_by_name(name)
    raise InputError(f"{source} has no sheet {sheet!r} (--sheet). {suggest(sheet, book.sheet_names)}")


def _only_table(book: CalamineWorkbook, notes: TableNotes, names: Collection[str]) -> CalamineSheet:
    source = notes.source
    shown = [
        book.get_sheet_by_name(about.name)
        for about in book.sheets_metadata
        if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet
    ]
    filled = [sheet for sheet in shown if sheet.height]
    if not filled:
        raise InputError(f"{source} is empty, or its data is in a hidden sheet. Name that with --sheet.")
    tables = (
        [sheet for sheet in filled if _has_header(sheet, names)]
        or [sheet for sheet in filled if sheet.height > 1 and sheet.width > 1]
        or filled
    )
    if len(tables) > 1:
        choices = listed((repr(sheet.name) for sheet in tables), most=30)
        raise InputError(f"{source} has data in the sheets {choices}. Choose one with --sheet.")
    if len(filled) > 1:
        aside = f"It is {tables[0].name!r}; --sheet names another."
        notes.add("other_sheets", "left_out", f"read one of {len(filled)} sheets", aside=aside, routine=True)
    return tables[0]


def _has_header(sheet: CalamineSheet, names: Collection[str]) -> bool:
    rows = islice(sheet.iter_rows(), HEAD_ROWS)
    return any(count_known([cell_text(cell) for cell in row], names) for row in rows)


def _rows(sheet: CalamineSheet, decimal: str | None, source: str) -> Iterator[NumberedRow]:
    for number, row in enumerate(sheet.iter_rows() if sheet.height else (), start=1):
        cells = [cell_text(cell, decimal) for cell in row]
        if max(map(len, cells), default=0) > limits.MAX_CELL_CHARACTERS:
            raise limits.long_cell(f"{source}, row {number}")
        yield number, cells
