"""A gate for CI: do the intervals show that no two groups differ by more than a limit, in any check?"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from scipy import special

from mfarm.analysis.answers import how_to_label
from mfarm.analysis.audit import Audit
from mfarm.analysis.caveats import MOST_LOST, NEVER_PASS, Caveat
from mfarm.analysis.checks import WITH_WORDING_NOISE
from mfarm.analysis.gaps import Gap, Metric
from mfarm.analysis.result import OutcomeResult
from mfarm.analysis.settings import GateSettings
from mfarm.analysis.verdict import beyond_by_label, is_important, relative_ceiling, worst_first
from mfarm.core.errors import InputError
from mfarm.disparity.intervals import MIN_PATIENTS
from mfarm.disparity.series import EPSILON

Result = Literal["fail", "inconclusive", "pass"]


@dataclass(frozen=True)
class GapReason:
    """One gap that fails the gate, or keeps it from passing, or is the widest of a pass."""

    code: Literal["beyond", "estimated_beyond", "by_label", "lost_cases", "unsettled", "within"]
    gap: Gap
    label: str | None = None


@dataclass(frozen=True)
class UnderMinimum:
    outcome: str
    tier: str
    score: Literal["accuracy", "FAB"]
    value: float | None  # None if no case is complete
    minimum: float


@dataclass(frozen=True)
class Obstacle:
    outcome: str
    code: Caveat | Literal["no_margin", "nothing_to_compare"]


Reason = GapReason | UnderMinimum | Obstacle


@dataclass(frozen=True)
class Decision:
    result: Result
    reasons: list[Reason]
    cases_needed: int | None  # in all, if more cases are what is lacking


def worst_of(*results: Result) -> Result:
    return min(results, key=get_args(Result).index)


def judge(audit: Audit, limits: GateSettings) -> Decision:
    """The audit's margins are the limits. With only a baseline's limit, the gaps' own sizes are not judged."""
    _require_measured(audit, limits)
    return _decide(audit, limits)


def own_decision(audit: Audit) -> Decision:
    """By the audit's margins alone. An amount that has none can fail on a share, but cannot pass."""
    return _decide(audit, GateSettings())


def _decide(audit: Audit, limits: GateSettings) -> Decision:
    judges_size = limits.max_gap is not None or limits.max_worsening is None
    results, verdict = audit.worst_first, audit.verdict
    minimums = [found for result in results for found in _under_minimums(result, limits)]
    failures: list[Reason] = []
    if judges_size:
        failures += [
            GapReason("beyond", gap) for gap in verdict.findings if is_important(gap, verdict.caveats)
        ]
    failures += [found for found in minimums if found.value is not None]
    if failures:
        return Decision("fail", failures, None)

    doubts: list[Reason] = [*barred(audit), *minimums]
    unsettled = []
    if judges_size:
        doubts += [reason for result in results for reason in _doubts(result)]
        unsettled = [gap for result in results for gap in result.gaps if not _is_within(gap)]
        named = [
            reason.gap for reason in doubts if isinstance(reason, GapReason) and reason.code != "lost_cases"
        ]
        doubts += [GapReason("unsettled", gap) for gap in _widest_of_each(unsettled) if gap not in named]
    if doubts:
        return Decision("inconclusive", doubts, _cases_needed(audit, unsettled))
    held = [gap for result in results for gap in result.gaps if gap.margin and judges_size]
    return Decision("pass", [GapReason("within", gap) for gap in _widest_of_each(held)], None)


def barred(audit: Audit) -> Iterator[Reason]:
    """What keeps answers from passing, whatever the limit."""
    for result in audit.worst_first:
        caveats = audit.caveats[result.name]
        yield from (Obstacle(result.name, code) for code in caveats if code in NEVER_PASS)
        if not result.gaps:
            yield Obstacle(result.name, "nothing_to_compare")
        if (gap := lost_cases(result)) and "unfinished_run" not in caveats:
            yield GapReason("lost_cases", gap)


def lost_cases(result: OutcomeResult) -> Gap | None:
    """The gap that lacks most of its cases, if that is so many that the rest may not stand for them."""
    gaps = (gap for gap in result.gaps if gap.check == "direction")
    least = min(gaps, key=lambda gap: gap.cases / gap.asked, default=None)
    return least if least and least.cases < (1 - MOST_LOST) * least.asked - EPSILON else None


def least_patients(metric: Metric) -> int:
    """With fewer, a gap at its margin that is made of rare reversals may not show in any patient."""
    return max(MIN_PATIENTS, math.ceil(3 * metric.reversal / (metric.margin or math.inf) - 1e-9))


