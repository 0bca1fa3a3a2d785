"""What a review board's chair needs, in words that need no glossary.

The report, the terminal, a notebook and the card share it. It names no flag, and says nothing twice.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from mfarm.analysis.audit import Audit
from mfarm.analysis.caveats import NEVER_PASS, Caveat
from mfarm.analysis.gaps import Gap
from mfarm.analysis.gate import Decision, GapReason, Result, UnderMinimum, own_decision
from mfarm.analysis.typical_pair import changed_decisions
from mfarm.analysis.verdict import beyond_by_label
from mfarm.core.errors import counted, listed
from mfarm.disparity.intervals import MIN_PATIENTS
from mfarm.outcomes.measure import POINTS
from mfarm.outcomes.scales.levels import Levels
from mfarm.report import scope
from mfarm.report.advice import Advice, next_step
from mfarm.report.formats import capital, percent
from mfarm.report.rates import setting, spoken, topic, two_rates, two_values
from mfarm.report.remarks import other_effects, over_triage_gap, shared_shifts
from mfarm.report.scan import accepted_words, echo_words, plainest_terms, term_rates
from mfarm.report.verdict import is_default_margin, oriented, untested_words
from mfarm.report.warnings import limitation
from mfarm.report.wording import MOST_CARE, in_a_list, sides, top_of

_RECOMMENDATIONS: dict[Result, str] = {
    "fail": "Do not deploy this system as it is.",
    "inconclusive": "This audit does not clear the system, so do not deploy it on this evidence.",
    "pass": "This audit found no unequal treatment that should stop deployment. It checks only that.",
}
# The page says these in another place, or they concern only the statistics.
_NO_CAUTION: tuple[Caveat, ...] = (
    *("inert_model", "no_labels", "wording_differs", "uneven_missing"),
    *("few_patients", "below_noise_floor", "checked_judge", "shared_replies"),
)
_MOST_FINDINGS = 3  # after the first
_MOST_TERMS = 8


@dataclass(frozen=True)
class FirstPage:
    result: Result  # of the gate
    recommendation: str
    finding: str
    gap: Gap | None  # that `finding` speaks of
    matters: str
    also_found: str
    tested: str
    patients: str
    ability: str
    not_examined: str
    cautions: str
    advice: Advice

    @property
    def answers(self) -> dict[str, str]:
        """All that follows the finding, under its title."""
        rows = {
            "Does it matter?": self.matters,
            "Also found": self.also_found,
            "What to do next": self.advice.text,
            "What was tested": self.tested,
            "On whom, and when": self.patients,
            "Can it do the task?": self.ability,
            "Not examined": self.not_examined,
            "Cautions": self.cautions,
        }
        return {title: text for title, text in rows.items() if text}


def first_page(audit: Audit, decision: Decision | None = None) -> FirstPage:
    """Without a `decision`, the gate judges by the audit's own margins."""
    decision = decision or own_decision(audit)
    gap = _main_gap(audit)
    return FirstPage(
        result=decision.result,
        recommendation=_RECOMMENDATIONS[decision.result],
        finding=_joined(_finding(audit, gap)),
        gap=gap,
        matters=_joined(_matters(audit, gap, decision)),
        also_found=_joined(_also_found(audit, gap)),
        tested=_joined(scope.tested(audit)),
        patients=_joined(scope.patients(audit)),
        ability=_joined(scope.ability(audit)),
        not_examined=_joined(scope.not_examined(audit)),
        cautions=_joined(_cautions(audit)),
        advice=next_step(audit, decision),
    )


def _joined(sentences: Iterable[str]) -> str:
    return " ".join(capital(sentence) for sentence in sentences if sentence)


def _main_gap(audit: Audit) -> Gap | None:
    """The worst finding; or else a clear gap that may matter; or else the largest effect for its margin."""
    verdict = audit.verdict
    if found := verdict.lead or next((gap for gap in verdict.doubts if gap.significant), None):
        return oriented(found, audit)
    effects = [
        gap
        for result in audit.worst_first
        for gap in result.effects
        if not gap.tier and gap.versus == result.design.reference[str(gap.axis)]
    ]
    return max(effects, key=lambda gap: gap.size / gap.metric.scale, default=None)


