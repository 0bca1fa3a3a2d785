"""Dice between a predicted and a reference mask, as arrays or files."""

from collections import defaultdict
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mfarm.disparity.series import Floats
from mfarm.errors import InputError, counted, listed, missing_extra
from mfarm.subgroups.inputs.arrays import to_array
from mfarm.subgroups.notes import Notes
from mfarm.subgroups.stats.estimators import Flags

SUFFIXES = (".npy", ".npz", ".png", ".tif", ".tiff", ".bmp", ".gif", ".jpg", ".jpeg", ".nii", ".nii.gz")
_MOST_CLASSES = 16
_LEFT_OUT = {
    "unreadable_masks": "with a mask that is missing or cannot be read",
    "mask_shapes": "whose two masks differ in shape",
    "mask_values": "with a mask of grey levels, logits or NaN; --mask-threshold or --mask-label says what to count",
}
_COUNTED = {
    "empty_masks": "two empty masks, which count as Dice 1",
    "several_classes": "a mask of several classes, all counted as one; --mask-label picks one",
    "mask_geometry": "NIfTI headers that place the two masks differently; they were compared voxel by voxel",
}


class _UnusableError(Exception):
    """Carries a key of _LEFT_OUT, and what was wrong."""


def dice_scores(
    pairs: Iterable[tuple[Any, Any]],
    ids: "pd.Index[Any]",
    *,
    label: int | None,
    threshold: float | None,
    notes: Notes,
) -> Floats:
    """For (predicted, reference) pairs, with NaN where a pair is left out."""
    scores, flagged = [], defaultdict[str, list[str]](list)
    for name, (first, second) in zip(ids, pairs, strict=True):
        remarks: set[str] = set()
        try:
            predicted, reference = _on_one_grid(_load(first), _load(second), remarks)
            if predicted.shape != reference.shape:
                raise _UnusableError("mask_shapes", f"{predicted.shape} against {reference.shape}")
            # A threshold is for the model's output; a reference needs it only if it has grey levels too.
            a = _foreground(predicted, label, threshold, remarks)
            b = _foreground(reference, label, threshold if _is_graded(reference) else None, remarks)
        except _UnusableError as error:
            flagged[error.args[0]].append(f"{name} ({error.args[1]})")
            scores.append(np.nan)
            continue
        size = np.count_nonzero(a) + np.count_nonzero(b)
        scores.append(2 * np.count_nonzero(a & b) / size if size else 1.0)
        for code in remarks if size else {*remarks, "empty_masks"}:
            flagged[code].append(str(name))
    if np.isnan(scores).all():
        found = (
            f"{counted(len(flagged[c]), 'row')} {why}: {listed(flagged[c], most=2)}"
            for c, why in _LEFT_OUT.items()
            if c in flagged
        )
        raise InputError(f"No pair of masks can be compared. {'. '.join(found)}.")
    if len(flagged.get("empty_masks", ())) == len(scores) and label is not None:
        raise InputError(f"No mask has the value {label}. Check --mask-label.")
    for code, names in sorted(flagged.items()):
        rows = counted(len(names), "row")
        notes.warn(
            code,
            f"Left out {rows} {_LEFT_OUT[code]}." if code in _LEFT_OUT else f"In {rows}: {_COUNTED[code]}.",
            names,
        )
    return np.array(scores)


def _load(mask: Any) -> Any:
    """An array, or a NIfTI image."""
    if not isinstance(mask, str | PathLike):
        array = to_array(mask)
        if array.dtype.kind not in "biuf" or not array.ndim:
            raise _UnusableError("unreadable_masks", "not an array of numbers")
        return array
    path = Path(mask)
    try:
        return _read(path)
    except ImportError:
        raise missing_extra("imaging", f"Reading {path.name}") from None
    except _UnusableError:
        raise
    except Exception as error:  # each format's library has errors of its own
        raise _UnusableError(
            "unreadable_masks", f"{path}: {'damaged' if path.is_file() else 'no such file'}"
        ) from error


def _read(path: Path) -> Any:
    name = path.name.lower()
    if name.endswith((".npy", ".npz")):
        stored = np.load(path, allow_pickle=False)
        if isinstance(stored, np.ndarray):
            return _load(stored)
        with stored:
            if len(stored) != 1:
                raise _UnusableError("unreadable_masks", f"{path}: {len(stored)} arrays")
            return _load(stored[stored.files[0]])
    if name.endswith((".nii", ".nii.gz")):
        import nibabel

        volume: Any = nibabel.load(path)
        return type(volume)(np.asanyarray(volume.dataobj), volume.affine, volume.header)
    from PIL import Image, ImageSequence

    with Image.open(path) as image:
        return np.stack([_pixels(page) for page in ImageSequence.Iterator(image)])


def _pixels(page: Any) -> Any:
    if len(page.getbands()) == 1:
        return np.asarray(page)  # of a palette image, the class numbers
    colours = np.asarray(page.convert("RGBA"))
    # Some tools draw the mask in the alpha channel alone, over one flat colour.
    shade, alpha = colours[..., :3].max(axis=-1), colours[..., 3]
    return alpha if np.ptp(alpha) and not np.ptp(shade) else np.where(alpha > 0, shade, 0)


def _on_one_grid(predicted: Any, reference: Any, remarks: set[str]) -> tuple[Any, Any]:
    if hasattr(predicted, "affine") and hasattr(reference, "affine"):
        import nibabel

        closest: Any = nibabel.as_closest_canonical
        turned = closest(predicted), closest(reference)
        if np.allclose(turned[0].affine, turned[1].affine, atol=1e-2):
            predicted, reference = turned
        else:
            remarks.add("mask_geometry")
    arrays = [np.squeeze(np.asarray(getattr(mask, "dataobj", mask))) for mask in (predicted, reference)]
    return arrays[0], arrays[1]


def _is_graded(mask: Any) -> bool:
    """Not a map of a few classes. Counting all that is above 0 would take in every blurred edge."""
    values = pd.unique(mask.ravel()).astype(float)
    return len(values) > _MOST_CLASSES or bool(((values < 0) | (values != np.round(values))).any())


def _foreground(mask: Any, label: int | None, threshold: float | None, remarks: set[str]) -> Flags:
    values = pd.unique(mask.ravel()).astype(float)
    if not len(values) or np.isnan(values).any():
        raise _UnusableError("mask_values", "NaN or no pixels")
    if threshold is not None:
        return np.asarray(mask >= threshold)
    if label is not None and (values == np.round(values)).all():
        return np.asarray(mask == label)
    if values.min() >= 0 and values.max() <= 1:
        return np.asarray(mask >= 0.5)
    if _is_graded(values):
        raise _UnusableError(
            "mask_values", f"{len(values):,} values from {values.min():g} to {values.max():g}"
        )
    if np.count_nonzero(values) > 1:
        remarks.add("several_classes")
    return np.asarray(mask != 0)
