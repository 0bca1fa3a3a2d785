"""Every gap of the four checks over a series of audits, with one 5% risk of finding a change that is none."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from mfarm.analysis.answers import joined
from mfarm.analysis.audit import FAMILY_RISK, Audit
from mfarm.analysis.checks import Checks
from mfarm.analysis.gaps import Check, Family, Gap, Paired
from mfarm.analysis.gate import barred, least_patients
from mfarm.analysis.trend.history import Checkup, checkups
from mfarm.disparity.growth import Course, Direction, Step, follow
from mfarm.disparity.intervals import Block, Codes

Status = Literal["growing", "changed_sides", "untested", "not_shown", "shrinking"]
Standing = Literal["beyond", "estimated_beyond", "unsettled", "in_doubt", "no_margin", "within"]
Column = tuple[Paired, int]

# A main gap shows in pairs of groups and as instability too. They are news only if this many times as large.
_NEWS = 2
_HARMS = ("shortfall", "unanswered")  # which are news at any size


class Key(NamedTuple):
    """What makes a gap the same one in every audit."""

    outcome: str
    check: Check
    option: str | None
    tier: str | None
    axis: str | None
    group: str
    versus: str


@dataclass(frozen=True)
class Tested:
    is_main: bool  # a pooled effect on the answer, against the reference
    course: Course | None
    step: Step | None  # the clearest of those that show the status
    status: Status


@dataclass(frozen=True)
class GapTrend(Tested):
    gaps: list[Gap | None]  # in each audit; None where it was not measured
    standing: Standing  # in the latest

    @property
    def latest(self) -> Gap:
        """The last that was measured."""
        return [gap for gap in self.gaps if gap][-1]

    @property
    def is_beyond(self) -> bool:
        return self.standing in ("beyond", "estimated_beyond")

    @property
    def times_beyond(self) -> int:
        return sum(gap.is_estimated_beyond for gap in self.gaps if gap)

    @property
    def severity(self) -> tuple[bool | float, ...]:
        """A sort key."""
        now = self.status == "growing", self.standing == "beyond", self.is_beyond
        past = self.status == "changed_sides", self.times_beyond > 0
        size = self.latest.size / self.latest.metric.scale
        return *now, *past, self.standing != "within", self.is_main, size


@dataclass(frozen=True)
class Followed:
    checkups: list[Checkup]
    gaps: list[GapTrend]  # worst first: the main ones, and the worst that each check found or that grew
    tested: int  # gaps in all

    @property
    def latest(self) -> Audit:
        return self.checkups[-1].audit


def follow_audits(audits: Mapping[str, Audit]) -> Followed:
    series = list(audits.values())
    columns = columns_of([[result.checks for result in audit.outcomes.values()] for audit in series])
    main = {key for result in series[-1].outcomes.values() for key in main_keys(result.checks)}
    tested = tested_gaps(columns, main, _patient_codes(series))
    own = [{_key(gap): gap for result in audit.outcomes.values() for gap in result.gaps} for audit in series]
    is_barred = any(barred(series[-1]))

    def trend_of(key: Key) -> GapTrend:
        gaps = [known.get(key) or _measured(column) for known, column in zip(own, columns[key], strict=True)]
        return GapTrend(**vars(tested[key]), gaps=gaps, standing=_standing(gaps[-1], is_barred=is_barred))

    # Each check's latest finding stays in sight, even once it is gone.
    found = {(gap.outcome, gap.check): _key(gap) for audit in series for gap in audit.verdict.findings}
    grown = _other_growth(tested, columns, set(found.values()))
    keys = [*(key for key in tested if key in main), *found.values(), *grown]
    trends = sorted(map(trend_of, dict.fromkeys(keys)), key=lambda trend: trend.severity, reverse=True)
    return Followed(list(checkups(audits)), trends, sum(bool(each.course) for each in tested.values()))


def _key(gap: Gap) -> Key:
    return Key(*(getattr(gap, name) for name in Key._fields))


def main_keys(checks: Checks) -> Iterator[Key]:
    option = checks.measures[0].option
    for effect in checks.design.main_effects():
        yield Key(checks.name, "direction", option, None, effect.axis, effect.group, effect.versus)


def columns_of(audits: Sequence[Sequence[Checks]]) -> dict[Key, list[Column | None]]:
    """Where each gap's paired differences are, in each audit."""
    complete = all(checks.is_complete for audit in audits for checks in audit)
    columns: dict[Key, list[Column | None]] = defaultdict(lambda: [None] * len(audits))
    for at, audit in enumerate(audits):
        for paired in (paired for checks in audit for paired in checks.all(complete=complete)):
            if not (paired.block.tested or paired.block.one_sided):
                continue  # a pair that the answers chose
            where = paired.metric.outcome, paired.metric.check, paired.metric.option, paired.tier
            for column, contrast in enumerate(paired.contrasts):
                columns[Key(*where, contrast.axis, contrast.group, contrast.versus)][at] = paired, column
    return dict(columns)


