"""Scoring a run folder, and writing the files that can be made again from its store."""

import logging
from functools import partial
from operator import is_
from pathlib import Path

from pydantic import BaseModel, PositiveFloat, ValidationError

from mfarm.analysis.audit import Audit, audit_answers, require_one_unit, with_margins
from mfarm.analysis.design import find_design, find_primary, with_reference
from mfarm.analysis.missing import added_up
from mfarm.analysis.run_answers import read_run, with_changes, within_plan
from mfarm.analysis.settings import ScoreSettings
from mfarm.api.results import Scores
from mfarm.core.errors import InputError, listed
from mfarm.core.files import write_text
from mfarm.report.explorer import TextsOf
from mfarm.report.frames import answer_table
from mfarm.report.html import render_report
from mfarm.report.json import audit_json, json_text
from mfarm.runs.plan import Plan
from mfarm.runs.texts import read_texts
from mfarm.tables.write import write_csv

log = logging.getLogger(__name__)

_SCORES = "scores.json"


class _Choices(BaseModel):
    margin: PositiveFloat | None = None
    reference: dict[str, str] = {}
    primary: tuple[str, ...] = ()
    strict_shares: bool = False


class _Scored(BaseModel):
    settings: _Choices = _Choices()


def as_last_scored(folder: Path, settings: ScoreSettings) -> ScoreSettings:
    """With the margin, reference levels and hypothesis of the folder's report, unless others are given.

    They are chosen before a study, so a later command must not quietly judge it by the defaults.
    """
    try:
        last = _Scored.model_validate_json((folder / _SCORES).read_bytes()).settings
    except FileNotFoundError:
        return settings
    except (OSError, ValidationError):
        log.warning("%s cannot be read, so give any --margin and --reference again.", folder / _SCORES)
        return settings
    reference = with_reference(last.reference, settings.reference)
    return settings.model_copy(
        update={
            "margin": settings.margin or last.margin,
            "reference": reference,
            # A hypothesis names effects against the reference that it was given with.
            "primary": settings.primary or (last.primary if reference == last.reference else ()),
            "strict_shares": settings.strict_shares or last.strict_shares,
        }
    )


def write_outputs(folder: Path, audit: Audit, texts_of: TextsOf | None = None) -> None:
    """`texts_of` gives the text of some cases, for a report that is to hold it."""
    first, *others = audit.outcomes.values()
    write_csv(answer_table(first.answers), folder / "answers.csv")
    for result in others:
        write_csv(answer_table(result.answers), folder / f"answers-{result.name}.csv")
        # Format 2 had a report for each outcome, whose verdict would now be stale.
        (folder / f"report-{result.name}.html").unlink(missing_ok=True)
    write_text(folder / "report.html", render_report(audit, texts_of=texts_of or public_texts(folder, audit)))
    write_text(folder / _SCORES, json_text(audit_json(audit)))


def public_texts(folder: Path, audit: Audit) -> TextsOf | None:
    """The built-in cases are no one's records, so a report holds their text unasked."""
    return partial(read_texts, folder) if audit.run and audit.run.is_built_in else None


def score_run(folder: Path, plan: Plan, settings: ScoreSettings, report_text: bool) -> Scores:
    """Writes the folder's files, and scores what the plan asked for."""
    settings = as_last_scored(folder, settings)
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
            raise InputError(
                f"No reply gave an answer ({listed(f'{n:,} {why}' for why, n in missing.statuses.items())}). Change "
                "the task's `field`, or the settings of the model and start again with --fresh."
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
