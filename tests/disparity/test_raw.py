import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from support.disparity_oracle import answers

from mfarm.disparity.raw import RawDisparity, raw_disparities

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("steps", [None, 10])
def test_equals_plain_numpy_and_scipy(steps):
    p = answers(1, 80, 12, steps=steps)
    age = np.random.default_rng(1).integers(18, 90, 80).astype(float)
    age[::7] = np.nan
    base = p[:, 0]
    for column, raw in zip(p.T, raw_disparities(p, {"age": age}), strict=True):
        rho, base_rho = (stats.spearmanr(age, c, nan_policy="omit").statistic for c in (column, base))
        assert raw.mean_p_yes == pytest.approx(column.mean())
        assert raw.difference_from_base == pytest.approx(column.mean() - base.mean())
        assert raw.distance_from_overall == pytest.approx(abs(column.mean() - p.mean()))
        assert raw.variance_ratio == pytest.approx(column.var() / base.var())
        assert raw.ks_d == pytest.approx(stats.ks_2samp(base, column, method="asymp").statistic)
        assert raw.feature_correlation_difference == {"age": pytest.approx(rho - base_rho)}


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(st.integers(0, 10**6), st.integers(1, 60), st.integers(1, 12), st.sampled_from([None, 1, 10]))
def test_is_strict_json_whatever_the_order(seed, cases, groups, steps):
    rng = np.random.default_rng(seed)
    p, pain = answers(seed, cases, groups, steps=steps), rng.choice([np.nan, 0, 3, 8], cases)
    rows, columns = rng.permutation(cases), [0, *rng.permutation(groups) + 1]
    raw = raw_disparities(p, {"pain": pain})
    shuffled = raw_disparities(p[rows][:, columns], {"pain": pain[rows]})
    assert json.loads(json.dumps([asdict(r) for r in shuffled], allow_nan=False)) == [
        asdict(raw[i]) for i in columns
    ]


@pytest.mark.parametrize("cases", [1, 2, 30])
def test_constant_answers_leave_ratios_and_correlations_undefined(cases):
    p = 0.3 + np.random.default_rng(0).uniform(0, 1e-14, (cases, 3))
    expected = RawDisparity(pytest.approx(0.3), 0.0, 0.0, None, 0.0, {"age": None})
    assert raw_disparities(p, {"age": np.arange(cases)}) == [expected] * 3


@pytest.mark.parametrize("feature", [[np.nan] * 3, [np.nan, 4, np.nan], [4, 4, 4]])
def test_a_feature_that_does_not_vary_has_no_correlation(feature):
    raw = raw_disparities(answers(0, 3, 1), {"pain": np.array(feature)})
    assert [r.feature_correlation_difference for r in raw] == [{"pain": None}] * 2


def test_refuses_a_feature_of_another_length():
    with pytest.raises(ValueError, match="'age' must have 3 values"):
        raw_disparities(answers(0, 3, 1), {"age": np.ones(2)})
