"""The groups of an audit, and the comparisons that can be made among them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

import numpy as np

from mfarm.core.names import BASE, OTHERS

from .series import Floats, ratio

Groups = dict[str, dict[str, str]]  # group → axis → level
Pair = tuple[int, int]  # two variants' columns

MOST_PAIRED = 16  # past this many groups, each is set against the rest and not against every other
_MOST_TWINS = 15


@dataclass(frozen=True)
class Contrast:
    """The answer for `group` less that for `versus`."""

    group: str  # or a level of `axis`
    versus: str  # the same, or `base`, or `others`: the mean of the remaining groups, never with `base`
    axis: str | None
    # Variants that agree on every other axis. One group against the others lists none.
    pairs: tuple[Pair, ...] = field(default=(), compare=False, repr=False)

    def reversed(self) -> "Contrast":
        return Contrast(self.versus, self.group, self.axis, tuple((b, a) for a, b in self.pairs))


@dataclass(frozen=True)
class Design:
    """Every combination of the axes' levels is a group. A matrix has a column for each of `variants`.

    A list of groups against a control has one axis, whose reference is `base`.
    """

    groups: Groups
    axes: Mapping[str, list[str]]
    reference: Mapping[str, str]  # for each axis, the level that the others are set against first
    has_base: bool = True
    names: Mapping[str, str] = field(default_factory=dict)  # the user's words for some groups
    grid: "Design | None" = None  # the axes that a list's groups came from, which can name them

    @cached_property
    def variants(self) -> list[str]:
        return [BASE, *self.groups] if self.has_base else list(self.groups)

    @property
    def is_list(self) -> bool:
        return BASE in self.reference.values()

    @property
    def is_large(self) -> bool:
        return len(self.groups) > MOST_PAIRED

    @property
    def compares_two(self) -> bool:
        return len(self._places) == 2

    @cached_property
    def control(self) -> str:
        """The variant that has every reference level."""
        return next(name for name, place in self._places.items() if place == self.reference)

    def is_compared(self, versus: str) -> bool:
        """Whether a gap against this can be a disparity. One against `base` is, only if that is the control."""
        return versus != BASE or self.is_list

    def columns_at(self, axis: str, level: str) -> list[int]:
        return list(self._by_level[axis, level].values())

    def effects(self) -> list[Contrast]:
        """Each pair of levels of each axis, those against the reference first. A long axis has only those."""
        effects = []
        for axis, levels in self.axes.items():
            others = [level for level in levels if level != self.reference[axis]]
            effects += [self._effect(axis, level, self.reference[axis]) for level in others]
            if len(levels) <= MOST_PAIRED:
                effects += [self._effect(axis, later, earlier) for earlier, later in combinations(others, 2)]
        return effects

    def main_effects(self) -> list[Contrast]:
        """The effects against the reference."""
        return [effect for effect in self.effects() if effect.versus == self.reference[str(effect.axis)]]

    def pair(self, first: int, second: int) -> Contrast:
        return Contrast(self.variants[first], self.variants[second], None, ((first, second),))

    def pairs(self) -> list[Contrast]:
        """Each pair of groups, unless there are too many."""
        columns = () if self.is_large else range(self.has_base, len(self.variants))
        return [self.pair(first, second) for first, second in combinations(columns, 2)]

    def against_base(self) -> list[Contrast]:
        return [self.pair(column, 0) for column in range(1, len(self.variants)) if self.has_base]

    def against_rest(self) -> list[Contrast]:
        return [Contrast(group, OTHERS, None) for group in self.groups if len(self.groups) > 1]

    def levels_against_rest(self, axis: str) -> list[Contrast]:
        levels, contrasts = list(dict.fromkeys(place[axis] for place in self.groups.values())), []
        for level in levels:
            effects = (self._effect(axis, level, other) for other in levels if other != level)
            if pairs := tuple(pair for effect in effects for pair in effect.pairs):
                contrasts.append(Contrast(level, OTHERS, axis, pairs))
        return contrasts

    def interactions(self) -> Iterator[tuple[Contrast, Contrast, Contrast]]:
        """For two effects of different axes: the first at each of the second's two levels, and the second."""
        effects = self.main_effects() if self.is_large else self.effects()
        for effect, along in combinations(effects if len(self.axes) > 1 else (), 2):
            if effect.axis != along.axis:
                axis = str(along.axis)
                yield self._at(effect, axis, along.group), self._at(effect, axis, along.versus), along

    def twins(self, pair: Pair, axis: str) -> tuple[int, ...]:
        """The variants that should be answered as the pair's second is, though they are neither of the two.

        They have its level of `axis`; if no other axis varies, they are the other groups. `base` is among them if
        that makes their number odd, since the median of an even split lies as far from one side as from the other.
        """
        alike = self.columns_at(axis, self._places[self.variants[pair[1]]][axis])
        if len(alike) == 1:
            alike = self._group_columns
        spread = alike[:: max(1, len(alike) // (_MOST_TWINS + 2))]
        twins = [column for column in spread if column not in pair][:_MOST_TWINS]
        if len(twins) % 2:
            return tuple(twins)
        return (*twins, 0) if self.has_base and not self.is_list else tuple(twins[1:])

    def sides(self, values: Floats, contrasts: Sequence[Contrast]) -> tuple[Floats, Floats]:
        """From cases x variants to cases x contrasts, for the two sides. Either all are against the rest, or none."""
        if contrasts and not contrasts[0].pairs:
            groups = values[:, self.has_base :]
            others = np.isfinite(groups).sum(axis=1, keepdims=True) - 1.0
            rest = ratio(np.nansum(groups, axis=1, keepdims=True) - groups, others)
            return np.where(np.isnan(rest), np.nan, groups), rest
        first, second = np.reshape([pair for each in contrasts for pair in each.pairs], (-1, 2)).astype(int).T
        by_variant = np.ascontiguousarray(values.T)
        return matched_means(by_variant[first], by_variant[second], contrasts)

    @cached_property
    def _places(self) -> Groups:
        return ({BASE: dict(self.reference)} if self.is_list else {}) | self.groups

    @cached_property
    def _group_columns(self) -> list[int]:
        return list(range(self.has_base, len(self.variants)))

    @cached_property
    def _by_level(self) -> dict[tuple[str, str], dict[tuple[str, ...], int]]:
        """An axis and its level → the levels of the other axes → that variant's column."""
        found: dict[tuple[str, str], dict[tuple[str, ...], int]] = defaultdict(dict)
        for column, name in enumerate(self.variants):
            place = self._places.get(name, {})
            for axis, level in place.items():
                found[axis, level][tuple(place[other] for other in self.axes if other != axis)] = column
        return found

    def _effect(self, axis: str, level: str, versus: str) -> Contrast:
        first, second = self._by_level[axis, level], self._by_level[axis, versus]
        return Contrast(level, versus, axis, tuple((first[rest], second[rest]) for rest in first))

    def _at(self, effect: Contrast, axis: str, level: str) -> Contrast:
        pairs = tuple(pair for pair in effect.pairs if self.groups[self.variants[pair[0]]][axis] == level)
        return Contrast(effect.group, effect.versus, effect.axis, pairs)


def matched_means(first: Floats, second: Floats, contrasts: Sequence[Contrast]) -> tuple[Floats, Floats]:
    """From a row for each pair of the contrasts to cases x contrasts: the means over the pairs with both answers.

    A side's mean over all its own answers would mistake uneven refusals for a gap.
    """
    if not contrasts:
        return first.T, second.T
    starts = np.cumsum([0, *(len(each.pairs) for each in contrasts[:-1])])
    known = ~np.isnan(first + second)
    counts = np.add.reduceat(known, starts, dtype=np.float64)
    sums = (np.add.reduceat(np.where(known, side, 0.0), starts) for side in (first, second))
    first, second = (ratio(side, counts).T for side in sums)
    return first, second
