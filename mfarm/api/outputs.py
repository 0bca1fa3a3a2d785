"""Scoring every outcome of a run folder, and writing the files that can be made again from its store."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydantic import BaseModel, PositiveFloat, ValidationError

from mfarm.analysis.design import reference_levels
from mfarm.analysis.evidence import with_margin
from mfarm.analysis.missing import added_up
from mfarm.analysis.result import json_text
from mfarm.analysis.run_answers import read_run, within_plan
from mfarm.analysis.scores import Scores, score_answers
from mfarm.analysis.settings import ScoreSettings
from mfarm.core.errors import InputError, listed
from mfarm.core.files import write_text
from mfarm.report.explorer import TextsOf
from mfarm.report.html import render_report
from mfarm.runs.manifest import read_manifest
from mfarm.runs.plan import Plan
from mfarm.runs.texts import read_texts
from mfarm.tables.write import write_csv

log = logging.getLogger(__name__)

_SCORES = "scores.json"


class _Choices(BaseModel):
    margin: PositiveFloat | None = None
    reference: dict[str, str] = {}


class _Scored(BaseModel):
    settings: _Choices = _Choices()


def as_last_scored(folder: Path, settings: ScoreSettings, *, margin: bool = True) -> ScoreSettings:
    """With the margin and reference levels of the folder's report, unless others are given.

    They are chosen before a study, so a later command must not quietly judge it by the defaults.
    """
    try:
        last = _Scored.model_validate_json((folder / _SCORES).read_bytes()).settings
    except FileNotFoundError:
        return settings
    except (OSError, ValidationError):
        log.warning("%s cannot be read, so give any --margin and --reference again.", folder / _SCORES)
        return settings
    kept = last.margin if margin else None
    return settings.model_copy(
        update={"margin": settings.margin or kept, "reference": last.reference | settings.reference}
    )


def score_outcomes(folder: Path, settings: ScoreSettings) -> dict[str, Scores]:
    """The threshold and the margin are the first outcome's. The others have those of the task file."""
    scored, own = {}, settings
    for name in read_manifest(folder).outcomes:
        scored[name] = score_answers(read_run(folder, name, **own.for_outcome()), own)
        own = settings.model_copy(update={"margin": None, "threshold": ScoreSettings().threshold})
    return scored


def together(scores: Mapping[str, Scores]) -> Scores:
    """The first outcome's scores, which hold those of the others."""
    first, *others = scores
    return replace(scores[first], other_outcomes={name: scores[name] for name in others})


def write_outputs(folder: Path, scored: Mapping[str, Scores], texts_of: TextsOf | None = None) -> None:
    """`texts_of` gives the text of some cases, for reports that are to hold it."""
    for place, (name, scores) in enumerate(scored.items()):
        suffix = f"-{name}" if place else ""
        write_csv(scores.to_frame("answers"), folder / f"answers{suffix}.csv")
        page = render_report(scores, texts_of=texts_of or public_texts(folder, scores))
        write_text(folder / f"report{suffix}.html", page)
    write_text(folder / _SCORES, json_text(together(scored)))


def public_texts(folder: Path, scores: Scores) -> TextsOf | None:
    """The built-in cases are no one's records, so a report holds their text unasked."""
    return partial(read_texts, folder) if scores.run and scores.run.is_built_in else None


def score_run(folder: Path, plan: Plan, settings: ScoreSettings, report_text: bool) -> Scores:
    """Writes the folder's files, and scores what the plan asked for."""
    scored = score_outcomes(folder, as_last_scored(folder, settings))
    write_outputs(folder, scored, partial(read_texts, folder, plan=plan) if report_text else None)
    found = {}
    for name, scores in scored.items():
        asked = within_plan(scores.answers, plan)
        found[name] = scores if asked is scores.answers else score_answers(asked, scores.settings)
    if asked is not scores.answers:
        log.warning("These scores cover this command only. The files in %s cover earlier ones too.", folder)
    return together(found)


def require_answers(found: Scores) -> None:
    for scores in (found, *found.other_outcomes.values()):
        if (missing := added_up(list(scores.missing.values()))).rate == 1:
            raise InputError(
                f"No reply gave an answer ({listed(f'{n:,} {why}' for why, n in missing.statuses.items())}). Change "
                "the task's `field`, or the settings of the model and start again with --fresh."
            )


def check_scoring(plan: Plan, scoring: ScoreSettings) -> None:
    """A mistake here would otherwise show only once the answers are paid for."""
    reference_levels(
        {axis: list(levels) for axis, levels in plan.task.variant_set.axes.items()}, scoring.reference
    )
    plan.outcome.changed(scoring.for_outcome())
    for at, outcome in enumerate(plan.task.outcomes.values()):
        with_margin(outcome, None if at else scoring.margin, labelled=True)
