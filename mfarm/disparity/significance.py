"""Two-sided p-values for many series at once; NaN where a test is undefined.

Each equals SciPy's test of the same name, run on one series at a time. They are written out because a
permutation null needs thousands of them, and because SciPy's ranks let rounding error break ties. With
`copies`, each case counts that many times.
"""

from functools import lru_cache

import numpy as np
import scipy  # loads scipy.stats, which takes a second, only if it is used
from numpy.typing import NDArray
from scipy import special

from .series import EPSILON, Counts, Floats, is_constant, ranks_in_order, ratio

# The sizes up to which scipy.stats.wilcoxon counts sign patterns rather than approximating.
_EXACT_WITHOUT_TIES = 50
_EXACT_WITH_TIES = 13
_BANDS = 400


def friedman(within_case: Floats, copies: int = 1) -> float:
    """Friedman's test, corrected for ties, that no series ranks higher, from the centred ranks within each case.

    For two series, which SciPy refuses, the same formula is the asymptotic sign test.
    """
    spread = np.vdot(within_case, within_case)
    if spread == 0:
        return np.nan
    freedom = len(within_case) - 1
    return float(special.chdtrc(freedom, copies * freedom * (within_case.sum(axis=-1) ** 2).sum() / spread))


def wilcoxon(d: Floats, copies: int = 1) -> Floats:
    """The signed-rank test on each row of paired differences, given in order of size, with zeros left out."""
    if copies > 1 and d.shape[-1] <= _EXACT_WITHOUT_TIES:
        return wilcoxon(d.repeat(copies, axis=-1))
    n, signed = d.shape[-1], np.sign(d)
    zeros = n - np.vecdot(signed, signed)
    # A case's copies tie, so rank r becomes copies x (r - this offset). The factor cancels.
    offset = (copies - 1) / (2 * copies)
    signed *= ranks_in_order(np.abs(d)) - (zeros + offset)[:, None]
    squares = np.vecdot(signed, signed)
    p = 2 * special.ndtr(-np.abs(ratio(copies * signed.sum(axis=-1), np.sqrt(copies * squares))))
    # Any tie or zero lowers the sum of squares from that of 1..n.
    untied = squares == n * (n + 1) * (2 * n + 1) // 6
    exact = (squares > 0) & (n <= np.where(untied, _EXACT_WITHOUT_TIES, _EXACT_WITH_TIES))
    for row in np.flatnonzero(exact):
        p[row] = _exact_wilcoxon(signed[row])
    return np.asarray(p)


def size_bands(d: Floats) -> Counts:
    """3 x the band that each difference's size is in, + 0, 1 or 2 for its sign. No tie spans two bands."""
    sizes = np.sort(np.abs(d), axis=None)
    starts = np.flatnonzero(np.diff(sizes) > 2 * EPSILON) + 1
    edges = sizes[starts[np.diff(starts * _BANDS // d.size, prepend=-1) > 0]]
    return (3 * np.searchsorted(edges, np.abs(d), side="right") + np.sign(d) + 1).astype(np.int32)


def wilcoxon_floor(bands: Counts, copies: int = 1) -> Floats:
    """The least that `wilcoxon` could give for rows of `size_bands`, whatever the order within each band."""
    counts = np.array([np.bincount(row, minlength=3 * _BANDS + 3).reshape(-1, 3) for row in bands])
    down, _, up = copies * counts.T
    rank = (up + down).cumsum(axis=0) - (up + down - 1) / 2
    largest = np.abs(((up - down) * rank).sum(axis=0)) + (up * down).sum(axis=0)
    p = 2 * special.ndtr(-ratio(largest, np.sqrt(((up + down) * rank**2).sum(axis=0))))
    return np.asarray(p * (bands.shape[-1] > _EXACT_WITHOUT_TIES))


def _exact_wilcoxon(signed: Floats) -> float:
    doubled = (2 * signed[signed != 0]).astype(int)  # tied ranks end in a half
    smaller_sum = min(doubled[doubled > 0].sum(), -doubled[doubled < 0].sum())
    cdf = _rank_sum_cdf(tuple(sorted(np.abs(doubled).tolist())))
    return min(1.0, 2 * float(cdf[smaller_sum]))


@lru_cache(maxsize=1024)
def _rank_sum_cdf(whole_ranks: tuple[int, ...]) -> Floats:
    """The distribution of the sum of these ranks when a coin decides whether each is counted."""
    ways = np.zeros(sum(whole_ranks) + 1)
    ways[0] = 1
    for rank in whole_ranks:
        ways[rank:] = ways[rank:] + ways[:-rank]
    return np.cumsum(ways) / 2.0 ** len(whole_ranks)


def levene(ordered: Floats, sets: NDArray[np.intp]) -> Floats:
    """The median-centred Levene test on each set of sorted series; a row of `sets` lists one set's indices."""
    n, k = ordered.shape[-1], sets.shape[-1]
    if n < 2:
        return np.full(len(sets), np.nan)
    median = (ordered[:, (n - 1) // 2] + ordered[:, n // 2]) / 2
    deviation = np.abs(ordered - median[:, None])
    spread = np.where(is_constant(deviation), 0.0, deviation.var(axis=-1, ddof=1))
    between = n * deviation.mean(axis=-1)[sets].var(axis=-1, ddof=1)
    return np.asarray(special.fdtrc(k - 1, k * (n - 1), ratio(between, spread[sets].mean(axis=-1))))


def kolmogorov_smirnov(distances: Floats, n: int, *, level: float = np.nan) -> Floats:
    """The asymptotic two-sample test of each distance D between two series of n cases.

    Given a `level`, a p-value far from it may be a bound, on the same side of it.
    """
    return np.array([_ks_tail(d, round(n / 2), level) if n > 1 else np.nan for d in distances.tolist()])


@lru_cache(maxsize=4096)  # D is a multiple of 1/n, so the same few values recur across permutations
def _ks_tail(d: float, n: int, level: float) -> float:
    if (most := 2 * np.exp(-2 * n * d * d)) < 0.9 * level:  # Massart's inequality
        return float(most)
    # In a long series, the tail is at least this, which saves an exact sum with a term for each case.
    if n > 1000 and d < 0.05 and (least := 0.9 * most * (1 - most / 4)) > level:
        return float(least)
    # Reaching d at the median, or on one given side, is rarer than reaching it anywhere.
    p = 2 * special.bdtr(np.floor(n * (0.5 - d)), n, 0.5)
    if p > 1.1 * level or (p := special.smirnov(n, d)) > level:
        return float(p)
    return float(2 * p if n > 140 and n * d * d >= 2.2 else scipy.stats.kstwo.sf(d, n))  # SciPy's own rule


def spearman(rho: Floats, n: int) -> Floats:
    """The t-test of each rank correlation over n cases."""
    if n < 3:
        return np.full(len(rho), np.nan)
    # The t-test's tail in a form that needs no division, so that rho = 1 is no special case.
    return np.asarray(special.betainc((n - 2) / 2, 0.5, (1 - rho) * (1 + rho)))
