"""Attributes, such as sex or age, as a group for each row."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from mfarm.core.errors import InputError, counted, listed, unknown
from mfarm.disparity.intervals import Codes
from mfarm.subgroups.inputs.columns import is_among, whole_number
from mfarm.subgroups.results import AuditNotes
from mfarm.subgroups.settings import Bins, GroupSettings
from mfarm.tables.cells import cell_text, plain
from mfarm.tables.values import NULLS

KNOWN = {
    "sex": ("sex", "gender", "patient sex", "patient gender"),
    "age": ("age", "patient age", "age years", "age at study", "anchor age"),
    "race": ("race", "patient race", "primary race", "race ethnicity"),
    "ethnicity": ("ethnicity", "patient ethnicity"),
}
AGE_CUTS = (18, 25, 50, 65, 80)
_FEW_NUMBERS = 10  # so few are codes, as for age bands
_MOST_NUMBERS, _MOST_GROUPS, _OLDEST = 20, 200, 120
_ABBREVIATIONS = {"f": "female", "m": "male"}


@dataclass(frozen=True)
class Attribute:
    name: str
    codes: Codes  # each row's place in `groups`, or -1 where it is missing
    groups: list[str]

    def split(self, rows: Codes) -> Iterator[tuple[str, Codes]]:
        """Each group's share of `rows`, in their order."""
        codes = self.codes[rows]
        ends = np.cumsum(np.bincount(codes + 1, minlength=len(self.groups) + 1))
        return zip(self.groups, np.split(rows[np.argsort(codes, kind="stable")], ends[:-1])[1:], strict=True)


def factorize(values: "pd.Series[Any]", what: str, *, sort: bool) -> tuple[Any, Any]:
    try:
        return pd.factorize(values, sort=sort)
    except TypeError:
        raise InputError(
            f"{what} is a list or an array, where one value for each sample is needed."
        ) from None


def is_age(name: str) -> bool:
    return is_among(name, KNOWN["age"])


def group_key(text: str) -> str:
    """Equal for the spellings of one group."""
    return whole_number(unicodedata.normalize("NFKC", text).casefold().rstrip("."))


def many_numbers(distinct: Any) -> bool:
    sample = {whole_number(str(value)) for value in distinct[: 2 * _MOST_GROUPS]}
    numbers = sum(bool(re.fullmatch(r"[-+]?[\d.,]+([eE][-+]?\d+)?Y?", value)) for value in sample)
    return numbers > _FEW_NUMBERS and 2 * numbers > len(sample)


def make_attributes(
    columns: Mapping[str, "pd.Series[Any]"], settings: GroupSettings, notes: AuditNotes, ids: "pd.Index[Any]"
) -> list[Attribute]:
    bins = {plain(name): cuts for name, cuts in settings.bins.items()}
    for name in settings.bins:
        if not is_among(name, columns):
            raise unknown("attribute to bin", name, columns)
    found = [
        make_attribute(name, values, bins.get(plain(name)), notes, ids) for name, values in columns.items()
    ]
    if settings.intersectional:
        if len(found) < 2:
            raise InputError("An intersection needs two or more attributes.")
        found.append(intersect(found))
    return found


def make_attribute(
    name: str, values: "pd.Series[Any]", bins: Bins | None, notes: AuditNotes, ids: "pd.Index[Any]"
) -> Attribute:
    ordered = isinstance(values.dtype, pd.CategoricalDtype)
    codes, distinct = factorize(values, name, sort=ordered)
    numeric = many_numbers(distinct)
    if bins is None and numeric and is_age(name):
        bins = AGE_CUTS
    if bins is not None:
        attribute = _binned(name, values, bins, notes, ids)
    elif len(distinct) > (_MOST_NUMBERS if numeric and not ordered else _MOST_GROUPS):
        raise InputError(
            f"{name} has {len(distinct):,} different values, too many for groups. If they are numbers, bin them: "
            f'--bins "{name}=40,60" or "{name}=q4"; in Python, bins={{{name!r}: [40, 60]}}.'
        )
    else:
        attribute = _by_value(name, codes, [cell_text(value) for value in distinct], ordered, notes)
    missing = attribute.codes < 0
    if missing.any():
        message = f"{name} is missing in {counted(missing.sum(), 'row')}, which are in none of its groups."
        notes.warn("missing_attribute", message, ids[missing])
    return attribute


