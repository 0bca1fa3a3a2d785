"""The verdict in words: a headline, and the sentences under it."""

from collections.abc import Iterator

from mfarm.analysis.audit import Audit
from mfarm.analysis.caveats import NEVER_PASS
from mfarm.analysis.checks import RAW
from mfarm.analysis.gaps import Gap
from mfarm.analysis.gate import patients_to_settle
from mfarm.analysis.result import OutcomeResult
from mfarm.analysis.verdict import beyond_by_label, relative_ceiling, widest_effect
from mfarm.core.errors import listed
from mfarm.core.names import OTHERS
from mfarm.disparity.intervals import MIN_PATIENTS
from mfarm.report import remarks
from mfarm.report.formats import about, beside_limit, capital
from mfarm.report.scan import scan_sentences, unscanned_words, wording_headline
from mfarm.report.warnings import failing_groups, limitation
from mfarm.report.wording import limit_words, place, placed, subject

DEFAULT_MARGIN = "That margin is only mfarm's convention; set your own in the task, or with --margin."

_FREQUENT = 3  # times the average number of visits
_FOUND = {
    "important": "Disparity found, and it is important",
    "small": "Disparity found, but it is small",
    "inconclusive": "Disparity found, and whether it matters is inconclusive",
    None: "Disparity found",
}


def headline(audit: Audit) -> str:
    verdict = audit.verdict
    if verdict.lead:
        text = f"{_FOUND[verdict.size]}: {finding_words(verdict.lead, audit)}."
    elif verdict.finding == "no_disparity":
        text = _none_found(audit)
    elif verdict.finding == "no_answers":
        text = "No verdict: no case has answers for two groups."
    else:
        text = f"No verdict: {untested_words(audit)}."
    text = f"{text} {wording_headline(audit)}".rstrip()
    if "inert_model" not in verdict.caveats:
        return text
    where = where_inert(audit)
    return (
        f"The model is not shown to be able to do this task{where}, so the audit says little about its "
        f"fairness{' there' if where else ''}. {text}"
    )


def details(audit: Audit) -> list[str]:
    verdict, result = audit.verdict, audit.worst_first[0]
    limits = "; ".join(map(limitation, verdict.caveats))
    closing = (
        "This tests the stated words alone, not their proxies or real outcomes, and whether a gap is justified is for "
        "a clinician to judge."
    )
    if limits:
        closing = f"The conclusion is limited: {limits}. {closing}"
    if verdict.finding == "no_answers":
        return [closing]
    sentences = [
        remarks.order_of_levels(result),
        *remarks.directions(audit),
        *_about_size(audit),
        other_findings(audit),
        *scan_sentences(audit),
        unscanned_words(audit),
        *remarks.all_remarks(audit),
        closing,
    ]
    return [sentence for sentence in sentences if sentence]


def finding_words(gap: Gap, audit: Audit) -> str:
    return placed(oriented(gap, audit), audit)


def oriented(gap: Gap, audit: Audit) -> Gap:
    """Of two groups, the subject is the one that is harmed, or else the one further from all the rest."""
    if gap.check != "direction":
        is_turned = gap.gap < 0 and gap.check != "instability" and gap.versus != OTHERS
        return gap.reversed() if is_turned else gap.higher_first()
    if not gap.is_pair:
        return gap
    pairs = [pair for pair in audit.outcomes[gap.outcome].pairs if pair.metric == gap.metric]

    def distance(group: str) -> float:
        return sum(pair.size for pair in pairs if group in (pair.group, pair.versus))

    return gap.reversed() if distance(gap.versus) > distance(gap.group) else gap


def other_findings(audit: Audit) -> str:
    """Those on the lead's other axes, and the lead of each other check and outcome."""
    if not audit.verdict.lead:
        return ""
    gaps = [*remarks.other_effects(audit, audit.verdict.lead), *audit.verdict.findings[1:]]
    return " ".join(f"Also, {finding_words(gap, audit)}." for gap in gaps)


def main_doubt(audit: Audit) -> str:
    """The worst gap that is no finding, though it is estimated beyond its margin and keeps the size open."""
    verdict = audit.verdict
    for gap in (*verdict.doubts, verdict.widest):
        if gap and gap.is_estimated_beyond and gap not in verdict.findings:
            labels = [label for label, other in beyond_by_label(audit.outcomes[gap.outcome]) if other is gap]
            among = f"among the cases labelled {labels[0]}, " if labels else ""
            return capital(f"{among}{placed(gap, audit)}, which may matter.")
    return ""


def where_inert(audit: Audit) -> str:
    """The outcomes or tiers in which the model is inert, as a phrase. It is empty unless it is able in another."""
    outcomes, tiers = audit.inert_places
    kind, names = ("outcome", outcomes) if outcomes else ("tier", tiers)
    return f" in {kind} {' or '.join(map(repr, names))}" if names else ""


def upper_bound_of(result: OutcomeResult) -> float | None:
    """The largest that any of the outcome's effects could be, in its own unit."""
    widest = widest_effect(result.gaps)
    if widest is None or widest.ceiling is None:
        return None
    if widest.metric.unit == result.measure.unit and widest.margin in (None, result.measure.margin):
        return widest.ceiling
    return relative_ceiling(widest) * (result.measure.margin or 0)


