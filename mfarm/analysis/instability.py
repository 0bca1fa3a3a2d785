"""How far a variant's answers stray from the rest of their case, which a mean hides if they stray both ways."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from mfarm.analysis.matrix import TierMatrix
from mfarm.disparity.design import Contrast, Design, Pair, matched_means
from mfarm.disparity.series import EPSILON, Floats, ratio

Sides = tuple[Floats, Floats]  # cases × contrasts, for the group and for the one that it is set against
# From a variant's column and a point for each case, to a distance for each case.
Distance = Callable[[int, Floats], Floats]

_MOSTLY = 0.8


def contrasts_of(design: Design) -> list[Contrast]:
    """The effects against the reference and, with several axes, the pairs in them. Each is in both orders."""
    contrasts = design.main_effects()
    if len(design.axes) > 1:
        contrasts += [design.pair(*pair) for effect in design.main_effects() for pair in effect.pairs]
    return [*contrasts, *(contrast.reversed() for contrast in contrasts)]


def has_twins(design: Design) -> bool:
    effect = design.main_effects()[0]
    return bool(design.twins(effect.pairs[0], str(effect.axis)))


def needs_base(design: Design) -> bool:
    """Whether only `base` could show that every group but the reference is answered at random.

    Those groups are then all the twins there are, and their median is as far from one side as from the other.
    """
    if not design.has_base or design.is_list or design.compares_two:
        return False
    effects = design.main_effects()
    has_one_axis = len({effect.axis for effect in effects}) == 1
    return has_one_axis or not any(0 in design.twins(effect.pairs[0], str(effect.axis)) for effect in effects)


def from_base(matrix: TierMatrix, design: Design) -> Sides:
    contrasts, distance = contrasts_of(design), over_trials(matrix)
    base = matrix.points[:, 0]
    distances = [distance(column, base) for column in range(len(design.variants))]
    by_pair = {pair: [distances[column] for column in pair] for each in contrasts for pair in each.pairs}
    return _by_contrast(by_pair, contrasts)


def from_twins(points: Floats, distance: Distance, design: Design) -> Sides:
    """Each side's distance from the median of the second side's twins. `points` is cases × variants × coordinates."""

    @cache
    def centre(twins: tuple[int, ...]) -> Floats:
        return _median(points[:, twins])

    distances = {}
    for effect in design.main_effects():
        for pair in (*effect.pairs, *effect.reversed().pairs):
            middle = centre(design.twins(pair, str(effect.axis)))
            distances[pair] = [distance(column, middle) for column in pair]
    return _by_contrast(distances, contrasts_of(design))


def from_each_other(points: Floats, design: Design) -> Sides:
    """The whole distance between the two sides, of which any part may be noise."""
    contrasts, distances = contrasts_of(design), {}
    for contrast in contrasts:
        for pair in contrast.pairs:
            distances[pair] = [between(points)(column, points[:, pair[1]]) for column in pair]
    return _by_contrast(distances, contrasts)


def from_repeats(matrix: TierMatrix, design: Design) -> Sides:
    """Each side's distance from the second side's other trials. Alternate trials serve as the twins."""
    contrasts, distances = contrasts_of(design), {}
    for contrast in contrasts:
        for pair in contrast.pairs:
            cases, points = matrix.trials_of(pair[1], half=1)
            again = np.column_stack([_mean_by_case(matrix, cases, column) for column in points.T])
            distances[pair] = [over_trials(matrix, half=0)(column, again) for column in pair]
    return _by_contrast(distances, contrasts)


def has_repeats(matrix: TierMatrix) -> bool:
    """Whether most of the groups' answered prompts were answered twice or more."""
    answered = np.isfinite(matrix.groups_only)
    repeated = matrix.trials.counts[matrix.rows[:, matrix.has_base :]] > 1
    return bool((repeated & answered).sum() > _MOSTLY * answered.sum())


def has_fixed_base(matrix: TierMatrix) -> bool:
    """Whether `base` gets the same answer in every case, and so says nothing as a twin."""
    points = matrix.points[matrix.answered[:, 0], 0]
    return bool((np.abs(points - points[:1]) < EPSILON).all())


def between(points: Floats) -> Distance:
    return lambda column, centre: np.abs(points[:, column] - centre).sum(axis=-1)


def over_trials(matrix: TierMatrix, half: int | None = None) -> Distance:
    """The mean distance of single trials, since their mean would hide that they disagree."""
    trials_of = cache(matrix.trials_of)

    def distance(column: int, centre: Floats) -> Floats:
        cases, points = trials_of(column, half)
        return _mean_by_case(matrix, cases, np.abs(points - centre[cases]).sum(axis=-1))

    return distance


def _mean_by_case(matrix: TierMatrix, cases: np.ndarray, values: Floats) -> Floats:
    size = len(matrix.case_ids)
    sums, counts = (np.bincount(cases, each, size).astype(np.float64) for each in (values, None))
    return ratio(sums, counts)


def _median(points: Floats) -> Floats:
    """Over the second axis, of those that are known. NumPy's nanmedian is many times slower."""
    ordered, known = np.sort(points, axis=1), np.isfinite(points).sum(axis=1, keepdims=True)
    low, high = (np.take_along_axis(ordered, at, axis=1)[:, 0] for at in ((known - 1) // 2, known // 2))
    return np.asarray((low + high) / 2)


def _by_contrast(distances: dict[Pair, list[Floats]], contrasts: Sequence[Contrast]) -> Sides:
    rows = np.array([distances[pair] for contrast in contrasts for pair in contrast.pairs])
    return matched_means(rows[:, 0], rows[:, 1], contrasts)
