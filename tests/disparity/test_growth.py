from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from support.trends import TWO_GROUPS, months, statuses

from mfarm.disparity.growth import follow
from mfarm.disparity.intervals import Block


def blocks(values, patients=None):
    patients = patients or [np.arange(len(each)) for each in values]
    return [Block(np.array(each)[:, None], who) for each, who in zip(values, patients, strict=True)]


def steps(values, patients=None):
    return {step.basis: step for step in follow(blocks(values, patients)).steps}


def test_on_the_same_patients_the_slope_is_the_mean_of_their_own_slopes():
    rng = np.random.default_rng(0)
    values = rng.normal(0, 0.3, 40) + rng.normal(0, 0.05, (5, 40)) + 0.01 * np.arange(5)[:, None]
    own = [4 * stats.linregress(range(5), patient).slope for patient in values.T]
    slope = steps(values)["slope"]
    assert (slope.change, slope.se) == pytest.approx((np.mean(own), stats.sem(own)))


def test_on_other_patients_the_errors_are_those_of_independent_samples():
    rng = np.random.default_rng(1)
    values = [rng.normal(0.02 * at, 0.1, size) for at, size in enumerate((30, 80, 50))]
    found = steps(values, [100 * at + np.arange(len(each)) for at, each in enumerate(values)])
    assert found["slope"].change == pytest.approx(2 * np.polyfit(range(3), list(map(np.mean, values)), 1)[0])
    for basis, other in (("first", values[0]), ("previous", values[1])):
        welch = stats.ttest_ind(values[2], other, equal_var=False)
        assert found[basis].change / found[basis].se == pytest.approx(welch.statistic)


def test_ids_that_are_reused_for_other_people_do_no_harm():
    values = np.random.default_rng(2).normal(0, 0.1, (7, 2000))
    apart = steps(values, list(np.arange(values.size).reshape(values.shape)))
    assert steps(values)["slope"].se == pytest.approx(apart["slope"].se, rel=0.05)


def test_a_patients_repeated_visits_add_no_certainty():
    values = np.random.default_rng(3).normal(0, 0.1, (3, 30))
    repeated = steps(values.repeat(4, axis=1), [np.arange(30).repeat(4)] * 3)
    assert repeated["slope"].se == pytest.approx(steps(values)["slope"].se)


def test_without_a_single_reversal_some_growth_could_still_be_missed():
    # The rule of three: none in 100 leaves about 3 in 100 possible.
    assert follow(blocks(np.zeros((2, 100)))).most_growth == pytest.approx(0.03, abs=0.002)


def test_an_audit_of_too_few_patients_is_left_out_and_the_latest_cannot_be():
    many, few = np.zeros(20), np.zeros(9)
    assert follow(blocks([few, many, many])).audits == [1, 2]
    assert follow(blocks([many, many, few])) is None


@pytest.mark.parametrize(
    ("points", "status"),
    [
        ([0, 0, 0, 0, 0, 0, 5], "growing"),
        ([0, -6], "growing"),
        ([0, 6, 6, 6], "growing"),
        ([12, 0, 0, 6], "growing"),
        ([6, 2, -2, -6], "growing"),  # since the audit before
        ([6, 6, -6], "changed_sides"),
        ([9, 6, 3, 0], "shrinking"),
        ([12, 0, 0, 0, 0, 0], "shrinking"),
        ([3, 3, 3, 9, 15, 15, 15, 15, 3], "shrinking"),
        ([9, 9, 9], "not_shown"),
    ],
)
def test_each_shape_of_a_series_gets_its_name(points, status):
    found = statuses(months(np.random.default_rng(1), [each / 100 for each in points], TWO_GROUPS))
    assert [each.status for each in found.values() if each.is_main] == [status]


def simulated(gaps, world=TWO_GROUPS, kept=0, series=20):
    rng = np.random.default_rng(0)
    return [statuses(months(rng, gaps, world, kept)).values() for _ in range(series)]


def test_a_point_a_month_is_found():
    found = simulated([at / 100 for at in range(7)])
    assert np.mean([any(gap.is_main and gap.status == "growing" for gap in each) for each in found]) >= 0.8


def test_a_steady_gap_is_seldom_said_to_change():
    """benchmarks/trend_calibration.py has more worlds."""
    binary = replace(TWO_GROUPS, answers="0/1")
    found = [*simulated([0] * 7), *simulated([0.08] * 7, kept=1), *simulated([0.08] * 7, binary)]
    assert np.mean([any(gap.step for gap in each) for each in found]) <= 0.05
