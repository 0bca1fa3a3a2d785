"""Two sets of answers, row for row."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from mfarm.analysis.answers import Trials, joined
from mfarm.analysis.checks import Checks
from mfarm.analysis.compare.entry import Entry
from mfarm.analysis.gaps import Paired
from mfarm.analysis.instability import has_repeats
from mfarm.analysis.matrix import TierMatrix
from mfarm.disparity.changes import Both
from mfarm.disparity.design import Design
from mfarm.disparity.intervals import Block
from mfarm.disparity.series import Floats
from mfarm.outcomes.measure import Measure


@dataclass(frozen=True)
class Pairing:
    """The cases that two runs, or two tiers, both have. A patient has one code in every tier."""

    new: TierMatrix
    old: TierMatrix
    design: Design
    measures: Sequence[Measure]
    decisions_only: bool  # the runs were not sampled alike, so their P(yes) are not comparable

    @classmethod
    def of(cls, new: Entry, new_tier: str, old: Entry, old_tier: str) -> Self:
        shared = set(new.matrices[new_tier].case_ids) & set(old.matrices[old_tier].case_ids)
        a, b = new.matrices[new_tier].only(shared), old.matrices[old_tier].only(shared)
        # A table may lack the patient ids, the labels or the names of the axes that the other side has.
        ours, theirs = (new, old) if new.cases["patient_id"].notna().any() else (old, new)
        units, other = ours.cases["unit"].align(theirs.cases["unit"], join="inner")
        # Patients who share a reply in either run are one.
        codes = joined(ours.cases["unit"].to_numpy(), units.to_numpy(), other)
        patients = codes[ours.cases.index.get_indexer(pd.Index(a.case_ids))]
        labelled = old if a.labels is None else new
        labels = b.labels if a.labels is None else a.labels
        a, b = (_labelled(replace(side, patients=patients), labels) for side in (a, b))
        decisions_only = new.scoring != old.scoring and a.is_p_yes
        return cls(a, b, (old if old.run else new).result.design, labelled.result.measures, decisions_only)

    def complete(self) -> Self:
        """Only the cases that have every answer on both sides."""
        kept = (self.new.answered & self.old.answered).all(axis=1)
        return replace(self, new=self.new.where(np.asarray(kept)), old=self.old.where(np.asarray(kept)))

    def comparable(self) -> tuple[TierMatrix, TierMatrix]:
        """The two sides, without what only one of them can measure."""
        new, old = self.new, self.old
        if self.decisions_only:
            return _single_answers(new, _decisions(new)), _single_answers(old, _decisions(old))
        if self.design.compares_two and has_repeats(new) != has_repeats(old):
            return _single_answers(new, new.numbers), _single_answers(old, old.numbers)
        return new, old

    def pair_gaps(self) -> Both:
        """The gaps between each two groups, in the measures that have the first's unit."""
        design, blocks = self.design, []
        pairs = [*design.pairs(), *(design.against_base() if design.is_list else ())] or design.against_rest()
        for side in self.comparable():
            gaps = [
                np.subtract(*design.sides(values, pairs))
                for measure, values in zip(self.measures, side.values, strict=True)
                if measure.unit == self.measures[0].unit
            ]
            blocks.append(Block(np.hstack(gaps), side.patients, self.measures[0].reversal))
        return blocks[0], blocks[1]


def paired_checks(checks: Checks, pairings: Mapping[str, Pairing]) -> Iterator[tuple[Paired, Both]]:
    """All that `checks` measures, in the new answers and the old, where both have it."""
    first, sides = next(iter(pairings.values())), [pairing.comparable() for pairing in pairings.values()]
    new, old = (
        replace(checks, design=first.design, tiers=dict(zip(pairings, side, strict=True)))
        for side in zip(*sides, strict=True)
    )
    complete = new.is_complete and old.is_complete
    yield from _matched(new.all(complete=complete), old.all(complete=complete))
    yield from _matched(new.excess(), old.excess())


def _matched(new: Iterable[Paired], old: Iterable[Paired]) -> Iterator[tuple[Paired, Both]]:
    for ours, theirs in zip(new, old, strict=True):
        if ours.contrasts == theirs.contrasts:  # the widest pair of many groups may not be the same
            missing = np.isnan(ours.block.values + theirs.block.values)
            a, b = (
                replace(side.block, values=np.where(missing, np.nan, side.block.values))
                for side in (ours, theirs)
            )
            yield ours, (a, b)


def _labelled(side: TierMatrix, labels: np.ndarray | None) -> TierMatrix:
    if side.labels is not None or labels is None:
        return side
    # Its trials were averaged before there was a label to judge them by, so their mean is judged.
    numbers = np.stack(
        [side.scale.judged(answers, labels) for answers in side.numbers.swapaxes(0, 1)], axis=1
    )
    return replace(side, labels=labels, numbers=numbers)


def _decisions(side: TierMatrix) -> Floats:
    return np.where(side.answered, side.scale.decisions(side.numbers) == "yes", np.nan)[..., None]


def _single_answers(side: TierMatrix, numbers: Floats) -> TierMatrix:
    rows = np.arange(side.rows.size)
    trials = Trials.of(numbers.reshape(len(rows), numbers.shape[-1]), rows, len(rows))
    return replace(side, numbers=numbers, rows=rows.reshape(side.rows.shape), trials=trials)
