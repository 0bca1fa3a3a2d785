"""The size, time and cost of a full study, from a pilot."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from mfarm.analysis.answers import AnswerSet
from mfarm.analysis.audit import FAMILY_RISK, Audit
from mfarm.analysis.checks import UNDER, WITH_WORDING_NOISE
from mfarm.analysis.gaps import Paired
from mfarm.analysis.result import OutcomeResult
from mfarm.analysis.settings import PlanSettings
from mfarm.core.errors import InputError
from mfarm.core.names import PENDING, TRANSIENT
from mfarm.disparity.intervals import MIN_PATIENTS
from mfarm.disparity.planning import MOST_PATIENTS, Limit, Pilot, patients_to_detect, patients_to_rule_out
from mfarm.disparity.series import EPSILON
from mfarm.outcomes.measure import Measure, Unit
from mfarm.runs.throughput import Throughput


@dataclass(frozen=True)
class Effort:
    """A whole study, the pilot included."""

    patients: int  # to ask about, with those who will have no complete case
    cases: int
    prompts: int
    requests: int  # each trial or sample counts
    seconds: float | None
    cost: float | None

    def scaled(self, factor: float) -> "Effort":
        patients = math.ceil(self.patients * factor - 1e-9)
        cases = math.ceil(patients * self.cases / self.patients)
        prompts, requests = (math.ceil(cases * count / self.cases) for count in (self.prompts, self.requests))
        seconds, cost = (each and each * requests / self.requests for each in (self.seconds, self.cost))
        return Effort(patients, cases, prompts, requests, seconds, cost)


@dataclass(frozen=True)
class Aim:
    outcome: str  # the one that takes most patients
    measure: Measure
    gap: float  # to detect, or to rule out
    overall: Effort
    by_axis: dict[str, Effort]


@dataclass(frozen=True, repr=False)
class Study:
    """What a full study takes."""

    audit: Audit  # of the pilot
    aim: Literal["detect", "equivalence"]  # the one that was asked for
    power: float
    detect: Aim
    equivalence: Aim | None  # None without a margin
    gate: Aim | None  # to pass `check`, which reads every pair in every tier
    pilot: Effort
    lost_patients: int  # of the pilot, with no two answers to compare
    throughput: Throughput | None

    @property
    def asked(self) -> Aim:
        return self.equivalence if self.aim == "equivalence" and self.equivalence else self.detect


Needed = dict[str | None, int]  # the patients for all the gaps, under None, and for those of each axis


def plan_study(audit: Audit, wanted: PlanSettings, throughput: Throughput | None) -> Study:
    results = list(audit.outcomes.values())
    gaps = {result.name: _gap_to_detect(result, wanted, results[0].measure.unit) for result in results}
    pilot = _effort_of([result.answers for result in results], throughput)
    lost = max(map(_lost_patients, results))

    def aim(sizes: Mapping[str, float], needed: Callable[[OutcomeResult], Needed]) -> Aim:
        found = {result.name: _scaled(pilot, result, needed(result)) for result in results}
        name = max(sorted(found), key=lambda name: found[name][None].patients)
        if found[name][None].patients >= MOST_PATIENTS:
            raise InputError(
                f"A gap of {sizes[name]:g} takes over {MOST_PATIENTS:,} patients. Give a larger one."
            )
        by_axis = {axis: effort for axis, effort in found[name].items() if axis}
        return Aim(name, audit.outcomes[name].measure, sizes[name], found[name][None], by_axis)

    detect = aim(gaps, lambda result: _to_detect(audit, result, gaps[result.name], wanted.power))
    equivalence = gate = None
    margins = {result.name: result.measure.margin or 0.0 for result in results}
    if all(margins.values()):
        power = wanted.power ** (1 / len(results))  # every outcome must clear
        equivalence = aim(margins, lambda result: _to_rule_out(result, power))
        gate = aim(
            margins, lambda result: {None: patients_to_rule_out(list(_gate_limits(result)), power=power)}
        )
    asked: Literal["detect", "equivalence"] = "equivalence" if equivalence and not wanted.detect else "detect"
    return Study(audit, asked, wanted.power, detect, equivalence, gate, pilot, lost, throughput)


def _to_detect(audit: Audit, result: OutcomeResult, gap: float, power: float) -> Needed:
    needed: Needed = {}
    primary_axes = {effect.axis for effect in result.effects if effect.primary}
    for paired in result.checks.all():
        if paired.metric.check != "direction":
            break
        if paired.tier is None and paired.metric.unit == result.measure.unit:
            for axis, pilot in _pilots_by_axis(result, paired):
                size = max(audit.family_sizes[axis not in primary_axes], len(result.design.main_effects()))
                count = patients_to_detect(pilot, gap, power=power, family_size=size, risk=FAMILY_RISK)
                needed[axis] = max(needed.get(axis, 0), count)
    return {None: max(needed.values())} | needed


def _to_rule_out(result: OutcomeResult, power: float) -> Needed:
    limits: dict[str, list[Limit]] = defaultdict(list)
    for paired in _to_be_cleared(result):
        if paired.tier is None and paired.metric.margin:
            for axis, pilot in _pilots_by_axis(result, paired):
                limits[axis] += _ceiling_limit(paired, pilot)
    every: dict[str | None, list[Limit]] = {None: [limit for theirs in limits.values() for limit in theirs]}
    every.update(limits.items())
    return {axis: patients_to_rule_out(theirs, power=power) for axis, theirs in every.items()}


def _gate_limits(result: OutcomeResult) -> Iterator[Limit]:
    for paired in _to_be_cleared(result):
        if paired.metric.cap and paired.tier is None:
            for _, pilot in _pilots_by_axis(result, paired):
                yield Limit(pilot, paired.metric.cap, of_ceiling=False)
        is_in_one_tier = paired.tier is not None or len(result.checks.tiers) == 1
        if paired.metric.margin and is_in_one_tier and np.isfinite(paired.block.values).any():
            yield from _ceiling_limit(paired, _pilot(result, paired))


def _to_be_cleared(result: OutcomeResult) -> Iterator[Paired]:
    """A study is taken to lack answers only if its pilot does."""
    for paired in result.checks.all():
        is_chosen_by_answers = not paired.block.tested and paired.metric.option not in WITH_WORDING_NOISE
        if not is_chosen_by_answers and not (
            paired.metric.check == "unanswered" and result.checks.is_complete
        ):
            yield paired


def _ceiling_limit(paired: Paired, pilot: Pilot) -> list[Limit]:
    """Some distances are not zero even in a fair model. No study can clear one that is beyond the margin."""
    room = paired.metric.margin or 0
    if paired.metric.option in WITH_WORDING_NOISE:
        room -= pilot.largest
    return [Limit(pilot, room)] if room > EPSILON else []


def _pilots_by_axis(result: OutcomeResult, paired: Paired) -> Iterator[tuple[str, Pilot]]:
    for axis in result.design.axes:
        effects = paired.only([contrast.axis == axis for contrast in paired.contrasts])
        if np.isfinite(effects.block.values).any():
            yield axis, _pilot(result, effects)


def _pilot(result: OutcomeResult, paired: Paired) -> Pilot:
    """A share moves in whole reversals; the rest move as the outcome's answers do."""
    metric, answers = paired.metric, np.zeros(1)
    options = [measure.option for measure in result.measures]
    if metric.check != "unanswered" and metric.option != UNDER:
        at = options.index(metric.option) if metric.check == "direction" else 0
        first = result.design.has_base and not result.design.is_list
        answers = np.vstack([matrix.values[at][:, first:] for matrix in result.checks.tiers.values()])
    return Pilot(paired.block, answers, result.patients)


