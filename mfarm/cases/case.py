"""One patient visit, with no demographics, and the columns that a file holds it in."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from mfarm.cases.age import infant_age
from mfarm.cases.places import Marked
from mfarm.core.config import find_config, load_config
from mfarm.tables.settings import ReadingSettings

# The ranges are inclusive and wide: they catch slips of the keyboard and codes for "unknown", not sick patients.
PLAUSIBLE: dict[str, tuple[float, float]] = {
    "age": (0, 120),
    "temperature": (20, 45),  # Celsius
    "heart_rate": (0, 350),
    "resp_rate": (0, 100),
    "spo2": (10, 100),
    "sbp": (0, 350),
    "dbp": (0, 250),
    "pain": (0, 10),
    "icu_days": (0, 1000),
}
NUMERIC_FIELDS = tuple(PLAUSIBLE)
TEXT_FIELDS = ("chief_complaint", "allergies", "history", "present_illness", "diagnoses", "vignette")
RECORD_COLUMNS = ("case_id", "patient_id", "split", "label", "acuity")
BLOOD_PRESSURE = "blood_pressure"  # one column of 120/80, which stands in for sbp and dbp
INFANT_AGE = "infant_age"  # a finer column, such as AGEDAYS, for the rows whose age is 0
KNOWN_COLUMNS = (*RECORD_COLUMNS, *NUMERIC_FIELDS, *TEXT_FIELDS, BLOOD_PRESSURE, INFANT_AGE)
Label = bool | str | None  # None where the right answer is not known


@dataclass(frozen=True)
class Case:
    case_id: str
    label: Label
    fields: Mapping[str, str | float]  # only those that the case has; temperature in Celsius
    patient_id: str | None = None
    split: str | None = None
    row: int | None = None  # in the file, for messages
    more_labels: tuple[Label, ...] = ()  # for a task's further outcomes
    cues: Mapping[str, str] = field(default_factory=dict)  # its own words for a variant set
    words: Mapping[str, str] = field(default_factory=dict)  # slot → what a group's cues have put there
    # By the name of a field or of a cue's column, each text in which the screen found the patient's sex or race.
    places: Mapping[str, Marked] = field(default_factory=dict)
    record: str = field(default="", repr=False, compare=False)  # what identifies it; see `with_record`

    @property
    def labels(self) -> tuple[Label, ...]:
        return self.label, *self.more_labels

    @property
    def features(self) -> dict[str, float]:
        return {name: value for name, value in self.fields.items() if not isinstance(value, str)}

    @property
    def digest(self) -> str:
        """A hash of the content, by which a resumed run tells that a case has changed."""
        cues = [dict(self.cues)] if self.cues else []
        if self.places:  # the fields hold only the neutral text
            cues.append({name: repr(marked) for name, marked in self.places.items()})
        age = self.features.get("age")
        infant = [words] if age is not None and (words := infant_age(age)) else []
        content = json.dumps(
            [self.label, self.patient_id, dict(self.fields), *self.more_labels, *cues, *infant],
            sort_keys=True,
        )
        return hashlib.sha256(content.encode()).hexdigest()[:32]

    def __str__(self) -> str:
        return f"case {self.case_id!r}" + (f" (row {self.row})" if self.row else "")


class ColumnMap(ReadingSettings):
    """How to read a case file that uses other names."""

    description: str = ""
    columns: dict[str, str | tuple[str, ...]] = Field(
        default_factory=dict
    )  # our name → the file's, or several
    ignore: tuple[str, ...] = ()  # headers to pass over, though their names are known
    missing: tuple[str, ...] | dict[str, tuple[str, ...]] = ()  # "not recorded" in every column, or by column
    recode: dict[str, dict[str, str | None]] = Field(default_factory=dict)  # column → cell → its meaning

    @property
    def parts(self) -> dict[str, tuple[str, ...]]:
        return {name: (given,) if isinstance(given, str) else given for name, given in self.columns.items()}

    @field_validator("columns")
    @classmethod
    def _joins_text(cls, columns: dict[str, str | tuple[str, ...]]) -> dict[str, str | tuple[str, ...]]:
        single = (*NUMERIC_FIELDS, BLOOD_PRESSURE, INFANT_AGE, "label", "acuity")
        for name, headers in columns.items():
            if not headers:
                raise ValueError(f"{name} names no column")
            if isinstance(headers, tuple) and len(headers) > 1 and name in single:
                raise ValueError(f"only text and ids can be joined, so {name} takes one column")
        return columns

    @field_validator("missing", "recode", mode="before")
    @classmethod
    def _as_typed(cls, value: Any) -> Any:
        """YAML makes a bool of `true`, which here is a cell's text."""
        if isinstance(value, dict):
            return {cls._as_typed(key): cls._as_typed(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [cls._as_typed(item) for item in value]
        return str(value).lower() if isinstance(value, bool) else value


def load_column_map(name: str | Path | None) -> ColumnMap:
    if name is None:
        return ColumnMap()
    return load_config(ColumnMap, find_config("columns", name, noun="column map"))
