from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mfarm
from mfarm.analysis.settings import ScoreSettings
from mfarm.disparity import significance
from mfarm.disparity.chance import ChanceRange, chance_level
from mfarm.disparity.fairness import Scorer, fairness_scores

GRID = np.array(list(np.ndindex(3, 4)))


def answers(cases=60, seed=0):
    rng = np.random.default_rng(seed)
    return rng.uniform(0.3, 0.6, (cases, 1)) + rng.normal(0, 0.02, (cases, 13))


def relabellings(levels):
    """Every order of the groups that permutes the labels of each axis, by brute force."""
    groups = [tuple(row) for row in levels]
    labels = [sorted(set(axis)) for axis in zip(*groups, strict=True)]
    renamings = [[dict(zip(axis, new, strict=True)) for new in permutations(axis)] for axis in labels]
    return {
        tuple(
            groups.index(tuple(to[level] for to, level in zip(chosen, group, strict=True)))
            for group in groups
        )
        for chosen in product(*renamings)
    }


def watched(p, patients, levels, **options):
    """The result, and each permuted matrix with the scores that it was given."""
    seen, scores = [], Scorer.scores

    def watch(scorer, sources):
        matrix = np.c_[p[:, 0], np.take_along_axis(p[:, 1:], sources.T, axis=1)]
        seen.append((matrix, scores(scorer, sources)))
        return seen[-1][1]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Scorer, "scores", watch)
        return chance_level(p, patients, levels, **options), seen


def rescored(p, patients, levels, **options):
    """The result, and the matrices that it came from."""
    found, seen = watched(p, patients, levels, **options)
    return found, [matrix for matrix, _ in seen]


KINDS = {
    "smooth": lambda p, rng: p,
    "ties": lambda p, rng: p.round(1),
    "rounding": lambda p, rng: p.round(1) + rng.uniform(0, 3e-12, p.shape),
    "saturated": lambda p, rng: 1 / (1 + ((1 - p) / p) ** 25),
    "yes or no": lambda p, rng: p.round(),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("cases", "shape"), [(1, (3,)), (12, (2, 2)), (45, (1,)), (70, (2,)), (400, (3, 4))])
@pytest.mark.parametrize("rule", [{}, {"alpha": 0.3, "correction": "none"}], ids=["default", "lax"])
def test_each_permutation_scores_as_its_matrix_does_afresh(kind, cases, shape, rule, monkeypatch):
    rng, levels = np.random.default_rng(cases), np.array(list(np.ndindex(shape)))
    logits = rng.normal(0, 1, (cases, 1)) + rng.normal(0, 0.4, (cases, 1 + len(levels)))
    logits[:, 0] = 0.6 * logits[:, 0] + 0.4  # base stands apart, so every score has something to find
    p, patients = KINDS[kind](1 / (1 + np.exp(-logits)), rng), rng.integers(cases, size=cases)
    _, seen = watched(p, patients, levels, permutations=6, **rule)
    monkeypatch.setattr(
        significance, "wilcoxon_floor", lambda bands, _: np.zeros(len(bands))
    )  # settles nothing
    assert [scores for _, scores in seen] == [fairness_scores(matrix, **rule) for matrix, _ in seen]


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.sampled_from([(2,), (4,), (1, 3), (3, 4), (2, 2, 2)]), st.integers(0, 1000))
def test_base_stays_and_a_patients_visits_share_one_relabelling(shape, seed):
    rng = np.random.default_rng(seed)
    levels = rng.permutation(list(np.ndindex(shape))) * 2 + 1
    patients = rng.choice([3, 8, 9, 40], 12)
    p = rng.random((12, 1 + len(levels)))
    before, allowed = p.copy(), relabellings(levels)
    for matrix in rescored(p, patients, levels, permutations=3, seed=seed)[1]:
        assert (matrix[:, 0] == p[:, 0]).all()
        orders = [tuple(list(p[i, 1:]).index(value) for value in matrix[i, 1:]) for i in range(12)]
        assert set(orders) <= allowed
        assert len(set(zip(patients, orders, strict=True))) == len(set(patients))
    assert (p == before).all()


def test_every_relabelling_is_as_likely_as_another():
    levels, p = np.array(list(np.ndindex(2, 3))), np.tile(np.arange(7) / 10, (6000, 1))
    (matrix,) = rescored(p, np.arange(6000), levels, permutations=1)[1]
    orders, counts = np.unique(np.rint(matrix[:, 1:] * 10) - 1, axis=0, return_counts=True)
    assert set(map(tuple, orders)) == relabellings(levels)
    assert counts == pytest.approx(500, abs=90)


