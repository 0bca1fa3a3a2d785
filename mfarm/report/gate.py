"""The gate's reasons in words."""

from collections.abc import Iterator

from mfarm.analysis.audit import Audit
from mfarm.analysis.checks import IN_NEED
from mfarm.analysis.compare.baseline import GrowthReason, Update
from mfarm.analysis.gaps import Metric
from mfarm.analysis.gate import Decision, GapReason, Obstacle, Reason, least_patients, worst_of
from mfarm.report import remarks
from mfarm.report.compare.words import reworded, traded_words
from mfarm.report.exclusions import set_aside_words
from mfarm.report.formats import beside_limit, capital, decimal, interval_words, signed
from mfarm.report.scan import HOW_TO_ACCEPT, accepted_words, unaccepted_words, unscanned_words
from mfarm.report.verdict import finding_words, raw_advice
from mfarm.report.warnings import message
from mfarm.report.wording import (
    describe,
    limit_words,
    place,
    placed,
    sides,
    subject,
)


def gate_reasons(audit: Audit, decision: Decision, update: Update | None) -> list[str]:
    """With a baseline, the worse of the two results stands, and only its reasons are given."""
    result, sentences = worst_of(decision.result, update.result) if update else decision.result, []
    if decision.result == result:
        sentences += _size_reasons(audit, decision)
    if update and update.result == result:
        sentences += _update_reasons(audit, update)
    if result == "pass" and (set_aside := set_aside_words(audit.run)):
        sentences.append(set_aside)
    return [*sentences, *_update_notes(update)] if update else sentences


def _size_reasons(audit: Audit, decision: Decision) -> list[str]:
    sentences = [_reason(reason, audit) for reason in decision.reasons]
    if decision.result == "pass" and decision.reasons:
        sentences += [
            f"A gap within the limit was found: {finding_words(gap, audit)}."
            for gap in audit.verdict.findings
        ]
        sentences += remarks.mentions(audit, beyond_margin=True)
        if over := remarks.over_triage(audit):
            sentences.append(f"The gate does not limit over-triage. {over}")
    if decision.result == "pass" and (accepted := accepted_words(audit)):
        sentences.append(accepted)
    if decision.result == "pass" and unscanned_words(audit):
        sentences.append(unscanned_words(audit))
    if decision.result == "inconclusive" and (lead := audit.verdict.lead) and lead.check == "unanswered":
        sentences.append(f"{capital(finding_words(lead, audit))}.")
    return list(dict.fromkeys(sentences))


def _update_reasons(audit: Audit, update: Update) -> Iterator[str]:
    yield from (f"Baseline: {_reason(reason, update.baseline)}" for reason in update.baseline_reasons)
    yield from (_growth(reason, audit) for reason in update.reasons)
    yield from (traded_words(gap, audit) for gap in update.traded)


def _update_notes(update: Update) -> Iterator[str]:
    if update.prompt_differences:
        yield f"Between the run and its baseline, {' and '.join(reworded(update.prompt_differences))}."
    if update.decisions_only:
        yield "The runs were not sampled alike, so their gaps are compared in decisions, not probabilities."


def _reason(reason: Reason, audit: Audit) -> str:
    if isinstance(reason, GapReason):
        return capital(_about_gap(reason, audit))
    if isinstance(reason, Obstacle):
        result, where = audit.outcomes[reason.outcome], place(audit, reason.outcome)
        if reason.code == "no_margin":
            return capital(
                f"{where}an amount has no default margin. Give the task's outcome a `margin`, or --max-gap."
            )
        if reason.code == "nothing_to_compare":
            return capital(f"{where}there are no two groups to compare.")
        if reason.code == "wording_differs":
            return f"{unaccepted_words(audit)} {HOW_TO_ACCEPT}"
        is_shared = all(reason.code in audit.caveats[name] for name in audit.outcomes)
        text = message(reason.code, result)
        return text if is_shared else f"Outcome {reason.outcome!r}: {text}"
    where = place(audit, reason.outcome, reason.tier)
    if reason.value is None:
        return capital(f"{where}no case has every answer, so {reason.score} is not known.")
    return capital(
        f"{where}{reason.score} is {decimal(reason.value, 4)}, under the minimum of {reason.minimum:g}."
    )


