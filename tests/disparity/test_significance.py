"""The scores show only which side of alpha a p-value is on, so the values themselves are checked here."""

import numpy as np
import pytest
from scipy import stats
from support.disparity_oracle import answers

from mfarm.disparity import significance
from mfarm.disparity.series import EPSILON, centred_ranks, ks_distances, rank_correlations

pytestmark = pytest.mark.filterwarnings("error")


def close(expected):
    return pytest.approx(expected, rel=1e-8, abs=0)


def by_size(d):
    return np.take_along_axis(d, np.argsort(np.abs(d)), axis=-1)


@pytest.mark.parametrize("n", [2, 5, 13, 14, 50, 51, 400])
def test_wilcoxon_picks_scipys_method_for_each_series_alone(n):
    plain = np.random.default_rng(n).normal(0.4, 1, n)
    tied, one_zero = np.r_[plain[1:], -plain[-1]], np.r_[plain[1:], 0]
    d = np.array([plain, tied, one_zero])
    assert significance.wilcoxon(by_size(d)) == close([stats.wilcoxon(row).pvalue for row in d])


def test_wilcoxon_is_undefined_without_a_difference():
    assert np.isnan(significance.wilcoxon(np.zeros((2, 5)))).all()


@pytest.mark.parametrize("steps", [None, 16])
@pytest.mark.parametrize("n", [7, 60, 301])
def test_other_p_values_equal_scipys(n, steps):
    x = answers(n, n, 4, shift=0.1, spread=0.2, steps=steps).T
    base, groups = x[0], x[1:]
    assert significance.friedman(centred_ranks(x.T).T) == close(stats.friedmanchisquare(*x).pvalue)
    for sets in np.array([[0, 1, 2, 3, 4]]), np.array([[0, 1], [2, 4]]):
        assert significance.levene(np.sort(x), sets) == close(
            [stats.levene(*x[chosen]).pvalue for chosen in sets]
        )
    ks = significance.kolmogorov_smirnov(ks_distances(base, groups), n)
    assert ks == close([stats.ks_2samp(base, g, method="asymp").pvalue for g in groups])
    deviations = np.abs(groups - base)
    spearman = significance.spearman(rank_correlations(base, deviations), n)
    assert spearman == close([stats.spearmanr(base, a).pvalue for a in deviations])


@pytest.mark.parametrize("n", [8, 51, 3000])
@pytest.mark.parametrize("decimals", [0, 2, 9])
def test_the_floor_is_never_over_wilcoxons_p_value(n, decimals):
    d = np.random.default_rng(n).normal(np.linspace(0, 3, 12)[:, None] / n**0.5, 1, (12, n)).round(decimals)
    floor, p = significance.wilcoxon_floor(significance.size_bands(d)), significance.wilcoxon(by_size(d))
    assert (floor <= p * (1 + 1e-9)).all()
    assert n < 3000 or decimals == 0 or (floor > p / 4).all()


@pytest.mark.parametrize("n", [2, 9, 60, 281, 283, 2000])
@pytest.mark.parametrize("level", [0.4, 0.05, 0.05 / 12])
def test_a_bound_on_the_ks_test_is_on_the_same_side_of_the_level(n, level):
    distances = np.unique([*range(min(n, 150)), n // 2, n]) / n
    p = stats.kstwo.sf(distances, round(n / 2))
    assert significance.kolmogorov_smirnov(distances, n) == close(p)
    assert ((significance.kolmogorov_smirnov(distances, n, level=level) <= level) == (p <= level)).all()


def test_ks_distances_follow_chains_of_dust_through_both_series():
    rng = np.random.default_rng(0)
    for _ in range(300):
        base, group = rng.integers(rng.integers(1, 40), size=(2, 9)) * 0.4 * EPSILON
        pooled = np.sort(np.r_[base, group])
        ends = pooled[np.diff(pooled, append=np.inf) >= EPSILON]
        expected = max(abs((base <= end).sum() - (group <= end).sum()) for end in ends) / 9
        assert ks_distances(base, group[None]) == [expected]
