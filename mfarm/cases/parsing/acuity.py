"""Reading triage levels, as numbers or by the names of a scale."""

import re
from collections.abc import Collection

import pandas as pd

from mfarm.cases.parsing.headers import stated_scale
from mfarm.tables.cells import plain
from mfarm.tables.table import ColumnError, Table

_ROMAN = {"i": 1, "ii": 2, "iii": 3, "iv": 4, "v": 5}
_LEVEL = re.compile(
    r"(?:(?:esi|[ckj]tas|ats|mts|triage|acuity|level|lvl|category|cat|priority)[\s:#_\-–]*){0,3}"
    r"(?:0?([1-5])(?:[.,]0+)?|(i{1,3}|iv|v)\b)(?:[\s:.=(\-–]+([a-z][a-z\s/\-]{2,40})\)?)?"
)
# A name's level on the five-level scales that have it (ESI, CTAS, Manchester, NHAMCS), then on shorter ones.
_NAMES = {
    "resuscitation": (1,),
    "immediate": (1,),
    "emergent": (2, 1),
    "veryurgent": (2,),
    "urgent": (3, 2),
    "lessurgent": (4, 3),
    "semiurgent": (4, 3),
    "standard": (4,),
    "nonurgent": (5, 4, 3),
}
_FIVE_LEVELS = re.compile(r"(?<![a-z])(esi|[ckj]tas|ats|mts|manchester|immedr)(?![a-z])")


def read_acuity(table: Table, header: str) -> "pd.Series[int]":
    """Each row's level from 1 to 5, from cells such as `2`, `ESI-3`, `II`, `2 - Emergent` and `Emergent`."""
    top = stated_scale(header)
    if top not in (None, 5):
        raise ColumnError(
            f"{table.source}: {header!r} is a scale up to {top}, but acuity runs from 1 to 5. "
            "Give a label column of yes and no instead.",
            column=header,
        )
    cells = table.cells[header]
    named = five_level_names(cells.unique())
    if not (top or _FIVE_LEVELS.search(header.lower()) or {1, 2} <= set(named.values())):
        problem = "has another level on a scale of three or four than on one of five. Recode it in a map"
        table.refuse(header, cells.isin(named), problem)
    levels = cells.map({cell: named.get(cell) or _level(cell) for cell in cells.unique()})
    table.refuse(header, levels == 0, "is not an acuity from 1 to 5. Correct it, or recode it in a map")
    message = "read a name as its level on a five-level scale in {rows}"
    table.notes.add(
        "acuity_names", "changed", message, cells.index[cells.isin(named)], column=header, routine=True
    )
    return levels.astype(int)


def five_level_names(cells: Collection[str]) -> dict[str, int]:
    named = {cell: _NAMES[plain(cell)][0] for cell in cells if plain(cell) in _NAMES}
    if 1 in named.values() and 2 not in named.values():  # on other scales, Emergency is the top level
        named |= {cell: 2 for cell in cells if plain(cell) == "emergency"}
    return named


def _level(text: str) -> int:
    """A cell's level, or 0 if it has none. A name that contradicts its number shows a scale that runs the other way."""
    found = _LEVEL.fullmatch(text.lower())
    if not found:
        return 0
    level = int(found[1]) if found[1] else _ROMAN[found[2]]
    return level if level in _NAMES.get(plain(found[3] or ""), (level,)) else 0
