"""Tidying the text of one cell or header, and keeping a spreadsheet from running it."""

import re
import unicodedata
from datetime import datetime, time
from functools import lru_cache

import numpy as np
import pandas as pd

# What a spreadsheet would run, after any apostrophes: counting those makes the escape reversible.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")
_NEGATIVE = re.compile(r"-[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_NUMBER = re.compile(r"[+-]?[\d.,]*\d([eE][+-]?\d+)? ?%?")
_KEPT_ZEROS = re.compile(r'="([^"]*)"')  # how exports stop Excel from turning 007 into 7


def escape(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE.fullmatch(text) else text


def unescape(text: str) -> str:
    if text.startswith("'") and _FORMULA.match(text):
        return text[1:]
    if text.startswith("=") and (kept := _KEPT_ZEROS.fullmatch(text)):
        return kept[1]
    return text


def trim(text: str) -> str:
    return text.strip().strip("\ufeff\u200b").strip()


def is_number(text: str) -> bool:
    """Whether a cell looks like a number, which tells a header or a note from data."""
    return _NUMBER.fullmatch(text) is not None


@lru_cache(maxsize=4096)
def plain(header: str) -> str:
    """What is left of a header without case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", header).casefold())


def cell_text(cell: object, decimal: str | None = None) -> str:
    """A typed value as it would be written in a CSV with that decimal mark."""
    if isinstance(cell, str):
        return trim(cell)
    if isinstance(cell, float | np.floating):
        # A column of whole numbers turns to floats as soon as one is missing.
        text = "" if cell != cell else str(int(cell)) if float(cell).is_integer() else str(cell)
        return text.replace(".", ",") if decimal == "," else text
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return ""
    if isinstance(cell, list | tuple | np.ndarray):
        return ", ".join(cell_text(item) for item in cell)
    if isinstance(cell, bytes):
        return trim(cell.decode(errors="backslashreplace"))
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return str(cell)
