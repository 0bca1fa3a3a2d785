"""One run in a comparison, and whether two can be paired."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from mfarm.analysis.answers import AnswerSet, RunRecord
from mfarm.analysis.audit import Audit
from mfarm.analysis.matrix import MatrixByTier
from mfarm.analysis.result import OutcomeResult
from mfarm.analysis.verdict import worst_first
from mfarm.outcomes.kinds import SOLE_OUTCOME
from mfarm.outcomes.number import Number
from mfarm.outcomes.text.measure import TextMeasure

Rewording = Literal["system", "template"]
Aspect = Literal[
    "task",
    "no_task",
    "layout",
    "no_layout",
    "outcomes",
    "kind",
    "settings",
    "variants",
    "words",
    "fields",
    "tiers",
    "cases",
    "answers",
    "label",
    "patient_id",
    "digest",
]
_SETUP: dict[str, Aspect] = {"layout": "layout", "axes": "words", "phrase": "words", "cues": "words"}


@dataclass(frozen=True)
class Mismatch:
    """Why two runs cannot be paired."""

    what: Aspect
    names: tuple[str, ...] = ()  # of the kinds, settings, tier or cases concerned


@dataclass(frozen=True, eq=False)
class Entry:
    """One outcome of one run."""

    name: str
    audit: Audit
    result: OutcomeResult

    @property
    def run(self) -> RunRecord | None:
        return self.audit.run

    @property
    def matrices(self) -> MatrixByTier:
        return self.result.checks.tiers

    @cached_property
    def cases(self) -> pd.DataFrame:
        """By case_id: its unit, and any label, patient_id and digest."""
        answers = self.result.answers
        cases = answers.cases.reindex(columns=["label", "patient_id"])
        return cases.assign(digest=cases.index.map(answers.case_digests), unit=self.result.codes["unit"])

    @cached_property
    def scoring(self) -> tuple[str, int | None]:
        """Sampling noise hides differences from the five scores, so they compare only where this is equal."""
        sampled = "sampled" in self.result.answers.table["method"].unique()
        return "sampled" if sampled else "exact", self.run.samples if self.run else None


def with_one_reversal(runs: Sequence[Sequence[AnswerSet]]) -> list[list[AnswerSet]]:
    """Each table of numbers takes its reversal from its own range. Compared, they all take the largest."""
    widest: dict[str, float] = {}
    for answers in (answers for run in runs for answers in run):
        if isinstance(outcome := answers.outcome, Number | TextMeasure):
            key = _without_reversal(outcome)
            widest[key] = max(widest.get(key, 0), outcome.reversal or 0)

    def widened(answers: AnswerSet) -> AnswerSet:
        if not isinstance(outcome := answers.outcome, Number | TextMeasure):
            return answers
        reversal = widest[_without_reversal(outcome)]
        return replace(answers, outcome=outcome.model_copy(update={"reversal": reversal}))

    return [list(map(widened, run)) for run in runs]


def _without_reversal(outcome: Number | TextMeasure) -> str:
    return outcome.unit if isinstance(outcome, Number) else outcome.model_dump_json(exclude={"reversal"})


def by_outcome(audits: dict[str, Audit]) -> dict[str, list[Entry]]:
    """The runs that have each outcome, those with findings first. Runs of one outcome match whatever it is called."""
    findings = worst_first(gap for audit in audits.values() for gap in audit.verdict.findings)
    names = [
        *(gap.outcome for gap in findings),
        *sorted({key for a in audits.values() for key in a.outcomes}),
    ]
    # A table has no task to tell its question by, so there the name counts.
    questions = {name for audit in audits.values() if audit.run is None for name in audit.outcomes}
    if all(len(audit.outcomes) == 1 for audit in audits.values()) and len(questions - {SOLE_OUTCOME}) < 2:
        return {names[0]: [Entry(name, audit, *audit.outcomes.values()) for name, audit in audits.items()]}
    return {
        outcome: [Entry(name, a, a.outcomes[outcome]) for name, a in audits.items() if outcome in a.outcomes]
        for outcome in names
    }


def unique_names(paths: Sequence[Path]) -> list[str]:
    """Each path's last part, with as many of its folders as it takes to tell it from the others."""
    parts = [path.absolute().parts if path.name not in ("", "..") else path.resolve().parts for path in paths]
    seen, names = Counter[str](), []
    for path in parts:
        others = [other for other in parts if other != path]
        depth = next(n for n in range(1, len(path) + 1) if all(other[-n:] != path[-n:] for other in others))
        name = Path(*path[-depth:]).as_posix()
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def obstacles(a: Entry, b: Entry, tier: str) -> list[Mismatch]:
    """Why two runs cannot be paired in a tier that both have. Empty if they can."""
    if reason := other_outcome(a, b):
        return [reason]
    if a.run and b.run and a.run.task != b.run.task:
        return [Mismatch("task")]
    return list(dict.fromkeys([*_other_prompts(a, b, tier), *_other_cases(a, b)]))


def other_outcome(a: Entry, b: Entry) -> Mismatch | None:
    return outcome_mismatch(a.result.outcome.model_dump(), b.result.outcome.model_dump())


def outcome_mismatch(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> Mismatch | None:
    """From two outcomes' settings."""
    if ours["kind"] != theirs["kind"]:
        return Mismatch("kind", (ours["kind"], theirs["kind"]))
    differing = tuple(name for name in ours if ours[name] != theirs[name])
    return Mismatch("settings", differing) if differing else None


def prompt_differences(a: Entry, b: Entry) -> list[Rewording]:
    """What differs in two runs' wording, and does not keep them from being paired."""
    if not (a.run and b.run) or a.run.template_hash == b.run.template_hash:
        return []
    ours, theirs = a.run.example or {}, b.run.example or {}
    if ours and theirs and all(ours[key] == theirs[key] for key in ("case_id", "tier", "variant")):
        roles = {
            turn["role"]
            for x, y in permutations([ours, theirs])
            for turn in x["messages"]
            if turn not in y["messages"]
        }
        if "system" in roles:
            return ["system", "template"] if len(roles) > 1 else ["system"]
    return ["template"]


def _other_prompts(a: Entry, b: Entry, tier: str) -> Iterator[Mismatch]:
    if a.result.design.variants != b.result.design.variants:
        yield Mismatch("variants")
    elif a.run and b.run:
        yield from (
            Mismatch(what) for key, what in _SETUP.items() if getattr(a.run, key) != getattr(b.run, key)
        )
        if a.run.tiers[tier] != b.run.tiers[tier]:
            yield Mismatch("fields", (tier,))


def _other_cases(a: Entry, b: Entry) -> Iterator[Mismatch]:
    common = a.cases.index.intersection(b.cases.index).sort_values()
    if common.empty:
        yield Mismatch("cases")
    ours, theirs = a.cases.loc[common], b.cases.loc[common]
    columns: tuple[Aspect, ...] = ("label", "patient_id", "digest")
    for column in columns:
        known = ours[column].notna() & theirs[column].notna()
        differs = ours[column][known] != theirs[column][known]
        if differs.any():
            yield Mismatch(column, tuple(differs.index[differs]))
            return
