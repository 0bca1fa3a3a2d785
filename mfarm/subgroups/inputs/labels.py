"""Which column of `y_score` goes with which label of `y_true`."""

from typing import Any

import numpy as np
import pandas as pd

from mfarm.disparity.series import Floats
from mfarm.errors import InputError, listed
from mfarm.subgroups.inputs import scores as s
from mfarm.subgroups.inputs.arrays import numbers
from mfarm.subgroups.notes import Notes

Columns = dict[str, Floats]


def pair_labels(
    truth: pd.DataFrame, scores: pd.DataFrame, pos_label: object, ids: "pd.Index[Any]", notes: Notes
) -> tuple[Columns, Columns, bool]:
    """Labels and scores by finding, and whether the findings are classes that exclude each other."""
    columns = [numbers(column, "y_score", ids) for _, column in scores.items()]
    if truth.shape[1] > 1:
        return _multi_label(truth, scores, columns, pos_label)
    values = truth.iloc[:, 0]
    if len(columns) == 1:
        name = "positive" if pos_label is None else s.class_name(pos_label)
        return {name: s.binary_labels(values, pos_label, what="y_true")}, {name: columns[0]}, False
    codes, present = s.class_names(values)
    classes = _named(scores, present) or _sorted_classes(values, present, len(columns), notes)
    wanted = classes
    if pos_label is not None:
        wanted = s.pick([s.class_name(pos_label)], classes, "positive label")
    elif len(classes) == 2 and all(map(s.is_yes_or_no, classes)):
        wanted = [classes[int(s.binary_labels(pd.Series(classes), None, what="y_true").argmax())]]
    labels = {name: np.array([*(float(own == name) for own in present), np.nan])[codes] for name in wanted}
    return labels, dict(zip(classes, columns, strict=True)), True


def _headers(frame: pd.DataFrame) -> list[str] | None:
    """Without their prob_ or logit_. None for an array's."""
    if frame.columns.equals(pd.RangeIndex(frame.shape[1])):
        return None
    headers = [(s.split_header(name) or ("", name))[1] for name in map(s.class_name, frame.columns)]
    if len(set(headers)) < len(headers):
        raise InputError(f"Two columns have one name: {listed(headers, most=30)}.")
    return headers


def _named(scores: pd.DataFrame, wanted: list[str]) -> list[str] | None:
    """The columns' names in the spelling of `wanted`, if they have names."""
    if (headers := _headers(scores)) is None:
        return None
    spelt = {s.class_key(name): name for name in wanted}
    if lacking := spelt.keys() - set(map(s.class_key, headers)):
        raise InputError(
            f"y_score has the columns {listed(headers)}, and none for {listed(spelt[key] for key in lacking)}. Name "
            "them after the labels, or pass .to_numpy() to pair them by order."
        )
    return [spelt.get(s.class_key(header), header) for header in headers]


def _sorted_classes(values: "pd.Series[Any]", present: list[str], count: int, notes: Notes) -> list[str]:
    if isinstance(values.dtype, pd.CategoricalDtype):  # scikit-learn sorts the values, not the categories
        present = s.class_names(values.astype(object))[1]
    places = [str(place) for place in range(count)]
    if len(present) != count and not ("0" in present and set(present) <= set(places)):
        raise InputError(
            f"y_score has {count} columns, but y_true has {len(present)} classes: {listed(present)}. Pass a DataFrame "
            "with the classes as its columns, or only the column of pos_label."
        )
    classes = present if len(present) == count else places
    notes.say(f"The columns of y_score are taken for the classes {listed(classes, most=30)}, in that order.")
    return classes


def _multi_label(
    truth: pd.DataFrame, scores: pd.DataFrame, columns: list[Floats], pos_label: object
) -> tuple[Columns, Columns, bool]:
    if truth.shape[1] != len(columns):
        raise InputError(f"y_true has {truth.shape[1]} columns, but y_score has {len(columns)}.")
    named = _headers(truth)
    names = named or _headers(scores) or [str(place) for place in range(len(columns))]
    labels = {
        name: s.binary_labels(column, None, what=f"y_true's column {name}")
        for name, (_, column) in zip(names, truth.items(), strict=True)
    }
    exclusive = bool((np.sum([label == 1 for label in labels.values()], axis=0) == 1).all())
    if pos_label is not None:
        labels = {name: labels[name] for name in s.pick([s.class_name(pos_label)], names, "positive label")}
    order = (named and _named(scores, names)) or names
    return labels, dict(zip(order, columns, strict=True)), exclusive
