"""Python's lists, arrays, pandas objects and tensors, paired row by row, and their labels with their scores."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from mfarm.core.errors import InputError, listed
from mfarm.disparity.series import Floats
from mfarm.subgroups.inputs import scores as s
from mfarm.subgroups.results import AuditNotes

_FEATURES = "sensitive_features"

FloatsByFinding = dict[str, Floats]


def to_array(values: Any) -> Any:
    """Knows a tensor by its methods, so that torch is never imported."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        return (values.double() if values.is_floating_point() else values).numpy()
    if isinstance(values, np.ma.MaskedArray):
        return np.where(values.mask, None, values.data)  # type: ignore[call-overload]
    if isinstance(values, list | tuple) and values and hasattr(values[0], "detach"):
        return np.array([to_array(value) for value in values])
    array = np.asarray(values)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))  # pandas needs that


class Arrays:
    """The attributes and the other arguments of a call, with their rows in one order."""

    def __init__(self, sensitive_features: Any, notes: AuditNotes, **others: Any) -> None:
        keys = {
            f"{_FEATURES}[{name!r}]": (name, feature) for name, feature in by_name(sensitive_features).items()
        }
        given = {name: values for name, values in others.items() if values is not None}
        given |= {key: values for key, (_, values) in keys.items()}
        frames = {name: _frame(values, name) for name, values in given.items()}
        if len({len(frame) for frame in frames.values()}) > 1 or not len(next(iter(frames.values()))):
            lengths = ", ".join(f"{name} has {len(frame):,}" for name, frame in frames.items())
            hint = ""
            if isinstance(sensitive_features, dict):
                hint = " Cross-validation cannot split a dict, so use a DataFrame."
            raise InputError(f"Every input needs one row for each sample, but {lengths}.{hint}")
        indexed = [name for name, values in given.items() if isinstance(values, pd.Series | pd.DataFrame)]
        ids = frames[indexed[0] if indexed else next(iter(frames))].index
        for name in indexed[1:]:
            if not frames[name].index.equals(ids):
                _check_reorder(
                    indexed[0], ids, name, frames[name].index, [n for n in given if n not in indexed]
                )
                frames[name] = frames[name].loc[ids]
                notes.say(f"{name} was put in the order of the index of {indexed[0]}.")
        self.ids, self.frames = ids, {name: frame.reset_index(drop=True) for name, frame in frames.items()}
        self.features = {name: self.column(key) for key, (name, _) in keys.items()}

    def column(self, name: str) -> "pd.Series[Any]":
        width = self.frames[name].shape[1]
        if width != 1:
            raise InputError(f"{name} needs one value for each sample, not {width}.")
        return self.frames[name].iloc[:, 0]

    def optional(self, name: str) -> "pd.Series[Any] | None":
        return self.column(name) if name in self.frames else None


def is_one_column(values: Any) -> bool:
    return _frame(values, "y_score").shape[1] == 1


def numbers(values: "pd.Series[Any]", name: str, ids: "pd.Index[Any]") -> Floats:
    """The values as floats, with NaN where one is missing."""
    found: Floats = pd.to_numeric(values, errors="coerce").to_numpy(dtype=np.float64, na_value=np.nan)
    bad = values.notna().to_numpy() & ~np.isfinite(found)
    if bad.any():
        raise InputError(f"{name} is not a finite number in {bad.sum():,} rows: {listed(ids[bad])}.")
    return found


def by_name(features: Any) -> dict[str, Any]:
    if isinstance(features, pd.Series):
        return {"group" if features.name is None else str(features.name): features}
    if isinstance(features, pd.DataFrame | Mapping):
        named = [(str(name), values) for name, values in features.items()]
    else:
        frame = _frame(features, _FEATURES)
        names = (
            ["group"] if frame.shape[1] == 1 else [f"group {place + 1}" for place in range(frame.shape[1])]
        )
        named = [(name, column.array) for name, (_, column) in zip(names, frame.items(), strict=True)]
    if not named or len(dict(named)) < len(named):
        raise InputError(f"{_FEATURES} needs one or more attributes, each with a name of its own.")
    return dict(named)


def _frame(values: Any, name: str) -> pd.DataFrame:
    if isinstance(values, pd.DataFrame) and values.shape[1]:
        return values
    if isinstance(values, pd.Series):
        return values.to_frame()
    if isinstance(values, pd.api.extensions.ExtensionArray):
        return pd.DataFrame({0: values})
    try:
        array = to_array(values)
    except ValueError:
        raise InputError(f"The rows of {name} differ in length.") from None
    if array.dtype.kind == "U" and isinstance(values, list | tuple):
        array = np.array(values, dtype=object)  # or a NaN among words would become the word "nan"
    if array.ndim not in (1, 2) or 0 in array.shape[1:]:
        raise InputError(
            f"{name} needs a value or a row of values for each sample; its shape is {array.shape}."
        )
    return pd.DataFrame(array, dtype=object if array.dtype.kind in "OUS" else None)