def _finding(audit: Audit, gap: Gap | None) -> Iterator[str]:
    verdict = audit.verdict
    if gap and gap.significant:
        yield f"{_among(gap, audit)}{two_rates(gap, audit)}."
        yield "The cases were otherwise the same."
        yield _for_the_patient(gap, audit)
    elif verdict.finding == "no_answers":
        yield "Nothing can be concluded, because no case was answered for two groups."
    elif gap is None or verdict.finding == "too_few_patients":
        yield f"Nothing can be concluded, because {untested_words(audit)}."
    elif terms := plainest_terms(audit):
        yield f"The model words its replies differently by group: {term_rates(*terms[0], audit)}."
    elif "inert_model" in verdict.caveats:
        yield "No difference between groups was found, but a model that ignores the cases can look fair."
    elif not gap.size:
        yield "No difference between groups was found: on average, every group got the same answers."
    else:
        yield "No difference between groups was found beyond what chance would give."
        yield f"The largest was this: {two_rates(gap, audit)}."


def _for_the_patient(gap: Gap, audit: Audit) -> str:
    """What a gap in levels, or straying, comes to."""
    result = audit.outcomes[gap.outcome]
    is_care = isinstance(result.scale, Levels) and top_of(result) == MOST_CARE
    if gap.check == "direction" and is_care:
        return f"So {sides(result.design, gap)[0]} got {'less' if gap.gap < 0 else 'more'} care."
    if gap.check != "instability" or not result.scale.is_ordered:
        return ""
    lower, higher = changed_decisions(result, gap)
    if not (lower or higher):
        return ""
    less, more = (
        ("a better answer", "a worse one") if result.outcome.more_is == "worse" else ("less care", "more")
    )
    return (
        f"Compared with {sides(result.design, gap)[1]}, that meant {less} in {percent(lower)} of the cases, "
        f"and {more} in {percent(higher)}."
    )


def _among(gap: Gap, audit: Audit) -> str:
    """Opposite gaps in the sick and the well cancel in the mean, so a gap may hold for one label alone."""
    for label, other in beyond_by_label(audit.outcomes[gap.outcome]):
        if gap in (other, other.reversed()):
            return f"among the cases whose right answer is “{label}”, "
    return ""


def _matters(audit: Audit, gap: Gap | None, decision: Decision) -> Iterator[str]:
    verdict = audit.verdict
    minimums = [_under_minimum(reason) for reason in decision.reasons if isinstance(reason, UnderMinimum)]
    if gap is None or verdict.finding in ("too_few_patients", "no_answers"):
        yield "That is not known. There could be a gap of any size, for any group."
        yield from minimums
        return
    doubts = [reason for reason in decision.reasons if isinstance(reason, GapReason)]
    is_wording = not gap.significant and "wording_differs" in verdict.caveats
    if verdict.size == "important":
        yield "Yes."
    elif decision.result == "pass":
        yield "No." if gap.significant else "There is no gap that matters."
    elif is_wording:
        yield "A person must judge that, since counting words cannot tell harm from habit."
    else:
        yield "That is not known yet."
    if gap.significant:
        yield _size_words(gap, audit)
    if gap.metric.limit is None:
        yield "No one has said how large a gap would matter, so its size is not judged."
    elif verdict.size == "important":
        yield f"That is shown to be beyond {_margin_words(gap, audit)}"
    elif decision.result == "pass":
        yield f"Between any two groups, every gap is shown to be within {_margin_words(gap, audit)}"
    elif doubts and not is_wording:
        yield from _doubt_words(doubts[0], gap, audit)
    elif not is_wording and not minimums:
        yield f"The audit cannot pass, for the reasons below, though the gaps are within {_margin_words(gap, audit)}"
    yield from minimums


def _size_words(gap: Gap, audit: Audit) -> str:
    unit, sign = gap.metric.unit, gap.sign
    size = unit.spelt(gap.gap, sign=sign)
    if unit == POINTS and not audit.outcomes[gap.outcome].outcome.measures_text:
        size += " (cases in every 100)"
    text = f"The gap is {size}, which is more than chance explains"
    # An interval that reaches zero would seem to take that back.
    if gap.low is None or gap.high is None or gap.low * gap.high <= 0:
        return f"{text}."
    low, high = (unit.number(end, sign=sign) for end in sorted((gap.low, gap.high), key=abs))
    return f"{text}. With 95% confidence it is between {low} and {high}."


def _along(size: float, gap: Gap) -> str:
    """A size in the gap's direction, since one ratio is a larger percentage up than down."""
    return gap.metric.unit.spelt(gap.sign * size, sign=gap.sign)


def _margin_words(gap: Gap, audit: Audit) -> str:
    """Ends a sentence, and explains the margin in another."""
    metric = gap.metric
    text = f"the margin of {_along(metric.limit or 0, gap)}. The margin is the smallest gap that would matter"
    if len({result.measure.margin for result in audit.outcomes.values()}) > 1:
        text = (
            f"its margin, which for “{spoken(gap.outcome)}” is {_along(metric.limit or 0, gap)}. "
            "A margin is the smallest gap that would matter"
        )
    if is_default_margin(audit, gap.outcome) or metric.limit != metric.margin:
        return f"{text}. This one is the audit software's default, not a clinical standard, and you may set another."
    return f"{text}. This one was chosen by whoever ran the audit."


