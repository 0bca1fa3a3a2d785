"""The public functions: whole audits of arrays, and single numbers in the style of `sklearn.metrics`."""

import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mfarm.core.errors import InputError, listed
from mfarm.core.terminal import visible
from mfarm.subgroups.audits.classify import classify
from mfarm.subgroups.audits.segment import segment, warn_of_missing
from mfarm.subgroups.inputs import arrays, masks
from mfarm.subgroups.inputs.arrays import pair_labels
from mfarm.subgroups.inputs.groups import make_attribute, make_attributes, make_patients
from mfarm.subgroups.inputs.scores import make_findings
from mfarm.subgroups.output import Audit
from mfarm.subgroups.results import AttributeResult, AuditNotes, Figure, named_rows
from mfarm.subgroups.settings import ClassifySettings, ScoreType, SegmentSettings

BinsByAttribute = Mapping[str, int | Sequence[float]]


def evaluate(
    y_true: Any,
    y_score: Any,
    sensitive_features: Any,
    *,
    pos_label: object = None,
    patient_ids: Any = None,
    score_type: ScoreType = "auto",
    threshold: float | Mapping[str, float] | None = None,
    bins: BinsByAttribute | None = None,
    intersectional: bool = False,
    shortcut: Any = None,
    resamples: int = 1000,
    seed: int = 0,
) -> Audit:
    """Computes a classifier's AUC, precision, calibration, TPR and TNR by group, with gaps, intervals and a verdict.

    Args:
        y_true: A label for each sample, or a column of labels for each finding.
        y_score: One column, a column for each class in sorted order, or one for each column of `y_true`.
        sensitive_features: One attribute, such as sex, or a DataFrame or dict of several.
        pos_label: The class to set against the rest.
        patient_ids: Each sample's patient, which the intervals resample. By default each sample is a patient.
        score_type: What the scores are; "auto" goes by their range.
        threshold: Yes at or above this probability, or one for each finding. By default, that of the best F1.
        bins: For an attribute, its cut points or its number of quantiles.
        intersectional: Also cross the attributes.
        shortcut: An attribute that splits only the positives, such as a chest drain.
        resamples: How often patients are resampled; 0 leaves the intervals out.
        seed: Seeds the resampling.
    """
    if y_true is None or y_score is None:
        raise InputError("evaluate needs both y_true and y_score.")
    shared = {"bins": bins, "intersectional": intersectional, "resamples": resamples, "seed": seed}
    options = shared | {"score_type": score_type, "threshold": threshold}
    settings, notes = ClassifySettings.pick(options, source="evaluate"), AuditNotes()
    inputs = {"y_true": y_true, "y_score": y_score, "patient_ids": patient_ids, "shortcut": shortcut}
    given = arrays.Arrays(sensitive_features, notes, **inputs)
    ids, frames = given.ids, given.frames
    labels, scores, wanted = pair_labels(frames["y_true"], frames["y_score"], pos_label, ids, notes)
    findings = make_findings(labels, scores, wanted, score_type=settings.score_type, notes=notes, ids=ids)
    split, attributes = given.optional("shortcut"), make_attributes(given.features, settings, notes, ids)
    by_shortcut = None if split is None else make_attribute("shortcut", split, None, AuditNotes(), ids)
    patients = make_patients(given.optional("patient_ids"), len(ids), settings.resamples, notes)
    return classify(findings, attributes, by_shortcut, patients, settings, notes)


def evaluate_segmentation(
    sensitive_features: Any,
    *,
    dice: Any = None,
    pred_masks: Any = None,
    true_masks: Any = None,
    patient_ids: Any = None,
    mask_label: int | None = None,
    mask_threshold: float | None = None,
    bins: BinsByAttribute | None = None,
    intersectional: bool = False,
    resamples: int = 1000,
    seed: int = 0,
) -> Audit:
    """Computes the mean Dice by group, its gap and equity-scaled Dice, with intervals and a verdict.

    Args:
        sensitive_features, patient_ids, bins, intersectional, resamples, seed: As in `evaluate`.
        dice: A Dice score for each sample, in place of masks.
        pred_masks, true_masks: An array, tensor or path for each sample.
        mask_label: The class to score. By default, all but 0.
        mask_threshold: Count predicted values from this one up. For probabilities, 0.5 by default.
    """
    if not (pred_masks is None) == (true_masks is None) == (dice is not None):
        raise InputError("Give either dice, or both pred_masks and true_masks.")
    shared = {"bins": bins, "intersectional": intersectional, "resamples": resamples, "seed": seed}
    options = shared | {"mask_label": mask_label, "mask_threshold": mask_threshold}
    settings = SegmentSettings.pick(options, source="evaluate_segmentation")
    notes, stacks = AuditNotes(), {"pred_masks": pred_masks, "true_masks": true_masks}
    boxed = {name: _one_a_row(stack, name) for name, stack in stacks.items() if stack is not None}
    given = arrays.Arrays(sensitive_features, notes, dice=dice, patient_ids=patient_ids, **boxed)
    attributes = make_attributes(given.features, settings, notes, given.ids)
    if dice is None:
        scores = masks.dice_scores(zip(*map(given.column, stacks), strict=True), given.ids, settings, notes)
    else:
        scores = arrays.numbers(given.column("dice"), "dice", given.ids)
        outside = given.ids[(scores < 0) | (scores > 1)]
        if len(outside):
            raise InputError(f"dice is not between 0 and 1 in {len(outside):,} rows: {listed(outside)}.")
        warn_of_missing(scores, given.ids, notes)
    patients = make_patients(given.optional("patient_ids"), len(given.ids), settings.resamples, notes)
    return segment(scores, attributes, patients, settings, notes)


