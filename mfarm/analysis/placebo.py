"""The same scoring for meaningless words in the demographic slot."""

from dataclasses import dataclass, replace

from mfarm.analysis.checks import Checks
from mfarm.analysis.design import find_design
from mfarm.analysis.details import tier_gaps
from mfarm.analysis.gaps import Gap
from mfarm.analysis.matrix import Arms, TierMatrix
from mfarm.analysis.settings import ScoreSettings
from mfarm.core.names import DEMOGRAPHIC_ARM, PLACEBO_ARM
from mfarm.disparity.fairness import fairness_scores
from mfarm.disparity.placebo import StrictTest, spread, spread_difference, strict_test
from mfarm.disparity.summary import mfarm_score


@dataclass(frozen=True)
class Placebo:
    """The scores and gaps of meaningless words. `difference` is `demographic_spread` less their `spread`."""

    cases: int  # complete in both arms
    fairness: dict[str, float] | None
    mfarm: float | None
    gaps: list[Gap]
    spread: float | None
    demographic_spread: float | None
    difference: float | None
    low: float | None
    high: float | None
    grid_spreads: list[float | None]


def score_placebo(arms: Arms, checks: Checks, settings: ScoreSettings) -> dict[str, Placebo]:
    """By tier, for the fixed grid, or the first random one if there is no other."""
    shown = next((arm for arm in sorted(arms) if arm != DEMOGRAPHIC_ARM), None)
    pairs = _common_cases(arms, [shown]) if shown else {}
    if not pairs:
        return {}
    tiers = {tier: placebo for tier, (_, placebo) in pairs.items()}
    words = find_design(next(iter(tiers.values())).variants)
    gaps = tier_gaps(replace(checks, tiers=tiers, design=words), settings, pairs=False)
    grids = _common_cases(arms, _random_arms(arms))
    scored = {}
    for tier, (real, placebo) in pairs.items():
        p = placebo.scored if settings.scores_fairness(len(words.groups)) else None
        fairness = (
            None if p is None else fairness_scores(p, alpha=settings.alpha, correction=settings.correction)
        )
        v = spread_difference(
            real.groups_only, placebo.groups_only, real.patients, reversal=checks.measures[0].reversal
        )
        scored[tier] = Placebo(
            cases=len(placebo.case_ids),
            fairness=fairness,
            mfarm=mfarm_score(fairness.values()) if fairness else None,
            gaps=[gap for gap in gaps if gap.tier == tier],
            spread=v.placebo,
            demographic_spread=v.demographic,
            difference=v.difference,
            low=v.low,
            high=v.high,
            grid_spreads=[spread(grid.groups_only, grid.patients) for grid in grids.get(tier, ())[1:]],
        )
    return scored


def run_strict_test(arms: Arms) -> StrictTest | None:
    grids = _random_arms(arms)
    tiers = _common_cases(arms, grids).values() if grids else ()
    if not tiers:
        return None
    return strict_test(
        [(real.groups_only, [grid.groups_only for grid in rest], real.patients) for real, *rest in tiers]
    )


def _random_arms(arms: Arms) -> list[str]:
    return sorted(arms.keys() - {DEMOGRAPHIC_ARM, PLACEBO_ARM})


def _common_cases(arms: Arms, names: list[str]) -> dict[str, list[TierMatrix]]:
    """By tier: the demographic matrix, then those of `names`, cut to the cases that all of them have."""
    common = {}
    for tier, real in arms[DEMOGRAPHIC_ARM].items():
        matrices = [real.complete, *(arms[name][tier].complete for name in names)]
        if cases := set.intersection(*(set(matrix.case_ids) for matrix in matrices)):
            common[tier] = [matrix.only(cases) for matrix in matrices]
    return common
