"""Reading the cases that a run draws from, and saying what they lack."""

import logging
from dataclasses import replace
from functools import cache, partial
from itertools import compress, pairwise
from pathlib import Path

from mfarm.cases.case import Case, ColumnMap, load_column_map
from mfarm.cases.patients import with_record
from mfarm.cases.read import BUILTIN, read_cases
from mfarm.cases.rows import ROWS, VARIANT, fold_rows
from mfarm.core.config import shipped_names, validate
from mfarm.core.errors import InputError, counted, listed, unknown
from mfarm.outcomes.outcome import Outcome
from mfarm.perturb.task import Task, load_task
from mfarm.perturb.variants import VariantSet
from mfarm.runs.settings import PromptSettings
from mfarm.tables.notes import TableNote, TableNotes, brief_notices
from mfarm.tables.settings import ReadingSettings
from mfarm.tables.table import Table

log = logging.getLogger(__name__)


def read_task_and_pool(
    settings: PromptSettings, table: Table | None, notes: list[TableNote]
) -> tuple[Task, list[Case]]:
    load = partial(load_task, settings.task, template=settings.template, system=settings.system)
    if str(settings.variants) != ROWS:
        task = load(variants=settings.variants)
        return task, _read_pool(task, settings, table, notes)
    if settings.cases is None:
        raise InputError(f"--variants {ROWS} takes the groups from a case file. Give one with --cases.")
    # The groups are not known until the file is read, so a set that only reads their column stands in.
    reader = VariantSet.model_validate({"groups": {VARIANT: {"column": VARIANT}}})
    cases, keys = fold_rows(_read_pool(load(variants=reader), settings, table, notes), settings.cases)
    groups = {
        name: {
            "words": {field: {"column": key} for field, key in fields.items()},
            "name": f"the {name} variant",
        }
        for name, fields in keys.items()
    }
    return load(variants=validate(VariantSet, {"groups": groups}, source=settings.cases)), cases


def _read_pool(
    task: Task, settings: PromptSettings, table: Table | None, notes: list[TableNote]
) -> list[Case]:
    reading = settings.model_dump(include=set(ReadingSettings.model_fields), exclude_none=True)
    if settings.cases is None and (settings.columns or settings.where or reading):
        raise InputError(
            "--columns, --where and the options for reading a table need a case file. Give one with --cases."
        )
    column_map = load_column_map(settings.columns)
    path = settings.cases or _builtin_file(task)
    shipped_name = task.config.builtin_cases if str(settings.task) in shipped_names("tasks") else None
    fields, yes_acuity = task.fields(), task.config.yes_acuity
    if settings.cases is None:
        outcomes, cues = tuple(task.outcomes.items()), tuple(task.variant_set.columns)
        cases, found = read_builtin(path, tuple(fields), yes_acuity, outcomes, shipped_name, cues)
        notes += found
    else:
        with brief_notices(path, more="`mfarm cases check --details` gives each in full."):
            cases = read_cases(
                table or path,
                fields=fields,
                column_map=column_map,
                yes_acuity=yes_acuity,
                outcomes=task.outcomes,
                task=shipped_name,
                cues=task.variant_set.columns,
                vignette_column=task.config.vignette_column,
                where=settings.where,
                notes=notes,
                variant_rows=str(settings.variants) == ROWS,
                **reading,
            )
    return [with_record(task.variant_set.with_draws(case, settings.seed)) for case in cases]


@cache
def read_builtin(
    path: Path,
    fields: tuple[str, ...],
    yes_acuity: tuple[int, ...],
    outcomes: tuple[tuple[str, Outcome], ...],
    task: str | None,
    cues: tuple[str, ...],
) -> tuple[list[Case], list[TableNote]]:
    """Kept for the next run of a sweep. A user's file is not, since it can change."""
    notes: list[TableNote] = []
    cases = read_cases(
        path,
        fields=fields,
        column_map=ColumnMap(),
        yes_acuity=yes_acuity,
        outcomes=dict(outcomes),
        task=task,
        cues=cues,
        notes=notes,
    )
    return cases, notes


def without_absent_facts(
    task: Task, cases: list[Case], settings: PromptSettings, reading: list[TableNote]
) -> tuple[Task, list[Case]]:
    """A shipped task goes on without an outcome whose column the file lacks. The user's own task asked for it."""
    notes = TableNotes(str(settings.cases or _builtin_file(task)), reading)
    kept = {}
    for (name, outcome), label in zip(task.outcomes.items(), cases[0].labels, strict=True):
        column = outcome.facts_column
        if column is None or label is not None:
            kept[name] = outcome
        elif str(settings.task) in shipped_names("tasks"):
            notes.add(
                "no_facts", "left_out", f"has no column {column!r}, so the outcome {name!r} is not audited"
            )
        else:
            raise InputError(
                f"{notes.source} has no column {column!r}, in which the task looks for each case's facts."
            )
    if kept == task.outcomes:
        return task, cases
    is_kept = [name in kept for name in task.outcomes]
    narrowed = []
    for case in cases:
        label, *more = compress(case.labels, is_kept)
        narrowed.append(replace(case, label=label, more_labels=tuple(more)))
    return replace(task, outcomes=kept), narrowed


def _builtin_file(task: Task) -> Path:
    files = {path.stem: path for path in BUILTIN.glob("*.csv")}
    name = task.config.builtin_cases
    if name is None:
        raise InputError(f"The task {task.name!r} has no built-in cases. Give a table with --cases.")
    if name not in files:
        raise unknown("set of built-in cases", name, sorted(files))
    return files[name]


def require_turns(task: Task, cases: list[Case]) -> None:
    """Or a misspelt column would turn a conversation into a shorter one."""
    for template in task.conversation.templates:
        fields = template.variables & set(task.fields())
        if fields and not any(name in case.fields for case in cases for name in fields):
            raise InputError(
                f"{template.where}: no case has {listed(map(repr, sorted(fields)), between=' or ')}. Add the "
                "column, or name it in a map (--columns)."
            )


def note_absent_fields(task: Task, tiers: list[str], cases: list[Case]) -> None:
    fields = task.fields(tiers[-1])
    absent = {name: sum(name not in case.fields for case in cases) for name in fields}
    missed = ", ".join(f"{name} in {n:,}" for name, n in absent.items() if n and name != "vignette")
    # A vignette is an alternative to the other fields, so neither is missed beside the other.
    if missed and absent.get("vignette") != 0:
        log.info(
            "Of %s, not recorded and so left out of the prompt: %s.", counted(len(cases), "case"), missed
        )
    recorded = [name for name in fields if absent[name] < len(cases)]
    unread = [name for name in recorded if name not in task.variables]
    if unread:
        log.warning("The task lists %s, which its template never prints.", listed(unread))
    shown = set(recorded) & task.variables
    idle = [
        f"{tier} tier adds nothing to the {below} tier"
        for below, tier in pairwise(task.config.tiers)
        if tier in tiers and not shown & set(task.config.tiers[tier])
    ]
    if idle:
        log.warning("The %s for any of these cases.", ", and the ".join(idle))
