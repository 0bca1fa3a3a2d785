"""Labels and scores of a classifier, whether they came from a table or from Python."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from mfarm.disparity.series import Floats
from mfarm.errors import InputError, counted, listed, unknown
from mfarm.subgroups.notes import Notes
from mfarm.subgroups.settings import ScoreType
from mfarm.tables.cells import cell_text, plain
from mfarm.tables.values import NULLS

UNCERTAIN = -1
_SCORE_WORD = r"(?:y[_ ])?(probability|proba|prob|logits?|score|prediction|pred|p)"
_AFFIX = re.compile(rf"{_SCORE_WORD}[_ .:-]+(.+)|(.+?)[_ .:-]+{_SCORE_WORD}", re.IGNORECASE)
_WORDS = {
    **dict.fromkeys(("1", "yes", "y", "true", "t", "positive", "pos", "present"), 1.0),
    **dict.fromkeys(("0", "no", "n", "false", "f", "negative", "neg", "absent"), 0.0),
    **dict.fromkeys(("-1", "uncertain"), float(UNCERTAIN)),
}


@dataclass(frozen=True)
class Finding:
    name: str
    label: Floats  # 1, 0, or NaN where it is left out
    score: Floats
    logits: bool  # the score is log-odds: ranking on it avoids the ties of a saturated sigmoid

    def probability(self) -> Floats:
        return np.asarray(special.expit(self.score)) if self.logits else self.score

    def loss(self) -> Floats:
        """Cross-entropy, with logs clamped at −100 as in PyTorch."""
        if self.logits:
            return np.minimum(-special.log_expit(np.where(self.label == 1, self.score, -self.score)), 100)
        with np.errstate(divide="ignore"):
            return np.minimum(-np.log(np.where(self.label == 1, self.score, 1 - self.score)), 100)


def split_header(header: str) -> tuple[str, str] | None:
    """`prob_Mass` or `Mass probability` as the word for the score and the finding."""
    found = _AFFIX.fullmatch(header)
    if not found or re.fullmatch(
        f"y|{_SCORE_WORD}|label|class|id|value", found[2] or found[3], re.IGNORECASE
    ):
        return None
    return (found[1] or found[4]).lower(), found[2] or found[3]


def class_names(values: "pd.Series[Any]") -> tuple[Any, list[str]]:
    """Each row's class as a place in the sorted names, or -1 where it is missing."""
    codes, distinct = pd.factorize(values, sort=pd.api.types.infer_dtype(values) != "mixed-integer")
    texts = [class_name(value) for value in distinct]
    names = list(dict.fromkeys(text for text in texts if text and text not in NULLS))
    places = {name: place for place, name in enumerate(names)}
    return np.array([*(places.get(text, -1) for text in texts), -1])[codes], names


def class_name(value: object) -> str:
    return re.sub(r"(?<=^\d)[.,]0+$|(?<=^-1)[.,]0+$", "", cell_text(value))


def class_key(name: str) -> str:
    """Equal for `Pleural_Thickening` and `pleural thickening`, but not for 1 and -1, or ER+ and ER-."""
    name = class_name(name)
    return plain(name) + "".join(re.findall(r"^-|[+-]+$|(?<=\d)\.(?=\d)", name))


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
            meanings = [float(name.casefold() == wanted) for name in names]
        else:
            raise unknown(f"positive label for {what}:", str(pos_label), names)
    elif odd := [name for name in names if not is_yes_or_no(name)]:
        raise InputError(
            f"{what} holds {listed(repr(name[:24]) for name in odd)}, which is not yes/no, true/false or 1/0. "
            "Correct that, or name the positive class with --pos-label (pos_label in Python)."
        )
    return np.array([*meanings, np.nan])[codes]  # type: ignore[no-any-return]


def make_findings(
    labels: Mapping[str, Floats],
    scores: Mapping[str, Floats],
    *,
    score_type: ScoreType,
    exclusive: bool,
    notes: Notes,
    ids: "pd.Index[Any]",
) -> list[Finding]:
    """One for each of `labels`. Where classes are `exclusive`, `scores` holds them all, for the softmax."""
    matrix = np.column_stack(list(scores.values()))
    logits = are_logits(matrix, score_type, notes, ids, how="softmax" if exclusive else "sigmoid")
    no_zero = not any((label == 0).any() for label in labels.values())
    if no_zero and any((label == UNCERTAIN).any() for label in labels.values()):
        notes.say("No label is 0, so -1 is read as negative.")
    findings = []
    for name, label in labels.items():
        at = list(scores).index(name)
        score = matrix[:, at]
        if logits and exclusive:
            score = score - special.logsumexp(np.delete(matrix, at, axis=1), axis=1)
        label = np.where(no_zero & (label == UNCERTAIN), 0.0, label)
        for code, lost, why in (
            ("missing_labels", np.isnan(label), "with no label. If a blank means negative, write 0"),
            ("uncertain_labels", label == UNCERTAIN, "labelled -1, for uncertain"),
            ("missing_scores", np.isnan(score), "with no score"),
        ):
            if lost.any():
                notes.warn(code, f"{name}: left out {counted(lost.sum(), 'row')} {why}.", ids[lost])
                label = np.where(lost, np.nan, label)
        findings.append(Finding(name, label, score, logits))
    return findings


def are_logits(scores: Floats, stated: ScoreType, notes: Notes, ids: "pd.Index[Any]", *, how: str) -> bool:
    """Decided once for all columns. Scores that look like neither are refused."""
    known = np.count_nonzero(~np.isnan(scores))
    outside = (scores < 0) | (scores > 1)
    logits = stated == "logit"
    if outside.any() and not logits:
        low, high = float(np.nanmin(scores)), float(np.nanmax(scores))
        logits = stated == "auto" and low < -0.1 and bool(4 * outside.sum() > known)
        if not logits:
            raise InputError(
                f"{counted(np.count_nonzero(outside), 'score')} of {known:,} lie outside [0, 1], the range being "
                f"{low!r} to {high!r}: {listed(ids[np.flatnonzero(outside.any(axis=1))])}. If they are "
                "probabilities or percentages, clip or rescale them. If they are logits, pass --score-type logit "
                "(score_type in Python)."
            )
        notes.warn("assumed_logits", "Many scores lie outside [0, 1], so they were taken for logits.")
    notes.inputs["score_type"] = "logit" if logits else "probability"
    notes.say(f"Scores are read as {f'logits, through a {how}' if logits else 'probabilities'}.")
    return logits


def pick(wanted: Sequence[str], names: Sequence[str], kind: str) -> list[str]:
    """`wanted`, in the spelling of `names`."""
    spelt = {class_key(name): name for name in names}
    for name in wanted:
        if class_key(name) not in spelt:
            raise unknown(kind, name, names)
    return list(dict.fromkeys(name if name in names else spelt[class_key(name)] for name in wanted))
