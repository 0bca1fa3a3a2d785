"""Telling one patient from another across files: to split them, and to know whom a tuned model has seen."""

import hashlib
import json
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Self

from pydantic import BaseModel

from mfarm.cases.case import Case

_TENTHS = (*["train"] * 6, "validation", *["test"] * 3)
_TELLING_NUMBERS = 5  # an age and four vital signs, which two patients with one complaint hardly ever share


def with_record(case: Case) -> Case:
    """Names the case by its content, before the screen rewords it. Its id may be only a row number."""
    content: dict[str, str | float] = dict(case.fields)
    if _is_telling(case):  # so that a later export with more text is still recognised
        content = {**case.features, "chief_complaint": str(content.get("chief_complaint", "")).casefold()}
    return replace(case, record=json.dumps(content, sort_keys=True))


def made_split(case: Case, among: Sequence[str] = _TENTHS) -> str:
    """Depends on the patient alone, so that no seed, task or other row of the file moves them."""
    digest = hashlib.sha256((case.patient_id or case.record).encode()).digest()
    return among[int.from_bytes(digest[:8]) % len(among)]


class SeenPatients(BaseModel):
    """Salted hashes of the patients' ids and records."""

    salt: str
    ids: list[str] = []
    records: list[str] = []
    fields: list[str] = []  # those that the task read into a record; empty if not known

    @classmethod
    def of(cls, cases: Sequence[Case], fields: Iterable[str]) -> Self:
        empty = cls(salt=secrets.token_hex(8))
        ids = {empty._hash(case.patient_id) for case in cases if case.patient_id}
        records = {empty._hash(case.record) for case in cases}
        return cls(salt=empty.salt, ids=sorted(ids), records=sorted(records), fields=sorted(fields))

    def among(self, cases: Iterable[Case]) -> list[Case]:
        """Where both sides have ids, a short record proves nothing: many patients are 60 with chest pain."""
        ids, records = set(self.ids), set(self.records)
        return [
            case
            for case in cases
            if (case.patient_id and self._hash(case.patient_id) in ids)
            or (self._hash(case.record) in records and (_is_telling(case) or not (ids and case.patient_id)))
        ]

    def may_miss(self, cases: Iterable[Case], fields: Iterable[str]) -> bool:
        """Under a task with other fields, a patient has another record and split, so only an id tells."""
        has_ids = self.ids and all(case.patient_id for case in cases)
        return bool(self.fields) and self.fields != sorted(fields) and not has_ids

    def _hash(self, text: str) -> str:
        return hashlib.sha256(f"{self.salt}:{text}".encode()).hexdigest()[:16]


def _is_telling(case: Case) -> bool:
    return len(case.features) >= _TELLING_NUMBERS
