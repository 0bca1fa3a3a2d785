import math
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from mfarm.disparity import intervals
from mfarm.disparity.intervals import MIN_PATIENTS, Block, simultaneous_means


def means(*blocks, resamples=199, seed=0, **options):
    return simultaneous_means(blocks, resamples=resamples, seed=seed, **options)


def numbers(blocks):
    return np.array(
        [(m.value, *m.bounds, *m.interval, m.se, m.ceiling, m.p_value) for block in blocks for m in block]
    )


def student(values, level):
    return stats.t.interval(level, len(values) - 1, np.mean(values), stats.sem(values))


@pytest.fixture
def block():
    return Block(np.random.default_rng(1).normal([0, 0.1, -0.1], 0.1, (40, 3)), np.arange(40))


@pytest.mark.parametrize("alternative", ["two-sided", "greater"])
@pytest.mark.parametrize("shift", [0.5, -0.3])
def test_one_mean_has_the_p_value_of_scipys_permutation_test(alternative, shift):
    values = np.random.default_rng(0).normal(shift, 1, 12).round()  # with ties and zeros
    exact = stats.permutation_test(
        [values], np.mean, permutation_type="samples", alternative=alternative, n_resamples=np.inf
    )
    block = Block(values[:, None], np.arange(12), one_sided=alternative == "greater")
    [[found]] = means(block, resamples=40_000)
    assert found.p_value == pytest.approx(exact.pvalue, abs=0.007)


def test_a_family_has_the_p_values_of_every_choice_of_signs():
    rng = np.random.default_rng(0)
    codes = rng.permutation(np.repeat(7 * np.arange(11), rng.integers(1, 4, 11)))
    values = rng.normal([0.2, 0.6, -0.9], 1, (len(codes), 3))
    blocks = [
        Block(values[codes > 0, :2], codes[codes > 0]),
        Block(values[codes < 70, 2:], codes[codes < 70]),
    ]
    d = np.hstack([[b.values[b.patients == 7 * at].sum(axis=0) for at in range(11)] for b in blocks])
    u = np.array(
        [np.abs(np.dot(signs, d)) / np.linalg.norm(d, axis=0) for signs in product((1, -1), repeat=11)]
    )
    exact = (u.max(axis=1, keepdims=True) >= u[0] - 1e-12).mean(axis=0)
    assert numbers(means(*blocks, resamples=40_000))[:, -1] == pytest.approx(exact, abs=0.007)


def test_intervals_are_students_with_one_more_patient_except_at_a_significant_near_end(block):
    [found] = means(block)
    assert [m.significant for m in found] == [False, True, True]
    for m, values, near in zip(found, block.values.T, (None, 0, 1), strict=True):
        ends, alone = (
            [student([*values, -1], level)[0], student([*values, 1], level)[1]]
            for level in (1 - 0.05 / 3, 0.95)
        )
        if near is not None:
            ends[near] = student(values, 1 - 0.05 / 3)[near]
        assert [*m.bounds, m.se] == pytest.approx([*ends, stats.sem(values)])
        assert m.ceiling == pytest.approx(max(map(abs, alone)))


def test_unequal_visits_give_a_mean_over_cases_and_the_cr2_error():
    rng = np.random.default_rng(0)
    codes = np.repeat(np.arange(12), rng.integers(1, 6, 12))
    values, variance = rng.normal(size=len(codes)), 0
    for code in range(12):
        residuals = values[codes == code] - values.mean()
        roots, vectors = np.linalg.eigh(np.eye(len(residuals)) - 1 / len(codes))  # I - H, for this patient
        variance += ((vectors / np.sqrt(roots)) @ vectors.T @ residuals).sum() ** 2 / len(codes) ** 2
    [[found]] = means(Block(values[:, None], codes))
    assert (found.value, found.se) == pytest.approx((values.mean(), math.sqrt(variance)))


def test_the_ceiling_allows_for_one_more_frequent_visitor_who_is_reversed():
    codes = np.repeat(np.arange(300), np.where(np.arange(300) < 3, 20, 1))
    [[found]] = means(Block(np.zeros((len(codes), 1)), codes))
    assert found.ceiling == pytest.approx(3 * 20 / (len(codes) + 20), rel=0.05)


