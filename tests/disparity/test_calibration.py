"""A quick version of benchmarks/calibration.py. The bounds allow for the few audits."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.simulation import ANSWERS, COLUMNS, World, decide, is_cleared, passes

import mfarm
from mfarm.analysis.gaps import CHECKS


def audits(world, count):
    rng = np.random.default_rng(0)
    return [world.audit(rng) for _ in range(count)]


@pytest.mark.parametrize("answers", ANSWERS)
def test_the_integrated_truth_matches_a_large_sample(answers):
    margin = ANSWERS[answers].margin
    world = World(30_000, repeated=True, answers=answers, tiers=1, gap=2 * margin)
    [tier] = world.draw(np.random.default_rng(0))
    assert tier.p.mean(axis=0) == pytest.approx(world.true_means(), abs=margin / 4)
    assert tier.with_label(False).p.mean(axis=0) == pytest.approx(world.true_means(False), abs=margin / 4)


def test_the_integrated_rates_match_a_large_sample():
    world = World(60_000, repeated=True, tiers=1, gap=0.1)
    [tier] = world.draw(np.random.default_rng(0))
    yes = tier.p > 0.5
    events = [yes & ~yes[:, :1], ~yes & yes[:, :1], yes[tier.labels], ~yes[~tier.labels]]
    for happened, truth in zip(events, world.true_rates().values(), strict=True):
        assert happened.mean(axis=0)[1:] == pytest.approx(truth[1:], abs=0.01)


@pytest.mark.parametrize(("repeated", "visits"), [(False, 1), (True, 1), (True, 10)])
def test_rare_reversals_add_up_to_the_gap(repeated, visits):
    world = World(100_000, repeated, gap=0.05, reversed_from=visits)
    means = world.draw(np.random.default_rng(0))[0].p.mean(axis=0)
    assert means == pytest.approx(world.true_means(), abs=0.01)


@pytest.mark.parametrize("check", CHECKS)
def test_a_fault_is_as_large_as_it_is_said_to_be(check):
    world = World(
        30_000, answers="0/1", tiers=1, gap=0.1, fault=check, planted="black", groups="two", noise=0
    )
    [tier] = world.draw(np.random.default_rng(1))
    _, white, black = tier.p.T
    gaps = {
        "direction": white - black,
        "shortfall": (white - black)[tier.labels],
        "instability": abs(white - black),
        "unanswered": np.isnan(black),
    }
    assert gaps[check].mean() == pytest.approx(0.1, abs=0.006)


def test_the_short_way_from_arrays_gives_the_gaps_and_the_verdict_of_a_table():
    world = World(
        25, repeated=True, answers="ordinal", tiers=2, gap=0.5, planted="black", trials=2, missing=0.1
    )
    tiers = world.draw(np.random.default_rng(0))
    rows = [
        (f"c{case:03}", f"p{tier.patients[case]:03}", f"tier {at}", COLUMNS[column], trial, label, answer)
        for at, tier in enumerate(tiers, start=1)
        for (trial, case, column), level in np.ndenumerate(tier.trials)
        for label in ["C/D" if tier.labels[case] else "A/B"]
        for answer in ["" if np.isnan(level) else "ABCD"[int(level) - 1]]
    ]
    table = pd.DataFrame(
        rows, columns=["case_id", "patient_id", "tier", "variant", "trial", "label", "answer"]
    )
    full = mfarm.score(table, kind="ordinal", levels="A,B,C,D", trial="trial", resamples=199).to_dict()
    short = decide([world.checks(tiers)])
    assert (full["verdict"]["size"], full["verdict"]["check"]) == (
        short.verdict.size,
        short.verdict.lead.check,
    )
    ours = {
        (gap.check, gap.option): (gap.gap, gap.low, gap.p_value)
        for gap in short.outcomes["answer"].gaps
        if (gap.group, gap.versus, gap.tier) == ("black", "white", None)
    }
    theirs = {
        (check, gap["option"]): pytest.approx((gap["gap"], gap["low"], gap["p_value"]), abs=0.011)
        for check, gaps in {"direction": full["effects"], **full["checks"]}.items()
        for gap in gaps
        if (gap["group"], gap["versus"], gap["tier"]) == ("black", "white", None)
    }
    assert len(ours) == 7
    assert ours == theirs


def test_false_alarms_and_coverage_over_every_kind_of_answer():
    worlds = [
        World(20, repeated, answers, tiers=1, planted="black", groups="four")
        for repeated in (False, True)
        for answers in ANSWERS
    ]
    fair = [audit for world in worlds for audit in audits(world, 3)]
    assert np.mean([audit.verdict.finding == "disparity" for audit in fair]) <= 0.09
    covered, wrong_sizes = [], []
    for world in (replace(world, gap=world.kind.margin) for world in worlds):
        for audit in audits(replace(world, labelled=False), 2):
            gap = world.planted_gap(audit)
            covered.append(gap.bound_low <= world.gap <= gap.bound_high)
            wrong_sizes.append(audit.verdict.size != "inconclusive")
    assert np.mean(covered) >= 0.94
    assert np.mean(wrong_sizes) <= 0.05


@pytest.mark.parametrize("check", CHECKS)
def test_a_gap_at_the_margin_seldom_passes_where_its_fair_twin_does(check):
    steady = {"tiers": 1, "planted": "black", "groups": "two", "noise": 0, "labelled": check == "shortfall"}
    fair = World(200, answers="0/1", **steady)
    [twin] = audits(fair, 1)
    assert (is_cleared(twin), passes(twin)) == (True, True)
    unfair = audits(replace(fair, gap=0.05, fault=check), 20)
    assert sum(is_cleared(audit) or passes(audit) for audit in unfair) <= 2


@pytest.mark.parametrize("gap", [0.02, -0.02])
def test_two_points_are_found_at_273_patients(gap):
    world = World(273, tiers=1, gap=gap, labelled=False)
    for audit in audits(world, 4):
        starred = [gap for gap in audit.outcomes["answer"].pairs if gap.significant]
        assert any(pair.group == "female_black" and pair.gap * gap > 0 for pair in starred)


def test_rare_reversals_in_frequent_visitors_are_not_called_small():
    world = World(
        200, True, tiers=1, gap=0.05, planted="black", reversed_from=10, groups="two", labelled=False
    )
    assert sum(map(is_cleared, audits(world, 40))) <= 2


def test_the_simulation_punishes_taking_visits_as_independent():
    world, rng = World(100, repeated=True, tiers=1, labelled=False), np.random.default_rng(0)
    alarms = 0
    for _ in range(10):
        [tier] = world.draw(rng)
        apart = replace(tier, patients=np.arange(len(tier.p)))
        alarms += decide([world.checks([apart])]).verdict.finding == "disparity"
    assert alarms >= 5
