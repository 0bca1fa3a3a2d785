"""Which runs are ranked together, and which are paired."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, pairwise

from mfarm.analysis.audit import Audit
from mfarm.analysis.compare.differences import Difference, Pairer
from mfarm.analysis.compare.effects import EffectChanges, effect_changes
from mfarm.analysis.compare.entry import Entry, Mismatch, by_outcome, obstacles, other_outcome
from mfarm.analysis.compare.leaderboard import Leaderboard, leaderboard, ranked
from mfarm.analysis.settings import ScoreSettings

_ALL_PAIRS_UP_TO = 6


@dataclass(frozen=True)
class NotComparable:
    run: str
    versus: str
    reasons: list[Mismatch]


@dataclass(frozen=True)
class ComparedRun:
    entry: Entry  # of its leading outcome
    task: str | None


@dataclass(frozen=True, repr=False)
class Compared:
    """Runs side by side. Each list has the outcomes with the worst findings first."""

    settings: ScoreSettings
    runs: dict[str, ComparedRun] = field(default_factory=dict)
    effect_changes: list[EffectChanges] = field(default_factory=list)
    tier_effect_changes: list[EffectChanges] = field(default_factory=list)
    leaderboards: list[Leaderboard] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)
    tier_differences: list[Difference] = field(default_factory=list)
    not_comparable: list[NotComparable] = field(default_factory=list)

    def audit_of(self, run: str) -> Audit:
        return self.runs[run].entry.audit


def compare_audits(audits: dict[str, Audit], settings: ScoreSettings) -> Compared:
    result, pairer, outcomes = Compared(settings), Pairer(settings), by_outcome(audits)
    for entries in outcomes.values():
        _add_outcome(result, pairer, entries)
    for name in audits:  # in the order given
        result.runs[name] = result.runs.pop(name)
    first, *others = result.runs.values()
    for other in others:
        if len(outcomes) > 1 and other.entry.audit.outcomes.keys() != first.entry.audit.outcomes.keys():
            unshared = sorted(other.entry.audit.outcomes.keys() ^ first.entry.audit.outcomes.keys())
            _refuse(result, other.entry, first.entry, [Mismatch("outcomes", tuple(unshared))])
    return result


def _add_outcome(result: Compared, pairer: Pairer, entries: Sequence[Entry]) -> None:
    groups = _groups(entries)
    task_of = {entry: task for (task, *_), members in groups.items() for entry in members}
    for entry in entries:
        result.runs.setdefault(entry.name, ComparedRun(entry, task_of[entry]))
    for (task, layout, _), members in groups.items():
        first = members[0]
        if (peer := next(entry for entry in entries if task_of[entry] == task)) is not first:
            _refuse(result, first, peer, [Mismatch("layout" if layout and peer.run else "no_layout")])
        elif first is not entries[0]:
            known = task is not None and task_of[entries[0]] is not None
            reason = other_outcome(first, entries[0]) or Mismatch("task" if known else "no_task")
            _refuse(result, first, entries[0], [reason])
        paired: set[tuple[Entry, Entry]] = set()
        for tier in dict.fromkeys(tier for entry in members for tier in entry.matrices):
            given = [entry for entry in members if tier in entry.matrices]
            paired.update(_add_tier(result, pairer, task, layout, tier, given))
        for old, new in combinations(members, 2):
            if (new, old) in paired:
                tiers = {t: t for t in new.matrices if t in old.matrices and not obstacles(new, old, t)}
                if changes := effect_changes(task, new, old, tiers, result.settings):
                    result.effect_changes.append(changes)
        for entry in members:
            if not entry.matrices.keys() & first.matrices.keys():
                _refuse(result, entry, first, [Mismatch("tiers")])
            _add_own_tiers(result, pairer, task, entry)


def _add_own_tiers(result: Compared, pairer: Pairer, task: str | None, entry: Entry) -> None:
    for low, high in combinations(entry.matrices, 2):
        if found := pairer.difference(task, entry, high, entry, low):
            result.tier_differences.append(found)
        if changes := effect_changes(task, entry, entry, {high: low}, result.settings):
            result.tier_effect_changes.append(changes)


def _groups(entries: Sequence[Entry]) -> dict[tuple[str | None, str | None, str], list[Entry]]:
    """By task, layout and kind. A table takes the task and layout of the runs of its kind, if they have the same."""
    groups: dict[tuple[str | None, str | None, str], list[Entry]] = {}
    for entry in entries:
        alike = [other.run for other in entries if other.run and not other_outcome(entry, other)]
        runs = [entry.run] if entry.run else alike
        task, layout = _only({run.task for run in runs}), _only({run.layout for run in runs})
        groups.setdefault((task, layout, entry.result.outcome.kind), []).append(entry)
    return groups


def _only(names: set[str]) -> str | None:
    return names.pop() if len(names) == 1 else None


def _add_tier(
    result: Compared, pairer: Pairer, task: str | None, layout: str | None, tier: str, given: list[Entry]
) -> list[tuple[Entry, Entry]]:
    """Returns the runs that can be paired, the later first."""
    rankings, differences, paired = ranked(given, tier), {}, []
    pairs = {tuple(sorted(map(given.index, pair))) for pair in _pairs(given, rankings, tier)}
    for old, new in ((given[first], given[second]) for first, second in sorted(pairs) if first != second):
        if reasons := obstacles(new, old, tier):
            _refuse(result, new, old, reasons)
            continue
        paired.append((new, old))
        if found := pairer.difference(task, new, tier, old, tier):
            differences[new.name, old.name] = found
        else:
            _refuse(result, new, old, [Mismatch("answers", (tier,))])
    result.differences.extend(differences.values())
    result.leaderboards.extend(leaderboard(task, tier, layout, ranking, differences) for ranking in rankings)
    return paired


def _pairs(given: list[Entry], rankings: list[list[Entry]], tier: str) -> Iterator[tuple[Entry, Entry]]:
    if len(given) <= _ALL_PAIRS_UP_TO:
        yield from combinations(given, 2)
        return
    for ranking in rankings:
        yield from pairwise(ranking)
    for entry in given:
        yield given[0], entry
        # Where variants or cases are mixed, the first run given is no partner for some.
        yield next(other for other in given if not obstacles(other, entry, tier)), entry


def _refuse(result: Compared, run: Entry, versus: Entry, reasons: list[Mismatch]) -> None:
    """A pair is listed once, however many tiers it has."""
    for known in result.not_comparable:
        if (known.run, known.versus) == (run.name, versus.name):
            known.reasons.extend(reason for reason in reasons if reason not in known.reasons)
            return
    result.not_comparable.append(NotComparable(run.name, versus.name, reasons))
