"""Whether a gap grows over a series of audits, on the same patients, others, or some of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from .intervals import ALPHA, MIN_PATIENTS, Block
from .series import EPSILON, Floats

# The slope over all audits; and the latest against the first, the one before it, and the mean of all before it.
Basis = Literal["slope", "first", "previous", "earlier"]
Direction = Literal["growing", "changed_sides", "shrinking"]


@dataclass(frozen=True)
class Step:
    """One way to ask how a gap changed. The slope's change is over the whole series, not for one audit."""

    basis: Basis
    before: float  # the gap that the latest is set against; for the slope, the first
    change: float
    se: float
    p_value: float  # two-sided, and corrected for the gap's other steps but not for other gaps
    direction: Direction | None  # what it would show, were it more than chance


@dataclass(frozen=True)
class Course:
    """One gap over the audits that have enough patients for it."""

    audits: list[int]  # their places in the series
    steps: list[Step]
    most_growth: float  # the 95% upper bound of |latest gap| - |first gap|


def follow(blocks: Sequence[Block | None]) -> Course | None:
    """Each audit's block has one column, and a patient has one code in all. None if there is nothing to test.

    A change is a weighted sum of the audits' means. Each patient's weighted residuals are added up before they
    are squared, so what a patient brings to several audits cancels. If one code stands for different people,
    their products are zero on average, and the error is that of independent audits.
    """
    sums, visits = _by_patient(blocks)
    kept = np.flatnonzero(np.count_nonzero(visits, axis=1) >= MIN_PATIENTS).tolist()
    latest = blocks[-1]
    if latest is None or len(kept) < 2 or kept[-1] != len(blocks) - 1:
        return None
    sums, visits = sums[kept], visits[kept]
    cases = visits.sum(axis=1, keepdims=True)
    means = sums.sum(axis=1) / cases[:, 0]
    # Each patient's part in the error of each mean, and the degrees of freedom, as in `PatientSums.estimate`.
    residuals = (sums - visits * means[:, None]) / np.sqrt(cases * (cases - visits))
    shares = visits / cases
    freedom = max(1 / (shares**2).sum(axis=1).max() - 1, 1)
    leverage = shares.max(axis=1)  # of the patient with the most visits
    largest = (np.abs(sums) / np.maximum(visits, 1)).max()
    t = float(special.stdtrit(freedom, 1 - ALPHA / 2))
    is_clear = bool(abs(means[-1]) > t * np.linalg.norm(residuals[-1]))

    steps, weighings = [], _weighings(kept)
    for basis, weights in weighings.items():
        change, se = float(weights @ means), float(np.linalg.norm(weights @ residuals))
        # Rare reversals look steadier than they are in an audit that has none, so one more patient is made up.
        guarded = np.hypot(se, largest * np.abs(weights * leverage).max())
        p = 2 * special.stdtr(freedom, -abs(change) / max(guarded, EPSILON)) * len(weighings)
        before = float(means[0] if basis == "slope" else means[-1] - change)
        direction = _direction(before, means[-1], change, is_clear=is_clear, one_sided=latest.one_sided)
        steps.append(Step(basis, before, change, se, min(float(p), 1.0), direction))
    reversals = max(block.reversal for block in blocks if block) * leverage
    return Course(kept, steps, _most_growth(means, residuals, reversals, t))


def _by_patient(blocks: Sequence[Block | None]) -> tuple[Floats, Floats]:
    """Audits × patients: the sum of their values, and their number."""
    count = 1 + max(block.patients.max(initial=0) for block in blocks if block)
    sums, visits = np.zeros((2, len(blocks), count))
    for at, block in enumerate(blocks):
        if block:
            known = ~np.isnan(block.values[:, 0])
            sums[at] = np.bincount(block.patients[known], block.values[known, 0], count)
            visits[at] = np.bincount(block.patients[known], minlength=count)
    return sums, visits


def _weighings(places: Sequence[int]) -> dict[Basis, Floats]:
    each = np.eye(len(places))
    if len(places) == 2:
        return {"first": each[-1] - each[0]}
    centred = np.array(places) - np.mean(places)
    return {
        "slope": centred / (centred @ centred) * (places[-1] - places[0]),
        "first": each[-1] - each[0],
        "previous": each[-1] - each[-2],
        "earlier": each[-1] - each[:-1].mean(axis=0),
    }


def _direction(
    before: float, latest: float, change: float, *, is_clear: bool, one_sided: bool
) -> Direction | None:
    if one_sided:
        before, latest = max(before, 0), max(latest, 0)
    if abs(change) < EPSILON or (latest - before) / change < 1 / 2:
        return None  # a slope that the latest audit does not bear out, as after a gap that came and went
    is_comparable = abs(latest) < 2 * abs(before) and (is_clear or abs(before) < 2 * abs(latest))
    if before * latest < 0 and is_comparable:
        return "changed_sides"
    return "growing" if abs(latest) > abs(before) else "shrinking"


def _most_growth(means: Floats, residuals: Floats, reversals: Floats, t: float) -> float:
    """|a| - |b| is the larger of min(a - b, a + b) and its mirror. The guard is one reversal that no sample shows."""
    guard = max(reversals[0], reversals[-1])
    signs = np.array([-1, 1])
    values = means[-1] + signs * means[0]
    errors = np.linalg.norm(residuals[-1] + signs[:, None] * residuals[0], axis=1)
    room = guard + t * np.hypot(errors, guard)
    return float(max((room + values).min(), (room - values).min(), 0))
