"""Reading a user's file into a Table: unpacked, within the limits, and decoded if it is text."""

import gzip
import io
import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from mfarm.core.decoding import decode
from mfarm.core.errors import InputError, listed
from mfarm.tables import limits
from mfarm.tables.cells import plain
from mfarm.tables.delimited import read_delimited
from mfarm.tables.exports import refuse_package_file, restore_cells
from mfarm.tables.notes import TableNotes
from mfarm.tables.records import read_arrow, read_json
from mfarm.tables.settings import ReadingSettings
from mfarm.tables.table import Table

_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ARROW = (b"PAR1\x15", b"ARROW1\0", b"FEA1\0")
_JSON = re.compile(rb'\s*(?:(?://|#)[^\n]*\n\s*){0,50}(\{\s*["}]|\[\s*[{\[\]])')
_MARKUP = re.compile(rb"\s*(<[?!]|<html|<table|%PDF-)", re.IGNORECASE)
_DECIMALS = {".": ".", "point": ".", ",": ",", "comma": ","}
_OPTIONS = {  # what each kind of source has to be told
    "a text table": {"encoding", "delimiter", "decimal"},
    "JSON": {"encoding", "decimal"},
    "a workbook": {"sheet", "decimal"},
    "Parquet or Feather": {"decimal"},
}
_TO_SPACE = str.maketrans(',;|"', "    ")
_ENCODING_FIX = (
    "Name its encoding with --encoding, such as utf-8, cp1251 (Cyrillic), cp1253 (Greek), cp949 (Korean) or gbk, "
    "or save it again as CSV in UTF-8 or as xlsx."
)


def read_table(
    path: Path,
    *,
    expected: Collection[str] = (),
    defaults: ReadingSettings | None = None,
    **reading: str | None,
) -> Table:
    """The table in a file, whose format is told by its content. `reading` holds `ReadingSettings`.

    `expected` holds headers that the caller knows. They pick out the header row, separator and sheet.
    `defaults` are a column map's, which serves one export in any format, so only those that apply are used.
    """
    source, data, names = str(path), read_bytes(path), {plain(name) for name in expected} - {""}
    refuse_package_file(data, source)
    notes = TableNotes(source)
    given = {name: value for name, value in reading.items() if value}
    options = (defaults.model_dump(include=set(ReadingSettings.model_fields)) if defaults else {}) | given
    decimal = options.get("decimal")
    if decimal and decimal.lower() not in _DECIMALS:
        raise InputError(f"--decimal takes '.' or ',', not {decimal!r}.")
    decimal = _DECIMALS[decimal.lower()] if decimal else None
    if not data.startswith(_WORKBOOK + _ARROW):
        data = as_utf8(data, options.get("encoding"), source, notes)
    kind = _kind(data)
    check_options(given, defaults, notes, kind)
    if kind == "a workbook":
        from mfarm.tables.workbook import read_workbook  # an audit of a text table runs without its library

        cells = read_workbook(data, notes, sheet=options.get("sheet"), decimal=decimal, names=names)
    elif kind == "Parquet or Feather":
        cells = read_arrow(data, notes, decimal=decimal)
    elif kind == "JSON":
        cells = read_json(data.decode(), notes, decimal=decimal)
    elif _MARKUP.match(data):
        raise InputError(f"{source} is a web page, XML or PDF, not a table. Save it as xlsx or CSV.")
    else:
        cells = read_delimited(data, notes, delimiter=options.get("delimiter"), names=names)
    restore_cells(cells, notes, options.get("encoding"))
    return Table(source, cells, decimal, notes)


def check_options(
    given: Mapping[str, Any], defaults: ReadingSettings | None, notes: TableNotes, kind: str = "a DataFrame"
) -> None:
    """Refuse the options that do not apply to one table, and note those of a map."""
    mapped = [name for name in ReadingSettings.model_fields if getattr(defaults, name, None)]
    must_apply = [name for name, value in given.items() if value]
    if "sheet" in mapped:
        must_apply.append("sheet")
    _refuse_idle(must_apply, {notes.source: kind})
    idle = [name for name in mapped if name not in _OPTIONS.get(kind, ())]
    if idle:
        notes.add(
            "map_options", "left_out", f"the map's {listed(idle)} did not apply to {kind}", routine=True
        )


