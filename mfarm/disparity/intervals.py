"""Tests and intervals for many paired differences, with the patient as the unit.

docs/method.md explains the method, and docs/evidence.md measures its error rates.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from .series import EPSILON, Floats, ratio

Codes = NDArray[np.integer]
Bounds = tuple[float, float]

MIN_PATIENTS = 10
ALPHA = 0.05
_NUMBERS_AT_ONCE = 2**20
_TIE = 1e-9


@dataclass(frozen=True, eq=False)
class Block:
    """Paired differences that share their cases, of which there may be none."""

    values: Floats  # cases x columns; NaN where a case lacks the answers for a column
    patients: Codes  # for each case, a whole number that means the same patient in every block
    reversal: float = 1.0  # R: what one reversed decision does to a value
    one_sided: bool = False  # only a mean above zero can be significant
    against_rest: bool = False  # each column is one group less the mean of the others
    tested: bool = True  # False gives intervals, but no p-values

    def __post_init__(self) -> None:
        if self.values.ndim != 2 or self.patients.shape != self.values.shape[:1]:
            raise ValueError(
                f"values need a row for each patient code; got {self.values.shape}, {self.patients.shape}"
            )
        if np.isinf(self.values).any():
            raise ValueError("a value is infinite")


@dataclass(frozen=True)
class Mean:
    """A mean over cases, NaN if there are none. The rest is None under MIN_PATIENTS, or without resamples."""

    value: float
    cases: int
    patients: int
    se: float | None = None
    p_value: float | None = None  # corrected for the whole family
    interval: Bounds | None = None  # 95%, for people to read; it decides nothing
    bounds: Bounds | None = None  # guarded against rare reversals, and simultaneous for the family
    alone: Bounds | None = None  # guarded, with no correction for the family

    @property
    def significant(self) -> bool:
        return self.p_value is not None and self.p_value <= ALPHA

    @property
    def ceiling(self) -> float | None:
        """The largest size that the mean could have."""
        return max(map(abs, self.alone)) if self.alone else None


@dataclass(frozen=True)
class MeanEstimate:
    """Each column's mean, with its standard error and degrees of freedom."""

    mean: Floats
    error: Floats
    freedom: Floats

    def interval(self, level: float) -> tuple[Floats, Floats]:
        freedom, places = np.unique(self.freedom, return_inverse=True)  # quantiles are slow, and mostly alike
        margin = special.stdtrit(freedom, (1 + level) / 2)[places] * self.error
        return self.mean - margin, self.mean + margin


class PatientSums:
    """One block, reduced to a row for each patient."""

    def __init__(self, block: Block) -> None:
        self.patients, rows, visits = np.unique(block.patients, return_inverse=True, return_counts=True)
        owns = sparse.csc_array(
            (np.ones(len(rows)), rows, np.arange(len(rows) + 1)), (len(visits), len(rows))
        )
        values, missing = block.values, np.isnan(block.values)
        self.visits: Floats = visits[:, None].astype(np.float64)  # one column serves all, if none is missing
        if missing.any():
            values, self.visits = np.where(missing, 0.0, values), np.asarray(owns @ (1.0 - missing))
        self.sums: Floats = np.asarray(owns @ values)
        self.sums[np.abs(self.sums) < EPSILON] = 0.0
        self.cases = self.visits.sum(axis=0)
        mean = ratio(self.sums.sum(axis=0), self.cases)
        self.mean = np.where(np.abs(mean) < EPSILON, 0.0, mean)

    @cached_property
    def residuals(self) -> Floats:
        return self.sums - self.visits * self.mean

    @cached_property
    def _squared_residuals(self) -> Floats:
        return self.residuals**2

    def estimate(self, added: Floats | float = 0.0, weight: float = 0.0) -> MeanEstimate:
        """The means, after adding `weight` made-up patients whose difference is `added`.

        With equal visits this gives Student's interval for the patients' means. With unequal ones, a patient's
        residual is scaled up by their share of the cases (CR2), and the degrees of freedom are those of the
        effective number of patients, (Σn)² / Σn². The made-up patient has as many visits as anyone, since
        the reversals that a sample misses may be those of frequent visitors.
        """
        most = self.visits.max(axis=0)
        cases = self.cases + weight * most
        shift = ratio(weight * most * (added - self.mean), cases)
        scale = ratio(cases, cases - self.visits)
        squares = (
            np.einsum("ij,ij->j", scale, self._squared_residuals)
            - 2 * shift * np.einsum("ij,ij->j", scale * self.visits, self.residuals)
            + shift**2 * (scale * self.visits**2).sum(axis=0)
            + weight * (most * (added - self.mean - shift)) ** 2 * ratio(cases, cases - most)
        )
        effective = ratio(cases**2, (self.visits**2).sum(axis=0) + weight * most**2)
        freedom = np.broadcast_to(np.fmax(effective - 1, 1), self.mean.shape)
        return MeanEstimate(self.mean + shift, ratio(np.sqrt(np.maximum(squares, 0)), cases), freedom)


