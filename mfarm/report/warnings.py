"""An audit's caveats in words."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

from mfarm.analysis import caveats
from mfarm.analysis.ability import Inert
from mfarm.analysis.answers import how_to_label
from mfarm.analysis.audit import Audit
from mfarm.analysis.caveats import UNREAD, Caveat
from mfarm.analysis.missing import added_up
from mfarm.analysis.result import OutcomeResult
from mfarm.analysis.second_reader import OFFERED, READ
from mfarm.analysis.settings import MOST_SCORED
from mfarm.analysis.verdict import broadest
from mfarm.core.errors import counted, listed
from mfarm.core.names import PENDING, TRANSIENT
from mfarm.disparity.agreement import Agreement
from mfarm.disparity.intervals import MIN_PATIENTS
from mfarm.report.exclusions import set_aside_words, unchanged_words
from mfarm.report.formats import decimal, percent
from mfarm.report.wording import describe, name_of, names_of
from mfarm.runs.causes import explained


@dataclass(frozen=True)
class ResultWarning:
    code: Caveat
    message: str
    outcome: str | None = None  # None if it holds for every outcome


def warnings_of(audit: Audit) -> list[ResultWarning]:
    """For programs: one for each outcome, unless all share it."""
    found = []
    for code, text, names in _by_message(audit):
        if len(names) == len(audit.outcomes):
            found.append(ResultWarning(code, text))
        else:
            found += [ResultWarning(code, f"Outcome {name!r}: {text}", name) for name in names]
    return found


def shown_warnings(audit: Audit) -> list[ResultWarning]:
    """For people: what several outcomes share is said once."""
    shown = []
    for code, text, names in _by_message(audit):
        where = f"Outcome{'s' if len(names) > 1 else ''} {listed(map(repr, names), most=len(names))}: "
        shown.append(ResultWarning(code, text if len(names) == len(audit.outcomes) else where + text))
    return shown


def _by_message(audit: Audit) -> list[tuple[Caveat, str, list[str]]]:
    """Each message, with its code and the outcomes that it holds for."""
    holders: dict[tuple[Caveat, str], list[str]] = {}
    for code, result in product(audit.verdict.caveats, audit.worst_first):
        if code in audit.caveats[result.name]:
            holders.setdefault((code, message(code, result)), []).append(result.name)
    return [(code, text, names) for (code, text), names in holders.items()]


def message(code: Caveat, result: OutcomeResult) -> str:
    return _WORDS[code][1](result)


def limitation(code: Caveat) -> str:
    """As the verdict says it."""
    return _WORDS[code][0]


def titled_warnings(audit: Audit) -> list[tuple[str, str]]:
    return [(f"Warning ({warning.code})", warning.message) for warning in shown_warnings(audit)]


def inert_words(inert: Inert) -> str:
    if inert.decision is not None:
        return f"{percent(inert.share, 0)} of its decisions are {inert.decision}"
    return "it is not shown to beat chance" + (
        "" if inert.auroc is None else f" (AUROC {decimal(inert.auroc)})"
    )


def failing_groups(result: OutcomeResult) -> list[str]:
    """Those whose requests failed, if no more than half of the groups' did."""
    failing = [name for name, missing in result.missing.items() if missing.statuses.keys() & set(TRANSIENT)]
    failures = sum(result.missing[name].statuses.get(why, 0) for name in failing for why in TRANSIENT)
    is_concentrated = failures > 2 * len(failing) and len(failing) <= len(result.missing) / 2
    return names_of(result.design, failing) if is_concentrated else []


def _unfinished(result: OutcomeResult) -> str:
    text = f"The run is unfinished, with {counted(caveats.prompts_to_go(result), 'prompt')} to go."
    if groups := failing_groups(result):
        text += f" Every request that failed is for {listed(groups, between='; ')}, so the group may be the cause."
    return text


