"""Finding the table among a sheet's titles, blank rows and footers."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice, pairwise, zip_longest
from statistics import median_high

import numpy as np
import pandas as pd

from mfarm.core.errors import InputError, counted
from mfarm.tables import limits
from mfarm.tables.cells import is_number, plain, trim, unescape
from mfarm.tables.notes import TableNotes
from mfarm.tables.values import is_null

NumberedRow = tuple[int, list[str]]  # the number that a spreadsheet shows, and the cells
HEAD_ROWS = 50  # the header is sought among this many filled rows
_NOUN = r"(?:rows?|cases?|records?|patients?|visits?|images?)"
# `Total`, `Count: 12` and `Total 5 cases`, but no id such as `SUM-3` or `Total 12`.
_TOTAL = re.compile(
    r"(?:grand |sub-?)?(?:totals?|sum|summe|gesamt|average|mean|count)"
    rf"(?: n| {_NOUN}| \d+ {_NOUN})?(?:\.| ?[:(=][n\W\d]*{_NOUN}?\W*)?",
    re.IGNORECASE,
)
_AMOUNT = re.compile(rf"[n\W\d]*{_NOUN}?|=.*", re.IGNORECASE)
_RULE = re.compile(r"(:?[-=+]{2,}:?)?")  # SQL tools draw one under the header
_PROSE = re.compile(r"[ :#*]")


def count_known(row: Sequence[str], names: Collection[str]) -> int:
    """How many of `names`, which are plain, a row holds. One alone may be chance, and counts as none."""
    count = len({plain(cell) for cell in row if len(cell) < 200}.intersection(names))
    return count if count > 1 else 0


def find_table(
    rows: Iterable[NumberedRow], notes: TableNotes, *, names: Collection[str], grid: np.ndarray | None = None
) -> pd.DataFrame:
    """The cells under the header, by row number. `names` are the plain headers that the caller knows.

    Every other row up to the last filled one is in a note. A `grid` holds the same rows, already tidied.
    """
    source = notes.source
    empty: list[int] = []
    filled = _filled(rows, empty, source)
    head = list(islice(filled, HEAD_ROWS))
    if not head:
        raise InputError(f"{source} is empty.")
    first, last = _header_rows(head, names, source)
    header = head[first][1] if first == last else _joined_header(head[first][1], head[last][1], names)
    _check_titles(head[:first], head[first], source)
    printed = [row for _, row in head[first : last + 1]]
    if grid is not None and _has_only_records(grid, head[last][0], printed):
        body, spilled, repeats = grid[head[last][0] :], list[int](), list[int]()
        numbers, lengths = list(range(head[last][0] + 1, len(grid) + 1)), [len(header)] * len(body)
    else:
        numbers, lengths, flat, spilled, repeats = _gather(chain(head[last + 1 :], filled), printed, source)
        body = np.array(flat, dtype=object).reshape(len(numbers), len(header))
    end = _footer_start(body, numbers, header)
    if not end:
        raise InputError(f"{source} has no rows under a header.")
    index = pd.Index(np.array(numbers[:end]))
    sizes = pd.Series(np.array(lengths[:end]), index=index)
    _check_long(sizes, len(header), spilled, source)
    short = _short_rows(sizes, body[:end], header, source)
    kept = [place for place, name in enumerate(header) if name or body[:end, place].any()]
    columns = [header[place] or f"(column {place + 1})" for place in kept]
    cells = pd.DataFrame(body[:end, kept], index=index, columns=columns, dtype=object, copy=False)

    titles = [number for number, _ in head[:first]]
    notes.add("title_rows", "left_out", "skipped {rows} above the header", titles, routine=True)
    if first != last:
        notes.add("two_row_header", "changed", "read {rows} as one header", [head[first][0], head[last][0]])
    notes.add("repeated_header", "left_out", "skipped a header or its rule in {rows}", repeats, routine=True)
    note_empty_rows(notes, empty)
    notes.add("footer", "left_out", "left out {rows} as a footer or total", numbers[end:])
    notes.add("short_rows", "changed", "fewer cells than the header, so the last are empty, in {rows}", short)
    labels = cells.iloc[:, 0]
    doubtful = index[labels.isin([label for label in labels.unique() if _TOTAL.fullmatch(label[:60])])]
    notes.add("possible_total", "suspected", "read what may be a total as a record, in {rows}", doubtful)
    return cells


def note_empty_rows(notes: TableNotes, rows: Collection[int]) -> None:
    notes.add("empty_rows", "left_out", "skipped {rows} with nothing in any cell", rows, routine=True)


def _filled(rows: Iterable[NumberedRow], empty: list[int], source: str) -> Iterator[NumberedRow]:
    """The rows that hold anything. The numbers of those before and between them are added to `empty`."""
    clean = cache(lambda text: unescape(trim(text)))  # equal cells then share one string
    previous = 0
    for number, row in rows:
        if len(row) > limits.MAX_COLUMNS:
            limits.check_shape(1, len(row), source)
        cells = list(map(clean, row))
        if any(cells):
            empty.extend(range(previous + 1, number))
            previous = number
            yield number, cells


def _span(row: Sequence[str]) -> int:
    """The width of a row up to its last filled cell."""
    return max(place for place, cell in enumerate(row, start=1) if cell)


def _header_at(rows: list[list[str]], names: Collection[str]) -> int:
    matches = [count_known(row, names) for row in rows]
    if any(matches):
        return matches.index(max(matches))
    spans = {at: _span(row) for at, row in enumerate(rows) if sum(map(bool, row)) > 1}
    if not spans:
        return 0
    usual = median_high(spans.values())
    wide = next(at for at, span in spans.items() if span >= usual)
    # A first row with numbers is data that has outgrown the header above it.
    is_data = any(map(is_number, [rows[wide][0], rows[wide][-1]]))
    return wide - 1 if is_data and wide - 1 in spans else wide


def _header_rows(head: list[NumberedRow], names: Collection[str], source: str) -> tuple[int, int]:
    """Where in `head` the header begins and ends."""
    rows = [row for _, row in head]
    at = _header_at(rows, names)
    for top in (top for top in (at - 1, at) if 0 <= top < len(rows) - 1):
        upper, lower = rows[top : top + 2]
        upper = _without_repeats(upper)
        start = next(place for place, cell in enumerate(upper) if cell)
        # Merged cells leave gaps: below a name that is two rows high, and beside a heading over several names.
        if any(lower[start : start + 1]) or any(map(is_number, upper + lower)):
            continue
        places = [place for place, cell in enumerate(lower) if cell and place > start]
        has_gap = any(not any(upper[place : place + 1]) for place in places)
        if has_gap and all(any(plain(cell) in names for cell in row) for row in (upper, lower)):
            return top, top + 1
        following = dict(enumerate(rows[top + 2])) if top + 2 < len(rows) else {}
        has_units = places and all(is_number(following.get(p, "")) and not is_null(lower[p]) for p in places)
        if top == at and (has_gap or (has_units and not any(lower[:start]))):
            raise InputError(
                f"{source}, rows {head[top][0]} and {head[top + 1][0]}: this looks like a two-row header. "
                "Give each column its name in one row."
            )
    return at, at


def _without_repeats(row: list[str]) -> list[str]:
    """Some writers repeat a merged cell in each of its columns."""
    return [cell if cell != before else "" for before, cell in pairwise(["", *row])]


def _joined_header(upper: list[str], lower: list[str], names: Collection[str]) -> list[str]:
    """`HR` under `Vitals` stands alone. `years` under `Age`, or one `HR` of two, needs its heading."""
    header, heading = [], ""
    uppers = _without_repeats(upper) + [""] * (len(lower) - len(upper))
    for place, (above, below) in enumerate(zip_longest(uppers, lower, fillvalue="")):
        heading = above or heading
        shared = not above or (uppers[place + 1 : place + 2] == [""] and any(lower[place + 1 : place + 2]))
        alone = lower.count(below) == 1 and (
            plain(below) in names or (shared and plain(heading) not in names)
        )
        header.append(above if not below else below if alone else f"{heading} {below}".strip())
    return header


def _check_titles(titles: list[NumberedRow], header: NumberedRow, source: str) -> None:
    width = sum(map(bool, header[1]))
    for number, row in titles:
        if sum(map(bool, row)) >= max(width - 1, 3) and any(map(is_number, row)):
            raise InputError(
                f"{source}, row {number}: this looks like data, but the header is below it, in row "
                f"{header[0]}. Move the header to the top."
            )


def _has_only_records(grid: np.ndarray, start: int, header_rows: list[list[str]]) -> bool:
    """Whether the first cells show that no row from `start` on is empty, a header again or its rule."""
    labels = set(grid[start:, 0])
    if not labels or _RULE.fullmatch(grid[start, 0]):
        return False
    return labels.isdisjoint(["", *(row[0] for row in header_rows)])


def _gather(
    rows: Iterable[NumberedRow], header_rows: list[list[str]], source: str
) -> tuple[list[int], list[int], list[str], list[int], list[int]]:
    """Row numbers and lengths, all cells at the header's width, the rows with text beyond it, and its repeats."""
    numbers: list[int] = []
    lengths, flat, spilled, repeats = [], [], [], []
    width = max(map(len, header_rows))
    for number, row in rows:
        if row in header_rows or (not numbers and all(map(_RULE.fullmatch, row))):
            repeats.append(number)
            continue
        numbers.append(number)
        lengths.append(len(row))
        if len(row) != width:
            if any(row[width:]):
                spilled.append(number)
            row = row[:width] + [""] * (width - len(row))
        flat += row
        if len(flat) > limits.MAX_CELLS:
            limits.check_shape(len(numbers), width, source)
    return numbers, lengths, flat, spilled, repeats


