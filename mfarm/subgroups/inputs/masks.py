"""Reading predicted and reference masks, and the Dice between them."""

from collections import defaultdict
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mfarm.core.errors import InputError, counted, missing_extra
from mfarm.disparity.series import Floats
from mfarm.subgroups.inputs.arrays import to_array
from mfarm.subgroups.results import AuditNotes, named_rows
from mfarm.subgroups.settings import SegmentSettings
from mfarm.subgroups.stats.estimators import Bools

SUFFIXES = (".npy", ".npz", ".png", ".tif", ".tiff", ".bmp", ".gif", ".jpg", ".jpeg", ".nii", ".nii.gz")
_MOST_CLASSES = 16
_LEFT_OUT = {
    "unreadable_masks": "with a mask that is missing or cannot be read",
    "mask_shapes": "whose two masks differ in shape",
    "mask_values": "with a mask of grey levels, logits or NaN; --mask-threshold or --mask-label says what to count",
}
_COUNTED = {
    "empty_masks": "two empty masks, which count as Dice 1",
    "empty_predictions": "an empty prediction, which scores 0. If that is a surprise, check any mask option",
    "empty_references": "a prediction for an empty reference, which scores 0",
    "inverted_masks": "a mask whose every corner is foreground. Check that 0 is the background, and any threshold",
    "several_classes": "a mask of several classes, all counted as one; --mask-label picks one",
    "mask_channels": "a mask with a channel for each class, of which the first is taken for the background",
    "mask_geometry": "NIfTI headers that place the two masks differently; they were compared voxel by voxel",
}


class _UnusableMaskError(Exception):
    """Carries a warning's code, and what was wrong."""


def dice_scores(
    pairs: Iterable[tuple[Any, Any]], ids: "pd.Index[Any]", settings: SegmentSettings, notes: AuditNotes
) -> Floats:
    """2 |A ∩ B| ÷ (|A| + |B|) for each (predicted, reference) pair. 0 is no overlap, and NaN a pair left out."""
    label, threshold = settings.mask_label, settings.mask_threshold
    scores, flagged, reasons = [], defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for name, (predicted, reference) in zip(ids, pairs, strict=True):
        remarks: set[str] = set()
        try:
            scores.append(_dice(predicted, reference, label, threshold, remarks))
        except _UnusableMaskError as error:
            scores.append(np.nan)
            remarks = {error.args[0]}
            reasons[error.args[0]].append(error.args[1])
        for code in remarks:
            flagged[code].append(str(name))
    if np.isnan(scores).all():
        found = (
            f"{counted(len(flagged_ids), 'row')} {_LEFT_OUT[c]}: {named_rows(flagged_ids, reasons[c])}"
            for c, flagged_ids in flagged.items()
        )
        raise InputError(f"No pair of masks can be compared. {'. '.join(found)}.")
    if len(flagged.get("empty_masks", ())) == len(scores) and label is not None:
        raise InputError(
            f"No mask has the value {label}. Leave out --mask-label for masks of one class, as in 0 and 255."
        )
    for code, names in sorted(flagged.items()):
        rows = counted(len(names), "row")
        message = (
            f"Left out {rows} {_LEFT_OUT[code]}." if code in _LEFT_OUT else f"In {rows}: {_COUNTED[code]}."
        )
        notes.warn(code, message, names, reasons[code])
    return np.array(scores)


def _dice(first: Any, second: Any, label: int | None, threshold: float | None, remarks: set[str]) -> float:
    predicted, reference = _load_pair(first, second, remarks)
    # A threshold is for the model's output; a reference needs it only if it has grey levels too.
    a = _foreground(predicted, label, threshold, remarks)
    graded = threshold is not None and _is_graded(reference)
    b = _foreground(reference, label, threshold if graded else None, remarks)
    if a.shape != b.shape:
        raise _UnusableMaskError("mask_shapes", f"{a.shape} against {b.shape}")
    if any(mask[np.ix_(*[[0, -1]] * mask.ndim)].all() for mask in (a, b) if mask.ndim):
        remarks.add("inverted_masks")
    if not (a.any() and b.any()):
        remarks.add("empty_references" if a.any() else "empty_predictions" if b.any() else "empty_masks")
    size = np.count_nonzero(a) + np.count_nonzero(b)
    return float(2 * np.count_nonzero(a & b) / size) if size else 1.0