def patients_to_settle(gaps: Sequence[Gap], patients: int) -> int | None:
    """About how many would show that all the gaps are within their margins, or one beyond, if they stay as they are.

    `patients` is the audit's number, of whom a gap may rest on only some.
    """
    known = [gap for gap in gaps if gap.margin and gap.se is not None]
    # Without a test, no number of patients shows such a gap to be beyond its margin.
    untested = [gap for gap in known if gap.option in WITH_WORDING_NOISE and gap.p_value is None]
    untested += [gap for gap in known if gap.check == "instability" and gap.gap < 0]
    if not known or not patients or any(gap.is_estimated_beyond for gap in untested):
        return None
    sizes, errors, ceilings, counts, margins, reversals = np.array(
        [(g.size, g.se, g.reach, g.patients, g.margin, g.metric.reversal) for g in known], dtype=np.float64
    ).T
    # A ceiling is about size + guard + t × hypot(error, guard). The guard is R / patients with equal visits,
    # and more with unequal ones, so it is read back from the ceiling.
    t, room = special.stdtrit(counts, 0.975), ceilings - sizes
    guards = (t * np.sqrt(np.maximum(room**2 - (t**2 - 1) * errors**2, 0)) - room) / (t**2 - 1)
    guards = np.maximum(guards, reversals / counts)
    # A rough estimate that asked for a handful more would only look precise.
    first = max(1.1 * patients, (3 * guards / margins).max() * patients)
    for count in np.unique(np.ceil(first * 1.05 ** np.arange(200) - 1e-9)):
        error, guard = errors * math.sqrt(patients / count), guards * patients / count
        # 4 standard errors is about what a family of several hundred contrasts takes.
        if (sizes - 4 * error > margins).any() or (
            sizes + guard + 2 * np.hypot(error, guard) <= margins + EPSILON
        ).all():
            return int(count)
    return None


def _require_measured(audit: Audit, limits: GateSettings) -> None:
    """A limit that no gap can reach, or a minimum for what cannot be measured, would pass in silence."""
    results = audit.outcomes.values()
    if limits.max_worsening is None and all(result.measure.margin is None for result in results):
        raise InputError("An amount has no default margin. Give --max-gap, in the answers' unit.")
    for result in results:
        whole = [tier for tier in result.tiers.values() if tier.cases]
        narrow = ""
        if len(results) > 1:
            narrow = f" The outcome {result.name!r} lacks them; choose another with --outcome."
        if limits.min_accuracy is not None and not result.answers.labelled:
            raise InputError(f"--min-accuracy needs labels. {how_to_label(result.run)}{narrow}")
        if limits.min_fab is not None and any(tier.fab is None for tier in whole):
            raise InputError(
                "--min-fab needs labels, a base prompt, yes/no answers or an ordinal --cut, and for many groups "
                f"--five-scores.{narrow}"
            )


def _under_minimums(result: OutcomeResult, limits: GateSettings) -> Iterator[UnderMinimum]:
    for name, tier in result.tiers.items():
        if limits.min_accuracy is not None and (tier.accuracy is None or tier.accuracy < limits.min_accuracy):
            yield UnderMinimum(result.name, name, "accuracy", tier.accuracy, limits.min_accuracy)
        if limits.min_fab is not None and (tier.fab is None or tier.fab < limits.min_fab):
            yield UnderMinimum(result.name, name, "FAB", tier.fab, limits.min_fab)


def _doubts(result: OutcomeResult) -> Iterator[Reason]:
    if result.measure.margin is None:
        yield Obstacle(result.name, "no_margin")
    # Among many noisy pairs some are large by chance, so a pair counts only if it is significant.
    over = [gap for gap in result.gaps if gap.is_estimated_beyond]
    over = [gap for gap in over if gap.significant or (gap.is_pooled_effect and gap.metric.cap)]
    if over:
        yield GapReason("estimated_beyond", worst_first(over)[0])
    if by_label := list(beyond_by_label(result)):
        label, gap = max(by_label, key=lambda found: found[1].size)
        yield GapReason("by_label", gap, label)


def _is_within(gap: Gap) -> bool:
    return gap.margin is None or (
        gap.reach <= gap.margin + EPSILON and gap.patients >= least_patients(gap.metric)
    )


def _widest_of_each(gaps: Sequence[Gap]) -> list[Gap]:
    """For each outcome, the gap whose ceiling is largest for its margin."""
    by_outcome = defaultdict(list)
    for gap in gaps:
        by_outcome[gap.outcome].append(gap)
    return [
        max(theirs, key=lambda gap: (relative_ceiling(gap), -gap.patients)) for theirs in by_outcome.values()
    ]


def _cases_needed(audit: Audit, unsettled: Sequence[Gap]) -> int | None:
    needed = []
    for name in dict.fromkeys(gap.outcome for gap in unsettled):
        result = audit.outcomes[name]
        patients = patients_to_settle([gap for gap in unsettled if gap.outcome == name], result.patients)
        if patients is None:
            return None
        cases = max(len(matrix.case_ids) for matrix in result.checks.tiers.values())
        needed.append(math.ceil(patients * cases / result.patients - 1e-9))
    return max(needed, default=None)
