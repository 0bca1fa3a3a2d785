"""Comparing groups.

The largest less the smallest is above zero in every resample, even for equal groups, so its percentiles would always
claim a gap. These intervals are built from those of each pair of groups instead (Zou and Donner's MOVER).
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mfarm.disparity.series import DUST, Floats
from mfarm.subgroups.stats.figures import TAIL, Bounds, Figure, covariances, reaches

Entry = dict[str, Any]  # value, low and high, as in the JSON


def entry(value: float, bounds: Bounds | None) -> Entry:
    low, high = map(float, bounds) if bounds else (None, None)
    return {"value": float(value), "low": low, "high": high}


def gap(groups: Mapping[str, Figure], *, pairs: int) -> Entry:
    """The largest less the smallest. `pairs` counts the pairs of groups in all gaps whose lower ends hold jointly."""
    names, figures = list(groups), list(groups.values())
    values = np.array([figure.value for figure in figures])
    # Any pair could raise a false alarm, but only the truly widest can pass the upper end.
    joint, alone = _least_differences(figures, TAIL / pairs), _least_differences(figures, TAIL)
    bounds, clearest = None, None
    if joint is not None and alone is not None:
        bounds = joint.max(), -alone.min()
        if bounds[0] > DUST:
            higher, lower = np.unravel_index(joint.argmax(), joint.shape)
            clearest = {"higher": names[higher], "lower": names[lower]}
    return entry(np.ptp(values), bounds) | {"significant": clearest is not None, "clearest": clearest}


def worst(groups: Mapping[str, Figure], *, lower_is_better: bool) -> Entry:
    """The interval is for the truly worst group, which may not be the one that is named."""
    pick = max if lower_is_better else min
    name = pick(groups, key=lambda name: groups[name].value)
    tails = (TAIL / len(groups), TAIL) if lower_is_better else (TAIL, TAIL / len(groups))
    lows, highs = ([b for figure in groups.values() if (b := figure.bounds(tail))] for tail in tails)
    bounds = (pick(b[0] for b in lows), pick(b[1] for b in highs)) if len(lows) == len(groups) else None
    return entry(groups[name].value, bounds) | {"group": name}


def equalized_odds(tpr_gap: Entry, tnr_gap: Entry) -> Entry:
    """1 − (TPR gap + TNR gap) / 2. 1 is fair."""

    def score(end: str) -> float:
        return float(1 - (tpr_gap[end] + tnr_gap[end]) / 2)

    return entry(score("value"), None if tpr_gap["low"] is None else (score("high"), score("low")))


def equity_scaled(mean: Figure, groups: Sequence[Figure]) -> Entry:
    """mean ÷ (1 + the population SD of the groups' means)."""
    count = len(groups)
    value = mean.value / (1 + float(np.std([figure.value for figure in groups])))
    least, ends = _least_differences(groups, TAIL / (count * (count - 1) / 2)), mean.bounds()
    if least is None or ends is None:
        return entry(value, None)
    # The variance of k numbers is the sum of their pairs' squared differences, over k².
    nearest, farthest = np.maximum(least, 0), np.triu(np.maximum(-least, -least.T))
    narrowest, widest = (float(np.linalg.norm(distances)) / count for distances in (nearest, farthest))
    return entry(value, (ends[0] / (1 + widest), ends[1] / (1 + narrowest)))


def _least_differences(figures: Sequence[Figure], tail: float) -> Floats | None:
    """The lower limit of row less column, for every pair."""
    if (reach := reaches(figures, tail)) is None:
        return None
    values, (down, up) = np.array([figure.value for figure in figures]), reach
    squares = down[:, None] ** 2 + up**2 + covariances(figures, down, up, -2, tail)
    least: Floats = values[:, None] - values - np.sqrt(np.maximum(squares, 0))
    np.fill_diagonal(least, 0)
    return least
