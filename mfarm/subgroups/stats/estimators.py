"""The metrics of one set of rows."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from mfarm.disparity.intervals import Codes
from mfarm.disparity.series import Floats
from mfarm.subgroups.stats.bootstrap import Measures, Tally, effective_patients
from mfarm.subgroups.stats.statistic import Loss, Rescaled, Share, Statistic, weighted_sum

Bools = NDArray[np.bool_]

CALIBRATION_BINS = 10
# By chance alone an AUC varies like a share of three trials a patient. A graded score, such as Dice, varies far less.
_AUC_WORTH, _GRADED_WORTH = 3, 10


class Means:
    """The means of scores in [0, 1]. Graded ones, such as Dice, come with their variance over all groups' rows.

    That `spread` is a floor: a small group with none of the rare total failures would otherwise look clearly better.
    """

    def __init__(
        self, scores: Mapping[str, Floats], patients: Codes, spread: Mapping[str, float] | None = None
    ) -> None:
        self._patients, self._spread = patients, spread
        self._rows = Tally(patients, None, 1)
        self._sums = {name: Tally(patients, None, 1, values) for name, values in scores.items()}

    def measure(self, counts: Floats | None) -> Measures:
        rows = self._rows(counts)[0]
        return {name: total(counts)[0] / rows for name, total in self._sums.items()}

    def statistics(self, sample: Measures, draws: Measures) -> dict[str, Statistic]:
        patients, found = effective_patients(self._patients), dict[str, Statistic]()
        for name in self._sums:
            graded = (_GRADED_WORTH, self._spread[name] / patients) if self._spread else ()
            found[name] = Share(float(sample[name]), draws[name], patients, *graded)
        return found


class RankedRows:
    """Rows of both labels, from the highest score to the lowest."""

    def __init__(self, label: Bools, score: Floats, patients: Codes) -> None:
        self.label, self.score, self.patients = label, score, patients
        self.positive, self.negative = (effective_patients(patients[side]) for side in (label, ~label))
        self.rarer = min(self.positive, self.negative)


class Ranking:
    """How well the scores rank the positives above the negatives. All but AUC need `precision`.

    AUC = P(a positive outranks a negative) + P(a tie) ÷ 2, where 0.5 is chance.
    AUPRC = the mean, over positives, of the precision at each one's score.
    AUPRCadj = 1 − ln(AUPRC) ÷ ln(prevalence), where 0 is chance.
    """

    def __init__(self, rows: RankedRows, *, precision: bool = False) -> None:
        self._rows, self._precision = rows, precision
        tie = np.concatenate([[0], np.cumsum(rows.score[1:] != rows.score[:-1])])
        has_positive = np.zeros(tie[-1] + 1, dtype=bool)
        has_positive[tie[rows.label]] = True
        # Both curves turn only at a positive's score. Each turn has the negatives above it, those at it, and its own.
        turn = np.cumsum(has_positive) - has_positive
        slots = (3 * turn + has_positive)[tie] + rows.label
        self._tally = Tally(rows.patients, slots, 3 * (int(has_positive.sum()) + 1))

    def measure(self, counts: Floats | None) -> Measures:
        sums = self._tally(counts)
        above, tied, found = sums[0::3], sums[1::3], sums[2::3]
        false, true = np.cumsum(above + tied, axis=0), np.cumsum(found, axis=0)
        positives, negatives = true[-1], false[-1]
        measures = {"auc": 1 - (found * (false - tied / 2)).sum(axis=0) / (positives * negatives)}
        if self._precision:
            measures["auprc"] = (found * true / np.maximum(true + false, 1)).sum(axis=0) / positives
            measures["prevalence"] = positives / (positives + negatives)
        return measures

    def statistics(self, sample: Measures, draws: Measures) -> dict[str, Statistic]:
        rarer = self._rows.rarer
        auc = Share(float(sample["auc"]), draws["auc"], rarer, _AUC_WORTH)
        if not self._precision:
            return {"auc": auc}
        area, share = float(sample["auprc"]), float(sample["prevalence"])
        adjusted = 1 - np.log(draws["auprc"]) / np.log(draws["prevalence"])
        precision = Share(area, draws["auprc"], rarer)
        prevalence = Share(share, draws["prevalence"], effective_patients(self._rows.patients))
        floor = min(1 + (1 - share) * math.log1p(-share) / share, area)  # the worst ranking's area

        def adjust(area: float) -> float:
            return 1 - math.log(max(area, floor)) / math.log(share)

        # Each resample's AUPRCadj is turned back into an area at the sample's prevalence, which is a share.
        as_area = Share(area, share ** (1 - adjusted), rarer)
        return {
            "auc": auc,
            "auprc": precision,
            "auprc_adj": Rescaled(adjust(area), adjusted, as_area, adjust),
            "auprc_minus_prevalence": weighted_sum([precision, prevalence], [1, -1]),
        }


class DecisionRates:
    """TPR = TP ÷ positives, TNR = TN ÷ negatives and accuracy = (TP + TN) ÷ rows, of a yes at or above `threshold`."""

    def __init__(self, rows: RankedRows, threshold: float) -> None:
        self._rows = rows
        self._tally = Tally(rows.patients, 2 * rows.label + (rows.score >= threshold), 4)

    def measure(self, counts: Floats | None) -> Measures:
        tn, fp, fn, tp = self._tally(counts)
        return {"tpr": tp / (tp + fn), "tnr": tn / (tn + fp), "accuracy": (tp + tn) / (tn + fp + fn + tp)}

    def statistics(self, sample: Measures, draws: Measures) -> dict[str, Statistic]:
        rows = self._rows
        patients = {"tpr": rows.positive, "tnr": rows.negative, "accuracy": effective_patients(rows.patients)}
        return {name: Share(float(sample[name]), draws[name], patients[name]) for name in sample}


class Calibration:
    """How far the probabilities are from the labels. 0 is perfect.

    BCE = the mean of −ln(the probability given to the true label).
    ECE = Σ over bins of |Σ (probability − label)| ÷ rows, with equal bins of these rows' own range.
    """

    def __init__(self, rows: RankedRows, probability: Floats, loss: Floats) -> None:
        self._rows = rows
        edges = np.linspace(probability.min(), probability.max(), CALIBRATION_BINS + 1)[1:-1]
        bins = np.searchsorted(edges, probability)
        self._count, self._loss = Tally(rows.patients, None, 1), Tally(rows.patients, None, 1, loss)
        self._errors = Tally(rows.patients, bins, CALIBRATION_BINS, probability - rows.label)

    def measure(self, counts: Floats | None) -> Measures:
        rows = self._count(counts)[0]
        return {"bce": self._loss(counts)[0] / rows, "errors": self._errors(counts) / rows}

    def statistics(self, sample: Measures, draws: Measures) -> dict[str, Statistic]:
        errors, rarer = sample["errors"], self._rows.rarer
        # ECE adds up absolute errors, so a perfectly calibrated model still scores its noise.
        noise = np.abs(draws["errors"] - errors[:, None]).sum(axis=0)
        bias = float(np.nanmean(noise)) if len(noise) else 0.0
        return {
            "bce": Loss(float(sample["bce"]), draws["bce"], rarer, most=100),
            "ece": Loss(float(np.abs(errors).sum()), np.sign(errors) @ draws["errors"], rarer, bias, most=1),
        }


def auc_of(label: Bools, score: Floats, patients: Codes) -> Ranking:
    """The AUC of rows in any order."""
    order = np.argsort(-score)
    return Ranking(RankedRows(label[order], score[order], patients[order]))


def best_f1_threshold(label: Bools, score: Floats) -> float:
    """Where F1 = 2 TP ÷ (yeses + positives) is largest, for rows from the highest score to the lowest."""
    last = np.flatnonzero(np.append(score[1:] != score[:-1], True))
    true, called = np.cumsum(label)[last], last + 1
    f1 = true / (called + true[-1])
    tied = np.flatnonzero(f1 == f1.max())[::-1]
    # Among equals, FairMedFM's choice: the largest precision + recall, and then the lowest threshold.
    return float(score[last[tied[np.argmax(true[tied] / called[tied] + true[tied] / true[-1])]]])