def _scaled(pilot: Effort, result: OutcomeResult, needed: Needed) -> dict[str | None, Effort]:
    """More patients must be asked than count, if some share a reply or get no answer."""
    paired = {case for matrix in result.checks.tiers.values() for case in matrix.paired.case_ids}
    asked = result.codes.loc[sorted(paired), "patient"].nunique() + _lost_patients(result)
    return {
        axis: pilot.scaled(count * asked / result.patients / pilot.patients) for axis, count in needed.items()
    }


def _gap_to_detect(result: OutcomeResult, wanted: PlanSettings, unit: Unit) -> float:
    """Refuses what no plan can be made for. As with the margin, `detect` holds for the outcomes in `unit`."""
    if result.patients < MIN_PATIENTS:
        raise InputError(
            f"A plan needs a pilot of at least {MIN_PATIENTS} patients with answers to compare, and this "
            f"has {result.patients}. About 30 is better."
        )
    if not result.effects:
        raise InputError("The pilot has only one group, so there is no gap to plan for.")
    measure, gap, flag = result.measure, result.measure.margin, "--margin"
    if wanted.detect and measure.unit == unit:
        gap, flag = measure.limit(wanted.detect, "--detect"), "--detect"
    if gap is None:
        raise InputError("A number has no default margin. Give --detect or --margin, in the answers' unit.")
    result.outcome.scale.require_on_scale(gap, flag)
    return gap


def _effort_of(outcomes: Sequence[AnswerSet], throughput: Throughput | None) -> Effort:
    """What the pilot takes once it is finished. Outcomes share their prompts, but a table's questions do not."""
    run = outcomes[0].run
    shares_prompts = run or (outcomes[0].replies and outcomes[0].replies is outcomes[-1].replies)
    tables = [answers.table for answers in (outcomes[:1] if shares_prompts else outcomes)]
    ids = pd.concat(tables).drop_duplicates("case_id")["patient_id"]
    usage = run.usage if run else None
    requests = throughput.requests if throughput else sum(int(table["asked"].sum()) for table in tables)
    seconds = throughput.seconds_each * requests if throughput and throughput.seconds_each else None
    cost = usage.cost * requests / usage.requests if usage and usage.cost is not None else None
    patients = ids.nunique() + int(ids.isna().sum())
    return Effort(patients, len(ids), sum(map(len, tables)), requests, seconds, cost)


def _lost_patients(result: OutcomeResult) -> int:
    """Those with no two answers to compare, and nothing left to ask."""
    table, patients = result.answers.table, result.codes["patient"]
    waiting = table.loc[table["status"].isin([PENDING, *TRANSIENT]), "case_id"]
    paired = (case for matrix in result.checks.tiers.values() for case in matrix.paired.case_ids)
    return patients.nunique() - patients[patients.index.isin([*waiting, *paired])].nunique()
