"""The one look of a table in the terminal."""

from collections.abc import Container, Sequence

from rich import box
from rich.table import Table
from rich.text import Text

from mfarm.report.formats import ABSENT

Cells = Sequence[str | Text]

_MOST_SPACED_COLUMNS = 6  # in 80 characters, any more leave room for only one space between them
_WIDEST_TITLE = 12  # over figures, where it may be a user's long name for a run or a tier


def terminal_table(
    titles: Sequence[str], rows: Sequence[Cells], *, words: Container[int] = (0,), bold: Container[str] = ()
) -> Table:
    """Leaves out any column in which no row has a value. Long cells wrap, so that nothing is cut.

    `words` are the places of the columns that are not figures, and `bold` the first cells of rows to stress.
    """
    places = [place for place in range(len(titles)) if any(row[place] not in ("", ABSENT) for row in rows)]
    padding = 1 if len(places) <= _MOST_SPACED_COLUMNS else 0
    table = Table(box=box.SIMPLE_HEAD, padding=(0, padding, 0, 0), show_edge=False, pad_edge=False)
    for place in places:
        if place in words:
            table.add_column(titles[place], overflow="fold")
        else:
            width = max(_WIDEST_TITLE, *(len(row[place]) for row in rows))
            table.add_column(titles[place], justify="right", overflow="fold", max_width=width)
    for row in rows:
        table.add_row(*(row[place] for place in places), style="bold" if str(row[0]) in bold else None)
    return table
