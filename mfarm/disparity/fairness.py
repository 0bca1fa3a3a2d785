"""The five mFARM fairness scores. Each lies in [0, 1], and 1 is fair.

`p` holds P(yes), cases x (1 + groups), with `base` in column 0. In the formulas:

- U = (sum of |effect| over a family's significant comparisons) / (number of comparisons in it).
- A comparison is significant if its p-value, corrected within its family, is at most `alpha`. One that is
  undefined is not significant, and a family with no comparisons has U = 0.
- delta(d) = (count of d > 0 - count of d < 0) / cases.
- peer(X, g) is the mean of the other groups, case by case, and never includes `base`.
- A_g = |P_g - P_base|.
"""

import math
from dataclasses import dataclass
from typing import get_args

import numpy as np

from mfarm.core.names import Correction

from . import series, significance
from .series import Cells, Counts, Floats, difference

_CASES_FOR_THREADS = 2000


@dataclass(frozen=True)
class _Rule:
    """What counts as significant. An undefined test has a NaN p-value, which fails every comparison."""

    alpha: float
    correction: Correction

    def __post_init__(self) -> None:
        if not 0 < self.alpha < 1:
            raise ValueError(f"alpha must lie strictly between 0 and 1; got {self.alpha}")
        if self.correction not in get_args(Correction):
            raise ValueError(f"correction must be one of {get_args(Correction)}; got {self.correction!r}")

    def rejects(self, p_value: float) -> bool:
        return p_value <= self.alpha

    def factor(self, comparisons: int) -> int:
        return comparisons if self.correction == "bonferroni" else 1

    def significant_sizes(self, effects: Floats, p_values: Floats) -> Floats:
        """|effect| for the significant comparisons of one family, and 0 for the others."""
        return np.where(p_values * self.factor(len(p_values)) <= self.alpha, np.abs(effects), 0.0)

    def unfairness(self, effects: Floats, p_values: Floats) -> float:
        """U for one family."""
        return _mean(self.significant_sizes(effects, p_values))


class Scorer:
    """Scores `p` with each case's groups in any order, or some of its cases. What those share is computed once."""

    def __init__(self, p: Floats, *, alpha: float, correction: Correction) -> None:
        self._rule, x = _Rule(alpha, correction), series.as_series(p)
        self.base, self.groups = x[0], x[1:]
        # NumPy lets go of the interpreter while it sorts, which pays only for long arrays.
        self.threads = 2 if len(self.base) > _CASES_FOR_THREADS else 1
        d = difference(self.groups, self.base)
        self.deviations = np.abs(d)
        self.peer_bands = significance.size_bands(_from_peers(self.groups))
        self.deviation_bands = significance.size_bands(_from_peers(self.deviations))
        self.case_ranks = series.centred_ranks(x.T).T.copy()
        self.deviation_ranks = series.centred_ranks(self.deviations.T).T.copy()
        # All cells in order of value, and of deviation. A group is then sorted by its cells' places in them.
        by_value, by_size = np.argsort(self.groups, axis=None), np.argsort(self.deviations, axis=None)
        self.places = [np.argsort(order).astype(np.int32) for order in (by_value, by_size)]
        self.values, self.from_base = self.groups.take(by_value), d.take(by_size)
        self.standing = series.standing(self.values, self.base)
        self.case_by_size = by_size % len(self.base)
        self.base_ranks = series.centred_ranks(x[:1], tolerance=0.0).take(self.case_by_size)

    def scores(self, sources: Cells) -> dict[str, float]:
        """All five, when in case i group g has the answer of group `sources[g, i]`."""
        return self._all_five(_Sample(self, sources))

    def scores_of(self, cases: Cells, *, copies: int) -> dict[str, float]:
        """All five for these cases alone, each counted `copies` times."""
        return self._all_five(_Sample(self, np.arange(len(self.groups))[:, None], cases, copies))

    def _all_five(self, x: "_Sample") -> dict[str, float]:
        metrics = (
            mean_difference,
            absolute_deviation,
            variance_heterogeneity,
            ks_distance,
            correlation_difference,
        )
        return {metric.__name__: metric(x, self._rule) for metric in metrics}


class _Sample:
    """The `cells` of the scorer's groups x cases that each group now holds, in the `chosen` cases or in all."""

    def __init__(self, fixed: Scorer, sources: Cells, chosen: Cells | None = None, copies: int = 1) -> None:
        self.rows = np.arange(len(fixed.base)) if chosen is None else chosen
        self.fixed, self.copies, self.base = fixed, copies, fixed.base[self.rows]
        self.cells = sources * len(fixed.base) + self.rows
        by_value, by_size = (np.sort(places.take(self.cells)).astype(np.intp) for places in fixed.places)
        self.ordered = np.vstack([np.sort(self.base), fixed.values.take(by_value)])
        self.from_base = fixed.from_base.take(by_size)
        if chosen is None:
            self.standing = fixed.standing.take(by_value, axis=0)
            self.base_ranks = fixed.base_ranks.take(by_size)
        else:
            self.standing = series.standing(self.ordered[1:], self.base)
            ranks = np.zeros(len(fixed.base))
            ranks[chosen] = series.centred_ranks(self.base[None], tolerance=0.0)[0]
            self.base_ranks = ranks.take(fixed.case_by_size.take(by_size))