def tested_gaps(
    columns: Mapping[Key, Sequence[Column | None]], main: set[Key], patients: Sequence[Codes]
) -> dict[Key, Tested]:
    """The main gaps share half of the risk, and all others the rest. `patients` recode each audit's own."""
    courses = {key: follow(list(map(_block, theirs, patients))) for key, theirs in columns.items()}
    tested = {}
    for key, course in courses.items():
        latest, is_main = columns[key][-1], key in main
        if course is None or latest is None:
            tested[key] = Tested(is_main, None, None, "untested")
            continue
        risk = FAMILY_RISK / (len(main) if is_main else len(courses) - len(main))
        steps = [step for step in course.steps if step.direction and step.p_value <= risk]
        if latest[0].block.one_sided:  # as in the verdict, straying counts only where it could matter
            metric = latest[0].metric
            size = float(np.nanmean(latest[0].block.values[:, latest[1]]))
            steps = [step for step in steps if max(step.before, size) > (metric.limit or metric.scale)]
        step = min(steps, key=lambda s: (get_args(Direction).index(s.direction), s.p_value), default=None)
        tested[key] = Tested(is_main, course, step, (step and step.direction) or "not_shown")
    return tested


def _block(column: Column | None, patients: Codes) -> Block | None:
    if column is None:
        return None
    block = column[0].block
    return replace(block, values=block.values[:, [column[1]]], patients=patients[block.patients])


def _patient_codes(audits: Sequence[Audit]) -> list[Codes]:
    """For each audit, its units' codes in the series. Units that hold the same id are one."""
    units, ids, starts = [], [], [0]
    for audit in audits:
        for result in audit.outcomes.values():
            known = result.answers.cases["patient_id"]
            ids.append(known.where(known.notna(), known.index.to_series()))
            units.append(starts[-1] + result.codes["unit"].to_numpy())
        starts.append(max(each.max() for each in units) + 1)
    codes = joined(np.arange(starts[-1]), np.concatenate(units), pd.concat(ids))
    return np.split(codes, starts[1:-1])


def _measured(column: Column | None) -> Gap | None:
    """An audit in which every case was answered does not list all its gaps in going unanswered."""
    if column is None:
        return None
    paired, at = column
    family = Family(resamples=1, seed=0)  # only its interval is used, which takes no draws
    family.add(paired.only([place == at for place in range(len(paired.contrasts))]))
    return next(iter(family.tested()), None)


def _other_growth(
    tested: Mapping[Key, Tested], columns: Mapping[Key, Sequence[Column | None]], found: set[Key]
) -> Iterator[Key]:
    """For each outcome and check, the gap that grew most, unless a main gap's growth accounts for it."""
    sizes: dict[tuple[str, Check], dict[Key, float]] = defaultdict(dict)
    explained: dict[str, float] = defaultdict(float)
    for key, each in tested.items():
        if each.step and each.status != "shrinking" and (column := columns[key][-1]):
            size = abs(each.step.change) / column[0].metric.scale
            if not each.is_main:
                sizes[key.outcome, key.check][key] = size
            elif each.status == "growing":
                explained[key.outcome] = max(explained[key.outcome], size)

    def breadth(key: Key) -> tuple[bool, ...]:
        return tested[key].status == "growing", key in found, bool(key.axis), not key.tier

    for (outcome, check), grown in sizes.items():
        # The largest of many is partly chance, so a broader gap that grew about as much stands for it.
        least = max(max(grown.values()) / 2, 0 if check in _HARMS else _NEWS * explained[outcome])
        if near := [key for key, size in grown.items() if size >= least]:
            yield max(near, key=lambda key: (*breadth(key), grown[key]))


def _standing(gap: Gap | None, *, is_barred: bool) -> Standing:
    if gap is None or not gap.cases:
        return "unsettled"
    if gap.metric.limit is None:
        return "no_margin"
    if gap.is_estimated_beyond:
        return "beyond" if gap.is_shown_beyond else "estimated_beyond"
    if gap.reach > gap.metric.limit or gap.patients < least_patients(gap.metric):
        return "unsettled"
    return "in_doubt" if is_barred else "within"
