"""What was left out, changed or only suspected while a table was read."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from mfarm.core.errors import counted, listed
from mfarm.core.terminal import visible

log = logging.getLogger(__name__)

Effect = Literal["left_out", "changed", "suspected"]
_ROWS_KEPT = 20


@dataclass(frozen=True)
class TableNote:
    """One note, whose fields are keys of the JSON. None quotes a cell, so that a report can be shared."""

    file: str
    code: str
    effect: Effect
    message: str
    column: str | None
    count: int  # of rows; 0 for a note on the whole file
    rows: list[int]  # the first of them


@dataclass
class TableNotes:
    """Collects the notes on one table, and logs each."""

    source: str = ""
    found: list[TableNote] = field(default_factory=list)
    quiet: bool = False

    def add(
        self,
        code: str,
        effect: Effect,
        message: str,
        rows: Collection[Any] | None = None,
        *,
        column: str | None = None,
        aside: str = "",
        routine: bool = False,
    ) -> None:
        """Add a note, unless `rows` is empty. `{rows}` in the message becomes their number, as in `2 rows`.

        `aside` goes to the log alone, so it may quote the file. What is not `routine` is logged as a warning.
        """
        if rows is not None and not len(rows):
            return
        rows = () if rows is None else rows
        message = message.replace("{rows}", counted(len(rows), "row"))
        first = [int(row) for row in islice(rows, _ROWS_KEPT)]
        note = TableNote(Path(self.source).name, code, effect, message, column, len(rows), first)
        if note in self.found:  # a column can be read twice, as 120/80 is
            return
        self.found.append(note)
        if not self.quiet:
            where = self.source + (f", column {column!r}" if column else "")
            said = f"{where}: {message}" + (f" ({listed(rows)})." if first else ".")
            log.log(logging.INFO if routine else logging.WARNING, "%s", visible(f"{said} {aside}".strip()))

    def add_missing_codes(self, rows: Collection[Any], column: str | None) -> None:
        message = "read a code for “not recorded” as empty in {rows}"
        self.add("missing_codes", "left_out", message, rows, column=column, routine=True)
