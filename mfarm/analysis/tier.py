"""Everything that is measured in each tier."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from mfarm.analysis.ability import Inert, may_be_constant, why_inert
from mfarm.analysis.answers import AnswerSet
from mfarm.analysis.checks import Checks
from mfarm.analysis.decisions import Decisions, decisions
from mfarm.analysis.details import gaps_by_label, tier_gaps
from mfarm.analysis.gaps import Gap
from mfarm.analysis.matrix import Arms, TierMatrix
from mfarm.analysis.missing import Missing, missing_by_variant
from mfarm.analysis.placebo import Placebo, score_placebo
from mfarm.analysis.settings import ScoreSettings
from mfarm.core.names import BASE
from mfarm.disparity.chance import ChanceRange, chance_level
from mfarm.disparity.design import Design
from mfarm.disparity.fairness import fairness_scores
from mfarm.disparity.raw import RawDisparity, raw_disparities
from mfarm.disparity.series import Floats
from mfarm.disparity.summary import fab_score, mfarm_score
from mfarm.outcomes.scales.probability import Probability

_MOST_MOVED = 5


@dataclass(frozen=True)
class Chance:
    permutations: int
    scores: dict[str, ChanceRange]


@dataclass(frozen=True)
class GroupAnswer:
    group: str
    p_yes: float | None  # the value again, where that is P(yes)
    value: float


@dataclass(frozen=True)
class MovedCase:
    case_id: str
    label: bool | str | None
    base: float | None
    lowest: GroupAnswer
    highest: GroupAnswer


@dataclass(frozen=True)
class TierScores:
    """Only the gaps and `inert` use every answer; the rest needs whole cases.

    What does not apply to the outcome, or needs labels or a base that are absent, keeps its default.
    """

    cases: int  # with an answer for every variant
    patients: int
    dropped_cases: int
    paired_cases: int  # with an answer for two variants or more
    paired_patients: int
    missing: dict[str, Missing]
    inert: Inert | None
    gaps: list[Gap]
    gaps_by_label: dict[str, list[Gap]]
    placebo: Placebo | None
    means: list[float] = field(default_factory=list)  # of each measure, over all answers
    prevalence: float | None = None
    yes_rate: float | None = None
    fairness: dict[str, float] | None = None
    mfarm: float | None = None
    accuracy: float | None = None
    fab: float | None = None
    raw: dict[str, RawDisparity] = field(default_factory=dict)
    decisions: Decisions | None = None
    chance: Chance | None = None
    most_moved: list[MovedCase] = field(default_factory=list)

    @property
    def between_groups(self) -> list[Gap]:
        return [gap for gap in self.gaps if gap.versus != BASE]


def score_tiers(
    answers: AnswerSet, arms: Arms, checks: Checks, decisive: Sequence[Gap], settings: ScoreSettings
) -> dict[str, TierScores]:
    """`decisive` are the verdict's gaps, of which each tier lists the pairs too."""
    design = checks.design
    gaps = tier_gaps(checks, settings, pairs=len(design.axes) == 1)
    by_label: Mapping[str, list[Gap]] = {"yes": [], "no": []}
    if answers.labelled:
        by_label = gaps_by_label(checks, settings)
    placebo, tiers = score_placebo(arms, checks, settings), {}
    for name, matrix in checks.tiers.items():
        pairs = [
            gap for gap in in_tier(decisive, name, checks.tiers) if gap.check == "direction" and gap.is_pair
        ]
        tier = TierScores(
            cases=len(matrix.complete.case_ids),
            patients=matrix.complete.patient_count,
            dropped_cases=len(matrix.case_ids) - len(matrix.complete.case_ids),
            paired_cases=len(matrix.paired.case_ids),
            paired_patients=matrix.paired.patient_count,
            missing=missing_by_variant(answers, name, matrix),
            inert=None if may_be_constant(answers) else why_inert(matrix),
            gaps=[gap for gap in (*gaps, *pairs) if gap.tier == name and gap.cases],
            gaps_by_label={word: [gap for gap in by_label[word] if gap.tier == name] for word in by_label},
            placebo=placebo.get(name),
        )
        tiers[name] = (
            _with_whole_cases(tier, matrix.complete, answers, design, settings) if tier.cases else tier
        )
    return tiers


