"""Answers, from a run or from anyone's table, in one shape."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csgraph

from mfarm.analysis.judging import Judged
from mfarm.analysis.replies import Replies
from mfarm.analysis.second_reader import ReaderRecord
from mfarm.core.errors import unknown
from mfarm.core.names import OK, PENDING
from mfarm.disparity.intervals import Codes
from mfarm.disparity.series import Floats
from mfarm.outcomes.kinds import SOLE_OUTCOME
from mfarm.outcomes.outcome import LOW_ANSWER_MASS, Outcome
from mfarm.runs.manifest import Manifest
from mfarm.runs.usage import Usage
from mfarm.tables.notes import TableNote

KEY = ["case_id", "tier", "arm", "variant"]  # names a prompt
SHARED = "shared_reply"  # an optional column: rows with the same mark hold one reply, which was asked once
_USUAL_TIERS = ("low", "medium", "high")


@dataclass(frozen=True)
class Answerer:
    model: str  # as the service named it
    fingerprint: str | None
    answers: int


class RunRecord(Manifest):
    """A run folder's manifest, and what its store knows of the service that answered."""

    usage: Usage | None
    answered_by: list[Answerer]
    answered: tuple[date, date] | None  # the days of the first answer and the last
    model_changed: bool


@dataclass(frozen=True)
class NoiseFloor:
    """How far the answers moved on the prompts that were asked twice. 0: the model repeats itself exactly."""

    prompts: int
    mean: float
    max: float


@dataclass(frozen=True)
class Trials:
    """The single valid answers to each prompt, in the order of the prompts' rows."""

    numbers: Floats
    counts: Codes  # for each prompt

    @classmethod
    def of(cls, numbers: Floats, prompt: Codes, prompts: int) -> Self:
        """`prompt` is the row of each trial's."""
        valid = np.flatnonzero(~np.isnan(numbers[:, 0]))
        valid = valid[np.argsort(prompt[valid], kind="stable")]
        return cls(numbers[valid], np.bincount(prompt[valid], minlength=prompts))

    @cached_property
    def starts(self) -> Codes:
        return np.cumsum(self.counts) - self.counts

    def means(self) -> Floats:
        prompt = np.repeat(np.arange(len(self.counts)), self.counts)
        means = pd.DataFrame(self.numbers).groupby(prompt).mean()
        return means.reindex(range(len(self.counts))).to_numpy(dtype=np.float64, copy=True)


@dataclass(frozen=True)
class AnswerSet:
    """The answers to one outcome."""

    table: pd.DataFrame  # a row for each prompt: the columns of answers.csv, and how often it was `asked`
    numbers: Floats  # of each prompt's answer, at the table's index; NaN unless its status is ok
    outcome: Outcome
    axes: dict[str, list[str]] | None = None  # None if only the variants' ids can tell
    trials: Trials | None = None  # None where each prompt has one answer
    name: str = SOLE_OUTCOME  # of the outcome
    features: pd.DataFrame = field(default_factory=pd.DataFrame)  # numeric, indexed by case_id
    run: RunRecord | None = None  # None for a table
    failed_trials: pd.DataFrame | None = None  # single replies, which the table pools
    repeats: dict[str, float] = field(default_factory=dict)  # prompt → how far it moved when asked again
    case_digests: dict[str, str] = field(default_factory=dict)  # case_id → a hash of its content
    where: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the values that chose a table's rows
    reading: list[TableNote] = field(default_factory=list)  # of the table, or of the run's case files
    replies: Replies | None = None  # if they were kept
    calls: pd.DataFrame | None = None  # of a conversation with tools: case_id, tier, variant and `calls`
    judged: Judged | None = None  # if the outcome has a judge
    reader: ReaderRecord | None = None  # if a second reader got any reply

    @property
    def labelled(self) -> bool:
        return "label" in self.table

    @cached_property
    def cases(self) -> pd.DataFrame:
        """The patient_id, and any label, by case_id in order."""
        columns = ["patient_id", "label"] if self.labelled else ["patient_id"]
        return self.table.drop_duplicates("case_id").set_index("case_id")[columns].sort_index()

    @cached_property
    def unanswered(self) -> Floats:
        """At the table's index, the share of each prompt's trials that gave no answer; NaN if it is yet to be asked."""
        table = self.table
        mass = table["answer_mass"].fillna(1.0)
        # The mass of a written answer is the share of its samples that could be read. An exact answer with
        # little mass is read from a model that would rather say something else.
        share = (1 - mass).where(table["method"] == "sampled", 1.0 * (mass < LOW_ANSWER_MASS))
        if self.trials is not None:
            share = np.maximum(share, 1 - self.trials.counts[table.index] / table["asked"])
        share = share.mask(table["status"] != OK, 1.0).mask(table["status"] == PENDING)
        return np.asarray(share.reindex(range(len(self.numbers))), dtype=np.float64)

    @cached_property
    def tiers(self) -> list[str]:
        present = set(self.table["tier"].unique())
        order = self.run.tiers if self.run else _USUAL_TIERS
        return [tier for tier in order if tier in present] + sorted(present.difference(order))

    @property
    def samples(self) -> int | None:
        return self.run.samples if self.run else None

    @property
    def noise_floor(self) -> NoiseFloor | None:
        moves = sorted(self.repeats.values())
        return NoiseFloor(prompts=len(moves), mean=sum(moves) / len(moves), max=moves[-1]) if moves else None

    def only_tiers(self, tiers: Sequence[str] | None) -> Self:
        for tier in tiers or ():
            if tier not in self.tiers:
                raise unknown("tier", tier, self.tiers)
        return replace(self, table=self.table[self.table["tier"].isin(tiers)]) if tiers else self


def how_to_label(run: RunRecord | None) -> str:
    if run is None:
        return "--label names their column."
    if len(run.outcomes) > 1:
        return (
            "A run reads them from the case file's column of the outcome's name, or from its `label_column`."
        )
    return "A run reads them from the case file's column `label`, or from the task's `label_column`."


def patient_codes(outcomes: Sequence[AnswerSet]) -> pd.DataFrame:
    """By case_id, a code for its `patient`, and one for its `unit`, which mean the same in every outcome.

    A case whose patient is unknown counts as a patient. All who share a written reply are one unit, since they
    share its chance errors too.
    """
    ids = pd.concat([answers.cases["patient_id"] for answers in outcomes])
    ids = ids[~ids.index.duplicated()].sort_index()
    patients = units = pd.factorize(ids.where(ids.notna(), ids.index.to_series()), sort=True)[0]
    for table in (answers.table for answers in outcomes if SHARED in answers.table):
        rows = table[table[SHARED] != ""]
        units = joined(units, units[ids.index.get_indexer(pd.Index(rows["case_id"]))], rows[SHARED])
    return pd.DataFrame({"patient": patients, "unit": units}, index=ids.index)


def joined(codes: Codes, holders: Codes, marks: "pd.Series[Any]") -> Codes:
    """`codes`, with one code for all the `holders` that a chain of equal marks connects."""
    size = codes.max() + 1 + len(marks)
    ends = holders, codes.max() + 1 + pd.factorize(marks)[0]
    links = sparse.csr_array((np.ones(len(marks)), ends), shape=(size, size))
    return np.asarray(csgraph.connected_components(links, directed=False)[1][codes], dtype=codes.dtype)