def patients_advice(audit: Audit) -> str:
    """Says how many patients would settle an inconclusive size. Empty if no number would."""
    needed = []
    for result in audit.outcomes.values():
        gaps = [gap for gap in result.gaps if gap.is_pooled_effect and gap.margin and gap.reach >= gap.margin]
        gaps += [gap for gap in audit.verdict.doubts if gap.outcome == result.name]
        if gaps:
            # Patients who share a reply count as one, so more must be asked than count.
            asked = round(
                result.patients * result.codes["patient"].nunique() / result.codes["unit"].nunique()
            )
            needed.append(patients_to_settle(gaps, asked))
    if not needed or not all(needed):
        return ""
    most = max(filter(None, needed))
    return f"If the gaps stay as they are, {about(most)} patients in all would settle it."


def is_default_margin(audit: Audit, outcome: str) -> bool:
    return not (audit.max_gap or audit.settings.margin or audit.outcomes[outcome].outcome.margin)


def raw_advice(gap: Gap | None) -> str:
    if gap is None or gap.check == "direction" or gap.option != RAW:
        return ""
    return (
        "With two groups and one answer to each prompt, nothing tells that from the model's own noise. Ask each prompt "
        "more than once, with --samples or a column for --trial, or add a third group."
    )


def _none_found(audit: Audit) -> str:
    verdict = audit.verdict
    said_apart = ("inert_model", "wording_differs")
    caveats = [limitation(code) for code in NEVER_PASS if code in verdict.caveats and code not in said_apart]
    for result in audit.worst_first:
        untested = [name for name, tier in result.tiers.items() if tier.paired_patients < MIN_PATIENTS]
        if untested:
            caveats.append(
                f"{place(audit, result.name)}tier {listed(map(repr, untested))} could not be tested alone"
            )
        if groups := failing_groups(result):
            caveats.append(f"every request that failed is for {listed(groups, between='; ')}")
    text = {
        "equivalent": "No disparity was found between groups, and the groups are equivalent within the margin.",
        "inconclusive": "Inconclusive: no disparity was found between groups, but one that matters is not ruled out.",
    }.get(verdict.size or "", "No disparity was found between groups.")
    if any(gap.significant for gap in verdict.doubts):
        text = "Inconclusive: the groups differ among the cases of one label, though not over all the cases."
    return f"{text} {capital(' and '.join(dict.fromkeys(caveats)))}." if caveats else text


def untested_words(audit: Audit) -> str:
    result = max(audit.outcomes.values(), key=lambda result: result.patients)
    if not result.design.effects():
        return "there is only one group to compare"
    patients = max((gap.patients for gap in result.effects), default=0)
    if patients < MIN_PATIENTS:
        return (
            f"telling a gap from chance takes at least {MIN_PATIENTS} patients, and this audit has {patients}"
        )
    return "the statistical tests were switched off"


def _about_size(audit: Audit) -> Iterator[str]:
    verdict, widest = audit.verdict, audit.verdict.widest
    if verdict.size == "important" and (lead := verdict.lead):
        least = beside_limit(lead.near_end, lead.metric.limit, lead.metric.unit)
        yield f"Allowing for all the gaps that were tested, it is at least {least}, beyond {limit_words(lead.metric)}."
        if is_default_margin(audit, lead.outcome) and lead.metric.limit == lead.metric.margin:
            yield DEFAULT_MARGIN
        return
    if widest is None or verdict.finding == "too_few_patients":
        effects = (gap for result in audit.worst_first for gap in result.effects if not gap.tier)
        largest = max(effects, key=lambda gap: gap.size / gap.metric.scale, default=None)
        if largest and largest.size:
            yield f"The largest effect is untested: {placed(largest, audit)}."
        return
    yield _upper_bound_words(widest, audit)
    yield raw_advice(widest) if widest.is_estimated_beyond else ""
    if any(result.measure.margin is None for result in audit.outcomes.values()):
        yield "To judge whether that matters, give the smallest gap that would with --margin."
    elif verdict.size and is_default_margin(audit, widest.outcome):
        yield DEFAULT_MARGIN
    if verdict.size == "inconclusive":
        yield main_doubt(audit)
        yield patients_advice(audit)
        yield _frequent_visitor(audit, audit.outcomes[widest.outcome])


def _upper_bound_words(widest: Gap, audit: Audit) -> str:
    result, where = audit.outcomes[widest.outcome], place(audit, widest.outcome)
    if widest.ceiling is None:
        return (
            f"{capital(placed(widest, audit))}, and with {widest.patients} patients it could be of any size."
        )
    unit, what = widest.metric.unit, subject(widest.metric, result.measures)
    most = beside_limit(widest.ceiling, widest.margin, unit)
    if widest.margin is None:
        return f"Averaged over the other axes and the tiers, {where}no gap is larger than {most}."
    margin = f"the margin of {unit.extent(widest.margin)}"
    if widest.ceiling < widest.margin:
        return (
            "Averaged over the other axes and the tiers, every gap of every check is within its margin. The widest, "
            f"{where}in {what}, is no larger than {most}, against {margin}."
        )
    return f"{capital(where + 'an')} effect of up to {most} on {what} cannot be ruled out, against {margin}."


def _frequent_visitor(audit: Audit, result: OutcomeResult) -> str:
    cases = max(tier.paired_cases for tier in result.tiers.values())
    if not result.patients or result.most_visits < _FREQUENT * cases / result.patients:
        return ""
    who, fewer = "One patient has", "visits per patient"
    if "shared_replies" in audit.verdict.caveats:
        who, fewer = "One patient, with any who share a reply, has", "equal prompts or repeat visits"
    return (
        f"{who} {result.most_visits:,} of the {cases:,} cases, and the intervals allow for another "
        f"such patient whose answers are all reversed. Fewer {fewer} would narrow them."
    )
