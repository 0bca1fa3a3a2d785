"""The gaps that say where a disparity lies. Each kind is a family with its own 5% risk of a false alarm."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from mfarm.analysis.checks import Checks
from mfarm.analysis.gaps import Family, Gap, Paired, pooled
from mfarm.analysis.settings import ScoreSettings
from mfarm.disparity.design import Contrast, Design
from mfarm.disparity.intervals import MIN_PATIENTS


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
    """The same among the cases of each label, with the gaps in going unanswered if any answer is missing.

    A harm to the few sickest patients is lost in a mean over all.
    """
    family, strata = Family(settings.resamples, settings.seed), _strata(checks)
    for word, label in strata.items():
        tiers = {
            tier: matrix.where(np.asarray(matrix.labels == label)) for tier, matrix in checks.tiers.items()
        }
        # The label stands in the outcome's place until they have been tested.
        stratum = replace(checks, name=word, tiers=tiers)
        _add_tiers(family, stratum, pairs=True)
        for tier, matrix in tiers.items() if not checks.is_complete else ():
            contrasts = [*checks.design.main_effects(), *checks.design.pairs()]
            sides = checks.design.sides(matrix.unanswered, contrasts)
            family.add(Paired.of(stratum.unanswered_metric, tier, contrasts, sides, matrix.patients))
    found: dict[str, list[Gap]] = {word: [] for word in strata}
    for gap in family.tested():
        if gap.cases:
            found[gap.outcome].append(replace(gap, metric=replace(gap.metric, outcome=checks.name)))
    return found


def _strata(checks: Checks) -> dict[str, object]:
    """Yes and no, or else the labels that enough cases have for a test, by their words."""
    largest = max(checks.tiers.values(), key=lambda matrix: len(matrix.case_ids))
    if largest.scale.label_type is bool:
        return {"yes": True, "no": False}
    labels, counts = np.unique(np.asarray(largest.labels, dtype=str), return_counts=True)
    return {label: label for label in labels[counts >= MIN_PATIENTS].tolist()}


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
