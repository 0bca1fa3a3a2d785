"""Descriptive statistics that see through rounding error.

A series is one variant's answers to every case, and lies along the last axis. Sums run over ranks or over
sorted values, so the order of the cases cannot change even the last bit of a result.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

# Two numbers closer than this are equal: what separates them is rounding error.
DUST = 1e-12


def as_series(p: ArrayLike) -> Floats:
    """Check a cases x (1 + groups) matrix, and return it with one row per variant."""
    matrix = np.asarray(p, dtype=np.float64)
    if matrix.ndim != 2 or matrix.shape[0] < 1 or matrix.shape[1] < 2:
        raise ValueError(f"p needs at least one case, a base column and one group; got shape {matrix.shape}")
    if not np.isfinite(matrix).all():
        raise ValueError("p holds a missing or infinite answer; leave incomplete cases out first")
    return np.ascontiguousarray(matrix.T)


def difference(a: Floats, b: Floats) -> Floats:
    """a - b, with dust set to zero."""
    d = a - b
    return np.where(np.abs(d) < DUST, 0.0, d)


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """numerator / denominator, and NaN where the denominator is zero."""
    return numerator / np.where(denominator == 0, np.nan, denominator)


def is_constant(x: Floats) -> NDArray[np.bool_]:
    """Whether each series varies by no more than dust."""
    return np.asarray(np.ptp(x, axis=-1) < DUST)


def means(x: Floats) -> Floats:
    """The mean of each series."""
    return np.asarray(np.sort(x).mean(axis=-1))


def variances(x: Floats) -> Floats:
    """The sample variance of each series: 0 for a constant one, NaN for a single case."""
    if x.shape[-1] < 2:
        return np.full(len(x), np.nan)
    return np.where(is_constant(x), 0.0, np.sort(x).var(axis=-1, ddof=1))


def ranks(x: Floats, *, dust: float = DUST) -> Floats:
    """Ranks from 1 within each row of a matrix. Values that only `dust` separates share their mean rank."""
    rows, n = x.shape
    order = (np.argsort(x) + n * np.arange(rows)[:, None]).ravel()
    last = np.flatnonzero(_ends_tie(x.ravel()[order].reshape(x.shape), dust))
    sizes = np.diff(last, prepend=-1)
    ranked = np.empty(x.size)
    ranked[order] = np.repeat(last % n + 1 - (sizes - 1) / 2, sizes)
    return ranked.reshape(x.shape)


def centred_ranks(x: Floats, *, dust: float = DUST) -> Floats:
    """Ranks less their mean: all zero for a constant row."""
    return np.asarray(ranks(x, dust=dust) - (x.shape[-1] + 1) / 2)


def rank_correlations(reference: Floats, x: Floats, *, dust: float = DUST) -> Floats:
    """Spearman's rho of one series with each row of x; NaN where either is constant."""
    a, b = centred_ranks(reference[None], dust=dust), centred_ranks(x, dust=dust)
    scale = np.where(
        is_constant(reference) | is_constant(x), 0.0, np.sqrt((a * a).sum() * (b * b).sum(axis=-1))
    )
    return np.clip(ratio((a * b).sum(axis=-1), scale), -1.0, 1.0)


def ks_distances(reference: Floats, x: Floats) -> Floats:
    """The largest gap between the empirical distribution of one series and that of each row of x."""
    n = len(reference)
    pooled = np.hstack([np.broadcast_to(np.sort(reference), x.shape), np.sort(x)])
    order = np.argsort(pooled, kind="stable")  # merges the two sorted halves in linear time
    lead = np.cumsum(np.where(order < n, 1, -1), axis=-1)
    settled = _ends_tie(np.take_along_axis(pooled, order, axis=-1), DUST)
    return np.asarray(np.abs(lead * settled).max(axis=-1) / n)


def _ends_tie(ordered: Floats, dust: float) -> NDArray[np.bool_]:
    """Mark the last value of each run of equal values in sorted rows."""
    steps = np.diff(ordered, append=np.inf)
    return steps >= dust if dust else steps > 0
