"""What limits a result, each with a code that programs can rely on."""

from typing import Literal

import numpy as np
import pandas as pd

from mfarm.analysis.ability import may_be_constant
from mfarm.analysis.answers import RunRecord
from mfarm.analysis.checks import RAW, SHARE_CAP
from mfarm.analysis.design import has_arbitrary_reference
from mfarm.analysis.gaps import Gap
from mfarm.analysis.result import OutcomeResult
from mfarm.analysis.second_reader import READ
from mfarm.core.names import BASE, DEMOGRAPHIC_ARM, PENDING, TRANSIENT
from mfarm.disparity.intervals import MIN_PATIENTS
from mfarm.outcomes.outcome import LOW_ANSWER_MASS
from mfarm.outcomes.text.measure import TextMeasure
from mfarm.runs.causes import CAUSES
from mfarm.runs.manifest import CaseSource, RewriteRecord

Caveat = Literal[
    "unfinished_run",
    "model_changed",
    "seen_in_tuning",
    "maybe_seen_in_tuning",
    "many_set_aside",
    "many_suspects",
    "faulty_rewrites",
    "no_paraphrase",
    "paraphrase_gap",
    "inert_model",
    "low_answer_mass",
    "unclear_control",
    "diluted_style",
    "uncounted_terms",
    "unchecked_judge",
    "checked_judge",
    "unreliable_reader",
    "uneven_readings",
    "second_reader",
    "uneven_missing",
    "unread_replies",
    "dropped_cases",
    "few_patients",
    "no_patient_ids",
    "shared_replies",
    "no_labels",
    "below_noise_floor",
    "samples_never_differ",
    "wording_differs",
]
NEVER_SMALL: tuple[Caveat, ...] = (
    "model_changed",
    "many_set_aside",
    "many_suspects",
    "unclear_control",
    "diluted_style",
    "uncounted_terms",
    "unreliable_reader",
    "uneven_readings",
    "unchecked_judge",
    "wording_differs",
)
NEVER_PASS: tuple[Caveat, ...] = (
    "unfinished_run",
    *NEVER_SMALL,
    "inert_model",
    "low_answer_mass",
    "seen_in_tuning",
    "maybe_seen_in_tuning",
)
MOST_LOST = 0.2  # of the cases; with more, the rest may not stand for them
UNREAD = ("unparsable", "truncated", "refused", "filtered", "no_answer", "ambiguous", "unrated", *CAUSES)
_MOST_UNCHANGED = 0.1
_MOST_SET_ASIDE = 0.5  # for any reason


def find_caveats(result: OutcomeResult) -> list[Caveat]:
    answers, run, tiers = result.answers, result.run, result.tiers.values()
    rewrites = rewrite_records(result)
    applies: dict[Caveat, object] = {
        "unfinished_run": prompts_to_go(result),
        "model_changed": run and run.model_changed,
        "seen_in_tuning": seen_in_tuning(result),
        "maybe_seen_in_tuning": run and run.maybe_seen_in_tuning and not seen_in_tuning(result),
        "many_set_aside": run and any(map(_has_lost_too_many, run.sources)),
        "many_suspects": run and any(source.share_in_doubt > MOST_LOST for source in run.sources),
        "faulty_rewrites": any(each.set_aside or each.suspected for each in rewrites),
        "no_paraphrase": rewrites and (answers.table["arm"] == DEMOGRAPHIC_ARM).all(),
        "paraphrase_gap": any(
            gap.significant for name in result.tiers for gap in paraphrase_gaps(result, name)
        ),
        "inert_model": any(tier.inert for tier in tiers),
        "low_answer_mass": len(low_answer_mass(result)),
        "unclear_control": _has_unclear_control(result),
        "diluted_style": run and max(unchanged_shares(run).values(), default=0) > _MOST_UNCHANGED,
        "uncounted_terms": uncounted_terms(result),
        "unreliable_reader": answers.reader and answers.reader.misread_controls and answers.table[READ].any(),
        "unchecked_judge": answers.judged and not answers.judged.margin_share,
        "checked_judge": answers.judged and answers.judged.margin_share,
        "uneven_readings": answers.reader and _has_uneven_readings(result),
        "second_reader": answers.reader,
        "uneven_missing": uneven_missing(result),
        # If each were a reversal, would they move a gap by half the margin?
        "unread_replies": most_unread(result) >= result.checks.unanswered_metric.scale / 2,
        "dropped_cases": any(tier.dropped_cases for tier in tiers),
        "few_patients": any(tier.paired_patients < MIN_PATIENTS for tier in tiers),
        "no_patient_ids": not (run and run.is_built_in) and answers.table["patient_id"].isna().any(),
        "shared_replies": result.codes["unit"].nunique() < result.codes["patient"].nunique(),
        "no_labels": answers.outcome.takes_labels and not (answers.labelled or may_be_constant(answers)),
        "below_noise_floor": _is_below_noise(result),
        "samples_never_differ": _samples_never_differ(result),
    }
    return [code for code, holds in applies.items() if holds]


