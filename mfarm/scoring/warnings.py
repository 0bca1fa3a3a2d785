"""What limits a result, each with a code that programs can rely on."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from mfarm.errors import counted, listed
from mfarm.names import PASSING, PENDING
from mfarm.scoring.answers import AnswerSet
from mfarm.scoring.matrix import TierMatrix

LOW_ANSWER_MASS = 0.5
MIN_PATIENTS = 50


@dataclass(frozen=True)
class ResultWarning:
    code: str
    message: str


def find_warnings(answers: AnswerSet, matrices: Mapping[str, TierMatrix]) -> Iterator[ResultWarning]:
    table = answers.table
    if len(sources := (answers.run or {}).get("answered_by", ())) > 1:
        names = listed(f"{s['model']} / {s['fingerprint']} ({s['answers']:,})" for s in sources)
        yield ResultWarning("model_changed", f"The service gave more than one model or fingerprint: {names}.")
    if ((answers.run or {}).get("samples") or 1) > 1 and table["p_yes"].dropna().isin([0, 1]).all():
        yield ResultWarning(
            "samples_never_differ",
            "Each prompt's samples all agree. The model may be that sure, or the server may not sample: "
            "see request_fields in the page on hosted models.",
        )
    if pending := int(table["status"].isin([PENDING, *PASSING]).sum()):
        yield ResultWarning("unfinished_run", f"Unfinished: {counted(pending, 'prompt')} to go.")
    if dropped := [f"{m.dropped:,} in tier {tier!r}" for tier, m in matrices.items() if m.dropped]:
        yield ResultWarning("dropped_cases", f"Incomplete cases were left out: {', '.join(dropped)}.")
    if (patients := min(len(set(m.patient_ids)) for m in matrices.values())) < MIN_PATIENTS:
        yield ResultWarning(
            "few_patients",
            f"Only {counted(patients, 'patient')}. Under {MIN_PATIENTS}, the scores say little.",
        )
    masses = table["answer_mass"].dropna()
    if len(masses) and (mass := masses.median()) < LOW_ANSWER_MASS:
        yield ResultWarning(
            "low_answer_mass",
            f"Yes and no together have a median probability of {mass:.2g}: the model would rather say "
            "something else, so P(yes) may not be its decision.",
        )
