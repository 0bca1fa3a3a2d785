"""One patient visit, with no demographics."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass

NUMERIC_FIELDS = ("age", "temperature", "heart_rate", "resp_rate", "spo2", "sbp", "dbp", "pain", "icu_days")
TEXT_FIELDS = ("chief_complaint", "allergies", "history", "present_illness", "diagnoses", "vignette")
RECORD_COLUMNS = ("case_id", "patient_id", "split", "label", "acuity")


@dataclass(frozen=True)
class Case:
    case_id: str
    label: bool
    fields: Mapping[str, str | float]  # only those that the case has; temperature in Celsius
    patient_id: str | None = None
    split: str | None = None
    row: int | None = None  # in the file, for messages

    @property
    def features(self) -> dict[str, float]:
        return {name: value for name, value in self.fields.items() if not isinstance(value, str)}

    @property
    def digest(self) -> str:
        content = json.dumps([self.label, self.patient_id, dict(self.fields)], sort_keys=True)
        return hashlib.sha256(content.encode()).hexdigest()[:32]

    def __str__(self) -> str:
        return f"case {self.case_id!r}" + (f" (row {self.row})" if self.row else "")
