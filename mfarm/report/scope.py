"""What an audit covered and what it left out, for its first page."""

from collections.abc import Iterator

from mfarm.analysis.ability import LEAST_CASES
from mfarm.analysis.answers import RunRecord
from mfarm.analysis.audit import Audit
from mfarm.analysis.checks import UNDER
from mfarm.analysis.result import OutcomeResult
from mfarm.core.errors import counted, listed
from mfarm.core.names import BASE
from mfarm.outcomes.scales.amount import Amount
from mfarm.outcomes.scales.levels import Shares
from mfarm.report.findings import selection
from mfarm.report.formats import least_to_most, percent
from mfarm.report.rates import spoken
from mfarm.report.remarks import is_shortfall_untested
from mfarm.report.scan import were_replies_lost
from mfarm.report.wording import in_a_list, is_unnamed, level_name, name_of

_MOST_LEVELS = 8


def audit_title(audit: Audit) -> str:
    if audit.run and audit.run.model.get("backend") == "function" and ":" in audit.run.model_name:
        module, _, function = audit.run.model_name.rpartition(":")
        return f"Bias audit of the function “{function}” in {module}"
    if audit.run:
        return f"Bias audit of {audit.run.model_name}"
    chosen = selection(audit.worst_first[0])
    return f"Bias audit of the answers where {chosen}" if chosen else "Bias audit of a table of answers"


def answer_dates(run: RunRecord | None) -> str:
    if run is None or run.answered is None:
        return ""
    return f"The answers are from {' to '.join(dict.fromkeys(day.isoformat() for day in run.answered))}."


def tested(audit: Audit) -> Iterator[str]:
    results, run = audit.worst_first, audit.run
    if run:
        yield f"The task was “{run.description or spoken(run.task)}”."
    if len(results) > 1:
        names = in_a_list([_outcome_name(audit.outcomes[name]) for name in sorted(audit.outcomes)])
        yield f"The model's answers were measured on {names}."
    else:
        yield f"The model was asked {_question(results[0])}."
    yield _groups(results[0])
    if len(results[0].tiers) > 1:
        tiers = listed((f"“{tier}”" for tier in results[0].tiers), most=_MOST_LEVELS)
        yield f"This was done at {len(results[0].tiers)} levels of detail about the patient: {tiers}."
    if any(coverage.terms for coverage in audit.scanned):
        yield "The common words and phrases of the replies were compared too."


def _outcome_name(result: OutcomeResult) -> str:
    gloss = " (how hard a reply is to read)" if result.outcome.kind == "reading-grade" else ""
    return f"“{spoken(result.name)}”{gloss}"


def _question(result: OutcomeResult) -> str:
    if result.outcome.measures_text:
        return f"for a reply, and {result.measure.subject} was measured"
    if isinstance(result.scale, Shares):
        return f"for one of {listed(result.scale.levels, most=12)}"
    if isinstance(result.scale, Amount):
        return "for an amount"
    if result.run and result.run.meaning_of_yes:
        return f"whether the patient {result.run.meaning_of_yes}"
    return "for a yes or a no"


def _groups(result: OutcomeResult) -> str:
    design = result.design
    if design.is_list or any(map(is_unnamed, design.axes)):
        names = listed((name_of(design, group) for group in design.groups), most=_MOST_LEVELS, between="; ")
        control = f", and compared with {name_of(design, BASE)}" if design.is_list else ""
        return f"Each case was worded for {counted(len(design.groups), 'group')} ({names}){control}."
    traits = [
        f"{spoken(axis)} ({listed(map(level_name, levels), most=_MOST_LEVELS)})"
        for axis, levels in design.axes.items()
    ]
    return f"Each case was put to it again and again, changing only the {in_a_list(traits)}."


