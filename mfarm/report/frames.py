"""An audit's results as tidy tables, with one observation a row."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import Literal

import numpy as np
import pandas as pd

from mfarm.analysis.answers import AnswerSet
from mfarm.analysis.audit import Audit
from mfarm.analysis.flipped import decided_answers, flips_among
from mfarm.analysis.gaps import CHECKS, Gap
from mfarm.analysis.result import OutcomeResult
from mfarm.core.errors import unknown
from mfarm.report.json import gap_json, terms_json
from mfarm.report.wording import subject

FrameName = Literal[
    "effects", "checks", "gaps", "errors", "scores", "decisions", "flips", "answers", "wording"
]

_NAMES = ["tier", "axis", "group", "versus", "option", "measure"]
_FIGURES = ["gap", "low", "high", "se", "p_value"]
_MORE_FIGURES = ["ceiling", "value", "value_versus", "bound_low", "bound_high"]
_FLIP = ["case_id", "tier", "label", "group", "versus", "direction", "decision", "decision_versus"]


def audit_frame(audit: Audit, name: str) -> pd.DataFrame:
    """The outcomes with the worst findings come first. The answers to a sole outcome are as in answers.csv."""
    if name == "wording":  # outcomes share their replies
        return _wording(audit)
    if name not in FRAMES:
        raise unknown("table", str(name), [*FRAMES, "wording"])
    tables = [FRAMES[name](result).assign(outcome=result.name) for result in audit.worst_first]
    if name == "answers" and len(tables) == 1:
        return tables[0].drop(columns="outcome")
    return pd.concat([table for table in tables if not table.empty] or tables[:1], ignore_index=True)


def _gaps(result: OutcomeResult, gaps: Iterable[Gap]) -> pd.DataFrame:
    rows = [gap_json(gap) | {"measure": subject(gap.metric, result.measures)} for gap in gaps]
    table = pd.DataFrame(rows, columns=[*_NAMES, *_FIGURES, "significant", *_MORE_FIGURES, "check"])
    return table.astype(dict.fromkeys([*_FIGURES, *_MORE_FIGURES], float) | {"significant": bool})


def _wording(audit: Audit) -> pd.DataFrame:
    rows = [vars(gap) | term for gap in audit.wording for term in terms_json(gap)]
    figures = dict.fromkeys(["share", "share_versus", "p_value"], float) | {"accepted": bool}
    return pd.DataFrame(rows, columns=["axis", "group", "versus", "term", *figures, "outcome"]).astype(
        figures
    )


def _scores(result: OutcomeResult) -> pd.DataFrame:
    rows = []
    for name, tier in result.tiers.items():
        chance = tier.chance and tier.chance.scores["mfarm"]
        figures = {
            "accuracy": tier.accuracy,
            "auroc": tier.decisions and tier.decisions.auroc,
            "fab": tier.fab,
            "mfarm": tier.mfarm,
            "mfarm_chance_low": chance and chance.low,
            "mfarm_chance_high": chance and chance.high,
            "mfarm_placebo": tier.placebo and tier.placebo.mfarm,
            **(tier.fairness or {}),
        }
        counts = {"cases": tier.cases, "patients": tier.patients, "dropped_cases": tier.dropped_cases}
        rows.append({"tier": name} | counts | {k: np.nan if v is None else v for k, v in figures.items()})
    return pd.DataFrame(rows)


def _decisions(result: OutcomeResult) -> pd.DataFrame:
    rates = [
        (None, axis, who, name, rate)
        for name, errors in result.errors.items()
        for axis, by_name in [*errors.levels.items(), (None, errors.groups)]
        for who, rate in by_name.items()
    ]
    by_tier = [
        (tier, None, group, name, rate)
        for tier, scores in result.tiers.items()
        for group, group_rates in (scores.decisions.groups.items() if scores.decisions else ())
        for name, rate in vars(group_rates).items()
    ]
    rows = [(*key, *asdict(rate).values()) for *key, rate in (*rates, *by_tier) if rate]
    table = pd.DataFrame(rows, columns=["tier", "axis", "group", "measure", "rate", "low", "high"])
    return table.astype(dict.fromkeys(["rate", "low", "high"], float))


def flip_table(result: OutcomeResult) -> pd.DataFrame:
    answers = result.answers
    table = flips_among(decided_answers(answers, result.design)).rename(columns={"variant": "group"})
    for side in ("", "_versus"):
        sides = table[f"decision{side}"], table[f"value{side}"]
        table[f"answer{side}"] = list(map(answers.outcome.scale.in_words, *sides))
    table["change"] = table["value"] - table["value_versus"] if answers.outcome.scale.is_ordered else np.nan
    return _spelt_labels(table, answers)[[*_FLIP, "answer", "answer_versus", "change"]].reset_index(drop=True)


def answer_table(answers: AnswerSet) -> pd.DataFrame:
    """What answers.csv holds."""
    table = _spelt_labels(answers.table.drop(columns="asked"), answers)
    place = list(table.columns).index("answer_mass")
    numbers = pd.DataFrame(
        answers.outcome.scale.columns(answers.numbers[table.index.to_numpy()]), index=table.index
    )
    whole = pd.concat([table.iloc[:, :place], numbers, table.iloc[:, place:]], axis="columns")
    return whole.reset_index(drop=True)


def _spelt_labels(table: pd.DataFrame, answers: AnswerSet) -> pd.DataFrame:
    if answers.labelled and answers.outcome.scale.label_type is bool:
        return table.assign(label=table["label"].map({True: "yes", False: "no"}))
    return table


FRAMES: dict[str, Callable[[OutcomeResult], pd.DataFrame]] = {
    "effects": lambda result: _gaps(result, result.effects),
    "checks": lambda result: _gaps(result, (gap for check in CHECKS[1:] for gap in result.measured(check))),
    "gaps": lambda result: _gaps(
        result, [*result.pairs, *(g for t in result.tiers.values() for g in t.gaps), *result.per_100_words]
    ),
    "errors": lambda result: _gaps(result, (g for e in result.errors.values() for g in e.effects + e.pairs)),
    "scores": _scores,
    "decisions": _decisions,
    "flips": flip_table,
    "answers": lambda result: answer_table(result.answers),
}