class Summary:
    """All that a family keeps of a block, so that only one block's cases need be in memory."""

    def __init__(self, block: Block) -> None:
        sums, shape = PatientSums(block), block.values.shape[1:]
        self.patients, self.one_sided, self._mean = sums.patients, block.one_sided, sums.mean
        self._cases = np.broadcast_to(sums.cases, shape).astype(int)
        self._counts = np.broadcast_to((sums.visits > 0).sum(axis=0), shape)
        self._has_interval = self._counts >= MIN_PATIENTS
        self._is_tested = self._has_interval & block.tested
        squares = np.einsum("ij,ij->j", sums.sums, sums.sums)
        # A column of zeros cannot be a false alarm, so it takes no share of the risk.
        varies = self._is_tested & (squares > 0)
        self.columns = int(varies.sum())
        self.factors = _thin_factors(sums.sums[:, varies] / np.sqrt(squares[varies])) if self.columns else []
        if block.against_rest and self.columns:
            # A rare reversal moves the rest a little and often, and one group much and seldom. Flipping signs
            # would take that for a gap in a group that happens to have no reversal.
            squares = np.maximum(squares, squares.mean())
        u = sums.sums.sum(axis=0) / np.maximum(np.sqrt(squares), EPSILON)
        self._u = u if block.one_sided else np.abs(u)
        if not self._has_interval.any():
            return
        self._plain = sums.estimate()
        self._guards = sums.estimate(-block.reversal, 1), sums.estimate(block.reversal, 1)
        largest = (np.abs(sums.sums) / np.maximum(sums.visits, 1)).max(axis=0)
        largest = np.where(largest > 0, largest, block.reversal)
        self._halves = sums.estimate(-largest, 0.5), sums.estimate(largest, 0.5)

    def untested(self) -> list[Mean]:
        return list(map(Mean, self._mean.tolist(), self._cases.tolist(), self._counts.tolist()))

    def tested(self, draws: Floats, *, risk: float, family_size: int) -> list[Mean]:
        """`draws` are the family's largest u under random signs, in order."""
        means = self.untested()
        if not self._has_interval.any():
            return means
        reached = len(draws) - np.searchsorted(draws, self._u - _TIE)
        p = np.minimum((1 + reached) / (1 + len(draws)) * (ALPHA / risk), 1.0)
        bounds = self._bounds(1 - risk / family_size, significant=self._is_tested & (p <= ALPHA))
        ends = [self._guarded(self._halves, 1 - ALPHA), bounds, self._guarded(self._guards, 1 - ALPHA)]
        intervals = np.transpose(ends, (2, 0, 1)).tolist()
        errors = np.where(self._plain.error < EPSILON, 0.0, self._plain.error).tolist()
        for at in np.flatnonzero(self._has_interval).tolist():
            mean, p_value = means[at], float(p[at]) if self._is_tested[at] else None
            pairs = [(low, high) for low, high in intervals[at]]
            means[at] = Mean(mean.value, mean.cases, mean.patients, errors[at], p_value, *pairs)
        return means

    def _bounds(self, level: float, *, significant: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        low, high = self._guarded(self._guards, level)
        plain_low, plain_high = self._plain.interval(level)
        # Where all patients move alike, the standard error is zero, though the next patient may not move.
        nearest = self._mean * ((1 - level) / 2) ** (1 / (self._plain.freedom + 1))
        plain_low, plain_high = np.minimum(plain_low, nearest), np.maximum(plain_high, nearest)
        # The bounds leave out zero only if the test rejects it.
        low = np.where(significant & (self._mean > 0), np.maximum(plain_low, 0), np.minimum(low, 0))
        high = np.where(significant & (self._mean < 0), np.minimum(plain_high, 0), np.maximum(high, 0))
        return low, high

    def _guarded(self, sides: tuple[MeanEstimate, MeanEstimate], level: float) -> tuple[Floats, Floats]:
        low, high = sides[0].interval(level)[0], sides[1].interval(level)[1]
        return np.minimum(low, self._mean), np.maximum(high, self._mean)  # a gap can exceed one reversal


def simultaneous_means(
    blocks: Iterable[Block | Summary], *, resamples: int, seed: int, risk: float = ALPHA
) -> list[list[Mean]]:
    """The mean of each column of each block, tested against 0 as one family of K columns.

    With d the sum of a patient's values, u = |Σd| / √Σd². Each of `resamples` draws flips the sign of every
    patient's whole row at random, and p = (1 + the draws whose largest u reaches this u) / (1 + resamples). A
    family that gets only part of the 5% `risk` of a false alarm has its p-values scaled up to match.

    The upper bound is the mean + t(1 - risk/2K) standard errors after adding one made-up patient at +R, and the
    lower mirrors it. That guards against reversals too rare to be in the sample. Where p ≤ α, the bound nearer
    zero needs no such guard, but allows for unseen patients with no gap: it is at most the mean times
    (risk/2K)^(1/n), the least share of patients that can have a gap if all n in the sample do.

    The interval that people read has no correction for K, and adds half a patient as large as the largest seen.
    """
    summaries = [block if isinstance(block, Summary) else Summary(block) for block in blocks]
    if not resamples:
        return [summary.untested() for summary in summaries]
    family = [summary for summary in summaries if summary.columns]
    draws = np.sort(_largest_u(family, resamples, seed)) if family else np.zeros(1)
    size = max(1, sum(summary.columns for summary in family))
    return [summary.tested(draws, risk=risk, family_size=size) for summary in summaries]


def _thin_factors(scaled: Floats) -> list[Floats]:
    """Matrices whose product is `scaled`. A hundred contrasts of 13 variants have rank 12, which is quicker."""
    if len(scaled) < 10 * scaled.shape[1]:
        return [scaled]
    sizes, directions = np.linalg.eigh(scaled.T @ scaled)
    kept = directions[:, sizes > _TIE]
    thin = scaled @ kept
    return [thin, kept.T] if np.abs(thin @ kept.T - scaled).sum(axis=0).max() < _TIE / 100 else [scaled]


def _largest_u(family: Sequence[Summary], resamples: int, seed: int) -> Floats:
    """The family's largest u under each draw of signs."""
    everyone = np.unique(np.concatenate([each.patients for each in family]))
    flips = _flips(resamples, len(everyone), seed)
    # One wide product for all blocks with the same patients is much quicker than a narrow one for each.
    by_patients: dict[bytes, list[Summary]] = defaultdict(list)
    for summary in family:
        by_patients[np.searchsorted(everyone, summary.patients).tobytes()].append(summary)
    largest = np.full(resamples, -np.inf)
    for alike in by_patients.values():
        places = np.searchsorted(everyone, alike[0].patients)
        stacked = _thin_factors(np.hstack([summary.factors[0] for summary in alike]))
        ends = np.cumsum([summary.factors[0].shape[1] for summary in alike])
        at_once = max(1, _NUMBERS_AT_ONCE // max(len(everyone), sum(summary.columns for summary in alike)))
        for done in range(0, resamples, at_once):
            draws = slice(done, done + at_once)
            bits = np.unpackbits(flips[draws], axis=1, count=len(everyone)).view(np.int8)
            theirs = bits if len(places) == len(everyone) else bits.take(places, axis=1)
            products = reduce(np.matmul, stacked, (1 - 2 * theirs).astype(np.float64))
            for summary, product in zip(alike, np.hsplit(products, ends[:-1]), strict=True):
                u = reduce(np.matmul, summary.factors[1:], product)
                largest[draws] = np.maximum(
                    largest[draws], (u if summary.one_sided else np.abs(u)).max(axis=1)
                )
    return largest


@lru_cache(maxsize=4)  # the families of an audit mostly have the same patients
def _flips(resamples: int, patients: int, seed: int) -> NDArray[np.uint8]:
    """A row for each draw, with a bit for each patient: whether their sign is flipped."""
    rng, at_once = np.random.default_rng(seed), max(1, _NUMBERS_AT_ONCE // patients)
    sizes = (min(at_once, resamples - done) for done in range(0, resamples, at_once))
    return np.vstack([np.packbits(rng.random((size, patients)) < 0.5, axis=1) for size in sizes])


def resample_patients(patients: int, resamples: int, at_once: int, seed: int) -> Iterator[Floats]:
    """How often each resample draws each patient, a few resamples at a time."""
    rng = np.random.default_rng(seed)
    for done in range(0, resamples, at_once):
        rows = min(at_once, resamples - done)
        draws = rng.integers(patients, size=(rows, patients)) + patients * np.arange(rows)[:, None]
        yield np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(np.float64)
