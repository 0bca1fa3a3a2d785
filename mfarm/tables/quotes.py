"""Whether a quoted cell is a note that spans lines, or rows that lie between two stray quotes. Both are valid CSV."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from mfarm.core.errors import InputError
from mfarm.tables.cells import is_number


def refuse_swallowed_rows(
    spanning: Iterable[tuple[int, list[str]]],
    sample: Sequence[list[str]],
    mark: str,
    source: str,
    *,
    spaced: bool,
) -> None:
    """Refuse a cell most of whose lines split into cells like those of the `sample` of rows.

    `spanning` holds the rows of several lines, each with its first line's number. Prose has a space after each
    comma, and a row has not, unless the whole file is `spaced`.
    """
    width = Counter(map(len, sample)).most_common(1)[0][0]
    shape = _shape if width > 2 else _pattern  # any phrase with one comma has the shape of two cells
    records = [row for row in sample if len(row) == width][1:]
    shapes = [{shape(row[place]) for row in records if row[place]} for place in range(width)]

    def is_row(line: str, before: int, after: int, quoted_place: int) -> bool:
        tight = line.count(mark) - f"{line} ".replace("\xa0", " ").count(f"{mark} ")
        # A typist leaves out a space now and then, where a row leaves out nearly all.
        if mark not in line or (not spaced and 2 * tight < max(1, width - 1 - before - after)):
            return False
        cells = [""] * before + line.split(mark) + [""] * after
        fits = [
            not known or shape(cell.strip()) in known
            for place, (cell, known) in enumerate(zip(cells, shapes, strict=False))
            if cell.strip() and place != quoted_place
        ]
        return len(cells) >= width and not any(cells[width + 1 :]) and 2 * sum(fits) >= len(fits)

    for start, row in spanning:
        for place, cell in enumerate(row):
            *lines, last = re.split(r"\r\n?|\n", cell)
            if not lines:
                continue
            pieces = [
                (lines[0], place, 0),
                *((line, 0, 0) for line in lines[1:]),
                (last, 0, len(row) - place - 1),
            ]
            # A line that the cells beside the quotes make a whole row of says nothing.
            verdicts = [
                is_row(*piece, place) for piece in pieces if piece[0].strip() and sum(piece[1:]) < width - 1
            ]
            if 2 * sum(verdicts) > len(verdicts):
                raise InputError(
                    f"{source}, lines {start} to {start + len(lines)}: a quote opens in the first and closes in "
                    "the last, which would put other rows inside one cell. Remove the stray quotes. If it is "
                    "one cell, save the table as xlsx or JSON."
                )
            start += len(lines)


def _shape(cell: str) -> str:
    return "number" if is_number(cell) else "words" if " " in cell else "word"


def _pattern(cell: str) -> str:
    return "yes" if cell.lower() in ("yes", "no") else re.sub(r"\d+", "0", cell)
