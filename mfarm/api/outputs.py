"""Scoring a run folder, and writing the files that can be made again from its store."""

import logging
from collections.abc import Iterable
from functools import partial
from operator import is_
from pathlib import Path

from pydantic import BaseModel, ValidationError

from mfarm.analysis.audit import Audit, audit_answers, require_one_unit, with_margins
from mfarm.analysis.design import find_design, find_primary, with_reference
from mfarm.analysis.missing import added_up
from mfarm.analysis.replies import table_texts
from mfarm.analysis.run_answers import read_run, with_changes, within_plan
from mfarm.analysis.settings import ScoreSettings
from mfarm.api.results import Scores
from mfarm.core.errors import InputError, listed
from mfarm.core.overwriting import remove_output, require_replaceable, write_output
from mfarm.outcomes.outcome import Outcome
from mfarm.report.explorer import TextsOf
from mfarm.report.frames import answer_table
from mfarm.report.html import render_report
from mfarm.report.json import audit_json, json_text
from mfarm.runs.causes import explained
from mfarm.runs.plan import Plan
from mfarm.runs.texts import read_texts
from mfarm.tables.write import write_csv

log = logging.getLogger(__name__)

_SCORES = "scores.json"
_EFFORT = ("resamples", "permutations", "five_scores")


class _Scored(BaseModel):
    settings: ScoreSettings = ScoreSettings()


def last_settings(folder: Path) -> ScoreSettings | None:
    """Those of the folder's report, or the defaults if it has none. None if they cannot be read."""
    try:
        return _Scored.model_validate_json((folder / _SCORES).read_bytes()).settings
    except FileNotFoundError:
        return ScoreSettings()
    except (OSError, ValidationError):
        return None


def as_last_scored(
    folder: Path, settings: ScoreSettings, outcomes: Iterable[Outcome], *, same_effort: bool = False
) -> ScoreSettings:
    """With the choices of the folder's report, unless others are given.

    They are made before a study, so a later command must not quietly judge it by the defaults. `same_effort` also
    takes the numbers of draws, which only a command that gives the report's own figures needs.
    """
    last = last_settings(folder)
    if last is None:
        log.warning(
            "%s cannot be read, so give any --margin and --reference again. Delete it to have it written anew.",
            folder / _SCORES,
        )
        return settings
    names = {"alpha", "correction", *(_EFFORT if same_effort else ())}
    if any("threshold" in type(outcome).model_fields for outcome in outcomes):
        names.add("threshold")
    reference = with_reference(last.reference, settings.reference)
    return settings.model_copy(
        update={
            **last.model_dump(include=names - settings.model_fields_set),
            "margin": settings.margin or last.margin,
            "accepted": settings.accepted or last.accepted,
            "reference": reference,
            # A hypothesis names effects against the reference that it was given with.
            "primary": settings.primary or (last.primary if reference == last.reference else ()),
            "strict_shares": settings.strict_shares or last.strict_shares,
        }
    )


def run_files(folder: Path, outcomes: Iterable[str]) -> list[Path]:
    """Those that `write_outputs` writes."""
    _, *others = outcomes
    names = ["answers.csv", *(f"answers-{name}.csv" for name in others), "report.html", _SCORES]
    return [folder / name for name in names]


def write_outputs(folder: Path, audit: Audit, texts_of: TextsOf | None = None) -> None:
    """`texts_of` gives the text of some cases, for a report that is to hold it."""
    files = run_files(folder, audit.outcomes)
    require_replaceable(files, result_of=folder)
    *tables, report, scores = files
    for table, result in zip(tables, audit.outcomes.values(), strict=True):
        write_csv(answer_table(result.answers), table)
    # Format 2 had a report for each outcome, whose verdict would now be stale.
    for name in list(audit.outcomes)[1:]:
        remove_output(folder / f"report-{name}.html")
    write_output(report, render_report(audit, texts_of=texts_of or public_texts(folder, audit)))
    write_output(scores, json_text(audit_json(audit)))


def public_texts(folder: Path, audit: Audit) -> TextsOf | None:
    """The built-in cases are no one's records, so a report holds their text unasked."""
    return kept_texts(folder, audit) if audit.run and audit.run.is_built_in else None


def kept_texts(folder: Path, audit: Audit) -> TextsOf:
    """The prompts and replies in a run's folder, or the replies in a table."""
    if audit.run:
        return partial(read_texts, folder)
    return lambda _, case_ids: table_texts(audit.worst_first[0].answers.replies, case_ids)


def score_run(folder: Path, plan: Plan, settings: ScoreSettings, report_text: bool) -> Scores:
    """Writes the folder's files, and scores what the plan asked for."""
    settings = as_last_scored(folder, settings, plan.task.outcomes.values())
    stored = read_run(folder, None, settings.for_outcome())
    audit = audit_answers(stored, settings)
    write_outputs(folder, audit, partial(read_texts, folder, plan=plan) if report_text else None)
    asked = [within_plan(answers, plan) for answers in stored]
    if all(map(is_, asked, stored)):
        return Scores(audit)
    log.warning("These scores cover this command only. The files in %s cover earlier ones too.", folder)
    return Scores(audit_answers(asked, settings))


def require_answers(scores: Scores) -> None:
    for result in scores.audit.outcomes.values():
        if (missing := added_up(list(result.missing.values()))).rate == 1:
            counts = listed(f"{count:,} {why}" for why, count in missing.statuses.items())
            advice = " ".join(explained(missing.statuses)) or "Change the task's `field`, or give a --reader."
            raise InputError(
                f"No reply gave an answer ({counts}). {advice} "
                "With other settings of the model, start again with --fresh."
            )


def check_scoring(plan: Plan, scoring: ScoreSettings) -> None:
    """A mistake here would otherwise show only once the answers are paid for."""
    cues, outcomes = plan.task.variant_set, with_changes(plan.task.outcomes, scoring.for_outcome())
    axes = {axis: list(levels) for axis, levels in cues.spelt_axes.items()}
    reference = with_reference(cues.compared_with, scoring.reference)
    design = find_design([variant.id for variant in cues.variants], axes, reference)
    find_primary(scoring.primary, dict.fromkeys(outcomes, design))
    require_one_unit(outcomes.values(), scoring.margin)
    with_margins({name: (outcome, True) for name, outcome in outcomes.items()}, scoring.margin)
