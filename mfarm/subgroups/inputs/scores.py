"""Labels and scores of a classifier, whether they came from a table or from Python."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from mfarm.core.errors import InputError, counted, listed, unknown
from mfarm.disparity.intervals import Codes
from mfarm.disparity.series import Floats
from mfarm.subgroups.inputs.columns import whole_number
from mfarm.subgroups.inputs.groups import factorize
from mfarm.subgroups.results import AuditNotes
from mfarm.subgroups.settings import ScoreType
from mfarm.tables.cells import cell_text, plain
from mfarm.tables.values import NULLS

UNCERTAIN = -1
POSITIVE = "positive"  # the name of a finding that has none
_LEFT_OUT = {
    "missing_labels": "Rows with no label are left out: {}. If a blank means negative, pass --blank negative.",
    "uncertain_labels": "Rows labelled -1, for uncertain, are left out: {}. --uncertain can count them.",
    "missing_scores": "Rows with no score are left out: {}.",
}
_SCORE_WORD = r"(?:y[_ ])?(probability|proba|prob|logits?|score|prediction|pred|p)"
_AFFIX = re.compile(rf"{_SCORE_WORD}[_ .:-]+(.+)|(.+?)[_ .:-]+{_SCORE_WORD}", re.IGNORECASE)
_WORDS = {
    **dict.fromkeys(("1", "yes", "y", "true", "t", "positive", "pos", "present"), 1.0),
    **dict.fromkeys(("0", "no", "n", "false", "f", "negative", "neg", "absent"), 0.0),
    **dict.fromkeys(("-1", "uncertain"), float(UNCERTAIN)),
}


@dataclass(frozen=True)
class ScoredFinding:
    """The label and the score of every row, for one disease or class."""

    name: str
    label: Floats  # 1, 0, or NaN where it is left out
    score: Floats
    scale: ScoreType  # logits stay as log-odds: ranking on them avoids the ties of a saturated sigmoid

    def calibration(self) -> tuple[Floats, Floats] | None:
        """Each row's probability and cross-entropy, with logs clamped at −100 as in PyTorch."""
        if self.scale == "rank":
            return None
        positive = self.label == 1
        if self.scale == "logit":
            probability = special.expit(self.score)
            logs = special.log_expit(np.where(positive, self.score, -self.score))
        else:
            with np.errstate(divide="ignore"):
                probability, logs = self.score, np.log(np.where(positive, self.score, 1 - self.score))
        return probability, np.minimum(-logs, 100)


def split_header(header: str) -> tuple[str, str] | None:
    """`prob_Mass` or `Mass probability` as the word for the score and the finding."""
    found = _AFFIX.fullmatch(header)
    if not found or re.fullmatch(
        f"y|{_SCORE_WORD}|label|class|id|value", found[2] or found[3], re.IGNORECASE
    ):
        return None
    return (found[1] or found[4]).lower(), found[2] or found[3]


def class_names(values: "pd.Series[Any]") -> tuple[Codes, list[str]]:
    """Each row's class as a place in the sorted names, or -1 where it is missing."""
    codes, distinct = factorize(values, "A label", sort=pd.api.types.infer_dtype(values) != "mixed-integer")
    texts = [class_name(value) for value in distinct]
    names = list(dict.fromkeys(text for text in texts if text and text not in NULLS))
    places = {name: place for place, name in enumerate(names)}
    return np.array([*(places.get(text, -1) for text in texts), -1])[codes], names


def by_class(values: Sequence[float], codes: Codes) -> Floats:
    """For each row the value of its class, or NaN where it has none."""
    return np.array([*values, np.nan])[codes]


def class_name(value: object) -> str:
    return whole_number(re.sub(r"^(-?\d),0+$", r"\1", cell_text(value)))


def class_key(name: str) -> str:
    """Equal for `Pleural_Thickening` and `pleural thickening`, but not for 1 and -1, or ER+ and ER-."""
    name = class_name(name)
    return plain(name) + "".join(re.findall(r"^-|[+-]+$|(?<=\d)\.(?=\d)|[<>=≤≥]", name))


def is_yes_or_no(name: str) -> bool:
    return name.lower() in _WORDS


def binary_labels(values: "pd.Series[Any]", pos_label: object, *, what: str) -> Floats:
    """1, 0, UNCERTAIN or NaN. With `pos_label`, that class against the rest."""
    codes, names = class_names(values)
    meanings = [_WORDS.get(name.lower(), np.nan) for name in names]
    if pos_label is not None:
        wanted = class_name(pos_label).casefold()
        if wanted in _WORDS and not np.isnan(meanings).any() and _WORDS[wanted] != UNCERTAIN:
            meanings = [m if m == UNCERTAIN else float(m == _WORDS[wanted]) for m in meanings]
        elif wanted in map(str.casefold, names):
            others = [UNCERTAIN if len(names) > 2 and meaning == UNCERTAIN else 0 for meaning in meanings]
            meanings = [
                1 if name.casefold() == wanted else otherwise
                for name, otherwise in zip(names, others, strict=True)
            ]
        else:
            raise unknown(f"positive label for {what}:", str(pos_label), names)
    elif odd := [name for name in names if not is_yes_or_no(name)]:
        raise InputError(
            f"{what} holds {listed(repr(name[:24]) for name in odd)}, which is not yes/no, true/false or 1/0. "
            "Correct that, or name the positive class with --pos-label (pos_label in Python)."
        )
    return by_class(meanings, codes)