def _footer_start(body: np.ndarray, numbers: list[int], header: list[str]) -> int:
    """Where the closing totals and notes begin. A row that could be a record stays, and so do all above it."""
    named = np.array(list(map(bool, header)))
    start = len(body)
    while (
        start and named.sum() > 1 and (_is_total(body[start - 1]) or _is_note(body[start - 1], named.sum()))
    ):
        start -= 1
    records = body[:start]
    column = cache(lambda place: set(records[:, place]) - {""})
    for at in reversed(range(start, len(body))):
        place, *more = np.flatnonzero(body[at] != "")
        above = column(place)
        among_ids = bool(above) and all(re.search(r"\d", cell) and " " not in cell for cell in above)
        if _is_total(body[at]):
            unlike = among_ids or (body[at, named] == "").any()
        else:
            among_ids = among_ids or plain(header[place]).endswith("id")
            apart = start > 0 and numbers[at] - numbers[start - 1] > at - start + 1  # by an empty row
            signs = among_ids, apart and place <= named.argmax(), not more or body[at, place].endswith(":")
            unlike = sum(signs) > 1
        if not unlike:
            return at + 1
    return start


def _is_total(row: np.ndarray) -> bool:
    label, *amounts = [cell for cell in row if cell] or [""]
    return bool(_TOTAL.fullmatch(label[:60])) and all(_AMOUNT.fullmatch(cell[:60]) for cell in amounts)


