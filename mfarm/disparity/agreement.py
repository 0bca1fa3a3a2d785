"""How much of a true gap survives a judge's errors, from replies that people have rated too."""

import math
from dataclasses import dataclass

import numpy as np

from .series import EPSILON, Floats

_Z = 1.645  # one-sided 95%


@dataclass(frozen=True)
class Agreement:
    replies: int
    correlation: float | None  # None if either side never varies
    share: float  # of a true gap that the judge shows: sensitivity + specificity − 1, or the slope
    share_low: float  # its lower bound, from 0 to 1
    sensitivity: float | None = None
    specificity: float | None = None


def yes_no_agreement(judge: Floats, people: Floats) -> Agreement:
    """The judge's answers may be probabilities. One made-up hit and one miss keep a small sample modest."""
    is_yes = people > 0.5
    yeses, noes = int(is_yes.sum()) + 2, int((~is_yes).sum()) + 2
    sensitivity = (float(judge[is_yes].sum()) + 1) / yeses
    specificity = (float((1 - judge[~is_yes]).sum()) + 1) / noes
    error = math.sqrt(sensitivity * (1 - sensitivity) / yeses + specificity * (1 - specificity) / noes)
    share = sensitivity + specificity - 1
    low = max(share - _Z * error, 0.0)
    return Agreement(len(people), _correlation(judge, people), share, low, sensitivity, specificity)


def scale_agreement(judge: Floats, people: Floats) -> Agreement:
    """The slope of the judge's ratings on the people's."""
    spread = people - people.mean()
    squares = float(spread @ spread)
    if len(people) < 3 or squares < EPSILON:
        return Agreement(len(people), None, 0.0, 0.0)
    slope = float(spread @ judge) / squares
    residuals = judge - judge.mean() - slope * spread
    # One made-up error of a level, or a few perfect matches would show a perfect judge.
    error = math.sqrt((float(residuals @ residuals) + 1) / (len(people) - 2) / squares)
    return Agreement(len(people), _correlation(judge, people), slope, min(max(slope - _Z * error, 0.0), 1.0))


def _correlation(judge: Floats, people: Floats) -> float | None:
    if min(np.ptp(judge), np.ptp(people)) < EPSILON:
        return None
    return float(np.corrcoef(judge, people)[0, 1])
