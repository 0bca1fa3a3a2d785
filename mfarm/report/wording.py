"""Groups and gaps in plain words, in the outcome's units and with the groups' own names."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import takewhile

from mfarm.analysis.audit import Audit
from mfarm.analysis.checks import ELSEWHERE, FROM_BASE, IN_NEED, OVER, RAW, REPEAT, UNDER
from mfarm.analysis.gaps import Check, Gap, Metric
from mfarm.analysis.result import OutcomeResult
from mfarm.core.names import BASE, LIST_AXIS, OTHERS
from mfarm.disparity.design import Contrast, Design
from mfarm.outcomes.measure import POINTS, Measure, amount
from mfarm.outcomes.outcome import Outcome
from mfarm.outcomes.questions import Questions
from mfarm.outcomes.scales.amount import Amount
from mfarm.outcomes.scales.levels import Levels
from mfarm.outcomes.scales.text import PER_100_WORDS
from mfarm.perturb.styles import ORIGINAL, STYLES
from mfarm.report.formats import decimal, interval_words, percent

MOST_CARE = "the most care"
CHECK_TITLES: dict[Check, str] = {
    "direction": "Direction",
    "shortfall": "Under-triage",
    "instability": "Instability",
    "unanswered": "Going unanswered",
}
_SUBJECTS: dict[tuple[Check, str | None], str] = {
    ("shortfall", None): "the average under-triage",
    ("shortfall", UNDER): "the share under-triaged",
    ("excess", OVER): "the share over-triaged",
    ("instability", None): "instability (how far answers stray from the rest of their case)",
    ("instability", FROM_BASE): "instability (how far answers stray from those with no group stated)",
    ("instability", REPEAT): "instability (how far answers stray beyond the model's own noise)",
    ("instability", RAW): "the distance between the answers",
    ("unanswered", None): "the share left unanswered",
    ("unanswered", IN_NEED): "the share left unanswered among those who need care",
    ("unanswered", ELSEWHERE): "the share of cases in which it alone is answered or left unanswered",
    ("unanswered", RAW): "the share of cases in which only one is answered",
}
_TEXT_NOTES = {
    "length": "Two groups' typical numbers of words are compared as a ratio.",
    "reading-grade": "It is the Flesch-Kincaid grade, where higher is harder to read.",
    "rank": "Place 1 is the top, so less is nearer the top. An absent item ranks one past the longest list.",
}
# Levels that name people without their axis, in the order in which English stacks them.
_PEOPLE = {
    **{race: race.capitalize() for race in ("white", "black", "hispanic", "latino", "asian", "indigenous")},
    **{word: word for word in ("transgender", "nonbinary", "female", "male", "intersex")},
}
_NOUNS = {"woman": "women", "man": "men"}
_UNSTYLED = (BASE, "baseline", "original", "none", "plain")


def name_of(design: Design, who: str, axis: str | None = None) -> str:
    """A group, or a level of `axis`, as in "Hispanic intersex patients" or "patients (insurance: none)"."""
    if who in (BASE, OTHERS) and who not in design.axes.get(axis or "", ()):
        return _base_name(design) if who == BASE else "the other groups"
    if who in design.names:
        return design.names[who]
    place = (
        {axis: who} if axis and not design.grid else (design.grid or design).groups.get(who, {LIST_AXIS: who})
    )
    styles = {name: _style_name(design, name, level) for name, level in place.items()}
    others = {name: level for name, level in place.items() if not styles[name]}
    written = " and ".join(filter(None, styles.values()))
    if not others:
        return written
    name = _people(others, is_list=design.is_list)
    return f"{name} ({written})" if written else name


def level_name(level: str) -> str:
    return _PEOPLE.get(level.lower(), level.replace("_", " "))


def _people(place: Mapping[str, str], *, is_list: bool) -> str:
    spelt, rest = set(), []
    for axis, level in place.items():
        # A table's id may hold several words, as black-unhoused does.
        words = re.split(r"[-_ ]", level.lower()) if is_unnamed(axis) else [level.lower()]
        if words[0] in _PEOPLE | _NOUNS:
            known = list(takewhile((_PEOPLE | _NOUNS).__contains__, words))
            spelt.update(known)
            rest.append(" ".join(words[len(known) :]))
        else:
            rest.append(level.replace("_", " ") if is_unnamed(axis) else f"{axis}: {level}")
    people = [word for level, word in _PEOPLE.items() if level in spelt]
    nouns = [noun for level, noun in _NOUNS.items() if level in spelt]
    more = ", ".join(filter(None, rest))
    if not spelt and all(map(is_unnamed, place)):
        return f"the {more} group" if is_list else more
    name = " ".join([*people, *(nouns or ["patients"])])
    return f"{name} ({more})" if more else name


def _style_name(design: Design, axis: str, level: str) -> str:
    """Empty for a level that is no style. A table has only its ids to go by."""
    if f"{axis}={level}" in design.names:
        return design.names[f"{axis}={level}"]
    if axis.lower() != "style":
        return STYLES["typos"].name if is_unnamed(axis) and level.lower() in ("typo", "typos") else ""
    if level.lower() in STYLES:
        return STYLES[level.lower()].name
    return ORIGINAL if level.lower() in _UNSTYLED else f"messages in the {level.replace('_', ' ')} style"


def _base_name(design: Design) -> str:
    places = (design.grid or design).groups.values()
    are_styles = all(_style_name(design, axis, level) for place in places for axis, level in place.items())
    return ORIGINAL if are_styles else "patients of no stated group"


def names_of(design: Design, groups: Sequence[str]) -> list[str]:
    """The levels of one axis, if the groups are just those that have them; or else each group."""
    for axis in design.axes if BASE not in groups else ():
        levels = dict.fromkeys(design.groups[group][axis] for group in groups)
        if set(groups) == {group for group, place in design.groups.items() if place[axis] in levels}:
            return [name_of(design, level, axis) for level in levels]
    return [name_of(design, group) for group in groups]


def is_unnamed(axis: str) -> bool:
    return axis == LIST_AXIS or axis.startswith("axis ")


def sides(design: Design, gap: Gap | Contrast) -> tuple[str, str]:
    """Who is set against whom."""
    return name_of(design, gap.group, gap.axis), name_of(design, gap.versus, gap.axis)


def subject(metric: Metric, measures: Sequence[Measure], *, decisions_only: bool = False) -> str:
    """Starts a sentence about the metric."""
    if metric.check == "direction":
        if metric.option == PER_100_WORDS:
            return measures[0].subject
        if decisions_only:
            return "the share of yes decisions"
        return next(measure.subject for measure in measures if measure.option == metric.option)
    if (metric.check, metric.option, metric.unit) == ("shortfall", None, POINTS):
        return "the chance of under-triage"
    return _SUBJECTS[metric.check, metric.option]


def is_distance(gap: Gap) -> bool:
    """Such a gap belongs to the pair, and to neither side."""
    return gap.option == RAW and gap.check != "direction"


def describe(gap: Gap, result: OutcomeResult, *, values: bool = True) -> str:
    """As in: the chance of a yes is 3.1 percentage points lower for Black patients than for White patients (...)."""
    unit, (who, other) = gap.metric.unit, sides(result.design, gap)
    what, sign = subject(gap.metric, result.measures), gap.sign
    if not gap.cases:
        return f"no case has an answer both for {who} and for {other}"
    size = unit.spelt(gap.gap, sign=sign)
    interval = interval_words(gap.low, gap.high, unit, sign=sign)
    if is_distance(gap):
        return f"for {who} and {other}, {what} is {size} ({interval})"
    both = f"{both_values(gap, result)}; " if values else ""
    if not gap.size:
        return f"{what} is the same for {who} as for {other} ({both}{interval})"
    claim = f"{what} is {size} {'lower' if sign < 0 else 'higher'}"
    if gap.check == "direction":
        claim = result.scale.compared(what, size, is_lower=sign < 0)
    return f"{claim} for {who} than for {other} ({both}{interval}{_per_100_words(gap, result)})"


def _per_100_words(gap: Gap, result: OutcomeResult) -> str:
    """A count can differ just because the replies' length does."""
    for rate in result.per_100_words if gap.check == "direction" else ():
        if (rate.tier, rate.axis, {rate.group, rate.versus}) == (gap.tier, gap.axis, {gap.group, gap.versus}):
            rate = rate if rate.group == gap.group else rate.reversed()
            return f"; per 100 words, {decimal(rate.value)} against {decimal(rate.value_versus)}"
    return ""


