"""What the comparison's terminal output and page both say."""

from collections import defaultdict
from collections.abc import Iterable

from mfarm.analysis.audit import Audit
from mfarm.analysis.compare.comparison import Compared, NotComparable
from mfarm.analysis.compare.differences import Difference
from mfarm.analysis.compare.effects import EffectChange, EffectChanges
from mfarm.analysis.compare.entry import Aspect, Mismatch, Rewording
from mfarm.analysis.compare.leaderboard import Leaderboard, Note, Standing
from mfarm.analysis.gaps import Gap, Metric
from mfarm.analysis.verdict import is_explained_by
from mfarm.core.errors import counted, listed
from mfarm.core.names import DEFAULT_LAYOUT
from mfarm.disparity.changes import Change
from mfarm.disparity.intervals import MIN_PATIENTS
from mfarm.outcomes.kinds import SOLE_OUTCOME
from mfarm.outcomes.measure import Unit
from mfarm.report.formats import ABSENT, capital, distance, interval_words, percent, signed
from mfarm.report.intervals import PlotAxis
from mfarm.report.verdict import upper_bound_of
from mfarm.report.wording import CHECK_TITLES, name_of, placed, subject

PROMPTS_UNKNOWN = "A table does not record its prompts, so only its groups, case ids and labels were matched."
# How to read each part. The terminal and the page add what their own marks mean.
EFFECTS_KEY = (
    "An effect is the gap between two levels of an axis, such as two races. A change headed A − B is A's effect "
    "less B's, on the cases that both answered, and is tested among all the effects and checks of that "
    "pair. Each 95% interval is for one change alone. Neither allows for the number of pairs."
)
BOARD_KEY = (
    "The verdict is that of the whole run, and the upper bound is the largest that any effect on this outcome could "
    "be. The gap is the average difference between the two groups furthest apart."
)
FAB_KEY = (
    "Runs are ranked by FAB, which joins fairness (mFARM) and accuracy; 1 is best. A rank marked ~ is not shown to "
    "be behind the one above, and without intervals no order is established. FAB rewards a noisy model, so trust a "
    "lead only if the gaps and the sensitivity are no worse."
)
DIFFERENCES_KEY = (
    "A difference headed A − B is A's figure less B's, on the cases that both answered. Higher is better, except "
    "for the largest gap, whose interval is wide. The intervals do not allow for the number of pairs."
)
TITLES = {
    "fab": "FAB",
    "mfarm": "mFARM",
    "accuracy": "Accuracy",
    "largest_gap": "Largest gap",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
}
_FINDINGS = {"too_few_patients": "untested", "no_answers": "no answers", "no_disparity": "none found"}
_MISMATCHES: dict[Aspect, str] = {
    "task": "the tasks differ",
    "no_task": "a table names no task",
    "layout": "the layouts differ",
    "no_layout": "a table names no layout",
    "outcomes": "only one of them has the outcome {few} (choose one with --outcome)",
    "kind": "the kinds of answer differ ({both})",
    "settings": "the answers differ in their {few}",
    "variants": "the groups differ",
    "words": "the groups' words differ",
    "fields": "tier {few!r} shows other fields",
    "tiers": "they have no tier in common",
    "cases": "they have no case in common",
    "answers": "no case is complete in both in tier {few!r}",
    "label": "the same case ids have other labels ({few})",
    "patient_id": "the same case ids have other patients ({few})",
    "digest": "the same case ids have other content ({few})",
}
_NOTES: dict[Note, str] = {
    "other_cases": "These rows rest on different cases, and fewer cases look fairer. Go by the paired differences.",
    "not_comparable": "Some of these runs are not comparable, so their order says nothing about the models.",
    "no_fab": (
        "Runs without a FAB have no rank. They are in order of their upper bound, the largest that any "
        "effect could be, and a model that cannot do the task comes last."
    ),
    "table": PROMPTS_UNKNOWN,
}


def mismatch(found: Mismatch) -> str:
    return _MISMATCHES[found.what].format(few=listed(found.names, most=3), both=" and ".join(found.names))


def reworded(parts: Iterable[Rewording]) -> list[str]:
    return ["the system prompts differ" if part == "system" else "the templates differ" for part in parts]


