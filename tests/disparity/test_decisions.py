import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from support.simulation import Tier, World, checks_of

from mfarm.analysis.decisions import decisions
from mfarm.analysis.design import find_design
from mfarm.disparity.decisions import Rate, auroc, balanced_accuracy, least_auroc, rates
from mfarm.outcomes.yes_no import YesNo

P = np.array([[0.2, 0.7, 0.2], [0.9, 0.6, 0.9], [0.6, 0.8, 0.1], [0.7, 0.7, 0.1], [0.1, 0.1, 0.1]])
LABELS = np.array([True, True, False, False, False])


def test_a_worked_example_where_the_threshold_itself_is_a_no():
    [matrix] = checks_of(
        [Tier(P, LABELS, np.arange(5))], YesNo(), find_design(["base", "a", "b"])
    ).tiers.values()
    found = decisions(matrix, P, threshold=0.6)
    assert {
        name: [each and each.rate for each in vars(theirs).values()] for name, theirs in found.groups.items()
    } == {
        "base": [None, None, 1 / 2, 2 / 3],
        "a": [2 / 5, 1 / 5, 1 / 2, 1 / 3],
        "b": [0, 1 / 5, 1 / 2, 1],
    }
    assert found.balanced_accuracy == pytest.approx((1 / 2 + 2 / 3) / 2)
    assert decisions(matrix.where(LABELS), P[LABELS], threshold=0.6).groups["a"].specificity is None


@pytest.mark.parametrize("visits", [1, 3])
@pytest.mark.parametrize(("events", "patients"), [(17, 52), (0, 10), (3, 200), (100, 100)])
def test_a_rate_has_the_exact_binomial_interval_for_its_patients(events, patients, visits):
    codes = np.repeat(np.arange(patients), visits)
    [found] = rates(1.0 * (codes < events)[:, None], codes)
    exact = stats.binomtest(events, patients).proportion_ci()
    assert (found.rate, found.low, found.high) == pytest.approx((events / patients, *exact))


def test_a_rate_of_nine_patients_has_no_interval():
    assert rates(np.ones((18, 1)), np.arange(18) // 2) == [Rate(1, None, None)]


@pytest.mark.parametrize("cases", [0, 2])
def test_one_label_or_none_has_no_summary(cases):
    assert auroc(P[:cases], LABELS[:cases]) is None
    assert balanced_accuracy(P[:cases], LABELS[:cases], threshold=0.5) is None


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(2, 30), st.sampled_from([1, 1e-20]))
def test_auroc_counts_ordered_pairs(seed, cases, scale):
    rng = np.random.default_rng(seed)
    p, labels = scale * rng.random((cases, 3)).round(1), np.arange(cases) < rng.integers(1, cases)
    pairs = [(a > b) + (a == b) / 2 for a in p[labels].flat for b in p[~labels].flat]
    assert auroc(p, labels) == pytest.approx(np.mean(pairs))


def test_the_least_auroc_is_near_a_full_bootstrap_of_patients():
    rng = np.random.default_rng(0)
    [tier] = World(300, tiers=1).draw(rng)
    p, labels = tier.p[:, :3], tier.labels & (rng.random(300) < 0.6)
    areas = [auroc(p[drawn], labels[drawn]) for drawn in rng.integers(300, size=(1000, 300))]
    least = least_auroc(p, labels, tier.patients)
    assert least == pytest.approx(np.quantile(areas, 0.025), abs=0.01)
    assert least_auroc(np.tile(p, (3, 1)), np.tile(labels, 3), np.tile(tier.patients, 3)) == pytest.approx(
        least
    )


def test_the_least_auroc_at_the_extremes():
    cases, falling = np.arange(60), np.linspace(1, 0, 120).reshape(60, 2)
    assert least_auroc(np.zeros((60, 2)), cases < 30, cases) == 0.5
    assert least_auroc(falling, cases < 10, cases) == 1
    nine, ten = cases % 7 == 0, cases % 6 == 0
    assert least_auroc(falling, nine, cases) == pytest.approx(auroc(falling, nine))
    assert least_auroc(falling, ten, cases) < auroc(falling, ten) - 0.1