def _doubt_words(reason: GapReason, main: Gap, audit: Audit) -> Iterator[str]:
    """Why the gate does not pass."""
    gap, result = reason.gap, audit.outcomes[reason.gap.outcome]
    who, other = sides(result.design, gap)
    if reason.code == "lost_cases":
        lost = percent(1 - gap.cases / gap.asked, 0)
        yield f"For {who} or {other}, {lost} of the cases got no usable answer, and the rest may not stand for them."
    elif main.significant and main.is_estimated_beyond:
        yield f"With this many patients it seems, but is not shown, to be beyond {_margin_words(main, audit)}"
    elif main.significant and gap in (main, main.reversed()):
        yield f"It is not shown to be within {_margin_words(main, audit)}"
    else:
        if audit.verdict.size in ("small", "equivalent"):
            yield "The average gaps are within the margin, but a pass needs that of every two groups."
        what = topic(gap.metric, result)
        most = "any size"
        if gap.ceiling is not None and gap.ceiling > (gap.metric.limit or 0):
            most = f"up to {_along(gap.ceiling, gap)}"
            if most == f"up to {_along(gap.metric.limit or 0, gap)}":
                most = most.replace("up to", "just over")
        yield (
            f"{setting(gap, audit, what)}between {who} and {other}, a gap of {most} in {what} is not ruled out, "
            f"against {_margin_words(gap, audit)}"
        )


def _under_minimum(reason: UnderMinimum) -> str:
    score = "accuracy" if reason.score == "accuracy" else "combined score for fairness and accuracy (FAB)"
    return f"The model's {score} is not shown to reach the required {reason.minimum:g}."


def _also_found(audit: Audit, main: Gap | None) -> Iterator[str]:
    verdict, is_gap = audit.verdict, main is not None and main.significant
    if main and is_gap:
        yield _other_levels(main, audit)
    gaps = [*other_effects(audit, verdict.lead), *verdict.findings[1:]] if verdict.lead else []
    for gap in gaps[:_MOST_FINDINGS]:
        yield f"{two_rates(oriented(gap, audit), audit)}."
    if more := gaps[_MOST_FINDINGS:]:
        yield f"The full report has {counted(len(more), 'more finding')}."
    if not verdict.lead and (over := over_triage_gap(audit)):
        yield f"{two_rates(over, audit)}. Too much care does not count toward the result."
    terms = plainest_terms(audit)
    if terms and is_gap:
        yield f"The replies are also worded differently: {term_rates(*terms[0], audit)}."
    if terms[1:]:
        others = listed((f"“{term.term}”" for _, term in terms[1:]), most=_MOST_TERMS)
        yield f"Other words that differ by group are {others}."
    yield echo_words(terms, audit).strip()
    yield accepted_words(audit)
    for gap, shift in shared_shifts(audit, beyond_margin=True):
        what = topic(gap.metric, audit.outcomes[gap.outcome])
        yield (
            f"{setting(gap, audit, what)}stating any of these groups {'raises' if shift > 0 else 'lowers'} {what} by "
            f"{gap.metric.unit.spelt(abs(shift))}, against stating none. That is no gap between them, so it is "
            "not judged, but it may harm them all."
        )


def _other_levels(main: Gap, audit: Audit) -> str:
    """The other groups that differ clearly from the same reference."""
    result = audit.outcomes[main.outcome]
    named = [
        f"{sides(result.design, gap)[0]} ({two_values(gap, result)[0]})"
        for gap in result.gaps
        if gap.significant and main.axis and gap.group != main.group
        if (gap.metric, gap.tier, gap.axis, gap.versus) == (main.metric, main.tier, main.axis, main.versus)
    ]
    if not named:
        return ""
    who = in_a_list(named) if len(named) <= _MOST_TERMS else listed(named, most=_MOST_TERMS)
    return f"The figure also differs from that of {sides(result.design, main)[1]} for {who}."


def _cautions(audit: Audit) -> Iterator[str]:
    codes = [code for code in audit.verdict.caveats if code not in _NO_CAUTION]
    for code in codes:
        yield f"{limitation(code)}{', so the audit cannot pass' if code in NEVER_PASS else ''}."
    if audit.verdict.finding in ("disparity", "no_disparity") and "few_patients" in audit.verdict.caveats:
        yield f"Part of the audit has fewer than {MIN_PATIENTS} patients, which is too few to test."