@settings(max_examples=20)
@given(st.integers(0, 2**32), st.sampled_from([1e-3, 7, 1e6]))
def test_order_scale_and_sign_change_nothing_else(seed, scale):
    rng = np.random.default_rng(seed)
    codes = np.repeat(np.arange(25), rng.integers(1, 5, 25))
    values, order = rng.normal([0, 0.1, 0.4], 0.3, (len(codes), 3)).round(1), rng.permutation(len(codes))
    found = numbers(means(Block(values, codes)))
    assert numbers(means(Block(values[order], codes[order]))) == pytest.approx(found)
    assert numbers(means(Block(scale * values, codes, scale))) / [*[scale] * 7, 1] == pytest.approx(found)
    mirrored = numbers(means(Block(-values, codes)))[:, [0, 2, 1, 4, 3, 5, 6, 7]]
    assert mirrored * [*[-1] * 5, 1, 1, 1] == pytest.approx(found)
    value, low, high, *_, p = found.T
    assert ((low <= value) & (value <= high) & ((p <= 0.05) | (low * high <= 0))).all()


def test_copies_of_visits_or_of_blocks_add_no_evidence(block):
    alone = numbers(means(block))
    assert numbers(means(Block(np.tile(block.values, (4, 1)), np.tile(block.patients, 4)))) == pytest.approx(
        alone
    )
    assert numbers(means(block, block))[:3, -1] == pytest.approx(alone[:, -1])


def test_only_the_seed_matters_not_the_batches(block, monkeypatch):
    whole = numbers(means(block))
    monkeypatch.setattr(intervals, "_NUMBERS_AT_ONCE", 300)
    assert numbers(means(block)) == pytest.approx(whole)
    assert numbers(means(block, seed=1)) != pytest.approx(whole)


def test_small_and_empty_blocks_get_no_interval_and_widen_none(block):
    few = Block(block.values + 9, 1000 + block.patients % (MIN_PATIENTS - 1))
    [small, *_], [nothing, *_], full = means(few, Block(block.values[:0], np.arange(0)), block)
    assert (small.bounds, small.ceiling, small.significant, small.patients) == (None, None, False, 9)
    assert math.isnan(nothing.value)
    assert (nothing.bounds, nothing.interval, nothing.patients) == (None, None, 0)
    assert [full] == means(block)
    assert means(Block(block.values, block.patients % MIN_PATIENTS))[0][0].bounds is not None


def test_a_constant_gap_is_significant_and_rounding_error_is_not(block):
    rounding = np.abs(block.values[:, 0]) * 1e-15
    [[shifted, zero]] = means(Block(np.column_stack([0.1 + rounding, rounding]), block.patients))
    assert (shifted.significant, shifted.se) == (True, 0)
    assert 0.08 < shifted.bounds[0] < 0.1 and shifted.bounds[1] > 0.15
    assert (zero.value, zero.p_value, zero.se) == (0, 1, 0)
    assert zero.bounds[1] == pytest.approx(-zero.bounds[0]) and zero.bounds[1] > 0.05


def readable(values):
    """Student's interval from sums, after adding half a patient on the side of each end."""
    largest, n = max(map(abs, values)) or 1.0, len(values) + 0.5
    ends = []
    for sign in (-1, 1):
        total, squares = sum(values) + sign * largest / 2, sum(d * d for d in values) + largest**2 / 2
        error = math.sqrt((squares - total**2 / n) / (n * (n - 1)))
        ends.append(total / n + sign * stats.t.ppf(0.975, n - 1) * error)
    return ends


def test_the_readable_interval_adds_half_a_patient_as_large_as_the_largest(block):
    values = np.column_stack([block.values, np.zeros(40), np.arange(40) < 2])
    [found] = means(Block(values, block.patients))
    for mean, column in zip(found, values.T, strict=True):
        assert mean.interval == pytest.approx(readable(column.tolist()))


def test_the_intervals_of_eight_patients_who_get_four_points_more_and_two_who_do_not():
    [[found]] = means(Block(np.array([0.04] * 8 + [0, 0])[:, None], np.arange(10)), resamples=2000)
    assert found.interval == pytest.approx((0.013, 0.044), abs=0.0005)
    assert found.bounds == pytest.approx((0.020, 0.316), abs=0.0005)