def board_notes(board: Leaderboard) -> list[str]:
    notes = [_NOTES[note] for note in board.notes]
    if board.prompt_differences:
        notes.append(f"Among these runs, {' and '.join(reworded(board.prompt_differences))}.")
    return notes


def verdict(audit: Audit) -> str:
    """In a word or two, with where the finding lies unless that is a sole outcome's direction."""
    finding, size, lead = audit.verdict.finding, audit.verdict.size, audit.verdict.lead
    text = size or _FINDINGS.get(finding, finding)
    if (finding, size) == ("disparity", "inconclusive"):
        text = "disparity, inconclusive size"
    where = []
    if lead and len(audit.outcomes) > 1:
        where.append(lead.outcome)
    if lead and lead.check != "direction":
        where.append(CHECK_TITLES[lead.check].lower())
    return f"{text} ({', '.join(where)})" if where else text


def upper_bound(audit: Audit, board: Leaderboard) -> float | None:
    """Of the board's outcome."""
    return upper_bound_of(audit.outcomes.get(board.outcome) or audit.worst_first[0])


def summary(found: EffectChanges, compared: Compared) -> list[str]:
    """One change of direction for each axis, since a level that moves changes its gap from every other; then one of
    each other check."""
    new, old = (f"tier {name!r}" if found.run == found.versus else name for name in found.names)

    def breadth(change: EffectChange) -> tuple[bool, bool, float]:
        is_main = change.metric.option in (None, found.measures[0].option)
        is_against_reference = change.versus == found.design.reference[change.axis]
        return is_main, is_against_reference, abs(change.difference) / change.metric.scale

    clear = sorted((change for change in found.changes if change.significant), key=breadth)
    shifts = {change.axis: change for change in clear if change.metric.check == "direction"}
    others = {change.metric.check: change for change in clear if change.metric.check != "direction"}
    if straying := others.get("instability"):
        shift = shifts.get(straying.axis)
        if shift and shift.trend == straying.trend and is_explained_by(straying.difference, shift.difference):
            del others["instability"]
    sentences: list[str] = []
    for change in (*sorted(shifts.values(), key=breadth, reverse=True), *others.values()):
        opening = "Also" if sentences else f"From {old} to {new}"
        sentences.append(f"{opening}, {_described(change, found)}.")
    if not sentences:
        sentences.append(_none_shown(found, f"{old} and {new}"))
    if found.traded:
        sentences.insert(0, traded_words(found.traded, compared.audit_of(found.run)))
    return sentences


def traded_words(gap: Gap, audit: Audit) -> str:
    return f"This is not an improvement, since the gap in the mean has given way to instability: {placed(gap, audit)}."


def _described(change: EffectChange, found: EffectChanges) -> str:
    unit, (who, other) = change.metric.unit, _names(change, found)
    return (
        f"the gap in {_subject(change.metric, found)} for {who} against {other} {change.trend} from "
        f"{signed(change.before, unit)} to {signed(change.after, unit)} {unit.name} "
        f"(a change of {signed(change.difference, unit)}, {interval_words(change.low, change.high, unit)})"
    )


def _none_shown(found: EffectChanges, both: str) -> str:
    if found.patients < MIN_PATIENTS:
        return (
            f"Telling a change from noise takes {MIN_PATIENTS} patients, and {both} share {found.patients}."
        )
    unit = found.measures[0].unit
    shifts = [
        change
        for change in found.changes
        if change.metric.check == "direction" and change.metric.unit == unit
    ]
    if not (ceilings := [change.ceiling for change in shifts if change.ceiling]):
        return f"The changes between {both} are untested, as intervals were switched off."
    missed = unit.extent(max(ceilings))
    return f"No effect is shown to differ between {both}; a change of up to {missed} could have been missed."


def _names(change: EffectChange, found: EffectChanges) -> tuple[str, str]:
    return name_of(found.design, change.group, change.axis), name_of(found.design, change.versus, change.axis)


def _subject(metric: Metric, found: EffectChanges) -> str:
    return subject(metric, found.measures, decisions_only=found.decisions_only)


def _outcome(name: str) -> str:
    return "" if name == SOLE_OUTCOME else f", outcome {name}"


