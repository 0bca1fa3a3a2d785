"""Reading a column of text as numbers or labels."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from string import ascii_letters

import numpy as np
import pandas as pd

from mfarm.tables.table import Table

DOT_CODES = (".", "._", *(f".{letter}" for letter in ascii_letters))  # “missing” in SAS and Stata
# What databases, R, SPSS, pandas and spreadsheets write for an empty cell, or for one that they failed to compute.
NULLS = {
    *("NA", "N/A", "n/a", "N.A.", "n.a.", "NaN", "nan", "NULL", "null", "<NA>", "\\N"),
    *("#N/A", "#NULL!", "#VALUE!", "#DIV/0!", "#REF!", "#NAME?", "#NUM!"),
    *DOT_CODES,
}
_NULLS = {null.lower() for null in NULLS} - {"na", "nan"}  # Na is sodium, and Nan a grandmother
_SHEET_ERROR = re.compile(r"#[^\W\d]{3,10}(/0)?[!?]")  # in any language, as in #WERT!
_NO_NUMBER = {"", "na", "n.a", "nan", "none", "-", "--", "–", "—"}
_ROUNDED = re.compile(r"[1-9](?:[.,]\d+)?[eE]\+\d\d")
_ZERO_TAIL = re.compile(r"\d{6}0{6,}|\d{15}0+")  # a spreadsheet shows 6 digits of a long number, and keeps 15
_YES, _NO = ("yes", "y", "true", "t", "1"), ("no", "n", "false", "f", "0")
_LABELS = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
_LABEL_TAIL = re.compile(r"(?<=^[01])[.,]0+$|\.$")  # as in 1.0 and `yes.`
_PLAIN = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_PLAIN_CHARACTERS = re.compile(r"[0-9.eE+-]*")
_EITHER = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}%?")  # 1,234: a little over one, or over a thousand
_TO_ASCII = str.maketrans(
    "−\uff10\uff11\uff12\uff13\uff14\uff15\uff16\uff17\uff18\uff19\uff0e", "-0123456789."
)
_LAST_MARK = re.compile(r"([.,])[0-9]+ ?%?$")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}([.,'’\s])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[.,][0-9]+)?")


def is_null(text: str) -> bool:
    return len(text) < 15 and (
        text in NULLS or text.lower() in _NULLS or (text.isupper() and bool(_SHEET_ERROR.fullmatch(text)))
    )


def check_ids(table: Table, column: str) -> None:
    """Refuse ids that a spreadsheet has rounded, since those of different patients are then the same."""
    ids = table.cells[column]
    distinct = [text for text in ids.unique() if text]
    table.refuse(
        column,
        ids.isin(list(filter(_ROUNDED.fullmatch, distinct))),
        "is an id that a spreadsheet has rounded, which merges different ids. Export the column again, as text",
    )
    if distinct and all(map(_ZERO_TAIL.fullmatch, distinct)) and ids.duplicated().any():
        message = (
            "long ids end in zeros and repeat in {rows}, as if a spreadsheet had rounded and merged them"
        )
        table.notes.add("rounded_ids", "suspected", message, ids.index[ids.duplicated()], column=column)


def read_numbers(
    table: Table, column: str, *, bare: Callable[[str], str] | None = None
) -> "pd.Series[float]":
    """Floats, with NaN where the cell is empty; 12% is 0.12. `bare` takes the units off a cell first."""
    codes, distinct = pd.factorize(table.cells[column])
    texts = list(map(bare, distinct.tolist())) if bare else distinct.tolist()
    if table.decimal != "," and _PLAIN_CHARACTERS.fullmatch("".join(texts)):
        with suppress(ValueError):  # of such characters, `float` reads just what `_PLAIN` matches
            numbers = np.array([float(text or "nan") for text in texts])
            if not np.isinf(numbers).any():
                return pd.Series(numbers[codes], index=table.cells.index, name=column)

    def rows(values: list[bool] | np.ndarray) -> "pd.Series[bool]":
        return pd.Series(np.asarray(values, dtype=bool)[codes], index=table.cells.index)

    decimal = table.decimal or _decimal_mark(texts)
    if decimal is None:
        problem = (
            "could hold a decimal mark or a thousands separator. Pass --decimal comma or --decimal point"
        )
        table.refuse(column, rows([bool(_EITHER.fullmatch(text)) for text in texts]), problem)
    numbers = np.array([_number(text, decimal) for text in texts], dtype=float)
    table.refuse(column, rows(np.isinf(numbers)), "is not a number. Correct it, or empty the cell")
    return pd.Series(numbers[codes], index=table.cells.index, name=column)


def _decimal_mark(texts: list[str]) -> str | None:
    """The mark that settles the column's doubtful cells, or None if its other cells do not."""
    if not any("," in text for text in texts):
        return "."
    sure = {mark[1] for text in texts if not _EITHER.fullmatch(text) and (mark := _LAST_MARK.search(text))}
    doubtful = {text.rstrip("%")[-4] for text in texts if _EITHER.fullmatch(text)}
    return sure.pop() if len(sure) == 1 and doubtful <= sure else None


def _number(text: str, decimal: str | None) -> float:
    """A cell's number: NaN for a missing value, and infinity for text that is no number."""
    if decimal != "," and _PLAIN.fullmatch(text):
        return float(text)
    if text.lower() in _NO_NUMBER or is_null(text):
        return math.nan
    digits = text.removesuffix("%").strip().translate(_TO_ASCII).removeprefix("'")
    grouped = _GROUPED.fullmatch(digits)
    if grouped and grouped[1] != decimal:
        digits = digits.replace(grouped[1], "")
    digits = digits.replace(",", ".")
    if not _PLAIN.fullmatch(digits):
        return math.inf
    if text.endswith("%"):  # moving the point is exact, where dividing is not
        return float(digits) / 100 if "e" in digits.lower() else float(f"{digits}e-2")
    return float(digits)


def read_labels(table: Table, column: str) -> "pd.Series[bool]":
    """True for yes and False for no, in any of their usual spellings. Other cells are refused."""
    text = table.cells[column]
    labels = text.map({cell: _LABELS.get(_LABEL_TAIL.sub("", cell.lower())) for cell in text.unique()})
    table.refuse(column, labels.isna(), "is not yes/no, true/false or 1/0. Correct it, or remove the row")
    return labels.astype(bool)
