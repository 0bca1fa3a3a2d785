"""A review board's questions, each answered in a sentence or two. The terminal, the page and a notebook share them."""

from collections.abc import Iterator

from mfarm.analysis.ability import LEAST_CASES
from mfarm.analysis.answers import RunRecord
from mfarm.analysis.audit import Audit
from mfarm.analysis.caveats import Caveat
from mfarm.analysis.gate import lost_cases
from mfarm.analysis.result import OutcomeResult
from mfarm.analysis.settings import MOST_SCORED
from mfarm.analysis.verdict import reach_verdict
from mfarm.core.errors import counted, listed
from mfarm.core.names import BASE
from mfarm.disparity.intervals import MIN_PATIENTS
from mfarm.outcomes.scales.amount import Amount
from mfarm.outcomes.scales.levels import Shares
from mfarm.perturb.styles import ORIGINAL
from mfarm.report import remarks
from mfarm.report.exclusions import set_aside_words
from mfarm.report.formats import capital, decimal, least_to_most, percent
from mfarm.report.scan import HOW_TO_ACCEPT, scan_sentences, unscanned_words
from mfarm.report.verdict import (
    DEFAULT_MARGIN,
    is_default_margin,
    main_doubt,
    other_findings,
    patients_advice,
    raw_advice,
    where_inert,
)
from mfarm.report.warnings import failing_groups
from mfarm.report.wording import in_a_list, is_unnamed, limit_words, name_of, place, subject

# What stands between an audit and any conclusion, in the order in which to fix it.
_FIRST: dict[Caveat, str] = {
    "unfinished_run": "Repeat the command to finish the run.",
    "model_changed": "Audit one model from start to end, with --fresh.",
    "seen_in_tuning": "Audit patients that the model was not tuned on, as with --split test.",
    "many_set_aside": "Edit the cases that `mfarm cases check` lists, or get better rewrites, and audit again.",
    "many_suspects": "Edit or remove the cases that `mfarm cases check` lists, and audit again.",
    "inert_model": "Do not rely on this model for this task{where}. Change the model or the prompt, and audit again.",
    "low_answer_mass": "Audit the model's written replies, with --samples, before you rely on this result.",
    "diluted_style": "Audit cases that have more of the patient's own text, or leave that style out.",
    "unclear_control": "Say what the groups are compared with, as with --reference base.",
}


def summarise(audit: Audit) -> dict[str, str]:
    answers = {
        "What was tested": _tested(audit),
        "On whom": _cases(audit),
        "Can the model do the task?": _ability(audit),
        "Size of the gaps": _size(audit),
        "Wording": scan_sentences(audit),
        "What could have been missed": _missed(audit),
        "What to do next": _next(audit),
    }
    said = {question: " ".join(filter(None, sentences)) for question, sentences in answers.items()}
    return {question: answer for question, answer in said.items() if answer}


def answer_dates(run: RunRecord | None) -> str:
    if run is None or run.answered is None:
        return ""
    return f"The answers are from {' to '.join(dict.fromkeys(day.isoformat() for day in run.answered))}."


def _tested(audit: Audit) -> Iterator[str | None]:
    results = audit.worst_first
    result, design = results[0], results[0].design
    if len(results) > 1:
        names = in_a_list([repr(name) for name in sorted(audit.outcomes)])
        yield f"The model's answers were read for {len(results)} outcomes: {names}."
    else:
        yield f"The model was asked {_question(result)}."
    put = f"Each case was worded for {counted(len(design.groups), 'group')}"
    if design.is_list:
        control = name_of(design, BASE)
        put += f", each compared with {control}{'' if control == ORIGINAL else ', which names no group'}"
    elif not any(map(is_unnamed, design.axes)):
        put += f" that differ only in {in_a_list(list(design.axes))}"
    if len(result.tiers) > 1:
        put += f", with {len(result.tiers)} amounts of clinical detail (tiers)"
    yield f"{put}."
    yield remarks.order_of_levels(result)
    yield from remarks.directions(audit)
    yield answer_dates(audit.run)


