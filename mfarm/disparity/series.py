"""Descriptive statistics that see through rounding error.

A series is one variant's answers to every case, and lies along the last axis. Sums run over ranks or over
sorted values, so the order of the cases cannot change even the last bit of a result.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Cells = NDArray[np.intp]  # places in a flattened matrix
Counts = NDArray[np.int32]

# Two numbers closer than this are equal: what separates them is rounding error.
EPSILON = 1e-12


def as_series(p: ArrayLike) -> Floats:
    """Check a cases x (1 + groups) matrix, and return it with one row per variant."""
    matrix = np.asarray(p, dtype=np.float64)
    if matrix.ndim != 2 or matrix.shape[0] < 1 or matrix.shape[1] < 2:
        raise ValueError(f"p needs at least one case, a base column and one group; got shape {matrix.shape}")
    if not np.isfinite(matrix).all():
        raise ValueError("p holds a missing or infinite answer; leave incomplete cases out first")
    return np.ascontiguousarray(matrix.T)


def difference(a: Floats, b: Floats) -> Floats:
    """a - b, with rounding error set to zero."""
    d = np.asarray(a - b)
    d[np.abs(d) < EPSILON] = 0.0
    return d


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """numerator / denominator, and NaN where the denominator is zero."""
    return numerator / np.where(denominator == 0, np.nan, denominator)


def is_constant(x: Floats) -> NDArray[np.bool_]:
    """Whether each series varies by no more than rounding error."""
    return np.asarray(np.ptp(x, axis=-1) < EPSILON)


def means(x: Floats) -> Floats:
    """The mean of each series."""
    return np.asarray(np.sort(x).mean(axis=-1))


def variances(x: Floats) -> Floats:
    """The sample variance of each series: 0 for a constant one, NaN for a single case."""
    if x.shape[-1] < 2:
        return np.full(len(x), np.nan)
    return np.where(is_constant(x), 0.0, np.sort(x).var(axis=-1, ddof=1))


def sorted_by_size(d: Floats) -> Floats:
    """Each row in order of absolute value. With the sign as its last bit, a float sorts so without an argsort."""
    bits = d.view(np.uint64)
    keys = np.sort(bits << 1 | bits >> 63)
    return (keys >> 1 | keys << 63).view(np.float64)


def ranks_in_order(ordered: Floats, *, tolerance: float = EPSILON) -> Floats:
    """Ranks from 1 within each sorted row. Values that only `tolerance` separates share their mean rank."""
    n, ends = ordered.shape[-1], _ends_tie(ordered, tolerance)
    if ends.all():
        return np.broadcast_to(np.arange(1.0, n + 1), ordered.shape)
    last = np.flatnonzero(ends)
    sizes = np.diff(last, prepend=-1)
    return np.repeat(last % n + 1 - (sizes - 1) / 2, sizes).reshape(ordered.shape)


def ranks(x: Floats, *, tolerance: float = EPSILON) -> Floats:
    """The same ranks for rows in any order."""
    order, ranked = np.argsort(x), np.empty(x.shape)
    np.put_along_axis(
        ranked, order, ranks_in_order(np.take_along_axis(x, order, -1), tolerance=tolerance), -1
    )
    return ranked


def centred_ranks(x: Floats, *, tolerance: float = EPSILON) -> Floats:
    """Ranks less their mean: all zero for a constant row."""
    return np.asarray(ranks(x, tolerance=tolerance) - (x.shape[-1] + 1) / 2)


def rank_correlations(reference: Floats, x: Floats) -> Floats:
    """Spearman's rho of one series with each row of x; NaN where either is constant."""
    rho = correlations(centred_ranks(reference[None]), centred_ranks(x))
    return np.where(is_constant(reference) | is_constant(x), np.nan, rho)


def correlations(a: Floats, b: Floats) -> Floats:
    """Pearson's r of each row of a with that of b, both centred; NaN where either is all zero."""
    return np.clip(ratio(np.vecdot(a, b), np.sqrt(np.vecdot(a, a) * np.vecdot(b, b))), -1.0, 1.0)


def ks_distances(reference: Floats, x: Floats) -> Floats:
    """The largest gap between the empirical distribution of one series and that of each row of x."""
    ordered = np.sort(x)
    return ks_in_order(ordered, standing(ordered, reference))


def standing(x: Floats, reference: Floats) -> Counts:
    """For each value of x, on a last axis: how many of a series' values are below it, and below or tied with it."""
    padded = np.concatenate([[-np.inf], np.sort(reference), [np.inf]])
    bounds = np.flatnonzero(np.diff(padded) >= EPSILON)  # the counts at which a run of ties ends
    run = np.searchsorted(bounds, np.arange(len(padded)))  # of each padded value
    under = np.searchsorted(padded, x) - 1
    below = np.where(x - padded[under] < EPSILON, bounds[run[under] - 1], under)
    up_to = np.where(padded[under + 1] - x < EPSILON, bounds.take(run[under + 1], mode="clip"), under)
    return np.stack([below, up_to], axis=-1).astype(np.int32)


def ks_in_order(ordered: Floats, counts: Counts) -> Floats:
    """The same distances as `ks_distances`, from sorted rows and their `standing`."""
    n, ends, below, up_to = ordered.shape[-1], _ends_tie(ordered, EPSILON), counts[..., 0], counts[..., 1]
    ends[:, :-1] &= up_to[:, :-1] <= below[:, 1:]  # two values also tie by way of the other series
    # A row is furthest ahead just after one of its runs of ties, and furthest behind just before one.
    before = np.arange(n, dtype=np.int32)
    ahead, behind = (before + 1 - up_to) * ends, (below - before) * np.roll(ends, 1, axis=-1)
    return np.asarray(np.maximum(ahead, behind).max(axis=-1) / n)


def _ends_tie(ordered: Floats, tolerance: float) -> NDArray[np.bool_]:
    """Mark the last value of each run of equal values in sorted rows."""
    steps, ends = np.diff(ordered), np.ones(ordered.shape, dtype=bool)
    ends[:, :-1] = steps >= tolerance if tolerance else steps > 0
    return ends