def require_applicable(options: Mapping[str, Any], sources: Iterable[object]) -> None:
    """Refuse a reading option among `options` that applies to none of a command's files, folders or frames."""
    given = [name for name in ReadingSettings.model_fields if options.get(name) not in (None, "")]
    if given:
        _refuse_idle(given, dict(map(_described, sources)))


def applicable(options: Mapping[str, Any], source: object) -> dict[str, Any]:
    """The reading options that are meant for this one of a command's sources."""
    given = {name: options[name] for name in ReadingSettings.model_fields if options.get(name)}
    known = _OPTIONS.get(_described(source)[1], ()) if given else ()
    return {name: value for name, value in given.items() if name in known}


def _refuse_idle(given: Iterable[str], kinds: Mapping[str, str]) -> None:
    used = {name for kind in kinds.values() for name in _OPTIONS.get(kind, ())}
    idle = [f"--{name}" for name in dict.fromkeys(given) if name not in used]
    if idle:
        sources = listed(f"{kind} ({source})" if source else kind for source, kind in kinds.items())
        raise InputError(f"{listed(idle)} does not apply to {sources}. Leave it out.")


def _described(source: object) -> tuple[str, str]:
    """A source's name and kind. A pipe can be read only once, so it is taken for text."""
    if not isinstance(source, str | PathLike):
        return "", "a DataFrame"
    path, start = Path(source), b""
    if path.is_dir() or path.suffix.lower() in (".npy", ".npz"):
        return str(path), "a folder" if path.is_dir() else "a file of arrays"
    with suppress(OSError, EOFError, zlib.error):  # reading it will name the fault
        if path.is_file():
            with path.open("rb") as file:
                start = (gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file).read(4096)
    return str(path), _kind(start.removeprefix(BOM_UTF8))


def _kind(data: bytes) -> str:
    if data.startswith(_WORKBOOK):
        return "a workbook"
    if data.startswith(_ARROW):
        return "Parquet or Feather"
    return "JSON" if _JSON.match(data) else "a text table"


def read_bytes(path: Path) -> bytes:
    """The file's content, unpacked if it is a gzip."""
    try:
        limits.check_bytes(path.stat().st_size, path)
        with path.open("rb") as file:
            data = file.read(limits.MAX_BYTES + 1)  # a pipe states no size
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    limits.check_bytes(len(data), path)
    return _gunzip(data, path) if data.startswith(b"\x1f\x8b") else data


def _gunzip(data: bytes, path: Path) -> bytes:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            while file.read(1 << 22):  # measured before any of it is kept
                limits.check_bytes(file.tell(), path, unpacked=True)
            size = file.tell()
            file.seek(0)
            return file.read(size)
    except EOFError:
        raise InputError(f"{path} is a gzip file that was cut off. Copy or download it again.") from None
    except (OSError, zlib.error):
        raise InputError(f"{path} is a damaged gzip file. Copy or download it again.") from None


def as_utf8(data: bytes, encoding: str | None, source: str, notes: TableNotes | None = None) -> bytes:
    """The text of a file in UTF-8, which takes a quarter of the memory of an open string buffer."""
    decoded = decode(data, encoding, source=source, fix=_ENCODING_FIX)
    if decoded.assumed_western:
        _note_western(decoded.text, notes or TableNotes(source))
    return decoded.text.rstrip("\x1a").encode()  # DOS tools end a file with Ctrl-Z


def _note_western(text: str, notes: TableNotes) -> None:
    """Note that the text was read as Windows-1252, and log some of the words that depend on it."""
    words: dict[str, None] = {}
    for special in islice(re.finditer(r"[^\x00-\x7f]", text), 200):
        around = text[max(special.start() - 12, 0) : special.end() + 12]
        words |= dict.fromkeys(word for word in around.translate(_TO_SPACE).split() if not word.isascii())
    aside = f"If {listed(map(repr, list(words)[:5]))} looks wrong, name the encoding with --encoding."
    notes.add("guessed_encoding", "suspected", "not UTF-8, so it was read as Windows-1252", aside=aside)
