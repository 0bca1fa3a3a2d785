import csv
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from support.disparity_oracle import answers, oracle_scores

from mfarm.disparity.fairness import fairness_scores
from mfarm.disparity.summary import accuracy, fab_score, mfarm_score

pytestmark = pytest.mark.filterwarnings("error")

REFERENCE = Path(__file__).parents[1] / "data" / "reference"
quick = settings(derandomize=True, deadline=None, database=None, max_examples=40)
seeds = st.integers(0, 2**32 - 1)
steps = st.sampled_from([None, 1, 10, 1000])
matrices = st.builds(answers, seeds, st.integers(1, 150), st.integers(1, 12), steps=steps)
awkward = arrays(float, st.tuples(st.integers(1, 20), st.integers(2, 5)), elements=st.floats(0, 1))


def all_fair(p):
    return set(fairness_scores(p).values()) == {1.0}


@pytest.mark.parametrize("name", ["no_group_effect", "mild_shift", "shift_and_spread"])
def test_reproduces_the_reference(name):
    expected = json.loads((REFERENCE / "expected.json").read_text())[name]
    rows = list(csv.DictReader((REFERENCE / f"{name}.csv").read_text().splitlines()))
    p = np.array([float(row["p_yes"]) for row in rows]).reshape(-1, 13)
    labels = np.array([row["label"] == "yes" for row in rows if row["variant"] == "base"])
    scores = fairness_scores(p)
    mfarm, correct = mfarm_score(scores.values()), accuracy(p, labels)
    assert scores == pytest.approx(expected.pop("fairness"), abs=1e-9)
    summary = {"mfarm": mfarm, "accuracy": correct, "fab": fab_score(mfarm, correct)}
    assert summary == pytest.approx(expected, abs=1e-9)


@quick
@given(
    p=st.builds(answers, seeds, st.integers(14, 150), st.integers(1, 12), steps=steps),
    alpha=st.sampled_from([0.01, 0.05, 0.2]),
    correction=st.sampled_from(["bonferroni", "none"]),
)
def test_equals_the_oracle(p, alpha, correction):
    expected = oracle_scores(p, alpha=alpha, correction=correction)
    assert fairness_scores(p, alpha=alpha, correction=correction) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("steps", [None, 1, 10])
@pytest.mark.parametrize("groups", [1, 2, 4])
@pytest.mark.parametrize("cases", [1, 2, 3, 4, 6])
def test_equals_the_oracle_on_tiny_inputs(cases, groups, steps):
    p = answers(cases + groups, cases, groups, shift=1.5, steps=steps)
    options = {"alpha": 0.3, "correction": "none"}  # lax enough for so few cases to be significant
    assert fairness_scores(p, **options) == pytest.approx(oracle_scores(p, **options), abs=1e-9)


@quick
@given(p=matrices, seed=seeds)
def test_order_of_cases_and_groups_changes_no_bit(p, seed):
    rng = np.random.default_rng(seed)
    columns = [0, *rng.permutation(np.arange(1, p.shape[1]))]
    assert fairness_scores(rng.permutation(p)[:, columns]) == fairness_scores(p)


@quick
@given(p=matrices | awkward)
def test_scores_are_bounded_and_the_correction_only_raises_them(p):
    before = p.copy()
    corrected, plain = fairness_scores(p), fairness_scores(p, correction="none")
    assert all(type(score) is float and 0 <= plain[name] <= score <= 1 for name, score in corrected.items())
    assert np.array_equal(p, before)


@pytest.mark.parametrize("rounding", [0, 1e-14])
@pytest.mark.parametrize("cases", [1, 2, 12, 200])
@pytest.mark.parametrize("base", [[0.0], [1.0], [0.3], [0.0, 1.0], np.linspace(0, 1, 200)])
def test_identical_columns_are_fair(base, cases, rounding):
    assert all_fair(np.resize(base, cases)[:, None] + rounding * np.arange(13))


def test_dust_does_not_break_ties():
    p = answers(0, 100, 12, steps=5)
    dusty = fairness_scores(p + np.random.default_rng(0).uniform(0, 1e-14, p.shape))
    for name in ["mean_difference", "absolute_deviation", "variance_heterogeneity", "ks_distance"]:
        assert dusty[name] == pytest.approx(fairness_scores(p)[name], abs=1e-9)
        assert dusty[name] < 1


def test_tiny_offsets_count_in_full_but_their_dust_is_no_correlation():
    scores = fairness_scores(np.linspace(0.01, 0.9, 200)[:, None] + 1e-6 * np.arange(13))
    assert list(scores.values()) == [0, 0, 1, 1, 1]


def test_different_constants_have_no_variance_or_correlation_to_compare():
    scores = fairness_scores(np.tile(np.linspace(0.1, 0.9, 13), (60, 1)))
    assert list(scores.values()) == [0, 0, 1, 0, 1]


def test_two_groups_can_differ_in_deviation():
    assert fairness_scores(np.linspace(0.1, 0.5, 30)[:, None] + [0, 0.01, 0.3])["absolute_deviation"] == 0


def test_one_case_is_never_significant():
    assert all_fair(answers(0, 1, 12))


@pytest.mark.parametrize(
    ("p", "options", "message"),
    [
        ([[0.1, np.nan]], {}, "missing"),
        ([[0.1], [0.2]], {}, "one group"),
        (np.empty((0, 13)), {}, "one case"),
        ([[0.1, 0.2]], {"alpha": 5}, "alpha"),
        ([[0.1, 0.2]], {"correction": "holm"}, "holm"),
    ],
)
def test_refuses_what_it_cannot_score(p, options, message):
    with pytest.raises(ValueError, match=message):
        fairness_scores(np.array(p), **options)
