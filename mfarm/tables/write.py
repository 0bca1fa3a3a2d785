"""Writing a table for users."""

import csv
from pathlib import Path
from typing import Literal

import pandas as pd

from mfarm.core.overwriting import replacing_output
from mfarm.tables.cells import escape


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Save a frame as CSV. What a spreadsheet would run gets an apostrophe, which `read_table` takes off."""
    safe, has_return = frame.set_axis([escape(str(name)) for name in frame.columns], axis="columns"), False
    for place, (_, column) in enumerate(frame.items()):
        if pd.api.types.is_numeric_dtype(column):
            continue
        texts = {cell for cell in column.tolist() if isinstance(cell, str)}
        has_return = has_return or any("\r" in text for text in texts)
        if any(escape(text) != text for text in texts):
            escaped = [escape(cell) if isinstance(cell, str) else cell for cell in column]
            safe.isetitem(place, pd.array(escaped, dtype=object))
    # Before Python 3.13 a lone carriage return is left unquoted, and would end the row.
    quoting: Literal[0, 2] = csv.QUOTE_NONNUMERIC if has_return else csv.QUOTE_MINIMAL
    with replacing_output(path) as draft:
        safe.to_csv(draft, index=False, lineterminator="\n", quoting=quoting)
