"""What was left out, changed or only suspected while a table was read."""

import logging
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, Literal, cast

from mfarm.core.errors import counted, listed
from mfarm.core.terminal import visible

log = logging.getLogger(__name__)

Effect = Literal["left_out", "changed", "suspected"]
_ROWS_KEPT = 20
_MOST_IN_FULL = 3  # notices on one file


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


@dataclass(frozen=True)
class Notice:
    """What the log says of a table: in `full`, and as a `brief` clause, in which `{rows}` stands for `count`."""

    full: str
    brief: str
    column: str | None = None
    count: int = 0
    aside: str = ""

    def __str__(self) -> str:
        return visible(self.full)


@dataclass(frozen=True)
class Digest:
    """One line in the log, in place of several notices."""

    line: str
    notices: list[Notice]

    def __str__(self) -> str:
        return visible(self.line)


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
        brief, message = message, message.replace("{rows}", counted(len(rows), "row"))
        first = [int(row) for row in islice(rows, _ROWS_KEPT)]
        note = TableNote(Path(self.source).name, code, effect, message, column, len(rows), first)
        if note in self.found:  # a column can be read twice, as 120/80 is
            return
        self.found.append(note)
        where = self.source + (f", column {column!r}" if column else "")
        said = f"{where}: {message}" + (f" ({listed(rows)})." if first else ".")
        self.tell(Notice(f"{said} {aside}".strip(), brief, column, len(rows), aside), routine=routine)

    def tell(self, notice: Notice, *, routine: bool = False) -> None:
        if not self.quiet:
            log.log(logging.INFO if routine else logging.WARNING, notice)

    def add_missing_codes(self, rows: Collection[Any], column: str | None) -> None:
        message = "read a code for “not recorded” as empty in {rows}"
        self.add("missing_codes", "left_out", message, rows, column=column, routine=True)


@contextmanager
def brief_notices(source: object, *, more: str) -> Iterator[None]:
    """Many notices inside the block become one line, and one more for warnings. `more` says where the rest is."""
    held: list[logging.LogRecord] = []
    hold = held.append  # as a filter, its None keeps the record from the handlers
    log.addFilter(hold)  # type: ignore[arg-type]
    try:
        yield
    finally:
        log.removeFilter(hold)  # type: ignore[arg-type]
        if len(held) > _MOST_IN_FULL:
            _log_digests(held, source, more)
        else:
            for record in held:
                log.handle(record)


def in_full(record: logging.LogRecord) -> list[str]:
    """The message of a record, or those that it stands for."""
    if isinstance(record.msg, Digest):
        return [str(notice) for notice in record.msg.notices]
    return [record.getMessage()]


def _log_digests(records: Sequence[logging.LogRecord], source: object, more: str) -> None:
    levels = sorted({record.levelno for record in records})
    for level in levels:
        notices = [cast(Notice, record.msg) for record in records if record.levelno == level]
        alike: dict[str, list[Notice]] = {}
        for notice in notices:
            alike.setdefault(notice.brief, []).append(notice)
        sentences = [_merged(each) for each in alike.values()]
        if level == levels[-1]:
            sentences.append(more)
        log.log(level, Digest(f"{source}: {' '.join(sentences)}", notices))


def _merged(notices: Sequence[Notice]) -> str:
    """One sentence for the same notice on any number of columns."""
    columns = list(dict.fromkeys(repr(each.column) for each in notices if each.column))
    is_one = len(columns) < 2
    count = counted(sum(each.count for each in notices), "row" if is_one else "cell")
    text = notices[0].brief.replace("{rows}", count)
    if columns:
        text = f"{'column' if is_one else 'columns'} {listed(columns, most=3)}: {text}"
    aside = notices[0].aside if is_one else ""
    return f"{text[0].upper()}{text[1:]}. {aside}".strip()
