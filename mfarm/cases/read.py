"""Turning a table into cases."""

import re
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mfarm.cases.case import BLOOD_PRESSURE, INFANT_AGE, NUMERIC_FIELDS, RECORD_COLUMNS, Case, ColumnMap
from mfarm.cases.parsing import headers
from mfarm.cases.parsing.acuity import read_acuity
from mfarm.cases.parsing.draft import diagnose
from mfarm.cases.parsing.headers import spellings
from mfarm.cases.parsing.measures import (
    drop_inverted_pressures,
    read_measure,
    read_pressure,
    with_infant_ages,
)
from mfarm.cases.parsing.recode import Parts, joined_header, recoded
from mfarm.cases.rows import ROWS, VARIANT
from mfarm.core.errors import InputError, counted, listed, suggest
from mfarm.outcomes.kinds import SOLE_OUTCOME
from mfarm.outcomes.outcome import Outcome
from mfarm.outcomes.yes_no import YesNo
from mfarm.tables.cells import is_number, plain
from mfarm.tables.exports import BYTE_LITERAL
from mfarm.tables.notes import Notice, TableNote, TableNotes
from mfarm.tables.read import check_options, read_table
from mfarm.tables.table import ColumnError, Table
from mfarm.tables.values import check_ids

BUILTIN = Path(__file__).parent / "sources" / "builtin"
_YES_NO = {SOLE_OUTCOME: YesNo()}


def read_cases(
    source: Path | Table,
    *,
    fields: Sequence[str],
    column_map: ColumnMap,
    yes_acuity: Sequence[int] = (),
    outcomes: Mapping[str, Outcome] = _YES_NO,
    task: str | None = None,
    cues: Sequence[str] = (),
    vignette_column: str | None = None,
    where: Mapping[str, Sequence[str]] | None = None,
    notes: list[TableNote] | None = None,
    variant_rows: bool = False,
    **reading: str | None,
) -> list[Case]:
    """The cases of a file or a DataFrame's table, with those of `fields` that it has.

    `task` names the built-in cases of the shipped task that reads them. `cues` are the columns that a variant set
    takes words from, which every case must have. With a `vignette_column`, so must it have a vignette, under either
    name. What reading left out or changed is added to `notes`. With `variant_rows`, an id may repeat.
    """
    sought = [
        (outcome, _label_columns(name, outcome, yes_acuity, fields, first=not at))
        for at, (name, outcome) in enumerate(outcomes.items())
    ]
    labels = [name for _, names in sought for name in names]
    records = [name for name in RECORD_COLUMNS if name not in ("label", "acuity")]
    wanted = list(dict.fromkeys([*records, *labels, *fields, *cues]))
    if "sbp" in fields or "dbp" in fields:
        wanted.append(BLOOD_PRESSURE)
    if "age" in fields:
        wanted.append(INFANT_AGE)
    if isinstance(source, Table):
        check_options(reading, column_map, source.notes)
        table = source
    else:
        expected = [word for words in (*column_map.parts.values(), *map(spellings, wanted)) for word in words]
        if vignette_column:
            expected.append(vignette_column)
        table = read_table(source, expected=expected, defaults=column_map, **reading)
    # The ids of a file that has none count the rows that are left out, so that a case keeps its id.
    numbers = {row: str(number) for number, row in enumerate(table.cells.index, start=1)}
    if where:
        table = table.chosen_rows(where)
        others = [row for row in numbers if row not in table.cells.index]
        message = f"left out {{rows}} by --where {listed(where)}"
        table.notes.add("not_chosen", "left_out", message, others, routine=True)
    if vignette_column:
        column_map = headers.with_vignette(table, column_map, vignette_column)
    is_builtin = isinstance(source, Path) and source.parent == BUILTIN
    asks_labels = any(outcome.takes_labels for outcome in outcomes.values())

    def read(table: Table, column_map: ColumnMap, without: Collection[str] = ()) -> list[Case]:
        if "chief_complaint" in without:  # or a draft map would ask for a vignette in its place
            without = [*without, "vignette"]
        parts, units = _used_columns(
            table, column_map, [name for name in wanted if name not in without], cues
        )
        used = {**parts, **{f"the unit of {name}": [header] for name, header in units.items()}}
        if task and asks_labels and "task" in table.cells.columns and "task" not in column_map.ignore:
            _note_other_task(table, task)
            used["task"] = ["task"]
        if not is_builtin:
            _log_columns(table, used)
        columns = {name: joined_header(joined) for name, joined in parts.items()}
        if variant_rows and not {"case_id", VARIANT} <= columns.keys():
            raise InputError(f"--variants {ROWS} needs the columns case_id and {VARIANT} in {table.source}.")
        try:
            table = headers.with_units(recoded(table, used, column_map, labels=labels), columns, units)
            if vignette_column and "vignette" in columns:
                is_blank = table.cells[columns["vignette"]] == ""
                table.refuse(
                    columns["vignette"], is_blank, f"is no {vignette_column}; fill it in or delete the row"
                )
            by_outcome = [_labels(table, columns, outcome, names, yes_acuity) for outcome, names in sought]
            ids = _case_ids(table, columns["case_id"], variant_rows) if "case_id" in columns else numbers
            return _cases(table, columns, by_outcome, fields, cues, ids)
        except ColumnError as error:
            error.meaning = next((name for name in used if joined_header(used[name]) == error.column), "")
            raise

    try:
        cases = read(table, column_map)
    except ColumnError as error:
        if error.meaning == "case_id" and not variant_rows and VARIANT in map(plain, table.cells.columns):
            raise InputError(
                f"{error} If each row is one variant of its case, give --variants {ROWS}."
            ) from None
        again = replace(table, notes=TableNotes(quiet=True))
        raise diagnose(
            table, column_map, lambda *draft: read(again, *draft), labels=labels, fields=fields
        ) from None
    if notes is not None:
        notes += table.notes.found
    return cases