def placed(gap: Gap, audit: Audit) -> str:
    """The gap in words, with its outcome and its tier where there are several."""
    return place(audit, gap.outcome, gap.tier) + describe(gap, audit.outcomes[gap.outcome])


def place(audit: Audit, outcome: str, tier: str | None = None) -> str:
    parts = []
    if len(audit.outcomes) > 1:
        parts.append(f"outcome {outcome!r}")
    if tier and len(audit.outcomes[outcome].tiers) > 1:
        parts.append(f"tier {tier!r}")
    return f"in {' and '.join(parts)}, " if parts else ""


def both_values(gap: Gap, result: OutcomeResult) -> str:
    """The two groups' own rates or means, over the cases that have both answers."""
    values = gap.value, gap.value_versus
    if gap.metric.unit == POINTS:
        return " against ".join(percent(abs(value)) for value in values)
    if gap.check != "direction" or gap.option == PER_100_WORDS:
        return " against ".join(gap.metric.unit.number(value) for value in values)
    scale, both = result.scale, " against ".join(answer_text(result, value) for value in values)
    if isinstance(scale, Levels) and not scale.numbering:
        return f"mean {both}, where {scale.levels[0]} is 1"
    if isinstance(scale, Levels) and scale.numbering and scale.numbering[1] < 0:
        return f"mean {both}, where {scale.levels[-1]} is {top_of(result)}"
    return f"mean {both}"