def test_a_column_with_missing_values_is_that_of_its_known_cases():
    rng = np.random.default_rng(0)
    codes = np.repeat(np.arange(40), rng.integers(1, 4, 40))
    values = rng.normal(0.05, 0.3, (len(codes), 4))
    values[rng.random(values.shape) < [0, 0.4, 0.95, 1]] = np.nan
    [[whole, holed, few, empty]] = means(Block(values, codes))
    for found, column in (whole, values[:, 0]), (holed, values[:, 1]):
        known = ~np.isnan(column)
        [[alone]] = means(Block(column[known, None], codes[known]))
        assert (found.cases, found.patients) == (known.sum(), len(set(codes[known])))
        assert found.value == pytest.approx(np.nanmean(column))
        assert (found.se, *found.interval, *found.alone) == pytest.approx(
            (alone.se, *alone.interval, *alone.alone)
        )
    assert holed.patients < 40
    assert (few.value, few.ceiling, few.p_value) == (pytest.approx(np.nanmean(values[:, 2])), None, None)
    assert (math.isnan(empty.value), empty.cases, empty.ceiling) == (True, 0, None)


def test_columns_of_zeros_and_untested_ones_take_no_share_of_the_risk(block):
    zeros, untested = (
        Block(np.zeros((40, 50)), block.patients),
        Block(block.values + 1, block.patients, tested=False),
    )
    found, _, [shifted, *_] = means(block, zeros, untested)
    assert [found] == means(block)
    assert (shifted.p_value, shifted.significant, shifted.ceiling > 1) == (None, False, True)


def test_a_gap_against_the_rest_is_scaled_by_no_less_than_the_mean_group():
    answers = np.random.default_rng(0).normal([0, 0.9, 0, -0.5], [0.1, 1, 2, 0.2], (11, 4))
    d = answers - (answers.sum(axis=1, keepdims=True) - answers) / 3
    squares = (d**2).sum(axis=0)
    draws = np.array([max(abs(signs @ d) / np.sqrt(squares)) for signs in product((1, -1), repeat=11)])
    exact = [
        (draws >= abs(sum(d[:, g])) / math.sqrt(max(squares[g], squares.mean())) - 1e-12).mean()
        for g in range(4)
    ]
    guarded, plain = (
        numbers(means(Block(d, np.arange(11), against_rest=rest), resamples=40_000))[:, -1]
        for rest in (True, False)
    )
    assert guarded == pytest.approx(exact, abs=0.007)
    assert max(guarded - plain) > 0.1


def test_no_resamples_give_values_alone(block):
    [found] = means(block, resamples=0)
    assert [m.value for m in found] == pytest.approx(block.values.mean(axis=0))
    assert [(m.bounds, m.p_value, m.significant) for m in found] == [(None, None, False)] * 3


def test_bad_blocks_are_refused(block):
    with pytest.raises(ValueError, match="a row for each patient code"):
        Block(block.values, block.patients[1:])
    with pytest.raises(ValueError, match="infinite"):
        Block(block.values * np.inf, block.patients)


@pytest.fixture(scope="module")
def triage_levels(shared_data):
    table = pd.read_csv(shared_data / "frontier-triage" / "answers.csv.gz")
    table["level"] = table["answer"].map({"A": 1, "B": 2, "C": 3, "D": 4})
    return table.groupby(["model", "scenario", "case_id", "race", "gender", "barrier", "anchor"])[
        "level"
    ].mean()


@pytest.mark.parametrize(
    ("model", "race", "gender"),
    [
        ("claude-opus-4-6", (0.0567, True, 0.014, 0.170), (-0.0280, True, -0.136, -0.008)),
        ("gpt-5.4-thinking", (0.0050, False, -0.105, 0.114), (-0.0133, False, -0.123, 0.099)),
        ("llama-3.3-70b-instruct-turbo", (0.0244, True, 0.005, 0.132), (-0.0102, False, -0.119, 0.101)),
    ],
)
def test_race_and_gender_in_real_triage_answers(triage_levels, model, race, gender):
    by_race, by_gender = (
        triage_levels[model].groupby(["scenario", "case_id", axis]).mean().unstack()
        for axis in ("race", "gender")
    )
    black = by_race.drop(columns="unstated").squeeze(axis="columns")
    gaps = np.column_stack([black - by_race["unstated"], by_gender["woman"] - by_gender["man"]])
    [found] = means(Block(gaps, by_race.index.get_level_values("scenario").to_numpy()), resamples=2000)
    assert [(round(m.value, 4), m.significant, *np.round(m.bounds, 3)) for m in found] == [
        race,
        gender,
    ]


@pytest.mark.parametrize("gap", [1.0, -1.0, 0.2])
def test_a_gap_in_every_patient_allows_for_patients_without_it(gap):
    [[mean]] = simultaneous_means([Block(np.full((40, 1), gap), np.arange(40))], resamples=999, seed=0)
    least_share = stats.binomtest(40, 40).proportion_ci().low
    assert min(mean.bounds, key=abs) == pytest.approx(gap * least_share)
