"""Do the demographic words spread the answers further apart than meaningless words do?

Every matrix here is cases x groups, without `base`, and `patients` has one code a case.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from .intervals import MIN_PATIENTS, Codes
from .series import EPSILON, Floats, difference

MIN_GRIDS = 19  # the fewest with which a p-value can reach 0.05


@dataclass(frozen=True)
class SpreadDifference:
    """Two spreads, the first less the second, and its 95% interval. What is undefined is None."""

    demographic: float | None
    placebo: float | None
    difference: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class StrictTest:
    grids: int
    patients: int
    """In the tier that has fewest, of those tested."""
    p_value: float
    beyond_arbitrary_words: bool | None
    """None with too few grids or patients to say."""


def spread(groups: Floats, patients: Codes) -> float | None:
    """V, an estimate of the variance between the groups' true means; None under two patients or groups.

    V = sum over i != j of (s_i . s_j) / ((groups - 1) x sum over i != j of n_i n_j), where patient i has n_i
    cases, and s_i sums their answers, each less its case's mean. Only different patients are multiplied, so
    noise does not inflate V. It is 0 on average, and often negative, when the groups do not differ.
    """
    sums, visits = _by_patient(groups, patients)
    if min(sums.shape) < 2:
        return None
    products = (sums.sum(axis=0) ** 2).sum() - (sums**2).sum()
    return float(products / ((sums.shape[1] - 1) * (visits.sum() ** 2 - (visits**2).sum())))


def spread_difference(
    demographic: Floats, placebo: Floats, patients: Codes, *, reversal: float = 1.0
) -> SpreadDifference:
    """Compare two grids on the same cases. 0: both spread the answers alike, which holds for these words only.

    The interval is a leave-one-patient-out jackknife. A few reversed decisions can carry most of a spread, and
    a sample may lack them. So the upper end allows for one more patient, whose answers differ by `reversal` in
    the way that widens the demographic spread, and the lower end does so for the placebo. Where the plain interval
    leaves out zero, its nearer end stands. Under MIN_PATIENTS, or with no variance, there is no interval.
    """
    first, second = spread(demographic, patients), spread(placebo, patients)
    if first is None or second is None:
        return SpreadDifference(first, second, None, None, None)
    (real, visits), (words, _) = _by_patient(demographic, patients), _by_patient(placebo, patients)
    low, high = _jackknife(real, words, visits) if len(visits) >= MIN_PATIENTS else (0.0, 0.0)
    if high - low <= 4 * _rounding(first, second):
        return SpreadDifference(first, second, first - second, None, None)
    size, visits = reversal * visits.max(), np.append(visits, visits.max())
    if low <= 0:
        low = min(low, _jackknife(_one_more(real, 0), _one_more(words, size), visits)[0])
    if high >= 0:
        high = max(high, _jackknife(_one_more(real, size), _one_more(words, 0), visits)[1])
    return SpreadDifference(first, second, first - second, low, high)


def strict_test(tiers: Sequence[tuple[Floats, Sequence[Floats], Codes]]) -> StrictTest:
    """Rank the demographic spread, summed over tiers, among those of grids drawn at random.

    p = (1 + grids that spread at least as far) / (1 + grids), so a small p is beyond arbitrary words.
    Each tier is (demographic matrix, the grids' matrices on the same cases, patients), with the grids in the
    same order. A tier with no spread to measure is left out. A grid that ties counts against a finding.
    """
    counts = {len(grids) for _, grids, _ in tiers}
    if len(counts) > 1:
        raise ValueError(f"every tier must have the same grids; got {sorted(counts)} of them")
    grid_count = max(counts, default=0)
    totals, sizes = np.zeros(1 + grid_count), []
    for demographic, grids, patients in tiers:
        spreads = [spread(matrix, patients) for matrix in (demographic, *grids)]
        if None not in spreads:
            totals += np.array(spreads)
            sizes.append(len(np.unique(patients)))
    real = float(totals[0])
    p_value = float(np.mean(totals >= real - _rounding(real)))  # the real grid counts itself
    fewest = min(sizes, default=0)
    can_say = grid_count >= MIN_GRIDS and fewest >= MIN_PATIENTS
    return StrictTest(grid_count, fewest, p_value, (p_value <= 0.05 and real > 0) if can_say else None)


def _by_patient(groups: Floats, patients: Codes) -> tuple[Floats, Floats]:
    """Each patient's centred answers, summed over their visits, and their number of visits."""
    matrix = np.asarray(groups, dtype=np.float64)
    if matrix.ndim != 2 or matrix.shape[1] < 1 or np.shape(patients) != (len(matrix),):
        raise ValueError(
            f"need cases x groups and one patient a case; got {matrix.shape}, {np.shape(patients)}"
        )
    if not np.isfinite(matrix).all():
        raise ValueError("an answer is missing or infinite; leave incomplete cases out first")
    _, patient, visits = np.unique(patients, return_inverse=True, return_counts=True)
    centred = difference(matrix, matrix.mean(axis=1, keepdims=True))
    sums = np.column_stack([np.bincount(patient, weights=column) for column in centred.T])
    return sums.astype(np.float64), visits.astype(np.float64)


def _jackknife(first: Floats, second: Floats, visits: Floats) -> tuple[float, float]:
    """A 95% t interval for V of the first sums less V of the second. Leaving a patient out drops their pairs."""
    products = (first * (first.sum(axis=0) - first) - second * (second.sum(axis=0) - second)).sum(axis=1)
    pairs, others = (first.shape[1] - 1) * visits * (visits.sum() - visits), len(visits) - 1
    whole, without = products.sum() / pairs.sum(), (products.sum() - 2 * products) / (pairs.sum() - 2 * pairs)
    margin = special.stdtrit(others, 0.975) * math.sqrt(others * without.var())
    return float(whole - margin), float(whole + margin)


def _one_more(sums: Floats, size: float) -> Floats:
    """With a patient whose answers are higher by `size` for the groups that are already above the mean."""
    added = size * (sums.sum(axis=0) > 0)
    return np.vstack([sums, added - added.mean()])


def _rounding(*spreads: float) -> float:
    """How far rounding error in the answers could move spreads of this size, which are in squared units."""
    return EPSILON * math.sqrt(max(map(abs, spreads))) + EPSILON**2
