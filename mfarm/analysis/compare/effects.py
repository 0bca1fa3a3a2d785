"""How each effect changed between two runs, or between two tiers of a run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from mfarm.analysis.audit import FAMILY_RISK, which_are_primary
from mfarm.analysis.checks import Checks
from mfarm.analysis.compare.entry import Entry, Rewording, prompt_differences
from mfarm.analysis.compare.pairing import Pairing, paired_checks
from mfarm.analysis.design import find_primary
from mfarm.analysis.gaps import Check, Gap, Metric
from mfarm.analysis.settings import ScoreSettings
from mfarm.disparity.changes import Both, Shift, gap_shifts
from mfarm.disparity.design import Contrast, Design
from mfarm.outcomes.measure import Measure


@dataclass(frozen=True)
class EffectChange(Shift):
    """The effect is the number for the level `group` of `axis` less that for `versus`."""

    metric: Metric
    axis: str
    group: str
    versus: str


@dataclass(frozen=True)
class EffectChanges:
    """The effects of `run` in `tiers` less those of `versus` in `versus_tiers`, pooled over the tiers."""

    task: str | None
    outcome: str
    run: str
    tiers: list[str]
    versus: str
    versus_tiers: list[str]
    cases: int
    patients: int
    decisions_only: bool
    prompt_differences: list[Rewording]
    design: Design
    measures: list[Measure]
    changes: list[EffectChange]  # in every check
    traded: Gap | None  # see `traded_for_instability`

    @property
    def names(self) -> tuple[str, str]:
        """What tells the new side from the old."""
        return (self.tiers[0], self.versus_tiers[0]) if self.run == self.versus else (self.run, self.versus)

    def by_metric(self) -> Iterator[tuple[Metric, list[EffectChange]]]:
        for metric in dict.fromkeys(change.metric for change in self.changes):
            yield metric, [change for change in self.changes if change.metric == metric]


def effect_changes(
    task: str | None, new: Entry, old: Entry, tiers: Mapping[str, str], settings: ScoreSettings
) -> EffectChanges | None:
    """`tiers` pairs each of the new tiers with an old one. None without a common case, or with only one group."""
    every = {tier: Pairing.of(new, tier, old, versus) for tier, versus in tiers.items()}
    answered = {tier: (each.new.answered & each.old.answered).sum(axis=1) > 1 for tier, each in every.items()}
    pairings = {tier: pairing for tier, pairing in every.items() if answered[tier].any()}
    if not pairings or not (first := next(iter(pairings.values()))).design.effects():
        return None
    common = [pairing.new.where(answered[tier]) for tier, pairing in pairings.items()]
    return EffectChanges(
        task=task,
        outcome=new.result.name,
        run=new.name,
        tiers=list(pairings),
        versus=old.name,
        versus_tiers=[tiers[tier] for tier in pairings],
        cases=len({case for matrix in common for case in matrix.case_ids}),
        patients=len({patient for matrix in common for patient in matrix.patients.tolist()}),
        decisions_only=first.decisions_only,
        prompt_differences=prompt_differences(new, old),
        design=first.design,
        measures=list(first.measures),
        changes=tested_changes(new.result.checks, list(new.audit.outcomes), pairings, settings),
        traded=traded_for_instability(new, old),
    )


def traded_for_instability(new: Entry, old: Entry) -> Gap | None:
    """The new run's instability, if the old had a gap in the mean in its place. That is no improvement."""
    after, before = (
        {gap.check: gap for gap in e.audit.only(e.result.name).verdict.findings} for e in (new, old)
    )
    straying = after.get("instability")
    if straying is None or "direction" not in before:
        return None
    if "instability" not in before:
        return straying
    # The old run strayed too. Then it is a trade if the mean gap closed and the straying did not follow it.
    old_shift, new_shift = (_between_the_same(straying, entry, "direction") for entry in (old, new))
    old_straying = _between_the_same(straying, old, "instability")
    if old_shift is None or new_shift is None or old_straying is None:
        return None
    closed, steadied = old_shift.near_end - new_shift.size, max(old_straying.size - straying.size, 0)
    return straying if closed - steadied > straying.metric.scale else None


def _between_the_same(gap: Gap, entry: Entry, check: Check) -> Gap | None:
    """The run's largest gap in that check between the same two sides, in the same tier and unit."""
    alike = [
        other
        for other in entry.result.measured(check)
        if {other.group, other.versus} == {gap.group, gap.versus}
        and (other.axis, other.tier, other.metric.unit) == (gap.axis, gap.tier, gap.metric.unit)
    ]
    return max(alike, key=lambda other: other.size, default=None)


def tested_changes(
    checks: Checks, outcomes: Sequence[str], pairings: Mapping[str, Pairing], settings: ScoreSettings
) -> list[EffectChange]:
    """In the verdict's two families, whose risks the run's `outcomes` share."""
    first = next(iter(pairings.values()))
    primary = find_primary(settings.primary, dict.fromkeys(outcomes, first.design))
    families: dict[bool, list[Both]] = {True: [], False: []}
    columns: dict[bool, list[tuple[Metric, Contrast]]] = {True: [], False: []}
    for paired, both in paired_checks(replace(checks, measures=first.measures), pairings):
        if paired.tier is not None:
            continue
        is_primary = np.array(which_are_primary(paired, primary), dtype=bool)
        is_effect = np.array([contrast.axis is not None for contrast in paired.contrasts], dtype=bool)
        is_effect &= np.isfinite(both[0].values).any(axis=0)
        for family in families:
            kept = np.flatnonzero(is_effect & (is_primary == family)).tolist()
            a, b = (replace(side, values=side.values[:, kept], tested=True) for side in both)
            if len(kept):
                families[family].append((a, b))
                columns[family] += [(paired.metric, paired.contrasts[column]) for column in kept]
    risk, changes = FAMILY_RISK / len(outcomes), []
    for family, blocks in families.items():
        shifts = gap_shifts(blocks, resamples=settings.resamples, seed=settings.seed, risk=risk)
        changes += [_change(shift, *column) for shift, column in zip(shifts, columns[family], strict=True)]
    order = {contrast: at for at, contrast in enumerate(first.design.effects())}
    metrics = list(dict.fromkeys(change.metric for change in changes))
    return sorted(
        changes,
        key=lambda c: (metrics.index(c.metric), order.get(Contrast(c.group, c.versus, c.axis), len(order))),
    )


def _change(shift: Shift, metric: Metric, contrast: Contrast) -> EffectChange:
    # As in the verdict, instability counts only where it could matter.
    if metric.check == "instability" and shift.significant and max(shift.before, shift.after) <= metric.scale:
        shift = replace(shift, significant=False, trend=None)
    return EffectChange(
        **asdict(shift), metric=metric, axis=str(contrast.axis), group=contrast.group, versus=contrast.versus
    )
