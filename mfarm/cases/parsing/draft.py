"""Listing the problems of a case file, and drafting a column map for them."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

import yaml

from mfarm.cases.case import BLOOD_PRESSURE, KNOWN_COLUMNS, NUMERIC_FIELDS, ColumnMap, load_column_map
from mfarm.cases.parsing.acuity import five_level_names
from mfarm.cases.parsing.headers import REQUIRED, sentence_columns
from mfarm.core.config import shipped_names
from mfarm.core.errors import InputError, counted, listed
from mfarm.tables.cells import plain
from mfarm.tables.table import ColumnError, Table

# Reads the table with a map, and without some fields.
ReadAttempt = Callable[[ColumnMap, Collection[str]], object]

_MOST_CODES, _LONGEST_CODE = 40, 80  # beyond these, cells are free text and stay out of the map
_FILL_IN = "FILL IN"
_AGE_WORD = re.compile(r"(?<![a-z])age", re.IGNORECASE)
_COST_OF_IGNORING = {
    "case_id": "rows are numbered, and a row that is there twice counts twice",
    "patient_id": "each visit counts as another patient",
}


class UnreadableCasesError(InputError):
    def __init__(self, problems: list[str], draft: str = "") -> None:
        super().__init__(problems, draft)
        self.problems, self.draft = problems, draft

    @property
    def summary(self) -> str:
        if len(self.problems) == 1:
            return self.problems[0]
        return "\n- ".join([f"{counted(len(self.problems), 'problem')}:", *self.problems])

    def __str__(self) -> str:
        advice = "Correct the file, or check this map, save it as map.yaml and pass --columns map.yaml:"
        return f"{self.summary}\n\n{advice}\n\n{self.draft}".rstrip() if self.draft else self.summary


def diagnose(
    table: Table,
    column_map: ColumnMap,
    attempt: ReadAttempt,
    *,
    labels: Collection[str],
    fields: Collection[str],
) -> InputError:
    """The error that gives each field's first problem. `labels` are our names for the table's label columns."""
    draft = _Draft(table, column_map.model_dump(mode="json"), labels)
    problems: list[str] = []
    faulty: set[str] = set()
    vignette: dict[str, str] = {}
    while True:
        columns = {name: header for name, header in column_map.columns.items() if name not in faulty}
        try:
            attempt(column_map.model_copy(update={"columns": columns | vignette}), faulty)
            break
        except ColumnError as error:
            name = error.meaning.removeprefix("the unit of ")
            if name in faulty:
                break
            if "vignette" in fields and not vignette and (headers := _vignettes(table, column_map, error)):
                vignette = {"vignette": headers[0]}
                draft.add_vignette(headers)
                problems.append(str(error))
                continue
            faulty.add(name)
            codes = _codes(table, error, labels)
            draft.add(error, codes)
            values = f" The values: {listed(map(repr, codes), most=_MOST_CODES)}." if len(codes) > 1 else ""
            problems.append(f"{error}{values}")
        except InputError as error:
            return UnreadableCasesError([*problems, str(error)])
    if not column_map.columns and faulty & set(REQUIRED):
        for name in _fitting_maps(table):
            draft.remarks.insert(
                0, f"The headers are like those of a shipped map. Try --columns {name} first."
            )
    is_changed = draft.map != column_map.model_dump(mode="json")
    return UnreadableCasesError(problems, draft.as_yaml() if is_changed else "")


def _vignettes(table: Table, column_map: ColumnMap, error: ColumnError) -> list[str]:
    """The columns of sentences that could stand in for a required column which the table lacks."""
    if error.column is not None or error.meaning not in set(REQUIRED) - column_map.columns.keys():
        return []
    has_unknown_age = error.meaning == "age" and any(map(_AGE_WORD.search, table.cells.columns))
    if has_unknown_age or _fitting_maps(table):
        return []
    ignored = set(map(plain, column_map.ignore))
    return [header for header in sentence_columns(table) if plain(header) not in ignored]


def _codes(table: Table, error: ColumnError, labels: Collection[str]) -> list[str]:
    """The cells at fault, if a map can list them."""
    is_label = error.meaning in labels and error.column in table.cells
    if not (is_label or error.meaning in (*NUMERIC_FIELDS, BLOOD_PRESSURE)) or not error.rows:
        return []
    values = list(table.cells.loc[error.rows, str(error.column)].unique())
    is_named = error.meaning == "acuity" and len(five_level_names(values)) == len(values)
    if is_label and not is_named and 2 * len(error.rows) > len(table.cells):
        return []  # the column is on some other scale, so its readable cells cannot be trusted either
    return values if len(values) <= _MOST_CODES and max(map(len, values)) <= _LONGEST_CODE else []


def _fitting_maps(table: Table) -> list[str]:
    """The shipped maps whose required columns the table has."""
    headers = set(map(plain, table.cells.columns))
    maps = {name: load_column_map(name).parts for name in shipped_names("columns")}
    return [name for name, parts in maps.items() if {plain(parts[key][0]) for key in REQUIRED} <= headers]


@dataclass
class _Draft:
    """The user's map with a line for each problem. It leaves a value out rather than guess what it means."""

    table: Table
    map: dict[str, Any]
    labels: Collection[str]
    remarks: list[str] = field(default_factory=list)
    unsolved: list[str] = field(default_factory=list)

    def add(self, error: ColumnError, codes: list[str]) -> None:
        name = error.meaning
        is_known = name in (*KNOWN_COLUMNS, *self.labels)
        if error.column is None or (error.rivals and is_known):
            self.map["columns"][name] = _FILL_IN
            self.remarks.append(f"{name}: put its column's header in place of {_FILL_IN}.")
            self.unsolved.append(name)
        elif codes:
            self._explain_codes(name, codes, len(error.rows))
        elif is_known and name not in REQUIRED and error.column in self.table.cells:
            self.map["columns"].pop(name, None)
            self.map["ignore"].append(error.column)
            cost = _COST_OF_IGNORING.get(name, "its values are lost; `recode` can keep them")
            self.remarks.append(f"{name} is ignored, so {cost}.")
        else:
            self.unsolved.append(name)

    def add_vignette(self, headers: list[str]) -> None:
        if len(headers) == 1:
            self.map["columns"]["vignette"] = headers[0]
            self.remarks.append(
                f"vignette: check that {headers[0]!r} holds each whole case, and not its answer."
            )
        else:
            self.map["columns"]["vignette"] = _FILL_IN
            choices = listed(map(repr, headers), between=" or ")
            self.remarks.append(
                f"vignette: put the column of whole cases, {choices}, in place of {_FILL_IN}."
            )
            self.unsolved.append("vignette")

    def as_yaml(self) -> str:
        if self.unsolved:
            status = f"This map is not enough yet: settle {listed(self.unsolved)}."
        else:
            status = "This map covers each column's first problem. Check the file again with it."
        lines = ColumnMap.model_validate(self.map).model_dump(mode="json", exclude_defaults=True)
        text = yaml.safe_dump(lines, allow_unicode=True, sort_keys=False, default_flow_style=None, width=100)
        return "".join(f"# {remark}\n" for remark in (status, *self.remarks)) + text

    def _explain_codes(self, name: str, codes: list[str], rows: int) -> None:
        levels = five_level_names(codes) if name == "acuity" else {}
        if levels:
            self.map["recode"].setdefault(name, {}).update(levels)
            self.remarks.append("Check the levels of acuity: they are those of a five-level scale.")
            return
        missing = self.map["missing"] or {}
        if isinstance(missing, dict):
            self.map["missing"] = missing | {name: [*missing.get(name, ()), *codes]}
        else:  # the user's list serves every column, and stays as it is
            self.map["recode"].setdefault(name, {}).update(dict.fromkeys(codes))
        fate = "are left out whole" if name in self.labels else "lose that value"
        self.remarks.append(
            f"{name}: rows with these codes {fate} ({rows:,} in all). To keep one, add "
            f"`recode: {{{name}: {{{codes[0]!r}: VALUE}}}}`."
        )