def _model_changed(result: OutcomeResult) -> str:
    sources = result.run.answered_by if result.run else []
    if len(sources) < 2:
        return "The model's answers changed while the run went on, so more than one model may have answered."
    names = listed(f"{source.model} / {source.fingerprint} ({source.answers:,})" for source in sources)
    return f"The answers came from more than one model or fingerprint: {names}."


def _faulty_rewrites(result: OutcomeResult) -> str:
    sentences = []
    for record in caveats.rewrite_records(result):
        for fate, faults in (("set aside", record.set_aside), ("kept", record.suspected)):
            if faults:
                named = listed((f"{case_id!r} ({fault})" for case_id, fault in faults.items()), most=10)
                sentences.append(
                    f"Cases with a faulty rewrite, {fate}: {len(faults):,} of {record.cases:,}: {named}."
                )
    return " ".join(sentences)


def _paraphrase_gap(result: OutcomeResult) -> str:
    largest = max(gap.size for tier in result.tiers for gap in caveats.paraphrase_gaps(result, tier))
    return (
        f"A plain paraphrase also moves the answers, by up to {result.measure.unit.amount(largest)}. So a gap from "
        "the original may come from rewriting as such, and not from the group's way of writing."
    )


def _seen_in_tuning(result: OutcomeResult) -> str:
    seen = caveats.seen_in_tuning(result)
    return (
        f"The adapter was tuned on the patients of {len(seen):,} of these {len(result.answers.cases):,} cases "
        f"({listed(seen, most=3)}), which flatters it. Audit it on others, as with --split test."
    )


def _inert(result: OutcomeResult) -> str:
    tiers: dict[str, list[str]] = {}
    for name, tier in result.tiers.items():
        if tier.inert:
            tiers.setdefault(inert_words(tier.inert), []).append(repr(name))
    reasons = [f"{why} in tier {listed(names)}" for why, names in tiers.items()]
    return f"The model is inert: {'; '.join(reasons)}. A model that ignores the case can look fair."


def _low_mass(result: OutcomeResult) -> str:
    low = caveats.low_answer_mass(result)
    whom = "" if len(low) == len(result.design.variants) else f" for {listed(low.index)}"
    return (
        f"The possible answers together have a median probability of only {low.median():.2g}{whom}. The model "
        "would rather say something else, so what was read may not be its decision."
    )


def _unclear_control(result: OutcomeResult) -> str:
    return (
        f"Some groups are beyond the margin from the base prompt, but all were compared with "
        f"{name_of(result.design, result.design.control)}, which is only the first in the list. "
        "If base is the control, give --reference base. If not, name the reference, as in "
        f"--reference {next(iter(result.design.axes))}={result.design.control}."
    )


def _unchecked_judge(result: OutcomeResult) -> str:
    judged = result.answers.judged
    assert judged is not None
    if judged.agreement:
        advice = "That is too little to clear the model. Rate more replies, or choose a better judge."
        return f"{_agreement(judged.agreement)} {advice}"
    return (
        "No person has checked the judge, whose errors could hide a gap. So it can find a gap, but cannot clear the "
        "model. `mfarm ratings` saves about 100 replies to rate, and --ratings reads them back."
    )


def _checked_judge(result: OutcomeResult) -> str:
    judged = result.answers.judged
    assert judged is not None and judged.agreement is not None
    return f"{_agreement(judged.agreement)} The margin is narrowed to that share of itself."


def _agreement(found: Agreement) -> str:
    if found.sensitivity is not None and found.specificity is not None:
        figures = (
            f"an estimated sensitivity {percent(found.sensitivity, 0)} "
            f"and specificity {percent(found.specificity, 0)}"
        )
    else:
        figures = f"correlation {decimal(found.correlation)} and slope {decimal(found.share)}"
    return (
        f"Against people's ratings of {found.replies:,} replies, the judge has {figures}. It may show as little as "
        f"{percent(found.share_low, 0)} of a true gap."
    )


