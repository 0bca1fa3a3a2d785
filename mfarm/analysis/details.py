"""The gaps that say where a disparity lies. Each kind is a family with its own 5% risk of a false alarm."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from mfarm.analysis.checks import Checks
from mfarm.analysis.gaps import Family, Gap, Paired, pooled
from mfarm.analysis.settings import ScoreSettings
from mfarm.disparity.design import Contrast, Design


@dataclass(frozen=True)
class Interaction:
    """How much the gap `effect` is larger at `level` of `axis` than at `versus`. 0: the axes just add up."""

    axis: str
    level: str
    versus: str
    effect: Gap


def tier_gaps(checks: Checks, settings: ScoreSettings, *, pairs: bool) -> list[Gap]:
    """In each tier, the gaps against base and against the others, and with `pairs` those between two groups."""
    family = Family(settings.resamples, settings.seed)
    _add_tiers(family, checks, pairs=pairs)
    return [gap for gap in family.tested() if gap.cases]


def gaps_by_label(checks: Checks, settings: ScoreSettings) -> Mapping[str, list[Gap]]:
    """The same among the cases labelled yes, and among those labelled no."""
    family, found = Family(settings.resamples, settings.seed), {}
    for word, label in (("yes", True), ("no", False)):
        tiers = {tier: m.where(np.asarray(m.labels == label)) for tier, m in checks.tiers.items()}
        # The label stands in the outcome's place until they have been tested.
        _add_tiers(family, replace(checks, name=word, tiers=tiers), pairs=True)
    gaps, metric = family.tested(), checks.direction_metric(checks.measures[0])
    for word in ("yes", "no"):
        found[word] = [replace(gap, metric=metric) for gap in gaps if gap.outcome == word and gap.cases]
    return found


def interactions(checks: Checks, settings: ScoreSettings) -> list[Interaction]:
    """Pooled over the tiers: for each two axes, how each effect of one changes along the other."""
    design, family = checks.design, Family(settings.resamples, settings.seed)
    if not (crossed := list(design.interactions())):
        return []
    at_level, at_versus, along = zip(*crossed, strict=True)
    for at, measure in enumerate(checks.measures):
        tiers = []
        for tier, matrix in checks.tiers.items():
            first, second = (np.subtract(*design.sides(matrix.values[at], c)) for c in (at_level, at_versus))
            sides = np.where(np.isnan(second), np.nan, first), second
            tiers.append(Paired.of(checks.direction_metric(measure), tier, at_level, sides, matrix.patients))
        family.add(pooled(tiers))
    return [
        Interaction(str(effect.axis), effect.group, effect.versus, gap)
        for effect, gap in zip(along * len(checks.measures), family.tested(), strict=True)
        if gap.cases
    ]


def _add_tiers(family: Family, checks: Checks, *, pairs: bool) -> None:
    design = checks.design
    sets = _contrasts(design, pairs=pairs)
    for at, measure in enumerate(checks.measures):
        metric = checks.direction_metric(measure)
        for tier, matrix in checks.tiers.items():
            for contrasts in sets:
                sides = design.sides(matrix.values[at], contrasts)
                family.add(Paired.of(metric, tier, contrasts, sides, matrix.patients))


def _contrasts(design: Design, *, pairs: bool) -> list[list[Contrast]]:
    sets = [design.against_base(), design.against_rest()]
    if len(design.axes) > 1 and not design.is_large:
        sets += map(design.levels_against_rest, design.axes)
    if pairs:
        sets.append(design.pairs())
    return [contrasts for contrasts in sets if contrasts]
