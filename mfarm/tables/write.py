"""Writing a table for users."""

import csv
from pathlib import Path
from typing import Literal

import pandas as pd

from mfarm.core.overwriting import replacing_output
from mfarm.core.terminal import visible
from mfarm.tables.cells import escape


def write_csv(frame: pd.DataFrame, path: Path, *, exact: bool = False) -> None:
    """Save a frame as CSV. What a spreadsheet would run gets an apostrophe, which `read_table` takes off.

    Control codes are written out as text, unless the file is a later command's input and must be `exact`.
    """
    as_cell = escape if exact else _visible_cell
    safe, has_return = frame.set_axis([as_cell(str(name)) for name in frame.columns], axis="columns"), False
    for place, (_, column) in enumerate(frame.items()):
        if pd.api.types.is_numeric_dtype(column):
            continue
        texts = {cell for cell in column.tolist() if isinstance(cell, str)}
        has_return = has_return or any("\r" in text for text in texts)
        if any(as_cell(text) != text for text in texts):
            escaped = [as_cell(cell) if isinstance(cell, str) else cell for cell in column]
            safe.isetitem(place, pd.array(escaped, dtype=object))
    # Before Python 3.13 a lone carriage return is left unquoted, and would end the row.
    quoting: Literal[0, 2] = csv.QUOTE_NONNUMERIC if has_return else csv.QUOTE_MINIMAL
    with replacing_output(path) as draft:
        safe.to_csv(draft, index=False, lineterminator="\n", quoting=quoting)


def _visible_cell(text: str) -> str:
    return escape("\r".join(map(visible, text.split("\r"))))  # within quotes, a carriage return ends a line
