"""An answer table with a column for each group, turned into one with a row for each answer."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import pandas as pd

from mfarm.core.errors import listed
from mfarm.core.names import BASE
from mfarm.tables.table import Table

_LEVELS = {
    "race": "white black hispanic latino latina latinx asian indigenous",
    "gender": "female male woman man women men intersex nonbinary",
}
_AXIS_OF = {level: axis for axis, levels in _LEVELS.items() for level in levels.split()}
_UNNAMED_FIRST = "(column 1)"  # the row numbers that pandas and R write


def group_columns(table: Table, known: Collection[str]) -> list[str]:
    """The headers besides the `known`, if they are all unmistakably groups.

    `female` beside `white` and `black` may be a fact about the patient, so all must name the same axes.
    """
    headers = [header for header in table.cells.columns if header not in (*known, _UNNAMED_FIRST)]
    words = [re.split(r"[ _-]+", header.lower()) for header in headers if header.lower() != BASE]
    axes = {tuple(_AXIS_OF.get(word) for word in group) for group in words}
    if len(headers) < 2 or table.cells.columns.has_duplicates or len(axes) != 1 or None in axes.pop():
        return []
    return headers


def stacked(table: Table, groups: Sequence[str], answer: str) -> Table:
    """Each answer in a row of its own, which keeps the number of the row that it came from."""
    shared = table.cells.drop(columns=list(groups))
    parts = [shared.assign(variant=group, **{answer: table.cells[group]}) for group in groups]
    table.notes.add(
        "wide_table", "changed", f"read the columns {listed(groups, most=30)} as the groups' answers"
    )
    return replace(table, cells=pd.concat(parts).sort_index(kind="stable").astype(object))


def reshaping_advice(known: Collection[str], answer: str) -> str:
    return (
        f" If each group has a column of its own, reshape the table to one row for each case and group, with the "
        f"group's name under variant and its answer under {answer}. In pandas, with GROUPS as the list of those "
        f"columns: table.melt(id_vars={list(known)}, value_vars=GROUPS, var_name='variant', value_name={answer!r})"
    )
