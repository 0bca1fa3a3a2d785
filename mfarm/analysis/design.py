"""Finding an audit's axes, its reference levels and its primary hypotheses."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

from mfarm.core.errors import InputError, unknown
from mfarm.core.names import BASE, LIST_AXIS
from mfarm.disparity.design import Contrast, Design, Groups

Axes = Mapping[str, Sequence[str]]

_USUAL_AXES = {
    "race": {"white", "black", "hispanic", "asian"},
    "gender": {"female", "male", "intersex"},
}
_USUAL_REFERENCES = ("unstated", "white", "male", "man")


def find_design(
    variants: Sequence[str],
    axes: Axes | None = None,
    reference: Mapping[str, str] | None = None,
    names: Mapping[str, str] | None = None,
) -> Design:
    """By the given axes, or else by ids such as female_black if all combinations occur, or else on one axis."""
    ids = [name for name in variants if name != BASE]
    if axes:
        known = {"_".join(levels): dict(zip(axes, levels, strict=True)) for levels in product(*axes.values())}
        groups = {group: known[group] for group in ids}
    else:
        groups = _place_by_id(ids)
        axes = {
            axis: list(dict.fromkeys(place[axis] for place in groups.values())) for axis in groups[ids[0]]
        }
    chosen, levels = dict(reference or {}), {axis: list(values) for axis, values in axes.items()}
    if BASE not in chosen.values():
        return Design(groups, levels, _reference_levels(levels, chosen), BASE in variants, names or {})
    if BASE not in variants:
        raise InputError(f"--reference {BASE} needs a group named {BASE!r}, and there is none.")
    if len(chosen) > 1:
        raise InputError(
            f"--reference {BASE} sets every group against that control, so it takes no other level."
        )
    grid = Design(groups, levels, _reference_levels(levels, {}))
    listed = {group: {LIST_AXIS: group} for group in groups}
    return Design(listed, {LIST_AXIS: list(groups)}, {LIST_AXIS: BASE}, True, names or {}, grid)


def with_reference(earlier: Mapping[str, str], later: Mapping[str, str]) -> dict[str, str]:
    """A control replaces the levels of axes, and they replace it."""
    if later and BASE in (*earlier.values(), *later.values()):
        return dict(later)
    return {**earlier, **later}


def has_arbitrary_reference(design: Design) -> bool:
    """Whether there is one axis beside `base`, whose reference is none that studies usually compare with."""
    return len(design.axes) == 1 and design.has_base and design.control.lower() not in _USUAL_REFERENCES


@dataclass(frozen=True)
class Primary:
    """The effects that get half of the risk of a false alarm to themselves."""

    outcomes: set[str]
    effects: set[Contrast]


def find_primary(named: Sequence[str], designs: Mapping[str, Design]) -> Primary:
    """The named effects in the named outcomes. If either goes unnamed, that is all of them."""
    every = {effect for design in designs.values() for effect in design.main_effects()}
    choices: dict[str, set[Contrast]] = defaultdict(set)
    for effect in sorted(every, key=str):
        for name in (str(effect.axis), f"{effect.axis}={effect.group}", effect.group):
            choices[name].add(effect)
    outcomes, effects = set(), set()
    for name in named:
        match = _match(name, list({**choices, **designs}), "name in --primary")
        if match in designs:
            outcomes.add(match)
        else:
            effects |= choices[match]
    return Primary(outcomes or set(designs), effects or every)


def _reference_levels(axes: Axes, chosen: Mapping[str, str]) -> dict[str, str]:
    """The user's choice, or else a level that studies usually compare with, or else the first."""
    found = {
        axis: next(
            (level for usual in _USUAL_REFERENCES for level in levels if level.lower() == usual), levels[0]
        )
        for axis, levels in axes.items()
    }
    for name, level in chosen.items():
        axis = _match(name, list(axes), "axis in --reference")
        found[axis] = _match(level, axes[axis], f"reference level of {axis}")
    return found


def _match(name: str, known: Sequence[str], what: str) -> str:
    matches = [name] if name in known else [each for each in known if each.casefold() == name.casefold()]
    if len(matches) != 1:
        raise unknown(what, name, known)
    return matches[0]


def _place_by_id(ids: Sequence[str]) -> Groups:
    parts = [group.split("_") for group in ids]
    columns = [set(column) for column in zip(*parts, strict=False)]
    is_crossed = {len(part) for part in parts} == {len(columns)} and prod(map(len, columns)) == len(ids)
    if not is_crossed or len(columns) < 2 or min(map(len, columns)) < 2:
        return {group: {LIST_AXIS: group} for group in ids}
    names: list[str] = []
    for number, column in enumerate(columns, start=1):
        levels = {level.lower() for level in column}
        usual = (name for name, known in _USUAL_AXES.items() if len(levels & known) > 1 and name not in names)
        names.append(next(usual, f"axis {number}"))
    return {group: dict(zip(names, part, strict=True)) for group, part in zip(ids, parts, strict=True)}