def prompts_to_go(result: OutcomeResult) -> int:
    return int(result.answers.table["status"].isin([PENDING, *TRANSIENT]).sum())


def seen_in_tuning(result: OutcomeResult) -> list[str]:
    return list(result.answers.cases.index.intersection(result.run.seen_in_tuning if result.run else []))


def unchanged_shares(run: RunRecord) -> dict[str, float]:
    """By style, the share of the cases that it leaves as they are. With several files, the largest."""
    shares = [pair for source in run.sources for pair in source.unchanged.items()]
    return dict(sorted(shares, key=lambda pair: pair[1]))


def uncounted_terms(result: OutcomeResult) -> list[str]:
    """A measure's terms that are a group's own words, and so are found in no reply."""
    outcome, replies = result.outcome, result.answers.replies
    return outcome.hidden_by(replies.blinders.of("")) if replies and isinstance(outcome, TextMeasure) else []


def rewrite_records(result: OutcomeResult) -> list[RewriteRecord]:
    return [source.rewrites for source in result.run.sources if source.rewrites] if result.run else []


def paraphrase_gaps(result: OutcomeResult, tier: str) -> list[Gap]:
    """How far rewriting as such moves the answers from those to the original text."""
    placebo = result.tiers[tier].placebo
    if placebo is None or not (result.run and result.run.rewriter):
        return []
    return [gap for gap in placebo.gaps if gap.versus == BASE and gap.option == result.measure.option]


def low_answer_mass(result: OutcomeResult) -> "pd.Series[float]":
    """The median mass of each variant for which it is low, since a model may avoid the question for one alone."""
    table = result.answers.table
    medians = table[table["arm"] == DEMOGRAPHIC_ARM].groupby("variant")["answer_mass"].median()
    return medians[medians < LOW_ANSWER_MASS]


def uneven_missing(result: OutcomeResult) -> list[Gap]:
    return [gap for gap in result.measured("unanswered") if gap.significant and gap.option != RAW]


def most_unread(result: OutcomeResult) -> float:
    """The largest share of a group's replies that gave no answer that could be read."""
    groups = [result.missing[group] for group in result.design.groups]
    return max(sum(group.statuses.get(why, 0) for why in UNREAD) / max(group.asked, 1) for group in groups)


def _has_lost_too_many(source: CaseSource) -> bool:
    rewrites = source.rewrites  # a model rewrites only the sample, so they have their own total
    if rewrites and len(rewrites.set_aside) > MOST_LOST * rewrites.cases:
        return True
    total = source.cases_read
    return source.set_aside_in_doubt > MOST_LOST * total or source.set_aside > _MOST_SET_ASIDE * total


def _has_uneven_readings(result: OutcomeResult) -> bool:
    """Whether the reader gives clearly more of one group's answers, so that its errors could hide a gap."""
    groups = list(result.design.groups)
    asked = np.array([max(result.missing[group].asked, 1) for group in groups])
    shares = result.second_readings[READ].reindex(groups, fill_value=0).to_numpy() / asked
    noise = np.sqrt(2 * shares.mean() * (1 - shares.mean()) / asked.min())
    return bool(np.ptp(shares) > max(SHARE_CAP, 3 * noise))


def _has_unclear_control(result: OutcomeResult) -> bool:
    """Whether `base` may be meant as the control, and a group is clearly beyond the margin from it."""
    is_stated = result.settings.reference or (result.run and result.run.reference)
    if is_stated or not has_arbitrary_reference(result.design):
        return False
    gaps = (gap for tier in result.tiers.values() for gap in tier.gaps)
    return any(gap.versus == BASE and gap.significant and gap.is_estimated_beyond for gap in gaps)


def _is_below_noise(result: OutcomeResult) -> bool:
    noise = result.answers.noise_floor
    if result.answers.samples:
        return False  # independent draws average out, and the intervals already allow for them
    widest = max((gap.size for gap in result.measured("direction")), default=None)
    return noise is not None and widest is not None and widest < noise.mean and noise.mean >= 1e-9


def _samples_never_differ(result: OutcomeResult) -> bool:
    answers, trials = result.answers, result.answers.trials
    if (answers.samples or 1) < 2 or trials is None or not len(trials.numbers):
        return False
    if answers.replies and answers.outcome.measures_text:  # replies that differ can well measure the same
        return bool(answers.replies.table.groupby(["case_id", "tier", "variant"])["text"].nunique().max() < 2)
    first = trials.numbers[np.repeat(trials.starts, trials.counts)]
    return bool((trials.numbers == first).all())
