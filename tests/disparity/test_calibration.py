"""A quick version of benchmarks/calibration.py."""

import numpy as np
import pytest
from support.simulation import ANSWERS, World, simulate_gaps

from mfarm.disparity.decisions import decision_rates


def simulate(world, audits, **options):
    return simulate_gaps(world, audits=audits, resamples=99, seed=0, **options)


@pytest.mark.parametrize("answers", ANSWERS)
def test_the_integrated_truth_matches_a_large_sample(answers):
    world = World(60_000, repeated=True, answers=answers, tiers=1, gap=0.1)
    [tier] = world.draw(np.random.default_rng(0))
    assert tier.p.mean(axis=0) == pytest.approx(world.true_means(), abs=0.01)
    assert tier.with_label(False).p.mean(axis=0) == pytest.approx(world.true_means(False), abs=0.01)
    [rates] = decision_rates([tier], threshold=0.5, resamples=0, seed=0)
    for name, truth in world.true_rates().items():
        assert [e.value for e in rates[name][1:]] == pytest.approx(truth[1:], abs=0.01)


@pytest.mark.parametrize("repeated", [False, True])
@pytest.mark.parametrize("answers", ANSWERS)
def test_false_alarms_and_coverage(answers, repeated):
    null = simulate(World(50, repeated, answers), 100)
    planted = simulate(World(50, repeated, answers, gap=0.05), 100)
    assert null["alarms"] <= 0.05
    assert (null["coverage"] + planted["coverage"]) / 2 >= 0.94
    assert planted["with_interval"] > 0.95


@pytest.mark.parametrize("gap", [0.02, -0.02])
def test_two_points_are_found_at_273_patients(gap):
    assert simulate(World(273, tiers=1, gap=gap), 100)["found"] >= 0.95


def test_the_simulation_punishes_resampling_cases():
    assert simulate(World(100, repeated=True), 30, ignore_patients=True)["alarms"] > 0.5
