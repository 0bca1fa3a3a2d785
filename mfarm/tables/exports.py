"""What statistics packages leave behind: their own files, and the cells that pandas makes of SAS's."""

import re
from ast import literal_eval

import pandas as pd

from mfarm.core.decoding import decode
from mfarm.core.errors import InputError
from mfarm.tables.cells import trim
from mfarm.tables.notes import TableNotes

_ESCAPE = r"""\\(?:[\\'"tnr]|x[0-9a-f]{2})"""
BYTE_LITERAL = re.compile(rf"""b(['"])(?:(?!\1)[ -\[\]-~]|{_ESCAPE})*+\1""")
_TRANSPORT_ZERO = "5.397605346934028e-79"  # what pandas reads for 0 in a SAS transport file
_PACKAGES = {  # how a file starts → its format, and the command that exports it
    rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\0": ("a Stata file", "export delimited using table.csv"),
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB|\*\*COMPRESSED\*\*": (
        "a SAS file",
        'proc export data=NAME outfile="table.csv" dbms=csv; run;',
    ),
    rb"\$FL[23]": (
        "an SPSS file",
        "SAVE TRANSLATE /OUTFILE='table.csv' /TYPE=CSV /FIELDNAMES /CELLS=LABELS.",
    ),
    rb"RDX[23]\n|X\n\0\0\0": ("an R file", 'write.csv(NAME, "table.csv", row.names = FALSE)'),
}


def refuse_package_file(data: bytes, source: str) -> None:
    """Such a file holds both codes and their labels, and only its owner knows which of them is meant."""
    for start, (kind, command) in _PACKAGES.items():
        if re.match(start, data):
            raise InputError(f"{source} is {kind}, which mfarm does not read. Export it as CSV: {command}")


def restore_cells(cells: pd.DataFrame, notes: TableNotes, encoding: str | None = None) -> None:
    """Put the text in place of each `b'text'`, which `pandas.read_sas` gives unless it is told an encoding."""
    for place, (header, column) in enumerate(list(cells.items())):
        distinct = column.unique()
        literals = [cell for cell in distinct if cell.startswith("b") and BYTE_LITERAL.fullmatch(cell)]
        restored = _decoded(literals, encoding, notes, str(header)) if literals else {}
        if _TRANSPORT_ZERO in distinct:
            restored[_TRANSPORT_ZERO] = "0"
        if restored:
            message = "read Python's spelling of bytes or of a SAS zero as the plain value in {rows}"
            rows = column.index[column.isin(restored)]
            notes.add("sas_cells", "changed", message, rows, column=str(header), routine=True)
            cells.isetitem(place, pd.array([restored.get(cell, cell) for cell in column], dtype=object))


def _decoded(literals: list[str], encoding: str | None, notes: TableNotes, header: str) -> dict[str, str]:
    """Literal → text, or nothing if the bytes are no text. Such a column is a fault only if it is used."""
    values = [literal_eval(literal).rstrip(b"\0") for literal in literals]
    if any(b"\0" in value for value in values):  # such as images
        return {}
    try:
        is_western = decode(b"\n".join(values), encoding, source=notes.source, fix="").assumed_western
        texts = [trim(value.decode(encoding or ("cp1252" if is_western else "utf-8"))) for value in values]
    except (InputError, UnicodeError):
        return {}
    if is_western:
        message = "holds bytes that are not UTF-8, so they were read as Windows-1252"
        aside = "If the text looks wrong, name their encoding with --encoding, or in pandas.read_sas."
        notes.add("guessed_encoding", "suspected", message, column=header, aside=aside)
    return dict(zip(literals, texts, strict=True))