def _check_reorder(
    first: str, ids: "pd.Index[Any]", name: str, other_ids: "pd.Index[Any]", bare: list[str]
) -> None:
    """Rows are paired by label only where that cannot be wrong."""
    if not (ids.is_unique and other_ids.is_unique and other_ids.isin(ids).all()):
        reason = "their labels are not the same unique ones"
    elif bare:
        reason = f"{bare[0]} has no index to say which of the two orders it follows"
    elif any(index.equals(pd.RangeIndex(len(index))) for index in (ids, other_ids)):
        reason = "one is 0, 1, 2, …, which may be the rows' labels or only their positions"
    else:
        return
    raise InputError(
        f"{first} and {name} have different indexes, and {reason}. To pair by label, put them in one order with "
        ".loc[other.index]. To pair by position, pass .to_numpy()."
    )


def pair_labels(
    truth: pd.DataFrame, scores: pd.DataFrame, pos_label: object, ids: "pd.Index[Any]", notes: AuditNotes
) -> tuple[FloatsByFinding, FloatsByFinding, list[str]]:
    """Labels and scores by finding, and the findings to audit."""
    values = truth.iloc[:, 0]
    if truth.shape[1] == scores.shape[1] == 1:
        name = s.POSITIVE if pos_label is None else s.class_name(pos_label)
        label, decided = s.binary_labels(values, pos_label, what="y_true"), scores.iloc[:, 0]
        score = s.named_decisions(decided, values, pos_label, notes)
        return {name: label}, {name: numbers(decided, "y_score", ids) if score is None else score}, [name]
    columns = [numbers(column, "y_score", ids) for _, column in scores.items()]
    if truth.shape[1] > 1:
        labels, order = _multi_label(truth, scores)
    else:
        codes, present = s.class_names(values)
        order = _named(scores, present) or _sorted_classes(values, present, len(columns), notes)
        labels = {name: s.by_class([found == name for found in present], codes) for name in order}
    return labels, dict(zip(order, columns, strict=True)), s.classes_to_audit(list(labels), pos_label)


def _headers(frame: pd.DataFrame) -> list[str] | None:
    """The columns' names without their prob_ or logit_. None for an array's."""
    if frame.columns.equals(pd.RangeIndex(frame.shape[1])):
        return None
    headers = [(s.split_header(name) or ("", name))[1] for name in map(s.class_name, frame.columns)]
    if len(set(headers)) < len(headers):
        raise InputError(f"Two columns have one name: {listed(headers, most=30)}.")
    return headers


def _named(scores: pd.DataFrame, wanted: list[str]) -> list[str] | None:
    """The columns' names in the spelling of `wanted`, if they have names."""
    headers = _headers(scores)
    if headers is None:
        return None
    spelt = {s.class_key(name): name for name in wanted}
    lacking = spelt.keys() - set(map(s.class_key, headers))
    if lacking:
        raise InputError(
            f"y_score has the columns {listed(headers)}, and none for {listed(spelt[key] for key in lacking)}. Name "
            "them after the labels, or pass .to_numpy() to pair them by order."
        )
    return [spelt.get(s.class_key(header), header) for header in headers]


def _sorted_classes(values: "pd.Series[Any]", present: list[str], count: int, notes: AuditNotes) -> list[str]:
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


def _multi_label(truth: pd.DataFrame, scores: pd.DataFrame) -> tuple[FloatsByFinding, list[str]]:
    """The labels, and the finding of each column of scores."""
    if truth.shape[1] != scores.shape[1]:
        raise InputError(f"y_true has {truth.shape[1]} columns, but y_score has {scores.shape[1]}.")
    named, scored = _headers(truth), _headers(scores)
    places = [str(place) for place in range(scores.shape[1])]
    names = named or scored or places
    if not (named and scored) and names != places and set(names) == set(places):
        raise InputError(
            "The numbered columns of y_true and y_score are in different orders. Put them in one order."
        )
    labels = {
        name: s.binary_labels(column, None, what=f"y_true's column {name}")
        for name, (_, column) in zip(names, truth.items(), strict=True)
    }
    return labels, (named and _named(scores, names)) or names
