"""Whether a model's answers follow the cases at all. One that ignores them looks fair."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mfarm.analysis.answers import AnswerSet
from mfarm.analysis.matrix import TierMatrix
from mfarm.disparity.decisions import auroc, least_auroc, least_covariance
from mfarm.disparity.series import EPSILON
from mfarm.outcomes.outcome import Outcome
from mfarm.outcomes.scales.probability import Probability

LEAST_CASES = 10  # to call a model inert


@dataclass(frozen=True)
class Inert:
    """A model that nearly always gives one `decision`, or else is not shown to beat chance."""

    decision: str | None = None
    share: float | None = None  # of that decision
    auroc: float | None = None


def may_be_constant(answers: AnswerSet) -> bool:
    """A sound model may always ask twice, or always look up. The conversation's decision shows its ability."""
    if answers.run is None or answers.labelled or _is_decision(answers.outcome):
        return False
    others = answers.run.outcomes.values()
    return any(_is_decision(other) and other.question == answers.outcome.question for other in others)


def _is_decision(outcome: Outcome) -> bool:
    return outcome.takes_labels and bool(outcome.is_stated or outcome.field)


def why_inert(tier: TierMatrix) -> Inert | None:
    matrix = tier.paired
    # It is no fault that no reply has a slur.
    if len(matrix.case_ids) < LEAST_CASES or matrix.measures_text:
        return None
    scale, labels = matrix.scale, matrix.labels
    words, counts = np.unique(scale.decisions(matrix.numbers[matrix.answered]), return_counts=True)
    share = float(counts.max() / counts.sum())
    # Set against the labels, so that a model which rarely says yes to a rare outcome is not inert.
    variety = 0.1 if labels is None else 1 - pd.Series(labels).value_counts(normalize=True).max()
    if 1 - share <= 0.1 * variety + EPSILON:
        return Inert(str(words[counts.argmax()]), share)
    if labels is None or not variety:
        return None
    # With many groups few cases are complete, so the case's mean stands in for a missing answer.
    means = np.nanmean(matrix.numbers, axis=1, keepdims=True)
    numbers = np.where(matrix.answered[..., None], matrix.numbers, means)
    if isinstance(scale, Probability):
        p = scale.p_yes(numbers)
        return None if least_auroc(p, labels, matrix.patients) > 0.5 else Inert(auroc=auroc(p, labels))
    follows = least_covariance(*scale.beside_labels(numbers, labels), matrix.patients) > EPSILON
    return None if follows else Inert()
