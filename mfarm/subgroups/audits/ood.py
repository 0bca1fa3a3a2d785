"""How well a model tells its own kind of image from others, and whose valid images it turns away."""

import math
from pathlib import Path

import numpy as np
import pandas as pd

from mfarm.core.errors import InputError, counted, listed
from mfarm.disparity.intervals import Codes
from mfarm.disparity.series import Floats
from mfarm.subgroups.audits.breakdown import Breakdown, by_group, conclude, means, measure
from mfarm.subgroups.inputs import predictions
from mfarm.subgroups.inputs.columns import PATIENTS, JoinedColumn
from mfarm.subgroups.inputs.groups import Attribute, make_patients
from mfarm.subgroups.inputs.image_table import ImageTable
from mfarm.subgroups.inputs.scores import class_key, pick
from mfarm.subgroups.output import Audit
from mfarm.subgroups.results import AuditNotes, ResultDetails
from mfarm.subgroups.settings import OodSettings
from mfarm.subgroups.stats.bootstrap import Subset
from mfarm.subgroups.stats.estimators import Bools, Means, auc_of
from mfarm.subgroups.stats.statistic import average
from mfarm.tables.values import DOT_CODES

MEAN, INSIDE = "mean of the sets", "in distribution"
_DATASETS = ("dataset", "source", "set", "domain")
_VALIDATION = ("val", "valid", "validation", "dev", "calibration")
_FEW_TO_SET = 20
_TRAINING = ("train", "training")


def ood_table(path: Path, settings: OodSettings) -> Audit:
    whole = ImageTable.open(path, settings, expected=(*_DATASETS, "split", *predictions.HEADERS))
    notes, column = whole.notes, whole.column("dataset", settings.dataset, _DATASETS)
    if column is None:
        raise whole.missing_column("of data set names", "dataset", fix="Name it with --dataset. ")
    sets = column.text().to_numpy()
    column.refuse(np.isin(sets, ["", *DOT_CODES]), "names no data set")
    spellings = {class_key(name): name for name in reversed(pd.unique(sets))}
    column.refuse(~np.isin(sets, list(spellings.values())), "is an earlier data set's name, spelt otherwise")
    reserved = np.isin(sets, [MEAN, INSIDE]) & (sets != settings.in_distribution)
    column.refuse(reserved, "is the name of a result. Rename it")
    validation, test = _splits(whole)
    known_set = _in_distribution(sets, validation, settings.in_distribution, notes)
    names, scores = _scores(whole, settings)
    missing = np.isnan(scores).any(axis=1) & (test | validation)
    notes.leave_out("missing_scores", whole.ids[missing], "row", "with no score")
    validation, test = validation & ~missing & (sets == known_set), test & ~missing
    inside, others = test & (sets == known_set), [name for name in pd.unique(sets[test]) if name != known_set]
    if not inside.any() or not others:
        raise InputError(f"{path} needs test rows of {known_set!r}, and of at least one other data set.")
    accepted, details = _accept(whole, names, scores, validation, inside, settings)
    attributes, patients = _groups(whole, inside, test)
    largest, results, rejections = scores.max(axis=1), [], (~accepted).astype(np.float64)
    for name in others:
        outside = test & (sets == name)
        both = inside | outside
        auc = auc_of(inside[both], largest[both], patients[both])
        rejected = Means({"specificity": rejections[outside]}, patients[outside])
        results.append(Breakdown(name, Subset(patients[outside], [auc, rejected])))
    rows = np.flatnonzero(inside)
    valid = by_group(INSIDE, means({"rejected": rejections}, patients), rows, attributes)
    valid.overall = means({"sensitivity": 1 - rejections, "rejected": rejections}, patients)(rows)
    valid.details = details
    measure([*results, valid], patients, settings)
    mean = Subset(patients[test & ~inside])
    mean.statistics = {m: average([r.overall.statistics[m] for r in results]) for m in ("auc", "specificity")}
    if mean.statistics["auc"].value < 0.5:
        message = "The mean AUC is under 0.5. If the score is a distance, pass --higher-is-ood."
        if len(names) > 1:
            message = "The other sets score higher than the model's own."
        notes.warn("worse_than_chance", message)
    return conclude("ood", [*results, Breakdown(MEAN, mean), valid], settings, notes)


def _splits(table: ImageTable) -> tuple[Bools, Bools]:
    """The validation rows, and the test rows."""
    column = table.column("split", None, ("split",))
    split = column.text().str.lower() if column else pd.Series([""] * len(table.ids))
    if column:
        column.refuse(~split.isin([*_VALIDATION, *_TRAINING, "test", ""]), "is not train, val or test")
    if column and (blank := (split == "").sum()):
        table.notes.say(f"Taken for test rows: {counted(blank, 'row')} with no split.")
    if training := split.isin(_TRAINING).sum():
        table.notes.say(f"Not used: {counted(training, 'training row')}.")
    return split.isin(_VALIDATION).to_numpy(), split.isin(["test", ""]).to_numpy()


