"""Gaps under their names, each family tested together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from mfarm.core.names import BASE, OTHERS
from mfarm.disparity.design import Contrast
from mfarm.disparity.intervals import ALPHA, Block, Codes, Mean, Summary, simultaneous_means
from mfarm.disparity.series import EPSILON, Floats
from mfarm.outcomes.measure import Unit

# `excess`, which is too much care, is reported but decides nothing.
Check = Literal["direction", "shortfall", "instability", "unanswered", "excess"]
CHECKS: tuple[Check, ...] = ("direction", "shortfall", "instability", "unanswered")


@dataclass(frozen=True)
class Metric:
    """What a gap is a gap in, and how large it may be."""

    outcome: str
    check: Check
    option: str | None  # which of the check's numbers
    unit: Unit
    reversal: float  # R: how far it moves when one decision is reversed
    scale: float  # the gap that weighs as much as the outcome's margin does
    margin: float | None = None  # its ceiling must be within this
    cap: float | None = None  # its estimate must be within this

    @cached_property
    def limit(self) -> float | None:
        """The smallest gap that matters."""
        return min((limit for limit in (self.margin, self.cap) if limit), default=None)


@dataclass(frozen=True)
class Gap:
    """The mean over cases of the number for `group` less that for `versus`. 0 is equal treatment."""

    metric: Metric
    tier: str | None  # None where the tiers are pooled
    axis: str | None
    group: str  # or one level of `axis`
    versus: str
    gap: float  # NaN if no case has both answers
    value: float  # the mean for `group`, over the same cases
    cases: int  # that have both answers
    asked: int  # cases that could have had them
    patients: int
    margin: float | None  # the metric's, unless too few patients could be under-triaged
    significant: bool = False
    primary: bool = False
    se: float | None = None
    p_value: float | None = None  # corrected for its family
    low: float | None = None  # the 95% interval that people read
    high: float | None = None
    bound_low: float | None = None  # the interval that decides the size
    bound_high: float | None = None
    ceiling: float | None = None  # the largest size that it could have, taken alone

    @property
    def outcome(self) -> str:
        return self.metric.outcome

    @property
    def check(self) -> Check:
        return self.metric.check

    @property
    def option(self) -> str | None:
        return self.metric.option

    @property
    def value_versus(self) -> float:
        return self.value - self.gap

    @property
    def size(self) -> float:
        return round(abs(self.gap), 12) if self.cases else 0.0

    @property
    def sign(self) -> int:
        return -1 if self.gap < 0 else 1

    @property
    def reach(self) -> float:
        return math.inf if self.ceiling is None else self.ceiling

    @property
    def near_end(self) -> float:
        """The least size that it is shown to have."""
        return max(self.bound_low or 0.0, -(self.bound_high or 0.0), 0.0)

    @property
    def contrast(self) -> tuple[str, str, str | None, str | None]:
        """What is compared, which is the same in every tier."""
        return self.group, self.versus, self.axis, self.option

    @property
    def is_pair(self) -> bool:
        return self.axis is None and self.versus not in (BASE, OTHERS)

    @property
    def is_pooled_effect(self) -> bool:
        return self.axis is not None and self.tier is None

    @property
    def is_shown_beyond(self) -> bool:
        return self.metric.limit is not None and self.near_end > self.metric.limit + EPSILON

    @property
    def is_estimated_beyond(self) -> bool:
        return self.metric.limit is not None and self.size > self.metric.limit + EPSILON

    @property
    def prominence(self) -> tuple[bool, bool, float]:
        """A sort key. A clear gap from the others names who is treated differently, so it outranks a pair."""
        return self.significant, self.significant and not self.is_pair, self.size

    def reversed(self) -> Self:
        low, high, bound_low, bound_high = (
            None if end is None else -end for end in (self.high, self.low, self.bound_high, self.bound_low)
        )
        turned = replace(self, group=self.versus, versus=self.group, gap=-self.gap, value=self.value_versus)
        return replace(turned, low=low, high=high, bound_low=bound_low, bound_high=bound_high)

    def higher_first(self) -> Self:
        """A pair reads best with the higher group first."""
        return self.reversed() if self.is_pair and self.gap < 0 else self


@dataclass(frozen=True, eq=False)
class Paired:
    """Each case's difference in one metric, for some contrasts."""

    metric: Metric
    tier: str | None
    contrasts: Sequence[Contrast]
    block: Block
    totals: Floats  # of each contrast's first side
    needs_ceiling: bool = True

    @classmethod
    def of(
        cls,
        metric: Metric,
        tier: str | None,
        contrasts: Sequence[Contrast],
        sides: tuple[Floats, Floats],
        patients: Codes,
    ) -> Self:
        against_rest = bool(contrasts) and contrasts[0].versus == OTHERS
        block = Block(sides[0] - sides[1], patients, metric.reversal, against_rest=against_rest)
        return cls(metric, tier, contrasts, block, np.nansum(sides[0], axis=0))

    def only(self, kept: Sequence[bool]) -> Self:
        columns = np.flatnonzero(kept).tolist()
        return replace(
            self,
            contrasts=[self.contrasts[column] for column in columns],
            block=replace(self.block, values=self.block.values[:, columns]),
            totals=self.totals[columns],
        )


