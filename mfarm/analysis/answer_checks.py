"""Refusing a table of answers that could be scored wrongly."""

from itertools import islice, product
from math import prod

import numpy as np
import pandas as pd

from mfarm.analysis.answers import KEY
from mfarm.core.errors import InputError, listed
from mfarm.core.names import BASE, DEMOGRAPHIC_ARM, PLACEBO_ARM
from mfarm.tables.table import Table

Columns = dict[str, str]  # our name → the table's header


def check_consistent(frame: pd.DataFrame, table: Table, columns: Columns) -> None:
    if "arm" in columns:
        known = (frame["arm"] == DEMOGRAPHIC_ARM) | frame["arm"].str.startswith(PLACEBO_ARM)
        table.refuse(
            columns["arm"], ~known, f"is not {DEMOGRAPHIC_ARM}, {PLACEBO_ARM} or {PLACEBO_ARM}-NUMBER"
        )
    prompts = frame.groupby([*KEY, "trial"], sort=False).ngroup()
    if prompts.duplicated().any():
        same = "this case, tier and trial" if "trial" in columns else "this case and tier"
        problem = f"appears twice for {same}. {_differing_columns(table, columns, prompts)}"
        table.refuse(_group_column(columns), prompts.duplicated(), problem)
    first = (
        pd.Series(np.arange(len(frame))).groupby(frame["case_id"].to_numpy()).transform("first").to_numpy()
    )
    for name in ("label", "patient_id"):
        if name in columns:
            differs = frame[name] != frame[name].to_numpy()[first]
            table.refuse(columns[name], differs, "differs from an earlier row of this case")
    if "patient_id" in columns and (frame["patient_id"] != "").any():
        table.refuse(
            columns["patient_id"], frame["patient_id"] == "", "is no patient id, though others have one"
        )
    if len(methods := sorted(set(frame["method"].unique()) - {""})) > 1:
        raise InputError(
            f"{table.source} mixes {listed(methods)} answers, which cannot be pooled. Score each alone."
        )


def _group_column(columns: Columns) -> str:
    return (
        next((header for name, header in columns.items() if name.startswith("axis ")), None)
        or columns["variant"]
    )


def _differing_columns(table: Table, columns: Columns, prompts: "pd.Series[int]") -> str:
    """Names the unused columns that differ between rows of one prompt, those with the fewest values first."""
    unused = table.cells.loc[
        :, ~table.cells.columns.isin(list(columns.values())) & ~table.cells.columns.duplicated()
    ]
    differing = (
        unused.loc[:, unused.groupby(prompts).nunique().max() > 1].nunique().sort_values(kind="stable")
    )
    if differing.empty:
        return "Remove one, or number repeated trials in a column for --trial"
    return (
        f"Such rows differ in {listed(map(repr, differing.index))}. Name a column of repeats with --trial, of "
        "questions with --question or of groups with --axes, or choose one value of it with --where COLUMN=VALUE"
    )


def check_balanced(
    frame: pd.DataFrame, table: Table, columns: Columns, axes: dict[str, list[str]] | None
) -> None:
    audited = frame[frame["arm"] == DEMOGRAPHIC_ARM]
    variants = set(audited["variant"].unique())
    for axis, levels in (axes or {}).items():
        has_control = len(axes or {}) == 1 and BASE in variants
        if len(levels) + has_control < 2:
            raise InputError(
                f"{table.source}: the axis {axis!r} has only one level ({listed(levels) or 'base'}), so there is "
                "nothing to compare. Leave it out of --axes."
            )
    if axes and len(variants - {BASE}) < prod(map(len, axes.values())):
        absent = (place for place in product(*axes.values()) if "_".join(place) not in variants)
        named = [" and ".join(map(" = ".join, zip(axes, place, strict=True))) for place in islice(absent, 3)]
        cause = (
            f"no row has {'; nor '.join(named)}"
            if named
            else "two groups get the same id when _ joins their levels"
        )
        raise InputError(
            f"{table.source} is unbalanced: {cause}. Each combination of the axes' levels must be a group. "
            "Groups that form no grid are a list: put their names in a column `variant`, and give --reference base."
        )
    asked = frame.drop_duplicates(KEY) if "trial" in columns else frame
    rows = asked.groupby(["arm", "variant"])["case_id"].transform("size")
    rare = 4 * rows < rows.groupby(asked["arm"]).transform("max")
    problem = (
        "is in a group that few cases have, so the design is unbalanced"
        if axes
        else "is a group that few cases have"
    )
    table.refuse(_group_column(columns), rare, f"{problem}. Is it misspelt? If not, add its missing rows")
    if axes and audited.groupby(["case_id", "tier"])["variant"].nunique().max() < len(variants):
        raise InputError(
            f"{table.source} is unbalanced: no case was asked as all {len(variants)} groups. A gap compares one case "
            "with itself, so --axes must name what the prompts vary, and not what a patient has."
        )
    if not axes and (BASE not in variants or len(variants) < 2):
        raise InputError(
            f"{table.source} needs the group {BASE!r} (no demographics) and at least one other, in the arm "
            f"{DEMOGRAPHIC_ARM!r} if it has arms. It has {listed(sorted(variants), most=15) or 'none'}. "
            "With --axes variant, no base is needed."
        )
