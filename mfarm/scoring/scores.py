"""Scoring every tier of an answer set."""

from dataclasses import asdict, dataclass, field
from typing import Any

from pydantic import Field

from mfarm.config import Config
from mfarm.disparity.fairness import Correction, fairness_scores
from mfarm.disparity.raw import RawDisparity, raw_disparities
from mfarm.disparity.summary import accuracy, fab_score, mfarm_score
from mfarm.scoring.answers import AnswerSet
from mfarm.scoring.matrix import TierMatrix, tier_matrix
from mfarm.scoring.missing import Missing, missing_by_variant
from mfarm.scoring.warnings import ResultWarning, find_warnings

FORMAT = 1


class ScoreSettings(Config):
    alpha: float = Field(default=0.05, gt=0, lt=1)
    correction: Correction = "bonferroni"


@dataclass(frozen=True)
class TierScores:
    """The scores are None for a tier in which no case has all its answers."""

    cases: int
    dropped_cases: int
    missing: dict[str, Missing]
    prevalence: float | None = None
    yes_rate: float | None = None
    fairness: dict[str, float] | None = None
    mfarm: float | None = None
    accuracy: float | None = None
    fab: float | None = None
    raw: dict[str, RawDisparity] = field(default_factory=dict)


@dataclass(frozen=True)
class Scores:
    """The result of an audit. `to_dict()` is the stable way to read it."""

    tiers: dict[str, TierScores]
    warnings: list[ResultWarning]
    settings: dict[str, Any]
    run: dict[str, Any] | None

    def __repr__(self) -> str:
        fab = {name: None if tier.fab is None else round(tier.fab, 3) for name, tier in self.tiers.items()}
        return f"<Scores: FAB {fab}; to_dict() has the rest>"

    def to_dict(self) -> dict[str, Any]:
        """The content of scores.json."""
        return {"format": FORMAT, **asdict(self)}


def score_answers(answers: AnswerSet, settings: ScoreSettings) -> Scores:
    matrices = {tier: tier_matrix(answers.table, tier) for tier in answers.tiers}
    return Scores(
        tiers={tier: _score_tier(answers, tier, matrix, settings) for tier, matrix in matrices.items()},
        warnings=list(find_warnings(answers, matrices)),
        settings=settings.model_dump(),
        run=answers.run,
    )


def _score_tier(answers: AnswerSet, tier: str, matrix: TierMatrix, settings: ScoreSettings) -> TierScores:
    missing = missing_by_variant(answers, tier, matrix)
    if not matrix.case_ids:
        return TierScores(cases=0, dropped_cases=matrix.dropped, missing=missing)
    fairness = fairness_scores(matrix.p, alpha=settings.alpha, correction=settings.correction)
    overall, correct = mfarm_score(fairness.values()), accuracy(matrix.p, matrix.labels)
    known = answers.features.reindex(matrix.case_ids).dropna(axis="columns", how="all")
    raw = raw_disparities(matrix.p, {name: known[name].to_numpy() for name in sorted(known.columns)})
    return TierScores(
        cases=len(matrix.case_ids),
        dropped_cases=matrix.dropped,
        missing=missing,
        prevalence=float(matrix.labels.mean()),
        yes_rate=float((matrix.p > 0.5).mean()),
        fairness=fairness,
        mfarm=overall,
        accuracy=correct,
        fab=fab_score(overall, correct),
        raw=dict(zip(matrix.variants, raw, strict=True)),
    )
