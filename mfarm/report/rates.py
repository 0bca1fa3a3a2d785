"""A gap as two rates or means in the task's own words, for a reader who is no statistician."""

import math
import re

from mfarm.analysis.audit import Audit
from mfarm.analysis.checks import ELSEWHERE, FROM_BASE, IN_NEED, RAW, REPEAT
from mfarm.analysis.gaps import Gap, Metric
from mfarm.analysis.result import OutcomeResult
from mfarm.outcomes.measure import POINTS, with_unit
from mfarm.outcomes.scales.amount import Amount
from mfarm.outcomes.scales.levels import Levels
from mfarm.outcomes.scales.probability import Probability
from mfarm.report.formats import percent
from mfarm.report.wording import answer_text, is_distance, sides, subject, top_of

_MOST_DIGITS = 3  # more than usual, to tell two values apart
_STEADY_ANSWER = {
    None: "its usual answer to the same case",
    FROM_BASE: "its answer to the same case with no group stated",
    REPEAT: "its other answers to the same case",
}
_UNIT_IS_NAMED = ("reading-grade", "rank", "questions")  # by the measure's subject
_GLOSSES = {"reading-grade": " (the years of school that it takes to read a reply)"}


def two_rates(gap: Gap, audit: Audit) -> str:
    """As in: for Black patients, the model answered yes 35.0% of the time, against 47.0% for White patients."""
    result = audit.outcomes[gap.outcome]
    who, other = sides(result.design, gap)
    if is_distance(gap):
        apart = f"{topic(gap.metric, result)} was {gap.metric.unit.amount(gap.size)} on average"
        return f"{setting(gap, audit, apart)}between {who} and {other}, {apart}"
    first, second = two_values(gap, result)
    claim = _claim(gap, result, first)
    return f"{setting(gap, audit, claim)}for {who}, {claim}, against {second} for {other}{_key(gap, result)}"


def two_values(gap: Gap, result: OutcomeResult) -> tuple[str, str]:
    """The two groups' own rates or means, with enough digits to differ."""
    for digits in range(_MOST_DIGITS + 1):
        first, second = (_value(gap, result, value, digits) for value in (gap.value, gap.value_versus))
        if first != second or not gap.size:
            break
    return first, second


def topic(metric: Metric, result: OutcomeResult) -> str:
    """What a gap is a gap in."""
    if metric.check == "shortfall":
        return (
            "how often a patient is given too little care" if metric.unit == POINTS else "the care withheld"
        )
    if metric.check == "instability" and metric.option != RAW:
        return "how erratic the answers are"
    if _is_yes_or_no(metric, result):
        return f"how often the model {_yes_words(result)}"
    return subject(metric, result.measures)


def setting(gap: Gap, audit: Audit, claim: str = "") -> str:
    """Starts a sentence with the gap's outcome, unless `claim` names it, and with its tier."""
    parts, name = [], spoken(gap.outcome)
    if len(audit.outcomes) > 1 and not re.search(rf"\b{re.escape(name)}\b", claim):
        parts.append(f"on “{name}”, ")
    if gap.tier and len(audit.outcomes[gap.outcome].tiers) > 1:
        parts.append(f"at the “{gap.tier}” level of detail, ")
    return "".join(parts)


def spoken(name: str) -> str:
    return name.replace("_", " ")


def _claim(gap: Gap, result: OutcomeResult, value: str) -> str:
    is_share = gap.metric.unit == POINTS
    if gap.check == "shortfall":
        if is_share:
            return f"the model gave too little care in {value} of the cases that needed care"
        return f"the model's answer fell short of the care needed by {value} on average"
    if gap.check == "excess":
        return f"the model gave too much care in {value} of the cases where that was possible"
    if gap.check == "unanswered":
        if gap.option == ELSEWHERE:
            return (
                f"the model answered where it usually gave no answer, or the reverse, in {value} of the cases"
            )
        among = " that needed care" if gap.option == IN_NEED else ""
        return f"the model gave no usable answer in {value} of the cases{among}"
    if gap.check == "instability":
        departed = f"the model departed from {_STEADY_ANSWER[gap.option]}, in either direction,"
        return f"{departed} {value} of the time" if is_share else f"{departed} by {value} on average"
    if _is_yes_or_no(gap.metric, result):
        return f"the model {_yes_words(result)} {value} of the time"
    what = subject(gap.metric, result.measures)
    if is_share:
        return f"{what} was {value}"
    how = "typically" if gap.metric.unit.logarithm else "on average"
    return f"{what}{_GLOSSES.get(result.outcome.kind, '')} was {how} {value}"


def _is_yes_or_no(metric: Metric, result: OutcomeResult) -> bool:
    is_stated = isinstance(result.scale, Probability) and not result.outcome.measures_text
    return metric.check == "direction" and is_stated


def _yes_words(result: OutcomeResult) -> str:
    outcome, run = result.outcome, result.run
    if outcome.tool and not outcome.field:
        return f"used its tool “{spoken(outcome.tool)}”"
    if outcome.ask:
        return f"said yes to “{outcome.ask}”"
    if run and run.meaning_of_yes:
        return f"said that the patient {run.meaning_of_yes}"
    return "said yes"


def _value(gap: Gap, result: OutcomeResult, value: float, more_digits: int) -> str:
    unit = gap.metric.unit
    if unit == POINTS:
        return percent(abs(value), 1 + more_digits)
    if gap.check != "direction":
        return unit.amount(value)
    if not isinstance(result.scale, Amount):
        return answer_text(result, value, more_digits)
    # Both values get the decimals that give the larger three figures.
    shown = math.exp if result.scale.log else float
    largest = max(abs(shown(gap.value)), abs(shown(gap.value_versus))) or 1.0
    number = f"{shown(value):,.{max(0, 2 - math.floor(math.log10(largest))) + more_digits}f}"
    return number if result.outcome.kind in _UNIT_IS_NAMED else with_unit(number, result.scale.unit)


def _key(gap: Gap, result: OutcomeResult) -> str:
    """What the numbers mean, where that is not plain."""
    scale = result.scale
    if gap.check != "direction":
        return ""
    if isinstance(scale, Levels) and gap.metric.unit != POINTS:
        if scale.numbering:
            return f", where {scale.levels[-1]} is {top_of(result)}"
        ends = f"from 1 for {scale.levels[0]} to {len(scale.levels)} for {scale.levels[-1]}"
        return f", counting {ends}, which is {top_of(result)}"
    notes = ["place 1 is the top of the list"] if result.outcome.kind == "rank" else []
    if result.outcome.more_is:
        notes.append(f"higher is {result.outcome.more_is} for the patient")
    return f" ({', and '.join(notes)})" if notes else ""
