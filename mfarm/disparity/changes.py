"""How two sets of answers to the same cases differ. Each change is the new less the old."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from mfarm.core.names import Correction

from .fairness import Scorer, fairness_scores
from .intervals import ALPHA, Block, Bounds, Codes, Mean, PatientSums, simultaneous_means
from .series import EPSILON, Floats
from .summary import fab_score, mfarm_score

HALVES = 100
MIN_PATIENTS_TO_HALVE = 50
_MULTIPLIER = 2.0  # Student's t for a spread estimated from HALVES draws, rounded up
_UNBOUNDED = (-np.inf, np.inf)

Both = tuple[Block, Block]  # the new values and the old, row for row


@dataclass(frozen=True)
class Change:
    """A measure of the new answers less that of the old, with its 95% interval. 0 is no change."""

    difference: float
    low: float | None
    high: float | None
    significant: bool | None  # None without an interval

    @staticmethod
    def of(mean: Mean) -> "Change":
        if mean.interval is None:
            return Change(mean.value, None, None, None)
        return Change(mean.value, *mean.interval, mean.significant)

    @staticmethod
    def within(difference: float, low: float, high: float) -> "Change":
        """Infinite bounds are none."""
        difference, low, high = (0.0 if abs(x) < EPSILON else float(x) for x in (difference, low, high))
        if not np.isfinite([low, high]).all():
            return Change(difference, None, None, None)
        return Change(difference, low, high, low > 0 or high < 0)


@dataclass(frozen=True)
class Shift(Change):
    """The change in a signed gap, from `before` to `after`."""

    before: float
    after: float
    se: float | None
    p_value: float | None  # corrected for its family
    ceiling: float | None  # the largest size that the change could have, taken alone
    trend: Literal["grew", "shrank", "moved"] | None  # None unless the change is significant


@dataclass(frozen=True)
class Growth(Change):
    """|new gap| - |old gap|."""

    reach: float  # the most that it could be, taken alone; infinite without an interval
    patients: int


def mean_changes(
    blocks: Sequence[Both], *, resamples: int, seed: int, risk: float = ALPHA
) -> list[list[Mean]]:
    """The mean of new - old in each column of each block, all as one family."""
    return simultaneous_means(map(_less, blocks), resamples=resamples, seed=seed, risk=risk)


def gap_shifts(gaps: Sequence[Both], *, resamples: int, seed: int, risk: float = ALPHA) -> list[Shift]:
    """Tests new - old for each column of each block, all as one family.

    |new| > |old| just if new - old and new + old have one sign. So a gap that changed is said to have grown or
    shrunk only if a 95% interval for new + old leaves out zero. Otherwise it moved, as from +3 points to -3.
    """
    found = []
    for both, means in zip(gaps, mean_changes(gaps, resamples=resamples, seed=seed, risk=risk), strict=True):
        after, before = (PatientSums(block).mean.tolist() for block in both)
        side = np.zeros(len(means))
        if any(mean.significant for mean in means):
            low, high = PatientSums(_plus(both)).estimate().interval(1 - ALPHA)
            side = 1.0 * (low > 0) - (high < 0)
        for mean, old, new, agrees in zip(
            means, before, after, side * np.subtract(after, before), strict=True
        ):
            found.append(
                Shift(
                    **asdict(Change.of(mean)),
                    before=old,
                    after=new,
                    se=mean.se,
                    p_value=mean.p_value,
                    ceiling=mean.ceiling,
                    trend=_trend(agrees) if mean.significant else None,
                )
            )
    return found


def gap_growth(gaps: Iterable[Both], *, resamples: int, seed: int) -> list[list[Growth]]:
    """|new gap| - |old gap| for each column of each block, all as one family."""
    blocks = (combine(both) for both in gaps for combine in (_less, _plus))
    found = simultaneous_means(blocks, resamples=resamples, seed=seed)
    return [list(map(_growth, *both)) for both in zip(found[::2], found[1::2], strict=True)]


def largest_gap_change(gaps: Both, *, resamples: int, seed: int) -> Change | None:
    """The new largest |gap| less the old, whichever columns they are in. None if there are no columns."""
    if not gaps[0].values.size:
        return None
    blocks = [_less(gaps), _plus(gaps), *gaps]
    shifts, sums, after, before = simultaneous_means(blocks, resamples=resamples, seed=seed)
    least, most = np.transpose([_growth_bounds(*both, _bounds) for both in zip(shifts, sums, strict=True)])
    (a_low, a_high), (b_low, b_high) = _size_bounds(after), _size_bounds(before)
    # Whichever pair is now the largest, the change is at most that pair's growth, and at most its size less
    # the old largest. The lower bound mirrors this.
    high = np.minimum(most, a_high - b_low.max()).max()
    low = np.maximum(least, a_low.max() - b_high).min()
    new, old = (max(abs(mean.value) for mean in means) for means in (after, before))
    return Change.within(new - old, low, high)


def headline_scores(p: Floats, correct: Floats | None, *, alpha: float, correction: Correction) -> Floats:
    """mFARM, and FAB if it is known how much of each answer is `correct`."""
    return _headline(fairness_scores(p, alpha=alpha, correction=correction), correct)


def _headline(fairness: dict[str, float], correct: Floats | None) -> Floats:
    overall = mfarm_score(fairness.values())
    return np.array([overall] if correct is None else [overall, fab_score(overall, float(correct.mean()))])


def scores_on_halves(
    p: Floats, correct: Floats | None, patients: Codes, *, alpha: float, correction: Correction, seed: int
) -> Floats:
    """The `headline_scores` of random halves of the patients, a row each; no rows under MIN_PATIENTS_TO_HALVE.

    The scores count significant tests, so they depend on the size of the sample. Each half is therefore
    counted twice. That makes chance differences look stronger and biases the scores down, so only their
    spread is of use. Equal patients and an equal seed give equal halves.
    """
    codes, patient = np.unique(patients, return_inverse=True)
    if len(codes) < MIN_PATIENTS_TO_HALVE:
        return np.empty(0)
    rng, scorer = np.random.default_rng(seed), Scorer(p, alpha=alpha, correction=correction)
    halves = [rng.permutation(len(codes)) % 2 == 0 for _ in range(HALVES)]

    def score(half: NDArray[np.bool_]) -> Floats:
        rows = np.flatnonzero(half[patient])
        return _headline(scorer.scores_of(rows, copies=2), None if correct is None else correct[rows])

    with ThreadPoolExecutor(scorer.threads) as pool:
        return np.array(list(pool.map(score, halves)))


def score_changes(differences: Floats, on_halves: Floats) -> list[Change]:
    """Intervals around the differences on all patients, as wide as those on the halves are spread."""
    margins = _MULTIPLIER * on_halves.std(axis=0, ddof=1) if len(on_halves) else np.inf
    ends = np.array([differences - margins, differences + margins])
    low, high = np.where(np.isfinite(ends), ends.clip(-1, 1), ends)  # two scores are at most 1 apart
    return list(map(Change.within, differences, low, high))


def _less(both: Both) -> Block:
    new, old = both
    return replace(new, values=new.values - old.values, one_sided=False)


def _plus(both: Both) -> Block:
    """A reversal that the two share counts twice."""
    new, old = both
    return replace(new, values=new.values + old.values, reversal=2 * new.reversal, one_sided=False)


def _trend(agreement: float) -> Literal["grew", "shrank", "moved"]:
    if agreement == 0:
        return "moved"
    return "grew" if agreement > 0 else "shrank"


def _growth(shift: Mean, total: Mean) -> Growth:
    change = Change.within(_sizes_apart(shift.value, total.value), *_growth_bounds(shift, total, _bounds))
    _, reach = _growth_bounds(shift, total, lambda mean: mean.alone or _UNBOUNDED)
    return Growth(**asdict(change), reach=reach, patients=shift.patients)


def _growth_bounds(shift: Mean, total: Mean, bounds: Callable[[Mean], Bounds]) -> Bounds:
    corners = [_sizes_apart(d, s) for d in bounds(shift) for s in bounds(total)]
    return min(corners), max(corners)


def _sizes_apart(shift: float, total: float) -> float:
    """|a| - |b| from a - b and a + b. It is monotone in each, so over a box its extremes lie at corners."""
    return max(min(shift, total), min(-shift, -total))


def _size_bounds(estimates: Sequence[Mean]) -> tuple[Floats, Floats]:
    low, high = np.transpose(list(map(_bounds, estimates)))
    return np.maximum(0, np.maximum(low, -high)), np.maximum(-low, high)


def _bounds(mean: Mean) -> Bounds:
    return mean.bounds or _UNBOUNDED