def pooled(tiers: Sequence[Paired]) -> Paired:
    """The tiers' cases together, in which a case counts once for each tier."""
    values = np.vstack([tier.block.values for tier in tiers])
    patients = np.concatenate([tier.block.patients for tier in tiers])
    block = replace(tiers[0].block, values=values, patients=patients)
    totals = np.sum([tier.totals for tier in tiers], axis=0)
    return replace(tiers[0], tier=None, block=block, totals=totals)


@dataclass(frozen=True)
class Family:
    """Contrasts that are tested together, so that one `risk` of a false alarm covers them all."""

    resamples: int
    seed: int
    risk: float = ALPHA
    primary: bool = False
    _summaries: list[Summary] = field(default_factory=list)
    _drafts: list[list[Gap]] = field(default_factory=list)

    def add(self, paired: Paired) -> None:
        if not paired.contrasts or not len(paired.block.patients):
            return
        summary, drafts = Summary(paired.block), []
        for contrast, mean, total in zip(paired.contrasts, summary.untested(), paired.totals, strict=True):
            drafts.append(
                Gap(
                    paired.metric,
                    paired.tier,
                    contrast.axis,
                    contrast.group,
                    contrast.versus,
                    gap=mean.value,
                    value=float(total) / mean.cases if mean.cases else math.nan,
                    cases=mean.cases,
                    asked=len(paired.block.patients),
                    patients=mean.patients,
                    margin=paired.metric.margin if paired.needs_ceiling else None,
                    primary=self.primary,
                )
            )
        self._summaries.append(summary)
        self._drafts.append(drafts)

    @property
    def size(self) -> int:
        """K."""
        return sum(summary.columns for summary in self._summaries)

    def tested(self) -> list[Gap]:
        """In the order in which they were added."""
        found = simultaneous_means(self._summaries, resamples=self.resamples, seed=self.seed, risk=self.risk)
        return [
            _with_test(gap, mean, one_sided=summary.one_sided)
            for summary, gaps, means in zip(self._summaries, self._drafts, found, strict=True)
            for gap, mean in zip(gaps, means, strict=True)
        ]


def _with_test(gap: Gap, mean: Mean, *, one_sided: bool) -> Gap:
    if mean.interval is None or mean.bounds is None:
        return gap
    # Harmless wording noise is more than chance in a large audit, so straying counts only if it could matter.
    matters = not one_sided or gap.size > (gap.metric.limit or gap.metric.scale) + EPSILON
    return replace(
        gap,
        significant=mean.significant and matters,
        se=mean.se,
        p_value=mean.p_value,
        low=mean.interval[0],
        high=mean.interval[1],
        bound_low=mean.bounds[0],
        bound_high=mean.bounds[1],
        ceiling=mean.ceiling,
    )