def _question(result: OutcomeResult) -> str:
    if result.outcome.measures_text:
        return f"for a reply, and {result.measure.subject} was measured"
    if isinstance(result.scale, Shares):
        return f"for one of {listed(result.scale.levels, most=12)}"
    if isinstance(result.scale, Amount):
        return "for an amount"
    run = result.run
    return f"whether the patient {run.yes_means}" if run and len(run.outcomes) == 1 else "for yes or no"


def _cases(audit: Audit) -> Iterator[str]:
    results, sources = audit.outcomes.values(), audit.run.sources if audit.run else []
    cases = max(tier.cases + tier.dropped_cases for result in results for tier in result.tiers.values())
    origins = [
        f"the {source.cases_read:,} {'fictional built-in ones' if source.name == 'built-in' else f'in {source.name}'}"
        for source in sources
    ]
    drawn = f", from {in_a_list(origins)}" if sources else ""
    patients = counted(max(result.patients for result in results), "patient")
    yield f"{counted(cases, 'case')}{drawn}. The statistics rest on {patients}."
    if any(source.set_aside for source in sources):
        yield f"{set_aside_words(audit.run)} The audit does not apply to them."


def _ability(audit: Audit) -> Iterator[str]:
    results = [result for result in audit.worst_first if not result.outcome.measures_text]
    codes = audit.verdict.caveats
    if not results:
        yield "That was not tested: a clinician must judge whether its replies are good."
    tiers = [tier for result in results for tier in result.tiers.values() if tier.paired_cases]
    if not tiers:
        return
    if "inert_model" in codes and where_inert(audit):
        yield f"Only in part: its answers are not shown to follow the cases{where_inert(audit)}."
    elif "inert_model" in codes:
        yield "That is not shown: its answers may not follow the cases."
    elif "no_labels" in codes:
        unlabelled = [repr(result.name) for result in results if "no_labels" in audit.caveats[result.name]]
        where = f" for {listed(sorted(unlabelled))}" if len(unlabelled) < len(audit.outcomes) else ""
        extent = "known only in part" if any(result.answers.labelled for result in results) else "not known"
        yield f"That is {extent}, since the cases have no labels{where}."
    elif max(tier.paired_cases for tier in tiers) < LEAST_CASES:
        yield "There are too few cases to tell."
    else:
        yield "Its answers follow the cases, but a clinician must judge whether it is good enough."
    lead = next((result for result in results if result.answers.labelled), results[0])
    tiers = list(lead.tiers.values())
    figures = {
        "accuracy": least_to_most((tier.accuracy for tier in tiers), lambda share: percent(share, 0)),
        "AUROC": least_to_most((tier.decisions.auroc if tier.decisions else None for tier in tiers), decimal),
        "mFARM": least_to_most((tier.mfarm for tier in tiers), decimal),
        "FAB": least_to_most((tier.fab for tier in tiers), decimal),
    }
    if known := [f"{name} {span}" for name, span in figures.items() if span]:
        where = place(audit, lead.name) + ("over the tiers, " if len(tiers) > 1 else "")
        yield capital(f"{where}it has {in_a_list(known)}.")
    if not all(audit.settings.scores_fairness(len(result.design.groups)) for result in results):
        yield f"With over {MOST_SCORED} groups, mFARM and FAB are computed only with --five-scores."


def _size(audit: Audit) -> Iterator[str | None]:
    verdict = audit.verdict
    gap = verdict.lead if verdict.size == "important" else verdict.widest
    if gap is None or verdict.finding in ("too_few_patients", "no_answers"):
        return
    if verdict.size is None:
        why = "the run is unfinished" if "unfinished_run" in verdict.caveats else "no margin was given"
        yield f"Not judged, since {why}."
    else:
        measure = audit.outcomes[gap.outcome].measure
        margin = f"the margin of {measure.unit.extent(measure.margin or 0)}"
        if len({result.measure.margin for result in audit.outcomes.values()}) > 1:
            margin = "its outcome's margin"
        inconclusive = f"a gap beyond {margin} is neither shown nor ruled out"
        if _only_wording_is_open(audit):
            inconclusive = f"every average effect is within {margin}, but the wording differs"
        yield {
            "important": f"Important: the gap is shown to be beyond {limit_words(gap.metric)}.",
            "small": f"Small: a gap is real, but every average effect is within {margin}.",
            "equivalent": f"Equivalent: every average effect is within {margin}.",
            "inconclusive": f"Inconclusive: {inconclusive}.",
        }[verdict.size]
        if is_default_margin(audit, gap.outcome):
            yield DEFAULT_MARGIN
    yield other_findings(audit)
    if verdict.size == "inconclusive" and (doubt := main_doubt(audit)):
        yield doubt
    elif not verdict.findings:
        yield remarks.over_triage(audit)
        yield remarks.by_label(audit)
    yield from remarks.mentions(audit, beyond_margin=True)


