"""Dice by group."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mfarm.core.errors import InputError, listed
from mfarm.disparity.intervals import Codes
from mfarm.disparity.series import Floats
from mfarm.subgroups.audits.breakdown import Breakdown, by_group, conclude, means, measure
from mfarm.subgroups.inputs import masks
from mfarm.subgroups.inputs.groups import Attribute
from mfarm.subgroups.inputs.image_table import ImageTable
from mfarm.subgroups.output import Audit
from mfarm.subgroups.results import AuditNotes
from mfarm.subgroups.settings import IntervalSettings, SegmentSettings
from mfarm.subgroups.stats.gaps import equity_scaled

_DICE = ("dice", "dice score", "dsc", "dice coefficient")
_PREDICTED = ("predicted mask", "pred mask", "predicted", "prediction", "pred", "pred path")
_REFERENCE = (
    "reference mask",
    "true mask",
    "gt mask",
    "reference",
    "ground truth",
    "gt",
    "mask",
    "mask path",
)
_INERT = 0.2
_HEADERS = (*_DICE, *_PREDICTED, *_REFERENCE)


def segment_table(path: Path, settings: SegmentSettings) -> Audit:
    from_masks = settings.predicted or settings.reference
    if settings.dice and from_masks:
        raise InputError("Give either --dice, or masks with --predicted and --reference.")
    table = ImageTable.open(path, settings, expected=_HEADERS).with_metadata(expected=_HEADERS)
    attributes, patients, notes = table.attributes(), table.patients(), table.notes
    column = None if from_masks else table.column("dice", settings.dice, _DICE)
    if column:
        dice = column.numbers()
        column.refuse(
            (dice < 0) | (dice > 1), "is not between 0 and 1. Correct it; a percentage needs its % sign"
        )
        warn_of_missing(dice, table.ids, notes)
    else:
        reference = _paths(table, "reference", settings.reference, _REFERENCE, like=table.ids)
        names = pd.Index([path.name for path in reference])  # all alike, where each case has a folder
        like = names if names.is_unique else table.ids
        predicted = _paths(table, "predicted", settings.predicted, _PREDICTED, like=like)
        if predicted == reference:
            raise InputError("The predicted and the reference masks are the same files.")
        dice = masks.dice_scores(zip(predicted, reference, strict=True), table.ids, settings, notes)
    return segment(dice, attributes, patients, settings, notes)


def warn_of_missing(dice: Floats, ids: "pd.Index[Any]", notes: AuditNotes) -> None:
    missing = np.isnan(dice)
    if missing.all():
        raise InputError("No row has a Dice score.")
    notes.leave_out("missing_scores", ids[missing], "row", "with no Dice score")


def segment(
    dice: Floats,
    attributes: Sequence[Attribute],
    patients: Codes,
    settings: IntervalSettings,
    notes: AuditNotes,
) -> Audit:
    rows, subset = np.flatnonzero(~np.isnan(dice)), means({"dice": dice}, patients, graded=True)
    result = by_group("segmentation", subset, rows, attributes)
    pooled = {
        attribute.name: Breakdown(attribute.name, subset(rows[attribute.codes[rows] >= 0]))
        for attribute in attributes
    }
    measure([result, *pooled.values()], patients, settings)
    mean = result.overall.statistics["dice"].value
    if mean < _INERT:
        notes.warn(
            "inert_model", f"The mean Dice is only {mean:.2f}. A model that fails everyone has no gap."
        )
    for name, groups in result.attributes.items():
        each = [group.statistics["dice"] for group in groups.values() if not group.skipped]
        if len(each) > 1:
            scaled = equity_scaled(pooled[name].overall.statistics["dice"], each)
            result.summaries[name] = {"equity_scaled_dice": scaled}
    return conclude("segment", [result], settings, notes)


def _paths(table: ImageTable, role: str, named: str | None, names: Sequence[str], *, like: Any) -> list[Path]:
    """The masks' paths, from a column or from a folder whose files are named `like` the reference masks or ids."""
    if named and not table.find([named]) and Path(named).is_dir():
        table.notes.say(
            f"{role.capitalize()} masks: the files of the same name in {Path(named).resolve().name}."
        )
        return _in_folder(Path(named), [list(like), list(table.ids)])
    column = table.column(f"{role}_masks", named, names)
    if column is None:
        raise table.missing_column(
            f"of Dice scores or {role} masks", "dice", fix=f"Use --dice, or --{role} COLUMN|DIR. "
        )
    return column.paths()


def _in_folder(folder: Path, namings: Sequence[Sequence[str]]) -> list[Path]:
    """One naming serves the whole folder, or a missing file could be filled by another row's."""
    files = defaultdict(list)
    for path in sorted(folder.iterdir()):
        if path.name.lower().endswith(masks.SUFFIXES):
            files[_stem(path.name)].append(path)
    stems = list(dict.fromkeys(tuple(map(_stem, names)) for names in namings))
    complete = [naming for naming in stems if all(stem in files for stem in naming)]
    used = complete or [naming for naming in stems if files.keys() & naming]
    if len(used) > 1 and files.keys() & used[0] & set(used[1]):
        raise InputError(
            f"The files in {folder} could be named by id or by reference. List their paths in a column."
        )
    chosen = max(used or stems, key=lambda naming: len(files.keys() & naming))
    if len(set(chosen)) < len(chosen):
        raise InputError(
            f"Several rows would take one file from {folder}. List the masks' paths in a column."
        )
    several = next((files[stem] for stem in chosen if len(files.get(stem, ())) > 1), None)
    if several:
        raise InputError(f"{listed(several)} could each be one row's mask. Remove all but one.")
    return [files.get(stem, [folder / stem])[0] for stem in chosen]


def _stem(name: str) -> str:
    name = Path(name).name
    return next((name[: -len(suffix)] for suffix in masks.SUFFIXES if name.lower().endswith(suffix)), name)