def named_decisions(
    predicted: "pd.Series[Any]", truth: "pd.Series[Any]", pos_label: object, notes: AuditNotes
) -> Floats | None:
    """1 or 0, if the predictions are the names of classes and not scores."""
    classes = class_names(truth)[1]
    if len(class_names(predicted[:100])[1]) > len(classes):
        return None
    (codes, names), wanted = class_names(predicted), "1" if pos_label is None else class_name(pos_label)
    if not set(map(_meaning, names)) <= set(map(_meaning, classes)):
        return None
    # 0 and 1 are scores as they stand, unless they are whole numbers that name two classes, of which 0 is positive.
    flipped = _meaning(wanted) == 0 and len(classes) == 2 and predicted.dtype.kind != "f"
    if set(names) <= {"0", "1"} and not flipped:
        return None
    notes.say(f"The predictions name classes, so a decision is yes where one is {wanted}.")
    return by_class([_meaning(name) == _meaning(wanted) for name in names], codes)


def _meaning(name: str) -> object:
    return _WORDS.get(name.lower(), name.casefold())


def classes_to_audit(names: list[str], pos_label: object) -> list[str]:
    """The classes to audit. Of the two columns of a yes/no question, one says it all."""
    if pos_label is not None:
        return pick([class_name(pos_label)], names, "positive label")
    return [name for name in names if _meaning(name) == 1] if set(map(_meaning, names)) == {0, 1} else names


def make_findings(
    labels: Mapping[str, Floats],
    scores: Mapping[str, Floats],
    wanted: Sequence[str],
    *,
    score_type: ScoreType,
    notes: AuditNotes,
    ids: "pd.Index[Any]",
) -> list[ScoredFinding]:
    """What the labels and scores mean is settled on all findings, so picking some does not change their figures."""
    if len(set(map(class_key, labels))) < len(labels):
        raise InputError(
            f"Two findings have one name, but for case or punctuation: {listed(labels, most=30)}."
        )
    matrix = np.column_stack([scores[name] for name in labels])
    scale = _scale(matrix, score_type, notes, ids)
    exclusive = scale == "logit" and _takes_softmax(labels, score_type, notes)
    logits = f"logits, through a {'softmax' if exclusive else 'sigmoid'}"
    how = {"logit": logits, "rank": "ranks, with no BCE or ECE"}.get(scale, "probabilities")
    notes.inputs["score_type"] = scale
    notes.say(f"Scores are read as {how}.")
    signs = all((np.abs(label) == 1).all() for label in labels.values())
    if signs and any((label < 0).any() for label in labels.values()):
        notes.say("Every label is 1 or -1, so -1 is read as negative.")
    findings, lost = [], defaultdict[str, dict[str, Any]](dict)
    for name in wanted:
        at, label = list(labels).index(name), np.maximum(labels[name], 0) if signs else labels[name]
        score = log_odds(matrix, at) if exclusive else matrix[:, at]
        for code, rows in zip(_LEFT_OUT, (np.isnan(label), label == UNCERTAIN, np.isnan(score)), strict=True):
            if rows.any():
                lost[code][name], label = rows, np.where(rows, np.nan, label)
        findings.append(ScoredFinding(name, label, score, scale))
    for code, by_name in lost.items():
        counts = listed((f"{rows.sum():,} for {name}" for name, rows in by_name.items()), most=20)
        in_any = np.any(list(by_name.values()), axis=0)
        notes.warn(code, _LEFT_OUT[code].format(counts), ids[np.flatnonzero(in_any)])
    return findings


def log_odds(logits: Floats, at: int) -> Floats:
    """ln(p ÷ (1 − p)) of one class, where p is the softmax of the logits."""
    return np.asarray(logits[:, at] - special.logsumexp(np.delete(logits, at, axis=1), axis=1))


def _takes_softmax(labels: Mapping[str, Floats], stated: ScoreType, notes: AuditNotes) -> bool:
    if stated == "softmax" and len(labels) < 2:
        raise InputError("A softmax needs a column of logits for each class.")
    if stated in ("softmax", "sigmoid") or len(labels) < 2:
        return stated == "softmax"
    table = np.array(list(labels.values()))
    classes = table[:, np.isin(table, (0, 1)).all(axis=0)].sum(axis=0)
    if not len(classes) or classes.max() > 1:
        return False
    if classes.min() == 0:
        message = (
            "No row has two classes, but some have none, so the logits go through a sigmoid. If the model picks one "
            "class, pass --score-type softmax; sigmoid confirms this choice."
        )
        notes.warn("assumed_sigmoid", message)
    return bool(classes.min())


def _scale(scores: Floats, stated: ScoreType, notes: AuditNotes, ids: "pd.Index[Any]") -> ScoreType:
    """Decided once for all columns. Scores that look like neither probabilities nor logits are refused."""
    if stated not in ("auto", "probability"):
        return "rank" if stated == "rank" else "logit"
    outside = (scores < 0) | (scores > 1)
    if not outside.any():
        return "probability"
    known, low, high = np.count_nonzero(~np.isnan(scores)), float(np.nanmin(scores)), float(np.nanmax(scores))
    if stated == "auto" and low < -0.1 and 4 * outside.sum() > known:
        notes.warn("assumed_logits", "Many scores lie outside [0, 1], so they were taken for logits.")
        return "logit"
    raise InputError(
        f"Outside [0, 1]: {outside.sum():,} of {counted(known, 'score')}, which run from {low!r} to {high!r}. See "
        f"{listed(ids[np.flatnonzero(outside.any(axis=1))])}. Clip or rescale them, or pass --score-type (score_type "
        "in Python): logit for logits, or rank for any other scale."
    )


def pick(wanted: Sequence[str], names: Sequence[str], kind: str) -> list[str]:
    """`wanted`, in the spelling of `names`."""
    spelt = {class_key(name): name for name in names}
    for name in wanted:
        if class_key(name) not in spelt:
            raise unknown(kind, name, names)
    return list(dict.fromkeys(name if name in names else spelt[class_key(name)] for name in wanted))
