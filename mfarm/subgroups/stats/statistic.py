"""A statistic, with its value in every resample, from which its interval follows.

The bootstrap gives the variance, and a beta or gamma distribution gives the shape. Percentiles would not do: three
positives that are all found give the same TPR in every resample. docs/evidence.md gives the coverage.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from mfarm.disparity.intervals import Bounds
from mfarm.disparity.series import EPSILON, Floats
from mfarm.subgroups.results import Figure

TAIL = 0.025

# In a sample of about this many patients, half of the trust in a small variance is withheld.
_FEW = 20


@dataclass(frozen=True, eq=False)
class Statistic:
    value: float
    draws: Floats  # in each resample; NaN where that resample lacks a label

    def bounds(self, tail: float = TAIL) -> Bounds | None:
        """Limits that the truth passes with probability `tail` each."""
        found = self._bounds(tail) if len(self.draws) else None
        return None if found is None else (min(found[0], self.value), max(found[1], self.value))

    def figure(self) -> Figure:
        return Figure.of(self.value, self.bounds())

    def lower_limit(self) -> float:
        return (self.bounds() or [self.value])[0]

    def _bounds(self, tail: float) -> Bounds | None:
        raise NotImplementedError

    @cached_property
    def deviations(self) -> Floats:
        known = ~np.isnan(self.draws)
        return np.where(known, self.draws - self.draws[known].mean(), 0.0) if known.any() else known * 0.0

    @cached_property
    def variance(self) -> float:
        return float(self.deviations @ self.deviations) / max(int(np.isfinite(self.draws).sum()) - 1, 1)


@dataclass(frozen=True, eq=False)
class Share(Statistic):
    """A statistic in [0, 1]: Clopper and Pearson's interval, on the number of trials that would give its variance.

    trials = value × (1 − value) ÷ variance, and fewer where there are few patients.
    """

    patients: float
    worth: float = 1  # the most yes/no trials that one of a few patients may count for
    least_variance: float = 0

    def _bounds(self, tail: float) -> Bounds:
        value, trials = min(max(self.value, 0.0), 1.0), self.patients
        variance = max(self.variance, self.least_variance)
        if variance > EPSILON**2 and self.patients > 1 and 0 < value < 1:
            seen = value * (1 - value) / variance
            # A few patients can agree by luck, and the variance is then far too small.
            trusted = min(seen / _inflation(self.patients, tail), self.worth * trials * (1 + trials / _FEW))
            trials = max(trusted, min(seen, trials))
        elif self.patients >= 2:
            trials *= self.worth
        hits, misses = value * trials, (1 - value) * trials
        return (
            float(special.betaincinv(hits, misses + 1, tail)) if hits > EPSILON else 0.0,
            float(special.betaincinv(hits + 1, misses, 1 - tail)) if misses > EPSILON else 1.0,
        )


@dataclass(frozen=True, eq=False)
class Loss(Statistic):
    """A statistic of 0 or more that a few rows can dominate: a gamma interval, as for a count of value² ÷ variance."""

    patients: float
    bias: float = 0  # how much of the value may be noise alone
    most: float = math.inf

    def _bounds(self, tail: float) -> Bounds | None:
        if self.variance <= EPSILON**2 or self.value <= EPSILON:
            return None
        events = self.value**2 / (self.variance * _inflation(max(self.patients, 3), tail))
        low, high = special.gammaincinv([events, events + 1], [tail, 1 - tail]) * self.value / events
        return max(float(low) - self.bias, 0.0), min(float(high), self.most)


@dataclass(frozen=True, eq=False)
class Rescaled(Statistic):
    """A statistic that rises with another, and takes its interval from it."""

    inner: Statistic
    convert: Callable[[float], float]

    def _bounds(self, tail: float) -> Bounds | None:
        found = self.inner.bounds(tail)
        return found and (self.convert(found[0]), self.convert(found[1]))


@dataclass(frozen=True, eq=False)
class Sum(Statistic):
    """A weighted sum of statistics, whose intervals add up as their errors do (Zou and Donner's MOVER)."""

    parts: Sequence[Statistic]
    weights: Floats

    def _bounds(self, tail: float) -> Bounds | None:
        margin = margins(self.parts, tail)
        if margin is None:
            return None
        rising, weights = self.weights > 0, np.outer(self.weights, self.weights)
        sides = (np.where(rising, *pair) for pair in (margin, margin[::-1]))
        terms = (covariances(self.parts, side, side, weights, tail) for side in sides)
        down, up = (math.sqrt(max(float(side.sum()), 0)) for side in terms)
        return self.value - down, self.value + up


def weighted_sum(parts: Sequence[Statistic], weights: Sequence[float]) -> Sum:
    value = float(np.dot(weights, [part.value for part in parts]))
    return Sum(value, value + np.dot(weights, [part.deviations for part in parts]), parts, np.array(weights))


def average(parts: Sequence[Statistic]) -> Sum:
    return weighted_sum(parts, [1 / len(parts)] * len(parts))


def margins(statistics: Sequence[Statistic], tail: float) -> tuple[Floats, Floats] | None:
    """How far each statistic's interval goes down and up, if all have one."""
    found = [bounds for statistic in statistics if (bounds := statistic.bounds(tail))]
    if len(found) < len(statistics):
        return None
    values, (lows, highs) = np.array([statistic.value for statistic in statistics]), np.array(found).T
    return values - lows, highs - values


def covariances(
    statistics: Sequence[Statistic], rows: Floats, columns: Floats, weights: Floats | float, tail: float
) -> Floats:
    """The weighted product of each two statistics' margins, times their correlation across resamples.

    Figures are correlated where they share patients or negatives. That narrows an interval only as far as the resamples
    themselves vary: what was added for having few patients does not cancel.
    """
    deviations = np.array([statistic.deviations for statistic in statistics])
    lengths = np.linalg.norm(deviations, axis=1, keepdims=True)
    unit = deviations / np.where(lengths > EPSILON, lengths, np.inf)
    related = unit @ unit.T
    np.fill_diagonal(related, 1)
    seen = -special.ndtri(tail) * np.sqrt([statistic.variance for statistic in statistics])
    products = np.outer(rows, columns), np.outer(np.minimum(rows, seen), np.minimum(columns, seen))
    return np.asarray(np.maximum(*(weights * related * product for product in products)))


def _inflation(patients: float, tail: float) -> float:
    """Widens a variance that was measured on few patients, as Student's t does."""
    ratio = special.stdtrit(patients - 1, tail) / special.ndtri(tail)
    return float(min(abs(ratio), 1e6) ** 2 * patients / (patients - 1))
