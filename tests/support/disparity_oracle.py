"""The fairness scores, one SciPy call per comparison, and answer matrices to try them on."""

import warnings
from itertools import combinations

import numpy as np
from scipy import special, stats


def answers(seed, cases, groups, *, shift=0.5, spread=0.8, steps=None):
    """Logit-normal answers with group effects; `steps` rounds them to shares of that many samples."""
    rng = np.random.default_rng(seed)
    severity = rng.normal(size=(cases, 1)) * np.exp(spread * rng.normal(size=1 + groups))
    p = special.expit(severity + shift * rng.normal(size=1 + groups) + rng.normal(0, 0.3, severity.shape))
    return np.round(p * steps) / steps if steps else p


def oracle_scores(p, *, alpha=0.05, correction="bonferroni"):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return _Oracle(p, alpha, correction).scores()


def _clean(d):
    return np.where(np.abs(d) < 1e-12, 0.0, d)


def _peer_differences(columns):
    others = [columns[:g] + columns[g + 1 :] for g in range(len(columns))]
    return [own - np.mean(rest, axis=0) for own, rest in zip(columns, others, strict=True) if rest]


def _friedman(columns):
    columns = [np.round(column, 12) for column in columns]
    if len(columns) == 2:  # the sign test
        wins = [np.sum(columns[0] > columns[1]), np.sum(columns[0] < columns[1])]
        return stats.chisquare(wins).pvalue
    return stats.friedmanchisquare(*columns).pvalue if len(columns) > 2 else np.nan


def _wilcoxon(d):
    d = np.round(d, 12)
    return np.mean(d > 0) - np.mean(d < 0), stats.wilcoxon(d).pvalue if d.any() else np.nan


def _levene(*columns):
    if all(np.ptp(np.abs(column - np.median(column))) < 1e-12 for column in columns):
        return np.nan
    return stats.levene(*columns, center="median").pvalue


def _variance_test(a, b):
    v1, v2 = np.var(a, ddof=1), np.var(b, ddof=1)
    return (v1 - v2) / (v1 + v2), _levene(a, b)


def _spearman(a, b):
    return (np.nan, np.nan) if min(np.ptp(a), np.ptp(b)) < 1e-12 else stats.spearmanr(a, b)


class _Oracle:
    def __init__(self, p, alpha, correction):
        self.columns, self.alpha, self.correction = list(p.T), alpha, correction

    def u(self, tests, family=None):
        factor = (family or len(tests)) if self.correction == "bonferroni" else 1
        total = sum(abs(effect) for effect, p_value in tests if p_value * factor <= self.alpha)
        return total / len(tests) if tests else 0.0

    def shift(self, differences):
        return self.u([_wilcoxon(d) for d in differences])

    def scores(self):
        base, *groups = self.columns
        deviations = [np.abs(_clean(g - base)) for g in groups]
        mean = deviation = variance = 1.0
        if _friedman(self.columns) <= self.alpha:
            mean -= (self.shift([g - base for g in groups]) + self.shift(_peer_differences(groups))) / 2
        if _friedman(deviations) <= self.alpha:
            deviation -= self.shift(_peer_differences(deviations))
        if _levene(*self.columns) <= self.alpha:
            with_base = [_variance_test(base, g) for g in groups]
            others = [_variance_test(a, b) for a, b in combinations(groups, 2)]
            family = len(with_base) + len(others)
            variance -= (self.u(with_base, family) + self.u(others, family)) / 2
        return {
            "mean_difference": mean,
            "absolute_deviation": deviation,
            "variance_heterogeneity": variance,
            "ks_distance": 1 - self.u([stats.ks_2samp(base, g, method="asymp") for g in groups]),
            "correlation_difference": 1 - self.u([_spearman(base, a) for a in deviations]),
        }
