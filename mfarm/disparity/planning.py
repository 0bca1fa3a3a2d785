"""How many patients a study takes, from a pilot's answers. benchmarks/calibration.py checks the plans."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from .intervals import ALPHA, MIN_PATIENTS, Block, PatientSums
from .series import EPSILON, Floats

MOST_PATIENTS = 10**9  # stands for any number beyond reach


def _cautious_mean(values: Floats) -> float:
    """mean + 1.28 sd / √m, which is too low one time in ten."""
    if len(values) < 2:
        return float(values.mean())
    return float(values.mean() + 1.28 * values.std(ddof=1) / math.sqrt(len(values)))


class Pilot:
    """What a pilot shows of some gaps: their paired `differences`, and the `answers` that they were taken from."""

    def __init__(self, differences: Block, answers: Floats, patients: int) -> None:
        """`patients` is the pilot's number, of whom only some may have a difference."""
        known = ~np.isnan(differences.values).all(axis=1)
        sums = PatientSums(Block(differences.values[known], differences.patients[known]))
        self.effects, self.patients, self.reversal = len(sums.mean), len(sums.patients), differences.reversal
        self.largest = float(np.nanmax(np.abs(sums.mean)))
        # The share of patients who count, taken 1.28 standard errors low. Going unanswered also counts those who
        # have no two answers, and so are not among `patients`.
        share = min(self.patients / patients, 1.0)
        self.share = max(share - 1.28 * math.sqrt(share * (1 - share) / patients), share / 2)
        visits = sums.visits.mean(axis=1) / sums.visits.mean()
        self.unevenness = _cautious_mean(visits**2)  # c, which is 1 if all patients have as many cases
        self.unseen_visits = self.unevenness / np.mean(visits**2)  # a pilot often misses those who come most
        self.pilot_size = patients
        self._most_visits = visits.max()
        self._deviations = np.nan_to_num(sums.residuals) / sums.visits.mean()
        self._answers = np.sort(answers[~np.isnan(answers)])

    def heaviest(self, patients: float) -> float:
        """w, the most cases of one patient over the mean. Its excess over 1 is taken to grow as the cube root of n."""
        return float(1 + (self._most_visits - 1) * max(patients / self.patients, 1) ** (1 / 3))

    def variance(self, gap: float) -> float:
        """V, such that an effect has variance V / n in n patients, if the true gap is δ.

        With v a patient's squared deviation, averaged over the effects, times m / (m - 1), and A the mean absolute
        deviation, V = mean(v) + 1.28 sd(v) / √m + δ (L - δ) (δ / (δ + A))². A gap that is made of steps of size L
        has variance δ (L - δ) itself. That counts in full if the pilot's answers never differ, and fades as they do.
        """
        squares = np.mean(self._deviations**2, axis=1) * self.patients / max(self.patients - 1, 1)
        unseen = gap / (gap + np.abs(self._deviations).mean())
        return float(_cautious_mean(squares) + gap * max(self._step(gap) - gap, 0) * unseen**2)

    def _step(self, gap: float) -> float:
        """L = Σs² / Σs, where s is how far each answer moves if all rise in rank until their mean has risen by δ.

        That is one reversal for answers of 0 or 1, and about δ for smooth ones.
        """
        answers, span = self._answers, np.ptp(self._answers)
        if span <= max(gap, EPSILON):
            return self.reversal
        ranks = np.arange(len(answers)) + math.ceil(len(answers) * gap / span)
        steps = answers.take(ranks, mode="clip") - answers
        return float(steps @ steps / steps.sum())


@dataclass(frozen=True)
class Limit:
    """What a study must show of a pilot's gaps: that their ceilings are within `size`, or only their estimates."""

    pilot: Pilot
    size: float
    of_ceiling: bool = True


def patients_to_detect(pilot: Pilot, gap: float, *, power: float, family_size: int, risk: float) -> int:
    """n = (z(1 - risk/2K) + z(power))² (V / δ² + c - 1) + 4, and never fewer than can be tested.

    The test sums a patient's cases, so with unequal visits the gap itself varies between patients: hence c - 1.
    """
    z = special.ndtri(1 - risk / (2 * family_size)) + special.ndtri(power)
    needed = z**2 * (pilot.variance(gap) / gap / gap + pilot.unevenness - 1) + 4
    return max(math.ceil(min(needed, MOST_PATIENTS)), MIN_PATIENTS)


def patients_to_rule_out(limits: Sequence[Limit], *, power: float) -> int:
    """The least n at which every gap is within its limit M with that chance, if no gap is real.

    A gap rests on its pilot's share of the n patients, and its ceiling needs 3R / M of them. The ceiling's made-up
    patient has weight w, so a gap of n patients passes if it is estimated within
    ±(M (n + w) - wR - t √(nV + w²R²)) / n. The gaps' chances of that are multiplied, which errs low. V is taken
    at δ = R / m, for a reversal that the pilot just missed, and is raised for the frequent visitors that it missed.
    """
    pilots, sizes = [limit.pilot for limit in limits], np.array([limit.size for limit in limits])
    of_ceiling = np.array([limit.of_ceiling for limit in limits])
    effects, reversal, uneven, share = np.array(
        [(p.effects, p.reversal, p.unevenness, p.share) for p in pilots]
    ).T
    variance = np.array([p.variance(p.reversal / p.pilot_size) * p.unseen_visits for p in pilots])

    def chance(patients: int) -> float:
        n = patients * share
        weight = np.array([pilot.heaviest(count) for pilot, count in zip(pilots, n, strict=True)])
        t, guard = special.stdtrit(np.maximum(n / uneven, 1), 1 - ALPHA / 2), weight * reversal
        room = np.maximum(sizes * (n + weight) - guard - t * np.sqrt(n * variance + guard**2), 0)
        room = np.where(of_ceiling, room, sizes * n)
        return float(
            np.prod(special.erf(room / np.sqrt(2 * n * np.maximum(variance, EPSILON**2))) ** effects)
        )

    fewest = (3 * reversal / sizes / share)[of_ceiling].max(initial=0)
    least = max(math.ceil(min(fewest, MOST_PATIENTS) - 1e-9), MIN_PATIENTS)
    return least + bisect_left(range(least, MOST_PATIENTS), power, key=chance)
