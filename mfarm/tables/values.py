"""Reading a column of text as numbers or labels."""

import numpy as np
import pandas as pd

from mfarm.tables.table import Table

_MISSING = ("", "na", "n/a", "nan", "null")
_LABELS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}


def read_numbers(table: Table, column: str) -> "pd.Series[float]":
    """Floats, with NaN where the cell is empty."""
    text = table.cells[column]
    missing = text.str.lower().isin(_MISSING)
    readable = np.isfinite(pd.to_numeric(text, errors="coerce"))
    table.refuse(column, ~missing & ~readable, "is not a number")
    return text.mask(missing).astype(float)  # to_numeric can be off in the last digit


def read_labels(table: Table, column: str) -> "pd.Series[bool]":
    labels = table.cells[column].str.lower().map(_LABELS)
    table.refuse(column, labels.isna(), "is not yes/no, true/false or 1/0")
    return labels.astype(bool)
