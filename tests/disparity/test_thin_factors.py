"""Signs are flipped in thin factors of the contrasts, which must change no p-value."""

import numpy as np
import pytest

from mfarm.disparity import intervals
from mfarm.disparity.intervals import Block, simultaneous_means


@pytest.mark.parametrize(("noise", "factors"), [(0, 2), (1e-7, 1)])
def test_thin_factors_are_used_only_where_they_change_no_p_value(noise, factors, monkeypatch):
    rng = np.random.default_rng(0)
    answers = (rng.random((400, 5)) < 0.02).astype(float)  # rare reversals, so that many draws tie
    first, second = np.triu_indices(5, k=1)
    values = answers[:, first] - answers[:, second] + rng.normal(0, noise, (400, 10))
    blocks = [Block(values, np.arange(400)), Block(values[:300], rng.integers(400, size=300))]
    assert len(intervals.Summary(blocks[0]).factors) == factors
    found = simultaneous_means(blocks, resamples=500, seed=0)
    monkeypatch.setattr(intervals, "_thin_factors", lambda scaled: [scaled])
    assert found == simultaneous_means(blocks, resamples=500, seed=0)