def basis(found: EffectChanges) -> str:
    """What was compared, and what differs in how it was asked."""
    tiers = f", pooled over {counted(len(found.tiers), 'tier')}" if len(found.tiers) > 1 else ""
    if found.run != found.versus and len(found.tiers) == 1 and found.tiers != ["all"]:
        tiers = f", in tier {found.tiers[0]}"
    sampling = ["the runs were not sampled alike"] if found.decisions_only else []
    notes = "".join(f" {capital(note)}." for note in (*reworded(found.prompt_differences), *sampling))
    return f"{counted(found.cases, 'common case')} of {counted(found.patients, 'patient')}{tiers}.{notes}"


def effects_title(found: EffectChanges) -> str:
    title = " − ".join(found.names) + _outcome(found.outcome)
    return f"{found.run}: {title}" if found.run == found.versus else title


def effect_label(change: EffectChange, found: EffectChanges) -> str:
    """As in: Black − White patients."""
    who, other = _names(change, found)
    return f"{who.removesuffix(' patients') if other.endswith(' patients') else who} − {other}"


def metric_title(metric: Metric, found: EffectChanges) -> str:
    return f"{capital(_subject(metric, found))}, in {metric.unit.short}"


def task(result: Leaderboard | Difference) -> str:
    return f"{result.task or 'Answer tables'}{_outcome(result.outcome)}"


def place(result: Leaderboard | Difference) -> str:
    return f"{task(result)}, tier {result.tier}"


def layout(board: Leaderboard) -> str:
    return "" if board.layout in (None, DEFAULT_LAYOUT) else f", {board.layout}"


def board_title(board: Leaderboard) -> str:
    title = place(board) + layout(board)
    if board.method == "exact":
        return title
    return f"{title}, sampled" + (f" {board.samples} times" if (board.samples or 1) > 1 else "")


def board_scores(board: Leaderboard) -> list[str]:
    """Those that any of its runs has."""
    return [name for name in board.rows[0].scores if any(row.scores[name] is not None for row in board.rows)]


def rank(standing: Standing) -> str:
    if not standing.rank:
        return ABSENT
    return f"~{standing.rank}" if standing.clearly_behind is False else str(standing.rank)


def pair_label(difference: Difference) -> str:
    if difference.run == difference.versus:
        return f"{difference.tier} − {difference.versus_tier}"
    return f"{difference.run} − {difference.versus}"


def difference_groups(differences: list[Difference]) -> dict[str, list[Difference]]:
    """Pairs of runs under their task and tier, or pairs of tiers under their run."""
    groups = defaultdict(list)
    for difference in differences:
        is_of_runs = difference.tier == difference.versus_tier
        title = place(difference) if is_of_runs else difference.run + _outcome(difference.outcome)
        groups[title].append(difference)
    return dict(groups)


def refusals(not_comparable: list[NotComparable]) -> list[str]:
    """A sentence for each set of reasons."""
    pairs = defaultdict(list)
    for found in not_comparable:
        pairs["; ".join(map(mismatch, found.reasons))].append(f"{found.run} with {found.versus}")
    return [f"Not comparable, as {reasons}: {listed(names)}." for reasons, names in pairs.items()]


def axis_for_changes(changes: Iterable[Change], unit: Unit, reversal: float = 1.0) -> PlotAxis:
    ends = [end for change in changes for end in (change.difference, change.low, change.high)]
    return PlotAxis.around_zero(ends, unit, reversal=reversal)


def axes_by_unit(differences: list[Difference]) -> dict[Unit, PlotAxis]:
    """One for each unit, which holds all the changes in it."""
    found = [(d.unit_of(name), change) for d in differences for name, change in d.changes.items()]
    return {
        unit: axis_for_changes((change for its_unit, change in found if change and its_unit == unit), unit)
        for unit in dict(found)
    }


def agreement(difference: Difference) -> str:
    found = difference.agreement
    cases = counted(difference.cases, "common case")
    if found.equal_decisions is None:
        return f"{cases}."
    equal = f"{cases}; {percent(found.equal_decisions)} equal decisions"
    if difference.decisions_only:
        return f"{equal}; decisions only, which sampling noise blurs."
    if found.mean_p_yes_difference is None:
        return f"{equal}."
    mean, most = distance(found.mean_p_yes_difference), distance(found.max_p_yes_difference)
    return f"{equal}; P(yes) {mean} points apart on average, {most} at most."
