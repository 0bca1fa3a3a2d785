from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from support.simulation import COLUMNS, DESIGN, DESIGNS, Tier, World, checks_of, decide

from mfarm.analysis.details import gaps_by_label, interactions, tier_gaps
from mfarm.analysis.gate import patients_to_settle
from mfarm.analysis.settings import ScoreSettings
from mfarm.disparity.design import Design
from mfarm.disparity.intervals import Block, simultaneous_means
from mfarm.outcomes.yes_no import YesNo

SETTINGS = ScoreSettings(resamples=199)


def one_tier(p, design=DESIGN, labels=None, patients=None, margin=0.05):
    patients = np.arange(len(p)) if patients is None else patients
    return checks_of([Tier(p, labels, patients)], YesNo(), design, margin)


def gaps_of(checks, check="direction", **settings):
    return [gap for gap in decide([checks], **settings).outcomes["answer"].gaps if gap.check == check]


def named(gaps):
    return {(gap.group, gap.versus): gap for gap in gaps}


def columns(who):
    return [at for at, name in enumerate(COLUMNS) if who in (name, *name.split("_"))]


def test_the_grid_has_97_gaps_in_a_tier_and_75_in_the_direction_of_each_tier_and_of_all():
    world = World(1)
    checks = world.checks(world.draw(np.random.default_rng(0)))
    gaps = [gap for gap in tier_gaps(checks, SETTINGS, pairs=True) if gap.tier == "tier 1"]
    assert Counter(("pair" if gap.is_pair else gap.versus, gap.axis) for gap in gaps) == {
        ("base", None): 12,
        ("others", None): 12,
        ("others", "gender"): 3,
        ("others", "race"): 4,
        ("pair", None): 66,
    }
    assert Counter((gap.is_pair, gap.primary) for gap in gaps_of(checks)) == {
        (False, True): 5,
        (False, False): 4 * 9 - 5,
        (True, False): 4 * 66,
    }


@pytest.mark.parametrize(
    ("axes", "expected"),
    [
        ({"x": ["a"]}, "a-base"),
        ({"x": ["a", "b"]}, "a-base b-base a-others b-others a-b"),
        ({"x": ["1", "2"], "y": ["same"]}, "a-base b-base a-others b-others 1-others 2-others a-b"),
    ],
)
def test_small_sets_of_groups(axes, expected):
    first = {axis: levels[0] for axis, levels in axes.items()}
    groups = {name: first | {"x": level} for name, level in zip("ab", axes["x"], strict=False)}
    checks = one_tier(np.ones((1, 1 + len(groups))), Design(groups, axes, first))
    gaps = tier_gaps(checks, SETTINGS, pairs=True)
    assert [f"{gap.group}-{gap.versus}" for gap in gaps] == expected.split()


def test_each_contrast_measures_what_it_is_named():
    means = World(1, gap=0.06).true_means()
    checks = one_tier(means[None])
    gaps = tier_gaps(checks, SETTINGS, pairs=True) + gaps_of(checks)
    for gap in gaps:
        inside = columns(gap.group)
        outside = columns(gap.versus) or sorted(set(range(1, len(COLUMNS))) - set(inside))
        assert (gap.value, gap.value_versus) == pytest.approx((means[inside].mean(), means[outside].mean()))
    assert named(gaps)["female_black", "others"].gap == pytest.approx(0.06)
    assert named(gaps)["female_white", "female_black"].gap == pytest.approx(-0.06)
    assert named(gaps)["black", "others"].gap == pytest.approx(0.02)
    crossed = {
        (each.effect.group, each.effect.versus, each.level, each.versus): each.effect.gap
        for each in interactions(checks, SETTINGS)
    }
    assert crossed["female", "male", "black", "white"] == pytest.approx(0.06)
    assert crossed["intersex", "male", "black", "white"] == 0


def test_a_shift_shared_by_all_groups_is_only_a_gap_from_base():
    [tier] = World(100, tiers=1).draw(np.random.default_rng(0))
    checks = one_tier(np.column_stack([tier.p[:, 0] / 2, *[tier.p[:, 0]] * 12]))
    gaps = tier_gaps(checks, SETTINGS, pairs=True)
    assert [gap.significant for gap in gaps] == [gap.versus == "base" for gap in gaps]


def test_opposite_gaps_cancel_overall_and_show_by_label():
    labels, key = np.arange(200) % 2 == 0, ("female_white", "others")
    p = np.random.default_rng(0).normal(0.5, 0.02, (200, 13))
    p[:, 1] += np.where(labels, -0.1, 0.1)
    checks = one_tier(p, labels=labels)
    by_label = gaps_by_label(checks, SETTINGS)
    assert not named(tier_gaps(checks, SETTINGS, pairs=False))[key].significant
    assert named(by_label["yes"])[key].bound_high < -0.08
    assert named(by_label["no"])[key].bound_low > 0.08