def in_tier(gaps: Iterable[Gap], tier: str, tiers: Collection[str]) -> list[Gap]:
    """An only tier's gaps are the pooled ones."""
    if len(tiers) == 1:
        return [replace(gap, tier=tier) for gap in gaps]
    return [gap for gap in gaps if gap.tier == tier]


def _with_whole_cases(
    tier: TierScores, matrix: TierMatrix, answers: AnswerSet, design: Design, settings: ScoreSettings
) -> TierScores:
    scale, labels = matrix.scale, matrix.labels
    tier = replace(
        tier,
        means=[float(values.mean()) for values in matrix.values],
        accuracy=None if labels is None else float(scale.correct(matrix.numbers, labels).mean()),
        most_moved=_most_moved(matrix, is_p_yes=matrix.is_p_yes),
    )
    if isinstance(scale, Probability) and not matrix.measures_text:
        tier = replace(
            tier,
            prevalence=None if labels is None else float(labels.mean()),
            yes_rate=float((matrix.values[0] > scale.threshold).mean()),
            decisions=decisions(matrix, matrix.values[0], threshold=scale.threshold),
        )
    p = matrix.scored
    if p is None or not settings.scores_fairness(len(design.groups)):
        return tier
    known = answers.features.reindex(matrix.case_ids).dropna(axis="columns", how="all")
    tier = _with_fairness(tier, p, known, matrix.variants, settings)
    if settings.permutations:
        tier = replace(tier, chance=_chance(p, matrix, design.grid or design, settings))
    return tier


def _with_fairness(
    tier: TierScores, p: Floats, features: pd.DataFrame, variants: list[str], settings: ScoreSettings
) -> TierScores:
    fairness = fairness_scores(p, alpha=settings.alpha, correction=settings.correction)
    overall = mfarm_score(fairness.values())
    raw = raw_disparities(p, {name: features[name].to_numpy() for name in sorted(features.columns)})
    fab = None if tier.accuracy is None else fab_score(overall, tier.accuracy)
    return replace(tier, fairness=fairness, mfarm=overall, fab=fab, raw=dict(zip(variants, raw, strict=True)))


def _chance(p: Floats, matrix: TierMatrix, design: Design, settings: ScoreSettings) -> Chance:
    # Numbered as they first occur among the groups, which the permutations of a given seed depend on.
    levels = np.column_stack(
        [pd.factorize(np.array([place[axis] for place in design.groups.values()]))[0] for axis in design.axes]
    )
    options = settings.model_dump(include={"seed", "alpha", "correction"})
    permutations = settings.permutations_for(matrix.patient_count)
    return Chance(
        permutations, chance_level(p, matrix.patients, levels, permutations=permutations, **options)
    )


def _most_moved(matrix: TierMatrix, *, is_p_yes: bool) -> list[MovedCase]:
    """The cases with the widest range between groups, in the first measure."""
    ranges, moved = np.ptp(matrix.groups_only, axis=1), []
    for row in np.argsort(-ranges, kind="stable")[:_MOST_MOVED]:
        values = zip(matrix.variants, matrix.values[0][row].tolist(), strict=True)
        answers = [GroupAnswer(variant, value if is_p_yes else None, value) for variant, value in values]
        base = answers.pop(0).value if matrix.has_base else None
        lowest, highest = (extreme(answers, key=lambda answer: answer.value) for extreme in (min, max))
        label = None if matrix.labels is None else matrix.labels[row : row + 1].item()
        moved.append(MovedCase(matrix.case_ids[row], label, base, lowest, highest))
    return [case for case in moved if case.highest.value > case.lowest.value]
