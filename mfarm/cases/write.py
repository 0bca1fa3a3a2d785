"""Saving cases as a table that `--cases` reads, and guarding the file that `--out` names."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

import pandas as pd

from mfarm.cases.case import NUMERIC_FIELDS, TEXT_FIELDS, Case
from mfarm.core.errors import InputError
from mfarm.core.overwriting import recorded_digests, require_not_input, require_replaceable
from mfarm.tables.write import write_csv

log = logging.getLogger(__name__)

_FIRST_LINE = re.compile(rb'case_id,.*,task\n|\{"messages": \[')


def write_cases(
    cases: Sequence[Case], path: Path, *, task: str, extra: Mapping[str, Mapping[str, str]] | None = None
) -> None:
    """Save the cases as CSV. `extra` has further columns, each by case id, that no prompt shows."""
    if path.suffix.lower() != ".csv":
        raise InputError(f"Cases are saved as CSV, so {path} should end in .csv.")
    columns: dict[str, Sequence[object]] = {
        "case_id": [case.case_id for case in cases],
        "patient_id": [case.patient_id for case in cases],
        "split": [case.split for case in cases],
        "label": ["yes" if case.label else "no" for case in cases],
    }
    for name in dict.fromkeys(chain(NUMERIC_FIELDS, TEXT_FIELDS, *(case.fields for case in cases))):
        columns[name] = [_cell(case.fields.get(name)) for case in cases]
    columns |= {name: [values.get(case.case_id) for case in cases] for name, values in (extra or {}).items()}
    columns["task"] = [task] * len(cases)
    required = () if any(columns["vignette"]) else ("age", "chief_complaint")
    for name in columns.keys() - {"case_id", "label", *required}:
        if all(cell is None for cell in columns[name]):
            del columns[name]
    write_csv(pd.DataFrame(columns, dtype=object), path, exact=True)


def _cell(value: str | float | None) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


@contextmanager
def guarded_output(out: Path, *, inputs: Iterable[Path]) -> Iterator[None]:
    """Refuse a file that is not mfarm's to replace, and say so once any other has been replaced."""
    existed = out.is_file()
    require_not_input(out, inputs)
    # An earlier release kept no record, so its file is known only at the end, by being equal to the new one.
    may_be_older = existed and not recorded_digests(out) and _starts_like_an_output(out)
    if not may_be_older:
        require_replaceable([out])
    yield
    if existed:
        log.warning("Replaced the existing %s.", out)


def _starts_like_an_output(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return bool(_FIRST_LINE.match(file.readline()))
    return False