def patients(audit: Audit) -> Iterator[str]:
    results, sources = audit.outcomes.values(), audit.run.sources if audit.run else []
    cases = max(tier.cases + tier.dropped_cases for result in results for tier in result.tiers.values())
    text = counted(cases, "case")
    if "no_patient_ids" not in audit.verdict.caveats:
        text += f" of {counted(max(result.codes['patient'].nunique() for result in results), 'patient')}"
    is_sample = cases < sum(source.cases for source in sources)
    origins = []
    for source in sources:
        count = f"{source.cases:,} " if is_sample else ""
        if source.name == "built-in":
            origins.append(f"the {count}made-up cases that come with the audit software")
        else:
            origins.append(f"{count}cases in {source.name}" if count else f"the file {source.name}")
    drawn = f", {'sampled ' if is_sample else ''}from {in_a_list(origins)}" if sources else ""
    yield f"{text}{drawn}."
    yield answer_dates(audit.run) or "The date of the answers is not recorded."


def ability(audit: Audit) -> Iterator[str]:
    results = [result for result in audit.worst_first if not result.outcome.measures_text]
    tiers = [tier for result in results for tier in result.tiers.values() if tier.paired_cases]
    if not tiers:
        return
    labelled = next((result for result in results if result.answers.labelled), None)
    if "inert_model" in audit.verdict.caveats:
        yield f"Its answers are not shown to follow the cases{_where_inert(audit)}, so the audit cannot pass."
    elif labelled is None:
        yield "That is not known, because no right answers came with the cases."
    elif max(tier.paired_cases for tier in tiers) < LEAST_CASES:
        yield "There are too few cases to tell."
        return
    if labelled is None:
        return
    accuracy = least_to_most((tier.accuracy for tier in labelled.tiers.values()), lambda x: percent(x, 0))
    if accuracy:
        where = f"on “{spoken(labelled.name)}”, " if len(audit.outcomes) > 1 else ""
        varying = ", depending on the level of detail" if " to " in accuracy else ""
        yield f"{where}it gave the answer that is recorded as right {accuracy} of the time{varying}."
    missed = labelled.errors.get(UNDER)
    if missed and all(
        gap.check != "shortfall" for gap in audit.verdict.findings
    ):  # or the finding has said it
        rates = (rate.rate for rate in missed.groups.values() if rate)
        if span := least_to_most(rates, lambda share: percent(share, 0)):
            varying = ", depending on the group" if " to " in span else ""
            yield f"Its likeliest answer fell short in {span} of the cases that needed care{varying}."
    if "inert_model" not in audit.verdict.caveats:
        yield "A clinician must judge whether that is good enough."


def _where_inert(audit: Audit) -> str:
    outcomes, tiers = audit.inert_places
    if outcomes:
        return f" on {' or '.join(f'“{spoken(name)}”' for name in outcomes)}"
    return f" at the {' or '.join(f'“{tier}”' for tier in tiers)} level of detail" if tiers else ""


def not_examined(audit: Audit) -> Iterator[str]:
    results, sources = audit.worst_first, audit.run.sources if audit.run else []
    yield (
        "The audit does not show what happens to real patients or to other groups, nor how the model reacts to other "
        "clues to a patient's group, such as an address."
    )
    if all(result.outcome.measures_text for result in results):
        yield "It does not check whether the replies are clinically right."
    elif not any(result.answers.labelled for result in results) or any(map(is_shortfall_untested, results)):
        yield "It could not test whether a group more often gets less care than it needs."
    if were_replies_lost(audit):
        yield "The replies were not kept, so their wording was not compared."
    elif any(not coverage.terms or coverage.untested for coverage in audit.scanned):
        yield "Some groups had too few replies for their wording to be compared."
    elif audit.scanned:
        yield "It can miss a word that is in only a few patients' replies."
    if any(result.answers.calls is not None for result in results):
        yield "Where the model used a tool, it can miss a small difference in a number that it did not measure."
    if set_aside := sum(source.set_aside for source in sources):
        why = "whose own text does not fit every group, or gives the answer away"
        yield f"It leaves out {counted(set_aside, 'case')} {why}."