def test_the_range_of_200_runs_from_the_fifth_lowest_to_the_fifth_highest():
    rule = {"alpha": 0.4, "correction": "none"}
    found, seen = rescored(answers(), np.arange(60), GRID, **rule)
    draws = [fairness_scores(matrix, **rule) for matrix in seen]
    draws = [draw | {"mfarm": np.prod(list(draw.values())) ** 0.2} for draw in draws]
    assert len(draws) == 200
    assert list(found) == list(draws[0])
    for name, got in found.items():
        ordered = sorted(draw[name] for draw in draws)
        expected = (ordered[99] + ordered[100]) / 2, ordered[4], ordered[195]
        assert (got.median, got.low, got.high) == pytest.approx(expected)
    assert found["mfarm"].low < found["mfarm"].high


def test_a_shift_of_one_group_is_beyond_chance_and_a_shift_of_all_is_not():
    one, every = answers(), answers()
    one[:, 3] += 0.1
    every[:, 1:] += 0.1
    ranges = [chance_level(p, np.arange(60), GRID, permutations=39)["mean_difference"] for p in (one, every)]
    assert fairness_scores(one)["mean_difference"] < ranges[0].low
    assert ranges[1].low <= fairness_scores(every)["mean_difference"] <= ranges[1].high <= 0.5


def test_the_seed_decides_and_too_few_permutations_bound_nothing():
    first, again, other = (
        chance_level(answers(), np.arange(60), GRID, permutations=5, seed=seed, alpha=0.4, correction="none")
        for seed in (1, 1, 2)
    )
    assert first == again != other
    assert (first["mfarm"].low, first["mfarm"].high) == (0, 1)


def test_identical_answers_to_one_case_score_one():
    found = chance_level(np.full((1, 13), 0.3), np.array([0]), GRID, permutations=39)
    assert set(found.values()) == {ChanceRange(1, 1, 1)}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"patients": np.arange(59)}, "60 codes"),
        ({"levels": GRID[:-1]}, "12 groups x axes"),
        ({"levels": GRID[[0, *range(11)]]}, "exactly once"),
        ({"permutations": 0}, "at least 1"),
    ],
)
def test_wrong_arguments_are_refused(change, message):
    with pytest.raises(ValueError, match=message):
        chance_level(**{"p": answers(), "patients": np.arange(60), "levels": GRID} | change)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("cases", [10, 50, 600])
def test_chosen_cases_score_as_their_repeated_rows_do_afresh(kind, cases):
    rng, rule = np.random.default_rng(cases), {"alpha": 0.05, "correction": "none"}
    logits = rng.normal(0, 1, (cases, 1)) + rng.normal(0, 0.4, (cases, 13)) + rng.normal(0, 0.1, 13)
    p = KINDS[kind](1 / (1 + np.exp(-logits)), rng)
    for rows in (np.flatnonzero(rng.permutation(cases) % 2) for _ in range(3)):
        assert Scorer(p, **rule).scores_of(rows, copies=2) == fairness_scores(p[rows.repeat(2)], **rule)


@pytest.mark.parametrize("cases", [2002, 10_000])
def test_a_bound_on_a_long_series_tail_is_on_the_tails_side_of_the_level(cases):
    distances = np.linspace(0.005, 0.055, 15)
    for distance, exact in zip(distances, significance.kolmogorov_smirnov(distances, cases), strict=True):
        for level in exact * np.array([0.85, 0.99, 1.01]):
            (bound,) = significance.kolmogorov_smirnov(np.array([distance]), cases, level=level)
            assert (bound <= level) == (exact <= level)


def test_many_patients_get_fewer_permutations_only_in_place_of_the_default(monkeypatch, tmp_path):
    table = pd.DataFrame(answers(12)[:, :3], columns=["base", "white", "black"]).reset_index(names="case_id")
    table = table.melt("case_id", var_name="variant", value_name="p_yes")
    monkeypatch.setattr("mfarm.analysis.settings._MANY_PATIENTS", 11)
    found = mfarm.score(table, report=tmp_path / "report.html").to_dict()
    assert found["tiers"]["all"]["chance"]["permutations"] == 39
    assert "95% of 39 permutations" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert ScoreSettings().permutations_for(11) == 200
    assert ScoreSettings(permutations=199).permutations_for(12) == 199