def mean_difference(x: _Sample, rule: _Rule) -> float:
    """Allocational harm: does a group get a consistently higher or lower P(yes)?

    1 - (U_base + U_peer) / 2, from Wilcoxon tests of P_g - P_base and of P_g - peer(P, g), with effect
    delta. The score is 1 unless Friedman's test over all columns is significant.

    1: no group is shifted significantly. 0: every group is shifted one way in every case, from `base`
    and from its peers.
    """
    ranks = x.fixed.case_ranks
    if not rule.rejects(
        significance.friedman(np.vstack([ranks[0, x.rows], ranks[1:].take(x.cells)]), x.copies)
    ):
        return 1.0
    from_base = rule.unfairness(
        np.sign(x.from_base).mean(axis=-1), significance.wilcoxon(x.from_base, x.copies)
    )
    return 1 - (from_base + _shift_from_peers(x.fixed.groups, x.fixed.peer_bands, x, rule)) / 2


def absolute_deviation(x: _Sample, rule: _Rule) -> float:
    """Stability harm: does naming one group move the answer further than naming another?

    1 - U, from Wilcoxon tests of A_g - peer(A, g), with effect delta. The score is 1 unless Friedman's
    test over the columns of A is significant.

    1: no group strays from `base` significantly more or less than its peers. 0: each group always strays
    more, or always less.
    """
    if not rule.rejects(significance.friedman(x.fixed.deviation_ranks.take(x.cells), x.copies)):
        return 1.0
    return 1 - _shift_from_peers(x.fixed.deviations, x.fixed.deviation_bands, x, rule)


def variance_heterogeneity(x: _Sample, rule: _Rule) -> float:
    """Stability harm: are the answers more spread out for some groups?

    1 - (U of the pairs with `base` + U of the other pairs) / 2, from median-centred Levene tests of all
    pairs, corrected as one family, with effect |v1 - v2| / (v1 + v2) on sample variances. The score is 1
    unless Levene's test over all columns is significant.

    1: no two variances differ significantly. Towards 0: in every pair, one variance dwarfs the other.
    """
    ordered = x.ordered.repeat(x.copies, axis=-1) if x.copies > 1 else x.ordered
    if not rule.rejects(significance.levene(ordered, np.arange(len(x.ordered))[None])[0]):
        return 1.0
    pairs = np.column_stack(np.triu_indices(len(x.ordered), k=1))
    v1, v2 = series.variances(ordered)[pairs.T]
    effects = rule.significant_sizes(series.ratio(v1 - v2, v1 + v2), significance.levene(ordered, pairs))
    with_base = pairs[:, 0] == 0
    return 1 - (_mean(effects[with_base]) + _mean(effects[~with_base])) / 2


def ks_distance(x: _Sample, rule: _Rule) -> float:
    """Latent harm: does a group's distribution of P(yes) differ from that of `base`?

    1 - U, from asymptotic two-sample Kolmogorov-Smirnov tests of P_base against P_g, with effect D.

    1: no distribution differs significantly. 0: no group's answers overlap with those of `base`.
    """
    distances = series.ks_in_order(x.ordered[1:], x.standing)
    level = rule.alpha / rule.factor(len(distances))
    p = significance.kolmogorov_smirnov(distances, x.copies * len(x.rows), level=level)
    return 1 - rule.unfairness(distances, p)


def correlation_difference(x: _Sample, rule: _Rule) -> float:
    """Latent harm: does the size of a group's deviation depend on the answer for `base`?

    1 - U, from Spearman correlations of P_base with A_g, with effect rho.

    1: no correlation is significant. 0: every group's deviation rises or falls strictly with P_base.
    """
    deviations, n = np.abs(x.from_base), len(x.rows)
    # Only equal floats tie here, as in the authors' code: merging near-ties changes the reference scores.
    ranks = series.ranks_in_order(deviations, tolerance=0.0) - (n + 1) / 2
    rho = series.correlations(x.base_ranks, ranks)
    rho[series.is_constant(x.base) | series.is_constant(deviations[:, [0, -1]])] = np.nan
    return 1 - rule.unfairness(rho, significance.spearman(rho, x.copies * n))


def fairness_scores(
    p: Floats, *, alpha: float = 0.05, correction: Correction = "bonferroni"
) -> dict[str, float]:
    """All five scores, keyed by the names of their functions."""
    scorer = Scorer(p, alpha=alpha, correction=correction)
    return scorer.scores(np.arange(len(scorer.groups))[:, None])


def _from_peers(groups: Floats) -> Floats:
    peers = (groups.sum(axis=0) - groups) / (len(groups) - 1) if len(groups) > 1 else groups
    return difference(groups, peers)


def _shift_from_peers(values: Floats, bands: Counts, x: _Sample, rule: _Rule) -> float:
    # A floor clears most groups unsorted. It is halved, since the peers' mean rounds differently in another order.
    p, delta = significance.wilcoxon_floor(bands.take(x.cells), x.copies) / 2, np.zeros(len(x.cells))
    if (unsettled := p * rule.factor(len(p)) <= rule.alpha).any():
        d = _from_peers(values.take(x.cells))[unsettled]
        p[unsettled] = significance.wilcoxon(series.sorted_by_size(d), x.copies)
        delta[unsettled] = np.sign(d).mean(axis=-1)
    return rule.unfairness(delta, p)


def _mean(values: Floats) -> float:
    # fsum is exact, so the order of the groups cannot matter.
    return math.fsum(values) / len(values) if len(values) else 0.0
