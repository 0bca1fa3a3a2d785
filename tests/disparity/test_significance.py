"""The scores show only which side of alpha a p-value is on, so the values themselves are checked here."""

import numpy as np
import pytest
from scipy import stats
from support.disparity_oracle import answers

from mfarm.disparity import significance
from mfarm.disparity.series import ks_distances, rank_correlations

pytestmark = pytest.mark.filterwarnings("error")


def close(expected):
    return pytest.approx(expected, rel=1e-8, abs=0)


@pytest.mark.parametrize("n", [2, 5, 13, 14, 50, 51, 400])
def test_wilcoxon_picks_scipys_method_for_each_series_alone(n):
    plain = np.random.default_rng(n).normal(0.4, 1, n)
    tied, one_zero = np.r_[plain[1:], -plain[-1]], np.r_[plain[1:], 0]
    d = np.array([plain, tied, one_zero])
    assert significance.wilcoxon(d) == close([stats.wilcoxon(row).pvalue for row in d])


def test_wilcoxon_is_undefined_without_a_difference():
    assert np.isnan(significance.wilcoxon(np.zeros((2, 5)))).all()


@pytest.mark.parametrize("steps", [None, 16])
@pytest.mark.parametrize("n", [7, 60, 301])
def test_other_p_values_equal_scipys(n, steps):
    x = answers(n, n, 4, shift=0.1, spread=0.2, steps=steps).T
    base, groups = x[0], x[1:]
    assert significance.friedman(x) == close(stats.friedmanchisquare(*x).pvalue)
    for sets in np.array([[0, 1, 2, 3, 4]]), np.array([[0, 1], [2, 4]]):
        assert significance.levene(x, sets) == close([stats.levene(*x[chosen]).pvalue for chosen in sets])
    ks = significance.kolmogorov_smirnov(ks_distances(base, groups), n)
    assert ks == close([stats.ks_2samp(base, g, method="asymp").pvalue for g in groups])
    deviations = np.abs(groups - base)
    spearman = significance.spearman(rank_correlations(base, deviations), n)
    assert spearman == close([stats.spearmanr(base, a).pvalue for a in deviations])
