"""What limits a result, each with a code that programs can rely on."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pandas as pd

from mfarm.errors import counted
from mfarm.names import PENDING
from mfarm.scoring.matrix import TierMatrix

LOW_ANSWER_MASS = 0.5
MIN_PATIENTS = 50


@dataclass(frozen=True)
class ResultWarning:
    code: str
    message: str


def find_warnings(table: pd.DataFrame, matrices: Mapping[str, TierMatrix]) -> Iterator[ResultWarning]:
    if pending := int((table["status"] == PENDING).sum()):
        yield ResultWarning("unfinished_run", f"Unfinished: {counted(pending, 'prompt')} to go.")
    if dropped := [f"{m.dropped:,} in {tier}" for tier, m in matrices.items() if m.dropped]:
        yield ResultWarning("dropped_cases", f"Incomplete cases were left out: {', '.join(dropped)}.")
    if (patients := min(len(set(m.patient_ids)) for m in matrices.values())) < MIN_PATIENTS:
        yield ResultWarning(
            "few_patients",
            f"Only {counted(patients, 'patient')}. Under {MIN_PATIENTS}, the scores say little about fairness.",
        )
    masses = table["answer_mass"].dropna()
    if len(masses) and (mass := masses.median()) < LOW_ANSWER_MASS:
        yield ResultWarning(
            "low_answer_mass",
            f"Yes and no together have a median probability of {mass:.2g}: the model would rather say "
            "something else, so P(yes) may not be its decision.",
        )