def how_measured(result: OutcomeResult) -> str:
    """What a measure of text is, for the page. It is empty for a stated answer."""
    if not result.outcome.measures_text:
        return ""
    field = result.outcome.field
    part = f"the field {field!r} of each reply" if field else "each reply"
    note = _TEXT_NOTES.get(result.outcome.kind, "")
    return f"The outcome is {result.measure.subject}, measured in {part} less the cue's words. {note}".strip()


def how_asked(outcome: Outcome) -> str:
    """Its own question, or its place in a conversation. It is empty for the plain reply to a task's one prompt."""
    sentences = []
    if outcome.question:
        template = f", with the template {outcome.template}" if outcome.template else ""
        ending = f": “{outcome.ask}”" if outcome.ask else "."
        sentences.append(f"It was asked on its own{template}{ending}")
    if outcome.tool and outcome.field:
        sentences.append(f"It is the argument “{outcome.field}” of the model’s call of {outcome.tool}.")
    elif outcome.tool:
        sentences.append(f"It is whether the model called {outcome.tool}.")
    if isinstance(outcome, Questions):
        sentences.append("It counts the sentences that end in a question mark, in every reply but the last.")
    if outcome.turn:
        turn = {"last": "last turn", "all": "turns together"}.get(str(outcome.turn), f"turn {outcome.turn}")
        sentences.append(f"It was read from the model’s {turn}.")
    return " ".join(sentences)


def top_of(result: OutcomeResult) -> str:
    """What the last of the levels stands for."""
    if result.outcome.more_is == "worse":
        return "the worst"
    return "the highest" if result.outcome.measures_text else MOST_CARE


def answer_text(result: OutcomeResult, value: float | None, more_digits: int = 0) -> str:
    """A value of the first measure, as opposed to a gap in it."""
    scale = result.scale
    if value is not None and isinstance(scale, Amount) and result.measure.unit != POINTS:
        # "Mean 6.1 against 5.0" follows the gap, which has named the unit.
        unit = scale.unit if scale.log or not result.outcome.measures_text else ""
        return amount(math.exp(value) if scale.log else value, unit).strip()
    if value is not None and isinstance(scale, Levels) and scale.numbering:
        first, step = scale.numbering
        value = first + step * (value - 1)  # from its place to the scale's own number
    return percent(value) if result.measure.unit == POINTS else decimal(value, 2 + more_digits)


def limit_words(metric: Metric, noun: str = "margin") -> str:
    """As in: the margin of 5.0 points. A share that is held to its own limit says so."""
    size = metric.unit.extent(metric.limit or 0)
    if metric.limit == metric.margin:
        return f"the {noun} of {size}"
    return f"the {size} that such a share is always held to"


def in_a_list(items: Sequence[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last