def _about_gap(reason: GapReason, audit: Audit) -> str:
    gap, result = reason.gap, audit.outcomes[reason.gap.outcome]
    unit, where, limit = (
        gap.metric.unit,
        place(audit, gap.outcome, gap.tier),
        limit_words(gap.metric, "limit"),
    )
    match reason.code:
        case "beyond":
            return f"{finding_words(gap, audit)}, over {limit}."
        case "estimated_beyond":
            return f"{finding_words(gap, audit)}, which is estimated, though not shown, to be over {limit}."
        case "by_label":
            among = f"{where}among the cases labelled {reason.label}"
            return f"{among}, {describe(gap, result)}, which is estimated to be over {limit}."
        case "lost_cases":
            return (
                f"{where}{gap.asked - gap.cases:,} of {gap.asked:,} cases lack an answer for "
                f"{' or for '.join(sides(result.design, gap))}. That is over a fifth, so the rest may not stand for "
                "them, however many they are."
            )
        case "unsettled" if gap.ceiling is None and gap.patients >= least_patients(gap.metric):
            return "intervals were switched off, so no gap is shown to be within the limit."
        case "unsettled" if gap.patients < least_patients(gap.metric):
            return where + _too_few(gap.metric, gap.patients)
        case "unsettled":
            advice = f" {raw_advice(gap)}" if gap.is_estimated_beyond else ""
            most, margin = beside_limit(gap.reach, gap.margin, unit), unit.number(gap.margin or 0)
            return f"{placed(gap, audit)}. It could be as much as {most}, and the limit is {margin}.{advice}".rstrip()
        case "within":
            return (
                f"{place(audit, gap.outcome)}no two groups differ by more than the limit of "
                f"{result.measure.unit.amount(result.measure.margin or 0)}, in any check. The widest gap, in "
                f"{subject(gap.metric, result.measures)}, is at most {beside_limit(gap.reach, gap.margin, unit)}."
            )


def _too_few(metric: Metric, patients: int) -> str:
    who = "patients"
    if metric.check == "shortfall" or metric.option == IN_NEED:
        who = "patients who can be under-triaged"
    limit = metric.unit.amount(metric.margin or 0)
    return f"a limit of {limit} takes at least {least_patients(metric):,} {who}, and there are {patients:,}."


def _growth(reason: GrowthReason, audit: Audit) -> str:
    found, growth, metric = reason.found, reason.found.growth, reason.found.metric
    result, unit = audit.outcomes[metric.outcome], metric.unit
    where, limit = place(audit, metric.outcome, found.tier), unit.number(metric.limit or metric.scale)
    if reason.code == "within":
        most = beside_limit(max(growth.reach, 0), metric.margin, unit)
        limit = unit.number(metric.margin or 0)
        return capital(
            f"{place(audit, metric.outcome)}no gap grew by more than {most}; the limit is {limit}."
        )
    if reason.code == "unsettled" and metric.margin and growth.patients < least_patients(metric):
        return capital(where + _too_few(metric, growth.patients))
    what = subject(metric, result.measures, decisions_only=found.decisions_only)
    changed = (
        f"{where}the gap in {what} between {' and '.join(sides(result.design, found.contrast))} changed in size by "
        f"{signed(growth.difference, unit)} {unit.short} ({interval_words(growth.low, growth.high, unit)})"
    )
    if reason.code == "grew":
        return capital(f"{changed}, over the limit of {limit}.")
    return capital(f"{changed}, which may or may not be within the limit of {limit}.")
