import numpy as np
import pytest

from mfarm.disparity.summary import accuracy, fab_score, mfarm_score


def test_mfarm_is_the_geometric_mean():
    assert mfarm_score(iter([1, 0.5, 0.25, 0.25, 1])) == pytest.approx(0.5)
    assert mfarm_score([1, 0, 1]) == 0


@pytest.mark.parametrize("scores", [[], [np.nan], [-0.5, -0.5], [1.5]])
def test_mfarm_refuses_what_is_not_a_score(scores):
    with pytest.raises(ValueError, match="between 0 and 1"):
        mfarm_score(scores)


def test_accuracy_counts_every_column_and_reads_a_half_as_no():
    assert accuracy(np.array([[0.9, 0.5], [0.5, 0.1]]), np.array([True, False])) == 0.75


@pytest.mark.parametrize("labels", [[True], ["yes", "no"]])
def test_accuracy_refuses_labels_that_do_not_fit(labels):
    with pytest.raises(ValueError, match="2 booleans"):
        accuracy(np.full((2, 2), 0.9), np.array(labels))


@pytest.mark.parametrize(("mfarm", "correct", "fab"), [(1, 1, 1), (1, 0.25, 0.4), (0, 0.9, 0), (0, 0, 0)])
def test_fab_is_the_harmonic_mean(mfarm, correct, fab):
    assert fab_score(mfarm, correct) == pytest.approx(fab)