def intersect(attributes: list[Attribute]) -> Attribute:
    name = " & ".join(attribute.name for attribute in attributes)
    known = np.all([attribute.codes >= 0 for attribute in attributes], axis=0)
    shape = [max(len(attribute.groups), 1) for attribute in attributes]
    cells = np.ravel_multi_index([attribute.codes[known] for attribute in attributes], shape)
    present, places = np.unique(cells, return_inverse=True)
    if len(present) > _MOST_GROUPS:
        raise InputError(
            f"{name} has {len(present):,} groups, over the limit of {_MOST_GROUPS}. Cross fewer."
        )
    codes = np.full(len(known), -1, dtype=np.int16)
    codes[known] = places
    members = zip(*np.unravel_index(present, shape), strict=True)
    groups = [
        " & ".join(a.groups[at] for a, at in zip(attributes, combination, strict=True))
        for combination in members
    ]
    return Attribute(name, codes, groups)


def make_patients(patients: "pd.Series[Any] | None", rows: int, resamples: int, notes: AuditNotes) -> Codes:
    """A number for each row's patient, which does not depend on the order of the rows."""
    if patients is None:
        if resamples:
            notes.warn(
                "no_patient_ids",
                "There are no patient ids, so each row counts as a patient. If some have several images, the "
                "intervals are too narrow.",
            )
        return np.arange(rows)
    codes, distinct = factorize(patients.mask(patients.isin(["", *NULLS])), "A patient id", sort=True)
    names = [whole_number(str(name)) for name in distinct]
    if len(names) > len(set(names)):
        notes.say("Patient ids that are one number, such as 7 and 7.0, are one patient.")
        places, distinct = pd.factorize(pd.Index(names))
        codes = np.append(places, -1)[codes]
    if missing := np.count_nonzero(codes < 0):
        notes.warn("no_patient_ids", f"No patient id in {counted(missing, 'row')}; each counts as a patient.")
        codes[codes < 0] = len(distinct) + np.arange(missing)
    return np.asarray(codes)


def _by_value(name: str, codes: Codes, texts: list[str], ordered: bool, notes: AuditNotes) -> Attribute:
    spellings: dict[str, list[str]] = {}
    for text in texts if ordered else sorted(texts, key=_natural_order):
        if text and text not in NULLS:
            spellings.setdefault(group_key(text), []).append(text)
    for same in spellings.values():
        if len(set(same)) > 1:
            notes.say(
                f"{name}: {listed(map(repr, same))} differ only in case or spelling, and are one group."
            )
    for short, long in _ABBREVIATIONS.items():
        if short in spellings and long in spellings:
            raise InputError(f"{name} spells one group in two ways, {short} and {long}. Use one spelling.")
    places = {text: place for place, same in enumerate(spellings.values()) for text in same}
    lookup = np.array([*(places.get(text, -1) for text in texts), -1], dtype=np.int16)
    return Attribute(name, lookup[codes], [same[0] for same in spellings.values()])


def _natural_order(text: str) -> tuple[float, bool, str]:
    """Puts <18, 18-25 and 100+ in order."""
    number = re.match(r"[<>=≤≥\[( ]*(-?\d+(?:\.\d+)?)", text)
    return float(number[1]) if number else np.inf, not text.startswith("<"), text


def _binned(
    name: str, values: "pd.Series[Any]", bins: Bins, notes: AuditNotes, ids: "pd.Index[Any]"
) -> Attribute:
    numbers = pd.to_numeric(
        values.astype(object) if values.dtype == "category" else values, errors="coerce"
    ).to_numpy(dtype=float, na_value=np.nan)
    known = np.isfinite(numbers)
    bad = values.notna().to_numpy() & ~known
    if bad.any() or not known.any():
        raise InputError(
            f"{name} cannot be binned: it is not a number in rows {listed(ids[bad | ~known.any()])}."
        )
    if is_age(name) and (odd := (numbers < 0) | (numbers > _OLDEST)).any():
        message = f"{name} is under 0 or over {_OLDEST} in {counted(odd.sum(), 'row')}, binned as they stand."
        notes.warn("impossible_age", message, ids[odd])
    cuts = np.unique(
        np.quantile(numbers[known], np.arange(1, bins) / bins) if isinstance(bins, int) else bins
    )
    ends = [f"{cut:.12g}" for cut in cuts]
    notes.inputs.setdefault("bins", {})[name] = cuts.tolist()
    notes.say(f"{name} is cut at {', '.join(ends)}; a cut belongs to the bin above it.")
    names = [f"<{ends[0]}", *(f"{low}-<{high}" for low, high in pairwise(ends)), f">={ends[-1]}"]
    places = np.searchsorted(cuts, numbers, side="right")
    filled = np.bincount(places[known], minlength=len(names)) > 0
    codes = np.where(known, (np.cumsum(filled) - 1)[places], -1).astype(np.int16)
    return Attribute(name, codes, [group for group, has in zip(names, filled, strict=True) if has])