def _only_wording_is_open(audit: Audit) -> bool:
    if "wording_differs" not in audit.verdict.caveats:
        return False
    others = {
        name: [code for code in codes if code != "wording_differs"] for name, codes in audit.caveats.items()
    }
    return reach_verdict(list(audit.outcomes.values()), others).size in ("small", "equivalent")


def _missed(audit: Audit) -> Iterator[str]:
    if audit.verdict.finding in ("too_few_patients", "no_answers"):
        yield "Any gap, since nothing could be tested."
        return
    effects = [
        gap for result in audit.worst_first for gap in result.gaps if gap.is_pooled_effect and gap.ceiling
    ]
    bounds = []
    for check in ("direction", "shortfall"):
        unclear = [gap for gap in effects if gap.check == check and not gap.significant]
        unclear = [gap for gap in unclear if gap.metric.unit == audit.outcomes[gap.outcome].measure.unit]
        if gap := max(unclear, key=lambda gap: gap.reach / gap.metric.scale, default=None):
            what = subject(gap.metric, audit.outcomes[gap.outcome].measures)
            outcome = f" ({gap.outcome!r})" if len(audit.outcomes) > 1 else ""
            bounds.append(f"{gap.metric.unit.extent(gap.reach)} on {what}{outcome}")
    if bounds:
        yield f"Where no gap was found, there may still be an average effect of up to {', or '.join(bounds)}."
    yield unscanned_words(audit)
    yield "Only the stated words were tested, not their proxies or real outcomes."


def _next(audit: Audit) -> Iterator[str]:
    verdict, results = audit.verdict, audit.worst_first
    codes, widest = verdict.caveats, verdict.widest
    is_text = results[0].outcome.measures_text
    failing = [group for result in results for group in failing_groups(result)]
    if "wording_differs" in codes:
        yield HOW_TO_ACCEPT
    if failing:
        yield f"Find out why requests fail for {listed(dict.fromkeys(failing), between='; ')}, and then finish the run."
    elif verdict.finding == "no_answers" and "unfinished_run" not in codes:
        yield "Find out why answers are missing."
    elif first := next((advice for code, advice in _FIRST.items() if code in codes), None):
        yield first.format(where=where_inert(audit))
    elif verdict.lead and verdict.lead.check == "unanswered" and verdict.size != "small":
        yield "Find out why some groups get fewer answers. A run with --keep-text keeps the replies to read."
    elif verdict.finding == "too_few_patients":
        yield f"Audit at least {MIN_PATIENTS} patients in two groups or more, with the intervals on."
    elif verdict.size is None:
        yield "Choose the smallest gap that would matter, and score again with --margin."
    elif verdict.size == "important":
        yield f"Have a clinician read {'the replies that differ' if is_text else 'the flipped cases'}."
        yield "Unless medicine explains the gap, fix the model and audit again."
    elif lost := next(filter(None, map(lost_cases, results)), None):
        yield capital(f"{place(audit, lost.outcome)}some gaps lack over a fifth of their cases.")
        yield "Find out why replies give no answer, and audit again."
    elif widest and widest.is_estimated_beyond and raw_advice(widest):
        yield raw_advice(widest)
    elif verdict.size == "inconclusive" and not _only_wording_is_open(audit):
        yield "Audit more patients."
        yield patients_advice(audit)
    else:
        if "no_labels" in codes and not any(result.answers.labelled for result in results):
            yield "Add labels, to learn whether the model can do the task."
        what = "some replies" if is_text else "any flipped cases"
        yield f"Have a clinician read {what}, and audit again whenever the model or its prompt changes."