def _is_note(row: np.ndarray, width: int) -> bool:
    cells = [cell for cell in row if cell]
    return 0 < len(cells) <= min(2, width - 2) and _PROSE.search(cells[0]) is not None


def _check_long(sizes: "pd.Series[int]", width: int, spilled: list[int], source: str) -> None:
    # A separator after every row is harmless; one more in a single row has moved its cells.
    long = sizes[(sizes > max(width, sizes.mode().min())) | sizes.index.isin(spilled)]
    if len(long):
        raise InputError(
            f"{source}, row {long.index[0]}: {long.iloc[0]} cells under a header of {width}. Put quotes around "
            "a cell that holds the separator, or name the separator with --delimiter."
        )


def _short_rows(sizes: "pd.Series[int]", body: np.ndarray, header: list[str], source: str) -> list[int]:
    width = _span(header)
    short = sizes[sizes < width]
    if short.empty:
        return []
    # Some writers drop the empty cells at the end of every row. Any other short row has lost something.
    writes_empty_ends = (body[(sizes >= width).to_numpy(), width - 1] == "").any()
    cut_off = list(short.index) == [sizes.index[-1]]
    if writes_empty_ends or cut_off or short.min() == 1:
        raise InputError(
            f"{source}, row {short.idxmin()}: {counted(short.min(), 'cell')} under a header of {width}. "
            + ("The file may be cut off. " if cut_off else "")
            + "Give the row a separator for each empty cell, or remove it."
        )
    return list(short.index)