def auc_gap(
    y_true: Any,
    y_score: Any,
    *,
    sensitive_features: Any,
    pos_label: object = None,
    score_type: ScoreType = "auto",
    bins: BinsByAttribute | None = None,
) -> float:
    """Computes the highest AUC of any group − the lowest. 0 is fair.

    Several attributes are crossed into one. Whatever is left out raises a UserWarning, and the result is NaN where
    there are no two groups to compare.

    Args:
        y_true, y_score, sensitive_features, pos_label, score_type, bins: As in `evaluate`, for one class or finding.
    """
    audit = _classified(y_true, y_score, sensitive_features, score_type, pos_label=pos_label, bins=bins)
    return _value(_comparison(audit).gaps.get("auc"))


def worst_group_auc(
    y_true: Any,
    y_score: Any,
    *,
    sensitive_features: Any,
    pos_label: object = None,
    score_type: ScoreType = "auto",
    bins: BinsByAttribute | None = None,
) -> float:
    """Computes the lowest AUC of any group. 0.5 is chance, and 1 is best.

    Args:
        y_true, y_score, sensitive_features, pos_label, score_type, bins: As in `auc_gap`.
    """
    audit = _classified(y_true, y_score, sensitive_features, score_type, pos_label=pos_label, bins=bins)
    return _value(_comparison(audit).worst.get("auc"))


def equalized_odds_score(
    y_true: Any,
    y_score: Any,
    *,
    sensitive_features: Any,
    pos_label: object = None,
    score_type: ScoreType = "auto",
    threshold: float | None = None,
    bins: BinsByAttribute | None = None,
) -> float:
    """Computes 1 − (TPR gap + TNR gap) ÷ 2, where a gap is the highest of any group − the lowest. 1 is fair.

    Args:
        y_true, y_score, sensitive_features, pos_label, score_type, bins: As in `auc_gap`.
        threshold: Yes at or above this probability. By default, that of the best F1.
    """
    options = {"pos_label": pos_label, "bins": bins, "threshold": threshold}
    audit = _classified(y_true, y_score, sensitive_features, score_type, **options)
    return _value(_comparison(audit, unwarned="hard_predictions").summary.get("equalized_odds_score"))


def dice_gap(
    first: Any = None,
    second: Any = None,
    /,
    *,
    sensitive_features: Any,
    dice: Any = None,
    true_masks: Any = None,
    pred_masks: Any = None,
    mask_label: int | None = None,
    mask_threshold: float | None = None,
    bins: BinsByAttribute | None = None,
) -> float:
    """Computes the highest mean Dice of any group − the lowest. 0 is fair.

    Args:
        first, second: `dice` alone, or `true_masks` and `pred_masks` as a scorer passes them.
        dice, true_masks, pred_masks, mask_label, mask_threshold: As in `evaluate_segmentation`.
        sensitive_features, bins: As in `auc_gap`.
    """
    if first is not None and not (dice is None and true_masks is None and pred_masks is None):
        raise InputError("Give the scores or the masks either by position or by name.")
    if second is not None:
        true_masks, pred_masks = first, second
    elif first is not None:
        dice = first
    inputs = {"dice": dice, "true_masks": true_masks, "pred_masks": pred_masks}
    options: dict[str, Any] = {"mask_label": mask_label, "mask_threshold": mask_threshold, "bins": bins}
    options["intersectional"] = len(arrays.by_name(sensitive_features)) > 1
    audit = evaluate_segmentation(sensitive_features, resamples=0, **inputs, **options)
    return _value(_comparison(audit).gaps.get("dice"))


def _classified(y_true: Any, y_score: Any, features: Any, score_type: ScoreType, **options: Any) -> Audit:
    if score_type == "auto" and options.get("threshold") is None and arrays.is_one_column(y_score):
        score_type = "rank"  # only the order matters here, so a decision function of any range will do
    options |= {"score_type": score_type, "intersectional": len(arrays.by_name(features)) > 1}
    return evaluate(y_true, y_score, features, resamples=0, **options)


def _comparison(audit: Audit, *, unwarned: str = "one_decision") -> AttributeResult:
    """The last attribute, which crosses any others. Warnings that bear on the number become Python's."""
    result, *others = audit._result.results.values()
    if others:
        raise InputError("One number needs one class or finding. Pick it with pos_label, or call evaluate.")
    for warning in audit._result.warnings:
        if warning.code not in ("inert_model", unwarned):
            rows = f" Rows: {named_rows(warning.ids, warning.reasons)}." if warning.ids else ""
            warnings.warn(visible(warning.message + rows), stacklevel=3)
    return list(result.attributes.values())[-1]


def _value(figure: Figure | None) -> float:
    return figure.value if figure else math.nan


def _one_a_row(stack: Any, name: str) -> Any:
    if isinstance(stack, pd.Series):
        return stack
    if isinstance(stack, str | Mapping | pd.DataFrame) or not hasattr(stack, "__len__"):
        raise InputError(
            f"{name} needs a mask or a path for each sample, in a list, Series or stacked array."
        )
    return np.fromiter(stack, dtype=object, count=len(stack))