def _used_columns(
    table: Table, column_map: ColumnMap, wanted: Sequence[str], cues: Sequence[str]
) -> tuple[Parts, dict[str, str]]:
    """The headers of each of our names, and of the column that gives a field's unit."""
    offered = headers.without_columns(table, column_map.ignore)
    first = {name: joined[0] for name, joined in column_map.parts.items()}
    more = {
        name: [offered.find_columns([name], named={name: header})[name] for header in joined[1:]]
        for name, joined in column_map.parts.items()
        if name in wanted
    }
    taken = [header for joined in more.values() for header in joined if header not in first.values()]
    columns = headers.match_columns(headers.without_columns(offered, taken), wanted, first)
    absent = [name for name in cues if name in wanted and name not in columns]
    if absent:
        raise InputError(
            f"{table.source} has no column {absent[0]!r}, which the variant file takes words from. "
            + suggest(absent[0], table.short_headers)
        )
    parts = {name: [header, *more.get(name, ())] for name, header in columns.items()}
    return parts, headers.unit_columns(offered, columns)


def _cases(
    table: Table,
    columns: dict[str, str],
    labels: list[list[Any]],
    fields: Sequence[str],
    cues: Sequence[str],
    ids: Mapping[int, str],
) -> list[Case]:
    values = {name: _field(table, name, columns) for name in fields}
    words = {name: _cue(table, name, columns) for name in cues if name in columns}
    drop_inverted_pressures(values, table)
    _note_coded_complaints(table, values.get("chief_complaint", {}), columns.get("chief_complaint"))
    patients, splits = _patient_ids(table, columns), _texts(table, "split", columns)
    return [
        Case(
            case_id=ids[row],
            label=label,
            fields={name: column[row] for name, column in values.items() if row in column},
            patient_id=patients.get(row),
            split=splits.get(row),
            row=row,
            more_labels=tuple(more),
            cues={name: column[row] for name, column in words.items()},
        )
        for row, label, *more in zip(table.cells.index, *labels, strict=True)
    ]


def _note_other_task(table: Table, task: str) -> None:
    others = {path.stem for path in BUILTIN.glob("*.csv")} - {task}
    for other in sorted(others & set(table.cells["task"].str.lower())):
        message = f"has cases built for the {other} task, so their labels do not answer the {task} question"
        table.notes.add("other_task", "suspected", message, aside=f"Pass --task {other}.")


def _note_coded_complaints(table: Table, complaints: Mapping[Hashable, Any], header: str | None) -> None:
    codes = {text for text in set(complaints.values()) if all(map(is_number, text.split("; ")))}
    table.notes.add(
        "coded_complaints",
        "suspected",
        "the complaint is a number, which tells a model nothing, in {rows}",
        [row for row, text in complaints.items() if text in codes],
        column=header,
        aside="Export the codes' labels, or give them under `recode` in a map (--columns).",
    )


def _log_columns(table: Table, parts: Parts) -> None:
    used = [
        name if list(joined) == [name] else f"{joined_header(joined)!r} as {name}"
        for name, joined in parts.items()
    ]
    taken = {header for joined in parts.values() for header in joined}
    pairs = zip(table.cells.columns, table.short_headers, strict=True)
    ignored = [short for header, short in pairs if header not in taken]
    full = f"{table.source}: used {', '.join(used)}. Ignored {listed(ignored, most=30) or 'no column'}."
    brief = f"used {counted(len(taken), 'column')} and ignored {len(ignored):,}"
    renamed = [
        text
        for text, name in zip(used, parts, strict=True)
        if plain(joined_header(parts[name])) != plain(name)
    ]
    if renamed:
        brief += f", with {', '.join(renamed)}"
    table.notes.tell(Notice(full, brief), routine=True)


def _case_ids(table: Table, header: str, may_repeat: bool) -> dict[Any, str]:
    ids = table.cells[header]
    table.refuse(header, ids == "", "is no case id")
    check_ids(table, header)
    repeated = ids.duplicated()
    if repeated.any() and not may_repeat:
        first = ids.index[ids == ids[repeated].iloc[0]][0]
        table.refuse(header, repeated, f"is a duplicate of the id in row {first}")
    return dict(ids.items())


