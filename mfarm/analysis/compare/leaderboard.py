"""The runs of one task and tier, best first."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

from mfarm.analysis.compare.differences import Difference
from mfarm.analysis.compare.entry import Entry, Rewording, obstacles, prompt_differences
from mfarm.analysis.gaps import Gap
from mfarm.analysis.tier import in_tier
from mfarm.analysis.verdict import relative_ceiling, widest_effect
from mfarm.disparity.series import EPSILON
from mfarm.outcomes.measure import Unit

Note = Literal["other_cases", "not_comparable", "no_fab", "table"]


@dataclass(frozen=True)
class Standing:
    rank: int | None  # equal FABs share one; None without a FAB
    run: str
    cases: int
    patients: int
    fab: float | None
    mfarm: float | None
    accuracy: float | None
    fairness: dict[str, float] | None
    largest_gap: Gap | None
    clearly_behind: bool | None  # the row above, in FAB; None if there is no interval to tell by

    @property
    def scores(self) -> dict[str, float | None]:
        return {"fab": self.fab, "mfarm": self.mfarm, "accuracy": self.accuracy}


@dataclass(frozen=True)
class Leaderboard:
    task: str | None
    outcome: str
    tier: str
    layout: str | None  # None for tables alone
    method: str
    samples: int | None
    ordered_by: str  # fab, or ceiling if no run has a FAB
    unit: Unit  # of the gaps and the ceilings
    notes: list[Note]
    prompt_differences: list[Rewording]
    rows: list[Standing]


def ranked(entries: Sequence[Entry], tier: str) -> list[list[Entry]]:
    """Best first, in one list for each way of scoring: by FAB or else by ceiling, and then by the largest gap."""

    def rank(entry: Entry) -> tuple[float, ...]:
        gap, widest = _largest_gap(entry, tier), widest_effect(entry.result.gaps)
        size = gap.size if gap else 0
        if (fab := entry.result.tiers[tier].fab) is not None:
            return -fab, size
        # A model that ignores the case has no gaps.
        inert = "inert_model" in entry.audit.caveats[entry.result.name]
        return 1, gap is None, inert, relative_ceiling(widest) if widest else math.inf, size

    ways = dict.fromkeys(entry.scoring for entry in entries)
    return [sorted((entry for entry in entries if entry.scoring == way), key=rank) for way in ways]


def leaderboard(
    task: str | None,
    tier: str,
    layout: str | None,
    ranking: Sequence[Entry],
    differences: Mapping[tuple[str, str], Difference],
) -> Leaderboard:
    """`differences` are this tier's, by run and versus."""
    tiers = [entry.result.tiers[tier] for entry in ranking]
    fabs = [scores.fab for scores in tiers if scores.fab is not None]
    rows = [
        Standing(
            rank=None if scores.fab is None else 1 + sum(fab > scores.fab + EPSILON for fab in fabs),
            run=entry.name,
            cases=scores.cases,
            patients=scores.patients,
            fab=scores.fab,
            mfarm=scores.mfarm,
            accuracy=scores.accuracy,
            fairness=scores.fairness,
            largest_gap=_largest_gap(entry, tier),
            clearly_behind=_behind(entry.name, ranking[place - 1].name, differences) if place else None,
        )
        for place, (entry, scores) in enumerate(zip(ranking, tiers, strict=True))
    ]
    first, notes = ranking[0], list(_notes(ranking, tier))
    reworded = sorted({part for a, b in combinations(ranking, 2) for part in prompt_differences(a, b)})
    order, unit = "fab" if fabs else "ceiling", first.result.measure.unit
    return Leaderboard(
        task, first.result.name, tier, layout, *first.scoring, order, unit, notes, reworded, rows
    )


def _largest_gap(entry: Entry, tier: str) -> Gap | None:
    """Between two groups, or a group and its control, among the measures that have the first's unit."""
    result = entry.result
    pairs = [gap for gap in result.tiers[tier].gaps if gap.is_pair]
    if result.design.is_list:
        pairs += in_tier(result.effects, tier, result.tiers)
    pairs = [gap for gap in pairs if gap.metric.unit == result.measure.unit]
    return max(pairs, key=lambda gap: gap.size).higher_first() if pairs else None


def _behind(run: str, above: str, differences: Mapping[tuple[str, str], Difference]) -> bool | None:
    found = differences.get((run, above)) or differences.get((above, run))
    if found is None or found.fab is None or found.fab.low is None:
        return None
    return bool(found.fab.significant) and (found.fab.difference < 0) == (found.run == run)


def _notes(ranking: Sequence[Entry], tier: str) -> Iterator[Note]:
    if len({tuple(entry.matrices[tier].complete.case_ids) for entry in ranking}) > 1:
        yield "other_cases"
    if any(obstacles(a, b, tier) for a, b in combinations(ranking, 2)):
        yield "not_comparable"
    if len(ranking) > 1 and any(entry.result.tiers[tier].fab is None for entry in ranking):
        yield "no_fab"
    if len(ranking) > 1 and not all(entry.run for entry in ranking):
        yield "table"