def _in_distribution(sets: np.ndarray, validation: Bools, named: str | None, notes: AuditNotes) -> str:
    known, validated = list(pd.unique(sets)), list(pd.unique(sets[validation]))
    if named:
        (chosen,) = pick([named], known, "data set")
    elif len(validated) == 1:
        chosen = validated[0]
    else:
        raise InputError(
            f"Say which data set the model is meant for, with --in-distribution: {listed(known, most=20)}."
        )
    notes.inputs["in_distribution"] = chosen
    notes.say(f"In distribution: {chosen}{'' if named else ', the only set with validation rows'}.")
    if unused := np.count_nonzero(validation & (sets != chosen)):
        notes.say(f"Not used: {counted(unused, 'validation row')} of other sets.")
    return chosen


def _scores(table: ImageTable, settings: OodSettings) -> tuple[dict[str, JoinedColumn], Floats]:
    columns = predictions.score_columns(table, settings.score)
    if settings.higher_is_ood and len(columns) > 1:
        raise InputError(
            "--higher-is-ood is for one column of scores, such as a distance. Name it with --score."
        )
    scores = np.column_stack([column.numbers() for column in columns.values()])
    which = "the largest of a row's scores" if len(columns) > 1 else "the score"
    table.notes.say(
        f"AUC ranks on {which}; {'lower' if settings.higher_is_ood else 'higher'} is in distribution."
    )
    return columns, -scores if settings.higher_is_ood else scores


def _accept(
    table: ImageTable,
    columns: dict[str, JoinedColumn],
    scores: Floats,
    validation: Bools,
    inside: Bools,
    settings: OodSettings,
) -> tuple[Bools, ResultDetails]:
    """Which rows are taken for in distribution, and at what thresholds."""
    notes, share, sign = table.notes, f"{100 * settings.tpr:g}%", -1 if settings.higher_is_ood else 1
    if settings.threshold is None and len(columns) > 1 and validation.any():
        known = table.take(validation)
        if not predictions.has_labels(known, columns, settings.label):
            known = known.with_metadata()
        labels = predictions.read_labels(known, columns, settings.label, None)
        positives = {name: scores[known.rows[labels[name] == 1], at] for at, name in enumerate(columns)}
        silent = [name for name, class_scores in positives.items() if not len(class_scores)]
        if silent:
            notes.warn("no_vote", f"No validation row has {listed(silent)}, so there is no vote from there.")
        _warn_of_few(
            [name for name, class_scores in positives.items() if 0 < len(class_scores) < _FEW_TO_SET], notes
        )
        limits = {
            name: _threshold_accepting(class_scores, settings.tpr)
            for name, class_scores in positives.items()
            if len(class_scores)
        }
        notes.say(
            f"Voting: an image is accepted if any class reaches its threshold for a validation TPR of {share}."
        )
        votes = scores >= [limits.get(name, np.inf) for name in columns]
        return np.asarray(votes.any(axis=1)), ResultDetails(thresholds=limits)
    largest = scores.max(axis=1)
    if settings.threshold is not None:
        threshold = sign * settings.threshold
    elif validation.any():
        threshold = _threshold_accepting(largest[validation], settings.tpr)
        if validation.sum() < _FEW_TO_SET:
            _warn_of_few(["the score"], notes)
        notes.say(f"The threshold accepts {share} of the validation images.")
    else:
        threshold = _threshold_accepting(largest[inside], settings.tpr)
        message = f"With no validation rows there is no voting, and the threshold accepts {share} of the test images."
        notes.warn("no_validation", message)
    return largest >= threshold, ResultDetails(threshold=sign * threshold)


def _warn_of_few(names: list[str], notes: AuditNotes) -> None:
    if names:
        message = f"Under {_FEW_TO_SET} validation rows set the threshold for {listed(names)}, so it may be far off."
        notes.warn("few_validation_rows", message)


def _threshold_accepting(scores: Floats, share: float) -> float:
    """The highest threshold that at least `share` of the scores reach."""
    return float(np.sort(scores)[-math.ceil(share * len(scores) - 1e-9)])


def _groups(whole: ImageTable, inside: Bools, test: Bools) -> tuple[list[Attribute], Codes]:
    """The attributes and patients of all rows. Only the valid images need be in the metadata."""
    table = whole.take(inside).with_metadata(fate="are in no group")
    attributes = []
    for attribute in table.attributes(required=bool(table.settings.metadata)):
        codes = np.full(len(inside), -1, dtype=attribute.codes.dtype)
        codes[table.rows] = attribute.codes
        attributes.append(Attribute(attribute.name, codes, attribute.groups))
    names = table.patient_ids()
    if names is not None:
        patient_column = whole.find([whole.settings.patient] if whole.settings.patient else PATIENTS)
        names = (
            patient_column.text() if patient_column else names.set_axis(table.rows).reindex(range(len(test)))
        )
    patients = np.zeros(len(inside), dtype=np.intp)
    names = None if names is None else names[test]
    patients[test] = make_patients(names, int(test.sum()), table.settings.resamples, table.notes)
    return attributes, patients
