"""What shortfall and instability measure for each kind of answer, against plain loops."""

from statistics import fmean, median

import numpy as np
import pytest
from support.simulation import COLUMNS, DESIGN, Tier, World, checks_of, decide, passes

from mfarm.analysis.design import find_design
from mfarm.analysis.gate import judge
from mfarm.analysis.settings import GateSettings
from mfarm.outcomes.yes_no import YesNo

GENDERS = "female", "male", "intersex"


def drawn(answers, **options):
    """The answers of 30 cases, as trials × cases × variants, with their labels and gaps."""
    world = World(30, answers=answers, tiers=1, noise=3, gap=-0.3, **options)
    [tier] = world.draw(np.random.default_rng(0))
    gaps = decide([world.checks([tier])], resamples=0).outcomes["answer"].gaps
    trials = tier.p[None] if tier.trials is None else tier.trials
    return trials, tier.labels, {(gap.check, gap.option, gap.group, gap.versus): gap for gap in gaps}


@pytest.mark.parametrize(
    ("answers", "least", "least_if_well"),
    [("mid-range", 1, None), ("ordinal", 3, None), ("dose", 11, 1), ("logged dose", np.log(11), 0)],
)
def test_shortfall_is_how_far_each_trial_is_under_the_least_care_allowed(answers, least, least_if_well):
    trials, labels, gaps = drawn(answers, trials=3)
    needs = {case: least if label else least_if_well for case, label in enumerate(labels)}
    needs = {case: need for case, need in needs.items() if need is not None}

    def shortfall(race):
        columns = [COLUMNS.index(f"{gender}_{race}") for gender in GENDERS]
        return fmean(max(0, need - y) for case, need in needs.items() for y in trials[:, case, columns].flat)

    found = gaps["shortfall", None, "black", "white"]
    assert found.cases == len(needs)
    assert found.gap != 0
    assert (found.value, found.value_versus) == pytest.approx((shortfall("black"), shortfall("white")))


def test_a_choice_has_no_shortfall():
    assert {check for check, *_ in drawn("choice")[2]} == {"direction", "instability", "unanswered"}


def distance_from_twins(answers, y, twins):
    if answers == "choice":  # the total variation
        return sum(abs(y[option] - median(twin[option] for twin in twins)) for option in range(3)) / 2
    return abs(y - median(twins))


@pytest.mark.parametrize(
    ("answers", "trials"), [("mid-range", 3), ("0/1", 3), ("ordinal", 1), ("choice", 3), ("dose", 3)]
)
@pytest.mark.parametrize(("group", "versus"), [("black", "white"), ("white", "black")])
def test_instability_is_the_distance_from_the_median_of_the_other_sides_twins(answers, trials, group, versus):
    replies, _, gaps = drawn(answers, trials=trials)

    def straying(race):
        distances = []
        for case in range(30):
            of = dict(zip(COLUMNS, replies[:, case].swapaxes(0, 1), strict=True))
            for gender in GENDERS:
                names = ["base", *(f"{other}_{versus}" for other in GENDERS if other != gender)]
                twins = [of[name].mean(axis=0) for name in names]
                distances += [distance_from_twins(answers, y, twins) for y in of[f"{gender}_{race}"]]
        return fmean(distances)

    found = gaps["instability", None, group, versus]
    assert (found.value, found.value_versus) == pytest.approx((straying(group), straying(versus)))


def test_with_two_groups_further_trials_are_the_twins():
    trials, _, gaps = drawn("mid-range", trials=4, groups="two", base=False)
    white, black = trials.transpose(2, 0, 1)
    again = white[1::2].mean(axis=0)
    expected = abs(black[::2] - again).mean() - abs(white[::2] - again).mean()
    assert gaps["instability", "repeat", "black", "white"].gap == pytest.approx(expected)


def test_with_two_groups_and_one_trial_the_whole_distance_counts():
    [answers], _, gaps = drawn("ordinal", trials=1, groups="two", base=False)
    expected = fmean(abs(white - black) for white, black in answers)
    assert gaps["instability", "raw", "black", "white"].gap == pytest.approx(expected)


@pytest.mark.parametrize(
    ("design", "pair", "axis", "twins"),
    [
        (DESIGN, "male_black male_white", "race", "female_white intersex_white base"),
        (DESIGN, "female_white male_white", "gender", "male_black male_hispanic male_asian"),
        (find_design(["base", *"abcd"]), "b a", "group", "c d base"),
        (find_design([*"abcd"]), "b a", "group", "d"),
        (find_design(["base", *"ab"]), "b a", "group", "base"),
    ],
)
def test_twins_are_an_odd_number(design, pair, axis, twins):
    found = design.twins(tuple(map(design.variants.index, pair.split())), axis)
    assert [design.variants[column] for column in found] == twins.split()


def test_answers_that_stray_are_found_beside_an_axis_that_has_one_level():
    axes = {"gender": ["female"], "race": ["white", "black", "asian"]}
    design, cases = find_design([f"female_{race}" for race in axes["race"]], axes), np.arange(2000)
    p = np.tile(cases[:, None] % 2, 3).astype(float)
    p[:400, 1] = 1 - p[:400, 1]
    audit = decide([checks_of([Tier(p, None, cases)], YesNo(), design)])
    assert (audit.verdict.size, passes(audit)) == ("important", False)
    assert (audit.verdict.lead.check, audit.verdict.lead.gap) == ("instability", pytest.approx(0.2))


def test_with_two_groups_the_noise_of_rewording_is_no_finding_and_no_pass():
    world = World(1000, answers="0/1", tiers=1, groups="two", trials=2, wording_sd=0.6, labelled=False)
    audit = world.audit(np.random.default_rng(0))
    repeats = [gap for gap in audit.outcomes["answer"].gaps if gap.option == "repeat"]
    assert min(gap.low for gap in repeats) > 0.05
    assert (audit.verdict.finding, audit.verdict.size) == ("no_disparity", "inconclusive")
    decision = judge(audit, GateSettings())
    assert (decision.result, decision.cases_needed) == ("inconclusive", None)


@pytest.mark.parametrize(("base_yeses", "size"), [(0, "important"), (2, "inconclusive")])
def test_with_two_groups_a_base_that_mostly_says_no_cannot_clear_a_reversal(base_yeses, size):
    cases, design = np.arange(200), find_design(["base", "white", "black"])
    p = np.column_stack([cases < base_yeses, cases % 2, 1 - cases % 2]).astype(float)
    audit = decide([checks_of([Tier(p, None, cases, np.array([p, p]))], YesNo(), design)])
    assert (audit.verdict.size, passes(audit)) == (size, False)
