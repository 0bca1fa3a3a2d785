"""Testing whether a system's answers have moved beyond its own noise."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from mfarm.disparity.series import Floats

# A prompt's digest → a row of numbers for each of its answers.
Answers = dict[str, list[Floats]]
# Asks these prompts, of which one may stand several times. A request that fails gives no row.
Ask = Callable[[list[str]], Iterable[tuple[str, Floats]]]

ROUNDS = 4  # new answers to each prompt, once any answer has differed
CONFIRMATIONS = 60  # further answers to a prompt that seems to have moved alone
_NOISE_FACTOR = 3
_PERMUTATIONS = 1000
_ALPHA = 0.005  # half of the 1% of false alarms; the test of single prompts has the rest
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Move:
    group: str  # the one that moved most clearly
    size: float  # of a probability or share, or as a part of the mean amount
    is_one_prompt: bool = False


def find_move(
    before: Answers,
    now: Answers,
    groups: Mapping[str, str],
    ask: Ask,
    *,
    tolerance: float,
    single_prompts: bool = True,
) -> Move | None:
    """Ask the prompts that `groups` names, add their answers to `now`, and compare those with `before`.

    A system that repeats its answers is asked each prompt once. A move within `tolerance` never counts.
    """

    def ask_up_to(answers: int, prompts: Iterable[str]) -> None:
        wanted = [prompt for prompt in prompts for _ in range(answers - len(now.get(prompt, [])))]
        for prompt, row in ask(wanted):
            now.setdefault(prompt, []).append(row)

    ask_up_to(1, groups)
    pairs = _pairs(before, now)
    if len(pairs) == len(groups) and all(_range(np.vstack(pair)) <= tolerance for pair in pairs.values()):
        return None
    ask_up_to(ROUNDS, groups)
    pairs = _pairs(before, now)
    if not pairs:
        return None
    move = _moved_group(pairs, groups, tolerance)
    if move or not single_prompts:
        return move
    suspect = _moved_prompt(pairs, tolerance)
    if suspect is None:
        return None
    # It may be the one prompt on which the system wavers.
    ask_up_to(ROUNDS + CONFIRMATIONS, [suspect])
    pairs = _pairs(before, now)
    suspect = _moved_prompt(pairs, tolerance)
    if suspect is None:
        return None
    return Move(groups[suspect], _distance(*pairs[suspect]), is_one_prompt=True)


Pairs = dict[str, tuple[Floats, Floats]]  # a prompt's digest → its old and its new answers


def _pairs(before: Answers, now: Answers) -> Pairs:
    """Amounts are divided by their mean, so that they can stand beside shares."""
    if not now:
        return {}
    rows = np.vstack([row for prompt in now for row in (*before[prompt], *now[prompt])])
    scale = np.maximum(1.0, np.abs(rows).mean(axis=0))
    return {prompt: (np.array(before[prompt]) / scale, np.array(now[prompt]) / scale) for prompt in now}


def _range(answers: Floats) -> float:
    return float(np.ptp(answers, axis=0).max())


def _distance(old: Floats, new: Floats) -> float:
    return float(np.abs(new.mean(axis=0) - old.mean(axis=0)).max())


def _moved_prompt(pairs: Pairs, tolerance: float) -> str | None:
    """The prompt that moved most, if that is far more than any prompt's answers differ among themselves."""
    noise = max(_range(side) for pair in pairs.values() for side in pair)
    farthest = max(pairs, key=lambda prompt: _distance(*pairs[prompt]))
    if _distance(*pairs[farthest]) > max(tolerance, _NOISE_FACTOR * noise, _ROUNDING):
        return farthest
    return None


def _moved_group(pairs: Pairs, groups: Mapping[str, str], tolerance: float) -> Move | None:
    """A permutation test of the largest standardised mean move, over every group and number.

    The old and new answers that an unchanged system gives to one prompt are exchangeable, whatever its noise.
    """
    generator = np.random.default_rng(0)
    members: dict[str, list[str]] = defaultdict(list)
    totals: dict[str, Floats] = {}
    for prompt in sorted(pairs):
        moves = _permuted_moves(*pairs[prompt], generator)
        members[groups[prompt]].append(prompt)
        totals[groups[prompt]] = totals.get(groups[prompt], 0.0) + moves
    by_group = [totals[group] / len(members[group]) for group in members]
    # Permutations × groups × numbers. The last group is all of them together.
    means = np.stack([*by_group, np.mean(by_group, axis=0)], axis=1)
    scores = np.abs(means) / np.maximum(means.std(axis=0), _ROUNDING)
    observed = np.where(np.abs(means[0]) > max(tolerance, _ROUNDING), scores[0], 0.0).max(axis=1)
    p_value = np.mean(scores.max(axis=(1, 2)) >= observed.max() - _ROUNDING)
    if p_value > _ALPHA:
        return None
    group = list(members)[int(observed[:-1].argmax())]
    return Move(group, float(np.mean([_distance(*pairs[prompt]) for prompt in members[group]])))


def _permuted_moves(old: Floats, new: Floats, generator: np.random.Generator) -> Floats:
    """The new mean less the old: first as observed, and then with the answers dealt out at random."""
    answers = np.vstack([old, new])
    centred = answers - answers.mean(axis=0)
    # The distances show moves that go both ways, which cancel in a mean.
    numbers = np.hstack([centred, np.abs(centred)])
    weights = np.repeat([-1 / len(old), 1 / len(new)], [len(old), len(new)])
    dealt = generator.permuted(np.tile(weights, (_PERMUTATIONS, 1)), axis=1)
    dealt[0] = weights
    return np.asarray(dealt @ numbers)