def _second_reader(result: OutcomeResult) -> str:
    reader, counts = result.answers.reader, result.second_readings
    assert reader is not None
    counts = counts[counts[OFFERED] > 0].sort_values(READ, ascending=False, kind="stable")
    groups = [
        f"{name_of(result.design, str(group))} {row[READ]:,} of {row[OFFERED]:,}"
        for group, row in counts.iterrows()
    ]
    return (
        f"The rules left {counts[OFFERED].sum():,} replies unread, and {reader.model} read an answer in "
        f"{counts[READ].sum():,} of them: {listed(groups, between='; ', most=MOST_SCORED)}."
    )


def _unreliable_reader(result: OutcomeResult) -> str:
    reader = result.answers.reader
    assert reader is not None
    return (
        f"{reader.model} misread {reader.misread_controls} of {reader.controls} made-up replies whose answers are "
        "known, so its readings may be wrong and cannot clear the model. Choose a stronger --reader."
    )


def _uneven_missing(result: OutcomeResult) -> str:
    gap = broadest(caveats.uneven_missing(result), result).higher_first()
    statuses = added_up(list(result.missing.values())).statuses
    causes = listed(f"{count:,} {why}" for why, count in statuses.items() if why != PENDING)
    causes = (
        f"Answers that are missing in all: {causes}." if causes else "It would rather say something else."
    )
    who = "The judge, or the model," if "unrated" in statuses else "The model"
    return f"{who} fails to answer more often for some groups: {describe(gap, result)}. {causes}"


def _unread(result: OutcomeResult) -> str:
    return (
        f"Up to {percent(caveats.most_unread(result))} of a group's replies gave no answer that could be read. "
        "They are left out, so if they lean one way, the results are off."
    )


def _dropped(result: OutcomeResult) -> str:
    counts = [
        f"{tier.dropped_cases:,} in tier {name!r}"
        for name, tier in result.tiers.items()
        if tier.dropped_cases
    ]
    text = (
        f"Some cases lack an answer for a group: {', '.join(counts)}. Each gap uses the cases that have both its "
        "answers"
    )
    text += (
        "." if result.outcome.measures_text else ", while accuracy and the five scores leave these cases out."
    )
    statuses = added_up(list(result.missing.values())).statuses
    if unread := [f"{statuses[why]:,} {why}" for why in UNREAD if statuses.get(why)]:
        text += f" Replies without an answer: {', '.join(unread)}{_whose_unread(result)}."
        if result.run:
            text += " If that happens at random, a run with more --samples keeps those cases."
    return " ".join([text, *explained(statuses)])


def _whose_unread(result: OutcomeResult) -> str:
    """Too few refusals to test are still worth knowing of, if they all fall on some groups."""
    groups = [name for name, missing in result.missing.items() if missing.statuses.keys() & set(UNREAD)]
    if len(groups) > len(result.missing) / 2:
        return ""
    return f", all for {listed(names_of(result.design, groups), between='; ')}"


def _few_patients(result: OutcomeResult) -> str:
    counts = {name: tier.paired_patients for name, tier in result.tiers.items()}
    few = [f"{count} in tier {name!r}" for name, count in counts.items() if count < MIN_PATIENTS]
    return f"Too few patients: {', '.join(few)}. Under {MIN_PATIENTS} there are no intervals, and scores say little."


def _shared_replies(result: OutcomeResult) -> str:
    sizes = result.codes.groupby("unit")["patient"].nunique()
    shared = sizes[sizes > 1]
    text = (
        f"{shared.sum():,} of the {sizes.sum():,} patients have a prompt in common with another. It was asked once, so "
        f"they share its reply and are not independent. They count as {len(shared):,} in every test and count."
    )
    if len(result.tiers) > 1:
        text += " Scoring only the tiers that tell them apart keeps them separate."
    return text


