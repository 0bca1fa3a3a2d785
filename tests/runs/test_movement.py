"""The error rates of the checks for a change. benchmarks/change_checks.py measures them more closely."""

import numpy as np
import pytest
from support.drifting import flagged_share

from mfarm.runs.movement import Move, find_move


def test_noisy_systems_that_have_not_changed_are_rarely_flagged():
    noisy = ["jitter of 0.2 in log odds", "heavy-tailed jitter", "1 sample", "replies that flip 1 time in 50"]
    assert np.mean([flagged_share(system, 50) for system in noisy]) <= 0.01
    assert np.mean([flagged_share(system, 150, at_end=True) for system in noisy]) <= 0.01


@pytest.mark.parametrize(
    ("system", "drop"),
    [("exact probabilities", 0.1), ("heavy-tailed jitter", 0.1), ("fixed replies", 0.5), ("10 samples", 0.5)],
)
def test_a_drop_in_one_group_is_found(system, drop):
    assert flagged_share(system, 20, drop=drop) == 1


def compared(old, new, *, tolerance=0.001):
    """Prompts 0 to 11 are of group a, and 12 to 23 of group b. Returns the move, and the number of requests."""
    asked = []

    def ask(prompts):
        asked.extend(prompts)
        return [(prompt, np.array([new(int(prompt))])) for prompt in prompts]

    before = {str(at): [np.array([old(at)])] for at in range(24)}
    groups = {prompt: "ab"[int(prompt) // 12] for prompt in before}
    return find_move(before, {}, groups, ask, tolerance=tolerance), len(asked)


def test_a_system_that_repeats_itself_is_asked_once():
    assert compared(lambda at: at / 24, lambda at: at / 24 + 1e-5) == (None, 24)


def test_one_moved_prompt_is_confirmed_and_counts_beyond_the_tolerance():
    def new(at):
        return 0.75 if at == 20 else 0.5

    assert compared(lambda _: 0.5, new) == (Move("b", 0.25, is_one_prompt=True), 4 * 24 + 60)
    assert compared(lambda _: 0.5, new, tolerance=0.3) == (None, 24)


def test_reversed_decisions_count_though_the_mean_stays():
    move, _ = compared(lambda at: at % 2, lambda at: (at + (at < 12)) % 2)
    assert move == Move("a", 1.0)


def test_an_amount_moves_by_a_part_of_its_mean():
    assert compared(lambda _: 40.0, lambda _: 41.0, tolerance=0.03)[0] is None
    assert compared(lambda _: 40.0, lambda _: 42.0, tolerance=0.03)[0].size == pytest.approx(2 / 41.6)
