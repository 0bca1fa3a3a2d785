"""A quick reading of text whose every line is one record, as a program writes a long table."""

import io
import re
from collections import Counter
from operator import methodcaller

import numpy as np
import pandas as pd

from mfarm.tables import limits
from mfarm.tables.cells import trim, unescape

_LEAST_BYTES = 100_000  # a shorter text is read as quickly row by row
_LONE_RETURN = re.compile(rb"\r(?!\n)")


def plain_grid(data: bytes, mark: str) -> np.ndarray | None:
    """Lines x tidied cells. None if a quote, an uneven line or the text's size calls for a closer reading."""
    if len(data) < _LEAST_BYTES or mark not in ",;\t|" or b'"' in data or _LONE_RETURN.search(data):
        return None
    (marks, lines), *others = Counter(map(methodcaller("count", mark.encode()), io.BytesIO(data))).items()
    if others or not 0 < marks < limits.MAX_COLUMNS or lines * (marks + 1) > limits.MAX_CELLS:
        return None
    if max(map(len, io.BytesIO(data))) >= limits.MAX_CELL_CHARACTERS:
        return None
    cells = pd.read_csv(
        io.BytesIO(data), sep=mark, header=None, dtype=object, na_filter=False, skip_blank_lines=False
    )
    return np.column_stack([_tidied(column.to_numpy()) for _, column in cells.items()])


def _tidied(column: np.ndarray) -> np.ndarray:
    text = "".join(column.tolist())
    if text.isprintable() and not any(sign in text for sign in " '="):
        return column
    codes, distinct = pd.factorize(column)
    return np.array([unescape(trim(cell)) for cell in distinct], dtype=object)[codes]
