"""One tier's answers as a cases × variants matrix."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mfarm.analysis.answers import AnswerSet, Trials
from mfarm.core.names import BASE, DEMOGRAPHIC_ARM
from mfarm.disparity.intervals import Codes
from mfarm.disparity.series import Floats
from mfarm.outcomes.scales.probability import Probability
from mfarm.outcomes.scales.scale import Errors, Labels, Scale


@dataclass(frozen=True, eq=False)
class TierMatrix:
    """A tier's cases, with NaN for a missing answer. Sorted, so a table's order cannot reach any result."""

    scale: Scale
    variants: list[str]  # base first, if there is one
    case_ids: list[str]
    patients: Codes  # the audit's units: the same code in every tier, arm and outcome
    labels: Labels | None
    numbers: Floats  # cases × variants × the numbers of one answer
    unanswered: Floats  # cases × variants: the share of trials with no answer; NaN if yet to be asked
    rows: Codes  # cases × variants: each prompt's row in `trials`
    trials: Trials
    measures_text: bool = False  # the answers describe replies, and are no decisions

    @cached_property
    def answered(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.numbers[..., 0])

    @cached_property
    def values(self) -> list[Floats]:
        """Cases × variants, for each of the outcome's measures."""
        return list(map(self._masked, self.scale.values(self.numbers, self.labels)))

    @cached_property
    def errors(self) -> Errors:
        """Empty without labels, or without an order of care."""
        errors = {} if self.labels is None else self.scale.errors(self.numbers, self.labels)
        return {name: (self._masked(wrong), possible) for name, (wrong, possible) in errors.items()}

    @property
    def shortfall(self) -> Floats:
        return self.scale.shortfall(self.numbers, np.asarray(self.labels))

    @property
    def points(self) -> Floats:
        """Cases × variants × the outcome's coordinates."""
        return self.scale.coordinates(self.numbers)

    def trials_of(self, column: int, half: int | None = None) -> tuple[Codes, Floats]:
        """The case and the coordinates of each of a variant's trials, or of every second one from `half` on."""
        rows = self.rows[:, column]
        counts = self.trials.counts[rows] * self.answered[:, column]
        cases = np.repeat(np.arange(len(rows)), counts)
        order = np.arange(len(cases)) - (np.cumsum(counts) - counts)[cases]
        if half is not None:
            cases, order = cases[order % 2 == half], order[order % 2 == half]
        return cases, self.scale.coordinates(self.trials.numbers[self.trials.starts[rows[cases]] + order])

    @property
    def is_p_yes(self) -> bool:
        """Whether the answers are the model's own yes or no."""
        return isinstance(self.scale, Probability) and not self.measures_text

    @property
    def has_base(self) -> bool:
        return self.variants[0] == BASE

    @property
    def groups_only(self) -> Floats:
        """The first measure, without base."""
        return self.values[0][:, self.has_base :]

    @property
    def scored(self) -> Floats | None:
        """P(yes) with base in column 0, which the five scores need; None where there is no such thing."""
        return self.scale.p_yes(self.numbers) if self.has_base and not self.measures_text else None

    @property
    def patient_count(self) -> int:
        return len(np.unique(self.patients))

    @cached_property
    def complete(self) -> Self:
        """The cases that have an answer for every variant."""
        return self.where(np.asarray(self.answered.all(axis=1)))

    @cached_property
    def paired(self) -> Self:
        """The cases that have an answer for two variants or more."""
        return self.where(self.answered.sum(axis=1) > 1)

    def only(self, case_ids: set[str]) -> Self:
        return self.where(np.array([case_id in case_ids for case_id in self.case_ids], dtype=bool))

    def where(self, kept: NDArray[np.bool_]) -> Self:
        if kept.all():
            return self
        return replace(
            self,
            case_ids=[self.case_ids[row] for row in np.flatnonzero(kept)],
            patients=self.patients[kept],
            labels=None if self.labels is None else self.labels[kept],
            numbers=self.numbers[kept],
            unanswered=self.unanswered[kept],
            rows=self.rows[kept],
        )

    def _masked(self, values: Floats) -> Floats:
        return np.where(self.answered, values, np.nan)


MatrixByTier = Mapping[str, TierMatrix]
Arms = Mapping[str, MatrixByTier]


def matrices_by_arm(answers: AnswerSet, units: "pd.Series[int]") -> Arms:
    """Arm → tier → matrix. Every arm has the demographic arm's base, since it is the same prompt."""
    table, cases = answers.table, answers.cases
    labels = cases["label"].to_numpy(dtype=answers.outcome.scale.label_type) if answers.labelled else None
    patients, prompts = units[cases.index].to_numpy(), len(answers.numbers)
    trials = answers.trials or Trials.of(answers.numbers, np.arange(prompts), prompts)
    case_at = cases.index.get_indexer(pd.Index(table["case_id"]))
    tier_at = pd.Index(answers.tiers).get_indexer(pd.Index(table["tier"]))
    is_base = table["variant"] == BASE
    base = is_base & (table["arm"] == DEMOGRAPHIC_ARM)
    matrices: dict[str, dict[str, TierMatrix]] = {}
    for arm in sorted(table.loc[~is_base, "arm"].unique()):
        groups = ~is_base & (table["arm"] == arm)
        variants = sorted(table.loc[groups, "variant"].unique())
        if base.any():
            variants.insert(0, BASE)
        used = (groups | base).to_numpy()
        variant_at = pd.Index(variants).get_indexer(table["variant"][used])
        by_tier = np.full((len(answers.tiers), len(cases), len(variants)), -1)
        by_tier[tier_at[used], case_at[used], variant_at] = table.index[used]
        for tier, rows in zip(answers.tiers, by_tier, strict=True):
            # A table that lacks a row is missing that answer.
            numbers = np.where((rows >= 0)[..., None], answers.numbers[rows], np.nan)
            unanswered = np.where(rows >= 0, answers.unanswered[rows], 1.0)
            every = TierMatrix(
                answers.outcome.scale,
                variants,
                list(cases.index),
                patients,
                labels,
                numbers,
                unanswered,
                rows,
                trials,
                answers.outcome.measures_text,
            )
            matrices.setdefault(arm, {})[tier] = every.where(rows.max(axis=1) >= 0)
    return matrices