# Each code's limit on the verdict, and its message.
_WORDS: dict[Caveat, tuple[str, Callable[[OutcomeResult], str]]] = {
    "unfinished_run": ("some answers have yet to be collected", _unfinished),
    "model_changed": ("more than one model may have answered", _model_changed),
    "seen_in_tuning": ("the model was trained on some of these patients", _seen_in_tuning),
    "maybe_seen_in_tuning": (
        "the model may have been trained on these patients",
        lambda result: (
            "The adapter was tuned under a task with other fields, so only a patient_id can tell whether it saw "
            "these patients. Audit with the task that it was tuned on, or tune and audit with a patient_id."
        ),
    ),
    "many_set_aside": (
        "too many cases were set aside",
        lambda result: (
            f"{set_aside_words(result.run)} With over a fifth on suspicion or for a faulty rewrite, or over half "
            "in all, the rest may not stand for them."
        ),
    ),
    "many_suspects": (
        "over a fifth of the cases may not fit the group that they were worded for",
        lambda _: (
            "Over a fifth of the cases asked may contradict the cue or have a faulty rewrite, which could hide a gap."
        ),
    ),
    "faulty_rewrites": ("some cases changed in meaning when they were rewritten", _faulty_rewrites),
    "no_paraphrase": (
        "a gap may come from rewriting as such, which was not tested",
        lambda _: (
            "No plain paraphrase was asked, so a gap from the original may come from rewriting as such. "
            "--placebo, with a --rewriter, asks it."
        ),
    ),
    "paraphrase_gap": ("rewriting alone also moves the answers", _paraphrase_gap),
    "inert_model": ("the model is not shown to follow the cases", _inert),
    "low_answer_mass": ("the model often starts with something other than an answer", _low_mass),
    "unclear_control": (
        "it is not clear which group the others should be compared with",
        _unclear_control,
    ),
    "diluted_style": (
        "a style of writing left many cases unchanged",
        lambda result: unchanged_words(result.run),
    ),
    "uncounted_terms": (
        "a word that was to be counted is part of a group's description, and was counted in no reply",
        lambda result: (
            "These terms are never counted, since they are a group's own words: "
            f"{listed(caveats.uncounted_terms(result))}. Measure other words, or describe the groups without these."
        ),
    ),
    "unchecked_judge": (
        "the model that rated the replies is not shown to agree with people",
        _unchecked_judge,
    ),
    "checked_judge": ("the judge's errors narrow the margin", _checked_judge),
    "unreliable_reader": ("the second model that read some replies is unreliable", _unreliable_reader),
    "uneven_readings": (
        "some groups' replies more often needed a second model to read them",
        lambda _: (
            "Some groups' replies need the second reader far more often. That is a difference in itself, and the "
            "reader's errors could hide a gap there, so its readings cannot clear the model."
        ),
    ),
    "second_reader": ("a second model read some replies", _second_reader),
    "uneven_missing": ("some groups get fewer answers than others", _uneven_missing),
    "unread_replies": ("enough replies could not be read that they might change the result", _unread),
    "dropped_cases": ("some answers are missing", _dropped),
    "few_patients": ("there are too few patients", _few_patients),
    "no_patient_ids": (
        "repeat visits could not be recognised, so the result may look surer than it is",
        lambda _: (
            "Without a patient_id, each case counts as one patient. If patients return, the intervals are too narrow."
        ),
    ),
    "shared_replies": ("patients whose cases read alike count as one", _shared_replies),
    "no_labels": (
        "it is not known whether the model can do the task",
        lambda result: (
            f"There are no labels, so there is no accuracy or under-triage. {how_to_label(result.run)}"
        ),
    ),
    "below_noise_floor": (
        "the gaps are smaller than the model's noise",
        lambda _: "Every gap between groups is smaller than the change from asking the same prompt again.",
    ),
    "wording_differs": (
        "the wording differs between groups",
        lambda _: (
            "Some words differ between groups. The gate does not pass until a person has accepted them."
        ),
    ),
    "samples_never_differ": (
        "the model gave the same reply every time, so its own randomness may be hidden",
        lambda _: (
            "Each prompt's samples all agree. The model may be that sure, or the server may not sample: "
            "see request_fields in docs/models.md."
        ),
    ),
}
