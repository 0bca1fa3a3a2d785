"""The steps that every audit takes: split the rows by group, measure each subset, compare them, and judge."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from mfarm.core.errors import counted, listed
from mfarm.core.version import FORMAT, __version__
from mfarm.disparity.intervals import Codes
from mfarm.disparity.series import Floats
from mfarm.subgroups import results
from mfarm.subgroups.inputs.groups import Attribute
from mfarm.subgroups.output import Audit
from mfarm.subgroups.results import AuditNotes
from mfarm.subgroups.settings import IntervalSettings
from mfarm.subgroups.stats import gaps
from mfarm.subgroups.stats.bootstrap import Subset, bootstrap
from mfarm.subgroups.stats.estimators import Means
from mfarm.subgroups.stats.statistic import Share, Statistic

FEW_PATIENTS = 20

_MOST_NAMED = 8


@dataclass
class Breakdown:
    """A result in the making: everyone's rows, and those of each attribute's groups."""

    name: str
    overall: Subset
    attributes: dict[str, dict[str, Subset]] = field(default_factory=dict)
    details: results.ResultDetails = field(default_factory=results.ResultDetails)
    summaries: dict[str, dict[str, results.Figure]] = field(default_factory=dict)  # by attribute


def by_group(
    name: str, subset: Callable[[Codes], Subset], rows: Codes, attributes: Sequence[Attribute]
) -> Breakdown:
    groups = {a.name: {group: subset(members) for group, members in a.split(rows)} for a in attributes}
    return Breakdown(name, subset(rows), groups)


def means(
    scores: Mapping[str, Floats], patients: Codes, *, graded: bool = False
) -> Callable[[Codes], Subset]:
    """Makes subsets whose metrics are the means of `scores`. `graded` ones lie between 0 and 1, as Dice does."""
    spread = {name: float(np.nanvar(values)) for name, values in scores.items()} if graded else None

    def subset(rows: Codes) -> Subset:
        if not len(rows):
            return Subset(patients[rows], skipped="no rows")
        row_scores = {name: values[rows] for name, values in scores.items()}
        return Subset(patients[rows], [Means(row_scores, patients[rows], spread)])

    return subset


def measure(breakdowns: Iterable[Breakdown], patients: Codes, settings: IntervalSettings) -> None:
    """Fills in the statistics of every subset."""
    subsets = []
    for breakdown in breakdowns:
        subsets.append(breakdown.overall)
        for groups in breakdown.attributes.values():
            subsets += groups.values()
    bootstrap(subsets, patients, resamples=settings.resamples, seed=settings.seed)


def conclude(
    kind: results.AuditKind,
    breakdowns: Sequence[Breakdown],
    settings: IntervalSettings,
    notes: AuditNotes,
    verdict: results.AuditVerdict | None = None,
) -> Audit:
    """Adds the gaps, the warnings about small groups and, unless one is given, the verdict."""
    pairs = Counter[str]()
    for breakdown in breakdowns:
        for groups in breakdown.attributes.values():
            for metric, statistics in _comparable(groups).items():
                pairs[_family(metric)] += math.comb(len(statistics), 2)
    found = {breakdown.name: _result(breakdown, pairs) for breakdown in breakdowns}
    _warn_of_groups(breakdowns, settings.resamples, notes)
    result = results.AuditResult(
        format=FORMAT,
        mfarm=__version__,
        audit=kind,
        inputs=notes.inputs,
        settings=IntervalSettings(resamples=settings.resamples, seed=settings.seed),
        notes=notes.sentences,
        reading=notes.reading,
        results=found,
        warnings=notes.warnings,
        verdict=verdict or judge_gaps(found, resamples=settings.resamples),
    )
    return Audit(result)


def _family(metric: str) -> str:
    """The gaps of one family share one rate of false alarms."""
    return metric if metric in results.BEYOND_VERDICT else "verdict"


def _comparable(groups: dict[str, Subset]) -> dict[str, dict[str, Statistic]]:
    """The statistics by metric and then by group. Empty unless two groups can be compared."""
    kept = {name: subset for name, subset in groups.items() if not subset.skipped}
    if len(kept) < 2:
        return {}
    first = next(iter(kept.values()))
    metrics = (metric for metric in first.statistics if metric not in first.metrics_in_no_gap)
    return {metric: {name: subset.statistics[metric] for name, subset in kept.items()} for metric in metrics}


def _result(breakdown: Breakdown, pairs: Counter[str]) -> results.SubgroupResult:
    attributes = {}
    for attribute, groups in breakdown.attributes.items():
        found, worst, summary = {}, {}, breakdown.summaries.get(attribute, {})
        for metric, statistics in _comparable(groups).items():
            found[metric] = gaps.gap(statistics, pairs=pairs[_family(metric)])
            worst[metric] = gaps.worst(statistics, lower_is_better=metric in results.LOWER_IS_BETTER)
        if "tnr" in found:
            summary["equal_opportunity_gap"] = results.Figure.of(found["tpr"].value, found["tpr"].bounds)
            summary["equalized_odds_score"] = gaps.equalized_odds(found["tpr"], found["tnr"])
        measured = {name: subset.result() for name, subset in groups.items()}
        attributes[attribute] = results.AttributeResult(
            groups=measured, gaps=found, worst=worst, summary=summary
        )
    return results.SubgroupResult(
        details=breakdown.details, overall=breakdown.overall.result(), attributes=attributes
    )


def _warn_of_groups(breakdowns: Sequence[Breakdown], resamples: int, notes: AuditNotes) -> None:
    skipped, small, alone = [], [], []
    for breakdown in breakdowns:
        prefix = f"{breakdown.name}, " if len(breakdowns) > 1 else ""
        if breakdown.overall.skipped:
            skipped.append(f"{breakdown.name} ({breakdown.overall.skipped})")
        for attribute, groups in breakdown.attributes.items():
            if not _comparable(groups):
                alone.append(prefix + attribute)
            for name, group_subset in groups.items():
                if group_subset.skipped:
                    skipped.append(f"{prefix}{attribute} {name} ({group_subset.skipped})")
                elif any(
                    isinstance(s, Share) and s.patients < FEW_PATIENTS
                    for s in group_subset.statistics.values()
                ):
                    small.append(f"{prefix}{attribute} {name}")
    if skipped:
        notes.warn("skipped_groups", f"Skipped, and in no gap: {_some(skipped)}.")
    if alone:
        notes.warn("one_group", f"No gap, for want of two groups to compare: {_some(alone)}.")
    if small and resamples:
        notes.warn(
            "few_patients",
            f"In {counted(len(small), 'group')}, the rows, or those of one label, come mostly from under "
            f"{FEW_PATIENTS} patients: {_some(small)}. Chance alone can make such a group the best or the worst.",
        )


def _some(names: list[str]) -> str:
    return listed(names, most=4, between="; ")


def judge_gaps(found: dict[str, results.SubgroupResult], *, resamples: int) -> results.AuditVerdict:
    """The verdict. A disparity is a gap whose interval is above zero, in a metric that prevalence does not move."""
    tested, clear, failed = [], [], list[str]()
    for name, result in found.items():
        for attribute, compared in result.attributes.items():
            where = f"{name}, by {attribute}" if len(found) > 1 else f"by {attribute}"
            failed += _failed_though_skipped(compared, result.overall, where)
            for metric, gap in compared.gaps.items():
                if metric in results.BEYOND_VERDICT:
                    continue
                what, (low, high) = f"{results.title(metric)} ({where})", gap.bounds or (0, 0)
                tested.append((high, what))
                if gap.clearest:
                    pair = " and ".join(
                        f"{compared.groups[group].metrics[metric].value:.3f} for {group}"
                        for group in (gap.clearest.higher, gap.clearest.lower)
                    )
                    clear.append((low, f"{what} is {pair}: at least {low:.2g} apart."))
    failed = failed[:_MOST_NAMED]
    if not tested or not resamples:
        why = "there are no intervals without resamples" if tested else "there are no two groups to compare"
        return no_verdict(why, *failed)
    if clear:
        return _disparity(
            [text for _, text in sorted(clear, key=lambda entry: -entry[0])], len(tested), failed
        )
    if failed:
        return no_verdict("a skipped group does far worse than the rest", *failed)
    high, what = max(tested, key=lambda entry: entry[0])
    caveat = f"That does not show that the groups are served alike: the gap in {what} could be as large as {high:.3f}."
    headline = f"No gap between groups is more than chance, of {len(tested):,} tested."
    return results.AuditVerdict(finding="no_disparity", headline=headline, details=[caveat])


def no_verdict(why: str, *details: str) -> results.AuditVerdict:
    return results.AuditVerdict(finding="not_tested", headline=f"No verdict: {why}.", details=list(details))


def _disparity(clear: list[str], tested: int, failed: list[str]) -> results.AuditVerdict:
    named, verb = clear[:_MOST_NAMED], "is" if len(clear) == 1 else "are"
    if len(clear) > _MOST_NAMED:
        named.append(f"The table, JSON and report mark {len(clear) - _MOST_NAMED:,} more.")
    caveat = (
        "The groups are different patients, so a gap can also come from their case mix, scanners or labels."
    )
    headline = f"Disparity found: {len(clear):,} of {counted(tested, 'gap')} {verb} more than chance."
    return results.AuditVerdict(finding="disparity", headline=headline, details=[*named, *failed, caveat])


def _failed_though_skipped(
    compared: results.AttributeResult, overall: results.GroupResult, where: str
) -> Iterator[str]:
    """Sentences on groups that are in no gap but do worse than everyone, such as one of positives alone."""
    for name, group in compared.groups.items():
        for metric in {"tpr", "tnr"} & group.metrics.keys() if group.skipped else ():
            figure, everyone = group.metrics[metric], overall.metrics[metric]
            if figure.bounds and everyone.bounds and figure.bounds[1] < everyone.bounds[0]:
                yield (
                    f"{results.title(metric)} ({where}) is {figure} for {name}, against {everyone.value:.3f} overall. "
                    f"That group is in no gap, as it has {group.skipped}."
                )
