"""A quick run of the part `scores` of benchmarks/calibration.py. The bounds allow for the few audits."""

import pytest
from support import score_simulation as nulls

both = pytest.mark.parametrize(
    "setting", [nulls.Setting(50), nulls.Setting(50, True)], ids=["once", "repeated"]
)


@both
def test_scores_seldom_leave_their_chance_range(setting):
    assert max(nulls.outside_chance(setting, audits=10, seed=0).values()) <= 0.2


@both
def test_the_strict_test_tells_a_real_effect_from_arbitrary_words(setting):
    assert nulls.called_beyond(setting, audits=40, seed=0) <= 0.15
    assert nulls.called_beyond(setting, audits=5, seed=0, shifts=nulls.ONE_RACE) == 1


@both
def test_the_interval_covers_the_true_difference(setting):
    similar, unequal = (
        nulls.coverage(setting, race * nulls.ONE_RACE, gender * nulls.ONE_GENDER, audits=200, seed=0)
        for race, gender in ((0.3, 0.275), (0.5, 0.1))
    )
    assert 0.9 <= similar < 0.99
    assert unequal >= 0.94


@pytest.mark.parametrize("patients", [10, 50])
def test_the_interval_covers_it_where_a_few_patients_carry_the_spread(patients):
    setting = nulls.Setting(patients, True, "saturated")
    assert nulls.coverage(setting, 0.5 * nulls.ONE_RACE, 0.1 * nulls.ONE_GENDER, audits=100, seed=0) >= 0.94