def _patient_ids(table: Table, columns: dict[str, str]) -> dict[Hashable, str]:
    ids = _texts(table, "patient_id", columns)
    if ids:
        header = columns["patient_id"]
        table.refuse(header, table.cells[header] == "", "is no patient id; give one in every row or in none")
        check_ids(table, header)
    return ids


def _label_columns(
    name: str, outcome: Outcome, yes_acuity: Sequence[int], fields: Sequence[str], *, first: bool
) -> list[str]:
    """Where an outcome's labels may be, the best place first. A case's facts take the place of its label."""
    if not outcome.takes_labels:
        return [outcome.facts_column] if outcome.facts_column else []
    names = []
    if outcome.label_column:
        names.append(outcome.label_column)
    elif name != SOLE_OUTCOME and name not in fields:
        names.append(name)
    if first:
        names.append("label")
    elif outcome.question or outcome.tool:
        yes_acuity = ()  # which answers the first question, and not whether to scan or to refer
    if not outcome.label_column and _is_on_acuity(outcome, yes_acuity):
        names.append("acuity")
    return list(dict.fromkeys(names))


def _is_on_acuity(outcome: Outcome, yes_acuity: Sequence[int]) -> bool:
    if isinstance(outcome, YesNo):
        return bool(yes_acuity)
    return (outcome.field or "").lower() in spellings("acuity")


def _labels(
    table: Table, columns: dict[str, str], outcome: Outcome, sought: list[str], yes_acuity: Sequence[int]
) -> list[Any]:
    """From the first of `sought` that the table has. Yes and no are passed over where they answer another question."""
    if not outcome.takes_labels:
        return _facts(table, columns, outcome.facts_column)
    for name in (name for name in sought if name in columns):
        header = columns[name]
        outcome.refuse_labels()
        if name == "acuity":
            acuity = read_acuity(table, header)
            if isinstance(outcome, YesNo):
                return acuity.isin(yes_acuity).tolist()
            return outcome.scale.read_labels(
                replace(table, cells=acuity.astype(str).to_frame(header)), header
            ).tolist()
        words = set(table.cells[header].str.lower())
        if isinstance(outcome, YesNo) or not words <= {"yes", "no"} - set(outcome.labels):
            return outcome.scale.read_labels(table, header).tolist()
    is_expected = "label" in sought or not (outcome.question or outcome.tool)
    if sought and is_expected and not table.source.startswith(str(BUILTIN)):
        lack = f"no labels in a column named {listed(sought, between=' or ')}, so there will be no accuracy"
        aside = "A map (--columns) can name another."
        table.notes.tell(Notice(f"{table.source} has {lack}. {aside}", f"it has {lack}", aside=aside))
    return [None] * len(table.cells)


def _facts(table: Table, columns: dict[str, str], name: str | None) -> list[str | None]:
    if name is None or name not in columns:
        return [None] * len(table.cells)
    table.refuse(columns[name], table.cells[columns[name]] == "", "lists no facts")
    return list(table.cells[columns[name]])


def _field(table: Table, name: str, columns: dict[str, str]) -> dict[Hashable, str | float]:
    """Row → value, for the rows that have one."""
    if name in ("sbp", "dbp") and name not in columns and BLOOD_PRESSURE in columns:
        return dict(read_pressure(table, name, columns[BLOOD_PRESSURE]).items())
    if name == "age" and {name, INFANT_AGE} <= columns.keys():
        ages = read_measure(table, name, columns[name])
        return dict(with_infant_ages(ages, table, columns[INFANT_AGE]).items())
    if name in NUMERIC_FIELDS and name in columns:
        return dict(read_measure(table, name, columns[name]).items())
    return {**_prose(table, name, columns)}


def _cue(table: Table, name: str, columns: dict[str, str]) -> dict[Hashable, str]:
    table.refuse(
        columns[name], table.cells[columns[name]] == "", "is no cue; give the variant file words in every row"
    )
    return _prose(table, name, columns)


def _prose(table: Table, name: str, columns: dict[str, str]) -> dict[Hashable, str]:
    if name in columns:
        is_bytes = table.cells[columns[name]].map(BYTE_LITERAL.fullmatch).notna()
        problem = (
            "is bytes that are not readable text. Name their encoding with --encoding, or in pandas.read_sas"
        )
        table.refuse(columns[name], is_bytes, problem)
    # Line ends differ with the system that saved the file; prompts should not.
    return {row: re.sub(r"\r\n?", "\n", text) for row, text in _texts(table, name, columns).items()}


def _texts(table: Table, name: str, columns: dict[str, str]) -> dict[Hashable, str]:
    """Row → text, for the filled cells of a column that the file may lack."""
    return {row: text for row, text in table.cells[columns[name]].items() if text} if name in columns else {}