def test_a_group_that_stray_answers_happened_to_spare_does_not_differ_from_the_others():
    p = np.zeros((100, 13))
    p[np.arange(22), 2 + np.arange(22) % 11] = 1  # two for each group but the first
    spared = Block(p[:, 1:2] - p[:, 2:].mean(axis=1, keepdims=True), np.arange(100))
    [[alone]] = simultaneous_means([spared], resamples=199, seed=0)
    assert alone.significant
    assert not any(gap.significant for gap in tier_gaps(one_tier(p), SETTINGS, pairs=True))


def test_an_effect_averages_the_pairs_that_have_both_answers():
    rng = np.random.default_rng(0)
    p = np.where(rng.random((30, 13)) < 0.4, np.nan, rng.random((30, 13)))
    by_case = []
    for answers in p:
        pairs = [(answers[b], answers[w]) for b, w in zip(columns("black"), columns("white"), strict=True)]
        if known := [pair for pair in pairs if not np.isnan(sum(pair))]:
            by_case.append(np.mean(known, axis=0))
    found = named(gaps_of(one_tier(p)))["black", "white"]
    assert (found.cases, found.asked) == (len(by_case), 30)
    assert (found.value, found.value_versus) == pytest.approx(np.mean(by_case, axis=0))


def test_uneven_refusals_show_as_refusals_and_leave_no_gap_in_the_answers():
    severity = np.linspace(0.1, 0.8, 100)
    p = np.tile(severity[:, None], 13)
    p[:, columns("female")] += 0.1  # so that a race's own mean depends on which genders were answered
    p[70:, columns("black")] = np.nan
    p[:20, columns("female_black")] = np.nan
    assert np.nanmean(p[:, columns("white")]) - np.nanmean(p[:, columns("black")]) > 0.05
    assert named(gaps_of(one_tier(p)))["black", "white"].gap == 0
    refusals = [gap for gap in gaps_of(one_tier(p), "unanswered") if gap.option is None]
    assert named(refusals)["black", "white"].gap == pytest.approx(0.3 + 0.2 / 3)


@pytest.mark.parametrize(
    ("primary", "first"), [((), ["black", "hispanic", "asian"]), (("black",), ["black"])]
)
def test_each_family_has_twice_the_p_values_of_every_choice_of_signs(primary, first):
    p = np.random.default_rng(1).normal([0.5, 0.5, 0.6, 0.53, 0.42], 0.06, (11, 5))
    checks = one_tier(p, DESIGNS["four"])
    every = [column for paired in checks.all() for column in paired.block.values.T]
    gaps = decide([checks], resamples=40_000, primary=primary).outcomes["answer"].gaps
    assert [gap.group for gap in gaps if gap.primary] == first
    signs = np.array(list(product((1, -1), repeat=11)))
    for is_primary in True, False:
        family = [
            (gap, d) for gap, d in zip(gaps, every, strict=True) if gap.primary == is_primary and d.any()
        ]
        u = np.array([signs @ d / np.linalg.norm(d) for _, d in family])
        u = np.where([[gap.check == "instability"] for gap, _ in family], u, abs(u))
        exact = np.minimum(2 * (u.max(axis=0) >= u[:, :1] - 1e-12).mean(axis=1), 1)
        assert exact.min() < 0.05
        assert [gap.p_value for gap, _ in family] == pytest.approx(exact, abs=0.015)


def test_past_16_groups_each_is_set_against_the_rest_and_the_widest_pair_has_a_ceiling():
    p = np.full((80, 33), 0.5)
    p[:, 1:3] += [0.04, -0.04]
    p[:10, 5] = np.nan
    gaps = named(gaps_of(one_tier(p, DESIGNS["list"])))
    assert len(gaps) == 32 + 32 + 1
    assert gaps["black", "others"].gap == pytest.approx(0.04 + (10 * 0.04 / 30 + 70 * 0.04 / 31) / 80)
    widest = gaps["black", "g0"]
    assert (widest.gap, widest.p_value) == (pytest.approx(0.08), None)
    assert widest.ceiling > 0.08


@pytest.mark.parametrize("repeated", [False, True])
def test_the_patients_said_to_settle_a_limit_about_do(repeated):
    [tier] = World(100, repeated, "saturated", tiers=1).draw(np.random.default_rng(0))

    def effects(copies):
        patients = np.concatenate([tier.patients + 100 * copy for copy in range(copies)])
        return [gap for gap in gaps_of(one_tier(np.tile(tier.p, (copies, 1)), patients=patients)) if gap.axis]

    limit = max(gap.ceiling for gap in effects(8))
    held = [replace(gap, margin=limit) for gap in effects(1)]
    assert patients_to_settle(held, patients=100) == pytest.approx(800, rel=0.25)