def _channels(mask: Any) -> Any:
    """Channels first, if the mask is one-hot or a softmax. Its background would otherwise count as a match."""
    for axis in (0, -1) if mask.ndim > 2 else ():
        if mask.shape[axis] <= _MOST_CLASSES and np.allclose(mask.sum(axis=axis), 1, atol=0.01):
            return np.moveaxis(mask, axis, 0)
    return None


def _is_graded(mask: Any) -> bool:
    """Whether a mask has shades, and not a few classes. Counting all above 0 would take in every blurred edge."""
    values = pd.unique(mask.ravel()).astype(float)
    return len(values) > _MOST_CLASSES or bool(((values < 0) | (values != np.round(values))).any())


def _foreground(mask: Any, label: int | None, threshold: float | None, remarks: set[str]) -> Bools:
    channels = _channels(mask)
    if channels is not None:
        remarks.add("mask_channels")
        if threshold is not None and (label or 0) < len(channels):
            return np.asarray((1 - channels[0] if label is None else channels[label]) >= threshold)
        mask, threshold = channels.argmax(axis=0), None
    values = pd.unique(mask.ravel()).astype(float)
    if not len(values) or np.isnan(values).any():
        raise _UnusableMaskError("mask_values", "NaN or no pixels")
    is_class_map = (values == np.round(values)).all() and (threshold is None or not _is_graded(values))
    if label is not None and is_class_map:
        return np.asarray(mask == label)
    if threshold is not None:
        return np.asarray(mask >= threshold)
    if values.min() >= 0 and values.max() <= 1:
        return np.asarray(mask >= 0.5)
    if _is_graded(values):
        raise _UnusableMaskError(
            "mask_values", f"{len(values):,} values from {values.min():g} to {values.max():g}"
        )
    if np.count_nonzero(values) > 1:
        remarks.add("several_classes")
    return np.asarray(mask != 0)


def _load(mask: Any) -> Any:
    """An array, or a NIfTI image."""
    if not isinstance(mask, str | PathLike):
        try:
            array = to_array(mask)
        except ValueError:
            raise _UnusableMaskError("unreadable_masks", "rows of different lengths") from None
        if array.dtype.kind not in "biuf" or not array.ndim:
            raise _UnusableMaskError("unreadable_masks", "not an array of numbers")
        return array
    path = Path(mask)
    try:
        return _read(path)
    except ImportError:
        raise missing_extra("imaging", f"Reading {path.name}") from None
    except _UnusableMaskError:
        raise
    except Exception as error:  # each format's library has errors of its own
        why = "damaged" if path.is_file() else "no such file"
        raise _UnusableMaskError("unreadable_masks", f"{path}: {why}") from error


def _read(path: Path) -> Any:
    name = path.name.lower()
    if name.endswith((".npy", ".npz")):
        stored = np.load(path, allow_pickle=False)
        if isinstance(stored, np.ndarray):
            return _load(stored)
        with stored:
            if len(stored) != 1:
                raise _UnusableMaskError("unreadable_masks", f"{path}: {len(stored)} arrays")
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
    palette = page.convert("RGB").getcolors(_MOST_CLASSES) or ()
    if sum(any(colour) for _, colour in palette) > 1 and any(len(set(colour)) > 1 for _, colour in palette):
        shade = colours[..., :3] @ [65536, 256, 1]  # red and green are equally bright, and two classes
    return alpha if np.ptp(alpha) and not np.ptp(shade) else np.where(alpha > 0, shade, 0)


def _load_pair(first: Any, second: Any, remarks: set[str]) -> tuple[Any, Any]:
    """Two arrays or files, as arrays in one orientation."""
    predicted, reference = _load(first), _load(second)
    if hasattr(predicted, "affine") and hasattr(reference, "affine"):
        import nibabel

        closest: Any = nibabel.as_closest_canonical
        turned = closest(predicted), closest(reference)
        if np.allclose(turned[0].affine, turned[1].affine, atol=1e-2):
            predicted, reference = turned
        else:
            remarks.add("mask_geometry")
    arrays = [np.squeeze(to_array(getattr(mask, "dataobj", mask))) for mask in (predicted, reference)]
    return arrays[0], arrays[1]
