"""Ready-made rewrites that come as one row for each case and variant."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from mfarm.cases.case import Case
from mfarm.core.errors import InputError, listed

ROWS = "rows"  # the name for --variants
VARIANT = "variant"  # the column
_CONTROLS = ("base", "original")


def fold_rows(rows: Sequence[Case], source: object) -> tuple[list[Case], dict[str, dict[str, str]]]:
    """Each case as its control's row, with the others' texts among its cues; and variant → field → key of the cue."""
    names = sorted({row.cues[VARIANT].lower() for row in rows})
    controls = [name for name in names if name in _CONTROLS]
    if len(controls) != 1 or len(names) < 2:
        raise InputError(
            f"{source} has the variants {listed(map(repr, names), most=30)}. It needs either 'base' or 'original', "
            "which is the control, and at least one rewrite."
        )
    by_case: dict[str, dict[str, Case]] = defaultdict(dict)
    for row in rows:
        name = row.cues[VARIANT].lower()
        first = by_case[row.case_id].setdefault(name, row)
        if (first.fields, first.labels) != (row.fields, row.labels):
            raise InputError(
                f"{source}: {row} is the variant {name!r} again, unlike row {first.row}. Keep one."
            )
    fields: set[str] = set()
    for case_id, versions in by_case.items():
        absent = [name for name in names if name not in versions]
        if absent:
            raise InputError(
                f"{source}: case {case_id!r} has no row for {absent[0]!r}. Add it, or delete the case."
            )
        for row in versions.values():
            fields |= _rewritten_fields(row, versions[controls[0]], source)
    if not fields:
        raise InputError(
            f"{source}: the variants differ in no text that the task shows. Name its column vignette."
        )
    keys = {
        name: {field: f"{name} {field}" for field in sorted(fields)} for name in names if name not in controls
    }
    cases = []
    for versions in by_case.values():
        for row in versions.values():
            if fields - row.fields.keys():
                raise InputError(f"{source}: {row} has no {min(fields - row.fields.keys())}. Fill it in.")
        texts = {key: str(versions[name].fields[field]) for name in keys for field, key in keys[name].items()}
        cases.append(replace(versions[controls[0]], cues=texts))
    return cases, keys


def _rewritten_fields(row: Case, control: Case, source: object) -> set[str]:
    """A field that a rewrite's row leaves empty is the control's, unless it is the vignette."""
    if "vignette" in control.fields and "vignette" not in row.fields:
        raise InputError(f"{source}: {row} has no rewrite. Fill it in, or delete the case.")
    changed = {name for name, value in row.fields.items() if value != control.fields.get(name)}
    facts = sorted(changed & row.features.keys())
    facts += [
        name for name in ("labels", "patient_id", "split") if getattr(row, name) != getattr(control, name)
    ]
    if facts:
        raise InputError(
            f"{source}: {row} differs from row {control.row} in {listed(facts)}. Only text may differ between variants."
        )
    return changed
