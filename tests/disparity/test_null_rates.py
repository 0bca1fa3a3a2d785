"""A quick run of benchmarks/calibration_nulls.py. The bounds allow for the few audits."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

nulls = SimpleNamespace(
    **runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "calibration_nulls.py"))
)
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
    assert (
        0.9
        <= nulls.coverage(setting, 0.5 * nulls.ONE_RACE, 0.1 * nulls.ONE_GENDER, audits=200, seed=0)
        < 0.99
    )
