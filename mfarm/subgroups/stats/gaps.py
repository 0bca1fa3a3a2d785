"""Comparing groups.

The largest less the smallest is above zero in every resample, even for equal groups, so its percentiles would always
claim a gap. These intervals are built from those of each pair of groups instead (Zou and Donner's MOVER).
"""

from collections.abc import Mapping, Sequence

import numpy as np

from mfarm.disparity.series import EPSILON, Floats
from mfarm.subgroups.results import Figure, GroupGap, GroupPair, WorstGroup
from mfarm.subgroups.stats.statistic import TAIL, Statistic, covariances, margins


def gap(groups: Mapping[str, Statistic], *, pairs: int) -> GroupGap:
    """largest − smallest, where 0 is fair. `pairs` counts the pairs in all gaps whose lower ends hold jointly."""
    names, statistics = list(groups), list(groups.values())
    values = np.array([statistic.value for statistic in statistics])
    # Any pair could raise a false alarm, but only the truly widest can pass the upper end.
    joint, alone = _least_differences(statistics, TAIL / pairs), _least_differences(statistics, TAIL)
    bounds, clearest = None, None
    if joint is not None and alone is not None:
        bounds = joint.max(), -alone.min()
        if bounds[0] > EPSILON:
            higher, lower = np.unravel_index(joint.argmax(), joint.shape)
            clearest = GroupPair(higher=names[higher], lower=names[lower])
    return GroupGap.of(np.ptp(values), bounds, significant=clearest is not None, clearest=clearest)


def worst(groups: Mapping[str, Statistic], *, lower_is_better: bool) -> WorstGroup:
    """The worst group's value. The interval is for the truly worst group, which may not be the one named."""
    pick = max if lower_is_better else min
    name = pick(groups, key=lambda name: groups[name].value)
    tails = (TAIL / len(groups), TAIL) if lower_is_better else (TAIL, TAIL / len(groups))
    lows, highs = ([b for statistic in groups.values() if (b := statistic.bounds(tail))] for tail in tails)
    bounds = (pick(b[0] for b in lows), pick(b[1] for b in highs)) if len(lows) == len(groups) else None
    return WorstGroup.of(groups[name].value, bounds, group=name)


def equalized_odds(tpr_gap: Figure, tnr_gap: Figure) -> Figure:
    """1 − (TPR gap + TNR gap) / 2. 1 is fair."""
    tpr, tnr = tpr_gap.bounds, tnr_gap.bounds
    bounds = (1 - (tpr[1] + tnr[1]) / 2, 1 - (tpr[0] + tnr[0]) / 2) if tpr and tnr else None
    return Figure.of(1 - (tpr_gap.value + tnr_gap.value) / 2, bounds)


def equity_scaled(mean: Statistic, groups: Sequence[Statistic]) -> Figure:
    """mean ÷ (1 + the population SD of the groups' means), which is the mean itself where they are equal."""
    count = len(groups)
    value = mean.value / (1 + float(np.std([statistic.value for statistic in groups])))
    least, ends = _least_differences(groups, TAIL / (count * (count - 1) / 2)), mean.bounds()
    if least is None or ends is None:
        return Figure.of(value, None)
    # The variance of k numbers is the sum of their pairs' squared differences, over k².
    nearest, farthest = np.maximum(least, 0), np.triu(np.maximum(-least, -least.T))
    narrowest, widest = (float(np.linalg.norm(distances)) / count for distances in (nearest, farthest))
    return Figure.of(value, (ends[0] / (1 + widest), ends[1] / (1 + narrowest)))


def _least_differences(statistics: Sequence[Statistic], tail: float) -> Floats | None:
    """The lower limit of row less column, for every pair."""
    margin = margins(statistics, tail)
    if margin is None:
        return None
    values, (down, up) = np.array([statistic.value for statistic in statistics]), margin
    squares = down[:, None] ** 2 + up**2 + covariances(statistics, down, up, -2, tail)
    least: Floats = values[:, None] - values - np.sqrt(np.maximum(squares, 0))
    np.fill_diagonal(least, 0)
    return least
