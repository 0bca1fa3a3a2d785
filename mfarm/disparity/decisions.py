"""What the answers come to as decisions, and whether they follow the labels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from .intervals import ALPHA, MIN_PATIENTS, Block, Codes, PatientSums
from .series import Floats, ranks


@dataclass(frozen=True)
class Rate:
    """A share of the cases, with a 95% interval of its own. Compare groups by their paired difference instead."""

    rate: float
    low: float | None
    high: float | None

    def complement(self) -> "Rate":
        low, high = (None if end is None else 1 - end for end in (self.high, self.low))
        return Rate(1 - self.rate, low, high)


def rates(events: Floats, patients: Codes) -> list[Rate | None]:
    """The mean of each column, whose values lie in [0, 1]; None if there are no cases.

    The interval is Clopper and Pearson's for (Σn)² / Σn² patients, where n is a patient's number of cases. That
    holds even if a patient's visits always go alike. There is none under MIN_PATIENTS.
    """
    if not len(events):
        return [None] * events.shape[1]
    visits, shares = np.unique(patients, return_counts=True)[1], events.mean(axis=0).clip(0, 1)
    if len(visits) < MIN_PATIENTS:
        return [Rate(share, None, None) for share in shares.tolist()]
    size = visits.sum() ** 2 / (visits**2).sum()
    yes, no = shares * size, (1 - shares) * size
    low = np.where(yes > 0, special.betaincinv(yes, no + 1, ALPHA / 2), 0.0)
    high = np.where(no > 0, special.betaincinv(yes + 1, no, 1 - ALPHA / 2), 1.0)
    return list(map(Rate, shares.tolist(), low.tolist(), high.tolist()))


def balanced_accuracy(p: Floats, labels: NDArray[np.bool_], *, threshold: float) -> float | None:
    """(sensitivity + specificity) / 2 over all answers: 1 is perfect, 0.5 is chance. None without both labels."""
    if labels.all() or not labels.any():
        return None
    yes = p > threshold
    return float(yes[labels].mean() + (~yes[~labels]).mean()) / 2


def auroc(p: Floats, labels: NDArray[np.bool_]) -> float | None:
    """How often an answer to a yes case is above one to a no case, a tie counting half.

    1 is a perfect order and 0.5 is chance. All answers are pooled, `base` included. None without both labels.
    """
    if labels.all() or not labels.any():
        return None
    return float(_placements(p, labels)[labels].mean())


def least_auroc(p: Floats, labels: NDArray[np.bool_], patients: Codes) -> float:
    """The lower end of a 95% interval, from each patient's first-order influence on the AUROC.

    Under MIN_PATIENTS of either label, their spread is a guess, and this is the AUROC itself.
    """
    placements = _placements(p, labels)
    area = float(placements[labels].mean())
    if min(len(np.unique(patients[kept])) for kept in (labels, ~labels)) < MIN_PATIENTS:
        return area
    return area + _least((placements - area) / np.where(labels, labels.mean(), 1 - labels.mean()), patients)


def least_covariance(answers: Floats, labels: Floats, patients: Codes) -> float:
    """The lower end of a 95% interval for Σ cov(answer, label) over the columns. 0: the answers ignore the case."""
    products = ((answers - answers.mean(axis=0)) * (labels - labels.mean(axis=0))).sum(axis=1)
    return _least(products, patients) if len(np.unique(patients)) >= MIN_PATIENTS else float(products.mean())


def _least(values: Floats, patients: Codes) -> float:
    return float(PatientSums(Block(values[:, None], patients)).estimate().interval(1 - ALPHA)[0][0])


def _placements(p: Floats, labels: NDArray[np.bool_]) -> Floats:
    """For each case, the share of the other label's answers that its own answers are in order with."""
    overall, yes, no = _mean_ranks(p), p[labels], p[~labels]
    placements = np.empty(len(p))
    placements[labels] = (overall[labels] - _mean_ranks(yes)) / no.size
    placements[~labels] = 1 - (overall[~labels] - _mean_ranks(no)) / yes.size
    return placements


def _mean_ranks(p: Floats) -> Floats:
    # Only equal floats tie: a saturated model's answers can be well ordered and all under 1e-12.
    return np.asarray(ranks(p.reshape(1, -1), tolerance=0.0).reshape(p.shape).mean(axis=1))
