import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.paired_models import DESIGN, GRADED, ONE_GROUP, RULE, draw_pair, simulate_effects, simulate_pairs

from mfarm.disparity import changes
from mfarm.disparity.intervals import Block

DRAWS = {"resamples": 200, "seed": 0}
gaps = st.floats(-0.2, 0.2)


def with_gap(gap, rng, noise=0.07, patients=60):
    return Block(gap + rng.uniform(-noise, noise, (patients, 1)), np.arange(patients))


@given(gaps, gaps)
def test_growth_is_the_change_in_size_and_mirrors_when_the_runs_swap(after, before):
    rng = np.random.default_rng(1)
    new, old = with_gap(after, rng), with_gap(before, rng)
    [[growth]], [[back]] = (changes.gap_growth([pair], **DRAWS) for pair in ((new, old), (old, new)))
    sizes = [abs(tier.values.mean()) for tier in (new, old)]
    assert growth.difference == pytest.approx(sizes[0] - sizes[1], abs=1e-9)
    assert growth.low <= growth.difference <= min(growth.high, growth.reach)
    assert (back.low, back.high) == pytest.approx((-growth.high, -growth.low))


@pytest.mark.parametrize(("after", "before"), [(0, 0), (0.01, -0.01), (0.1, 0.07), (0.03, 0), (-0.02, 0.1)])
def test_the_intervals_cover_the_true_growth(after, before):
    rng, truth, covered = np.random.default_rng(2), abs(after) - abs(before), []
    for _ in range(100):
        pair = with_gap(after, rng), with_gap(before, rng)
        found = changes.gap_growth([pair], **DRAWS)[0][0], changes.largest_gap_change(pair, **DRAWS)
        covered.append([change.low - 1e-9 <= truth <= change.high + 1e-9 for change in found])
    assert np.mean(covered, axis=0).min() >= 0.93


def test_a_gap_that_moves_to_other_groups_grows_there_but_the_largest_stays():
    pair = draw_pair(np.random.default_rng(3), ONE_GROUP, np.roll(ONE_GROUP, 1), patients=200)
    both = pair.gaps(DESIGN.pairs())
    assert max(growth.low for growth in changes.gap_growth([both], **DRAWS)[0]) > 0.1
    assert not changes.largest_gap_change(both, **DRAWS).significant


def test_copies_of_a_visit_do_not_narrow_an_interval():
    both = draw_pair(np.random.default_rng(4), ONE_GROUP, 0, patients=60).gaps(DESIGN.effects())
    copies = tuple(Block(b.values.repeat(4, axis=0), b.patients.repeat(4)) for b in both)
    once, copied = (changes.gap_shifts([each], **DRAWS)[0] for each in (both, copies))
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high))


def test_a_gap_is_not_said_to_grow_while_its_own_sign_is_in_doubt():
    """Each patient's gap rises by exactly a point, but the true gap may well have gone from -2 to -1."""
    spread = np.linspace(-0.3, 0.3, 30)[:, None]
    for before, trend in ((0.01, "moved"), (0.2, "grew"), (-0.2, "shrank")):
        new, old = (Block(spread + gap, np.arange(30)) for gap in (before + 0.01, before))
        [shift] = changes.gap_shifts([(new, old)], **DRAWS)
        assert (shift.significant, shift.trend) == (True, trend)


def test_the_halves_hold_whole_patients(monkeypatch):
    patients = draw_pair(np.random.default_rng(5), 0, 0, patients=60, repeated=True).patients
    halves = []

    def watch(scorer, rows, copies):
        halves.append(patients[rows].repeat(copies))
        return {"score": 1.0}

    monkeypatch.setattr(changes.Scorer, "scores_of", watch)
    changes.scores_on_halves(np.zeros((len(patients), 2)), None, patients, seed=0, **RULE)
    for half in halves:
        shares = np.bincount(half, minlength=60) / np.bincount(patients)
        assert sorted(shares) == [0] * 30 + [2] * 30
    assert len({half.tobytes() for half in halves}) == changes.HALVES


def test_a_change_of_two_points_is_usually_found_and_an_equal_bias_rarely():
    world = {"answers": "saturated", "resamples": 199, "audits": 100}
    equal = simulate_effects(0.05, 0.05, patients=30, **world)
    assert equal["alarms"] <= 0.09 and equal["coverage"] >= 0.91
    assert simulate_effects(0.02, 0, patients=273, **world)["found"] >= 0.65


def test_equal_models_are_rarely_told_apart_and_unequal_ones_usually(monkeypatch):
    monkeypatch.setattr(changes, "HALVES", 20)
    assert max(simulate_pairs(0.13 * GRADED, 0.13 * GRADED, patients=60, audits=20).values()) <= 0.15
    assert simulate_pairs(0.4 * GRADED, 0, patients=60, audits=5)["mfarm"] >= 0.8
