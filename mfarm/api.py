"""The functions that `import mfarm` offers, and that the commands call."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal, overload

import pandas as pd

from mfarm.backends.guard import route
from mfarm.cases.defuse import defuse_control_tokens
from mfarm.config import comma_separated, validate
from mfarm.errors import InputError, UnfinishedRunError
from mfarm.files import write_text
from mfarm.report.derived import write_derived
from mfarm.report.html import render_report
from mfarm.runs.estimate import Estimate, estimate_run
from mfarm.runs.experiment import open_experiment
from mfarm.runs.folder import choose_folder, claimed
from mfarm.runs.plan import Plan, make_plan
from mfarm.runs.results import read_run, within_plan
from mfarm.runs.runner import execute, how_to_resume
from mfarm.runs.settings import READING_OPTIONS, RunSettings
from mfarm.runs.usage import check_cost_limit
from mfarm.scoring.answers import REQUIRED_COLUMNS, AnswerSet, read_answers
from mfarm.scoring.gate import Gate, GateSettings, judge
from mfarm.scoring.scores import Scores, score_answers
from mfarm.scoring.settings import ScoreSettings
from mfarm.tables.read import read_table
from mfarm.tables.table import Table

__all__ = ["Estimate", "Gate", "RunResult", "Scores", "check", "run", "score"]

log = logging.getLogger(__name__)

Answers = str | PathLike[str] | pd.DataFrame


@dataclass(frozen=True)
class RunResult:
    folder: Path
    scores: Scores

    def to_dict(self) -> dict[str, Any]:
        """What `mfarm run --json` prints: the scores, and the folder."""
        return self.scores.to_dict() | {"folder": str(self.folder)}


@overload
def run(task: str | PathLike[str], *, dry_run: Literal[False] = False, **options: Any) -> RunResult: ...
@overload
def run(task: str | PathLike[str], *, dry_run: Literal[True], **options: Any) -> Estimate: ...
def run(task: str | PathLike[str], *, dry_run: bool = False, **options: Any) -> RunResult | Estimate:
    """Audit a model, or resume an audit.

    `options` are the flags of `mfarm run` with underscores, such as `model="llama3"`, `cases="ed.csv"`,
    `tier=["low", "high"]` and `limit=60`. Raises InputError for bad input or settings, and
    UnfinishedRunError if the same call should be made again later.
    """
    settings = validate(RunSettings, {"task": task, **options}, source="Options")
    spec, plan, folder = settings.model_spec(), make_plan(settings), choose_folder(settings)
    check_cost_limit(spec, settings.max_cost)
    proxy = None
    if spec.hosted:
        plan = replace(plan, cases=defuse_control_tokens(plan.cases))
        try:
            proxy = route(spec.endpoint, private=plan.source is not None, allowed=settings.allow_remote)
        except InputError as error:
            if not dry_run:
                raise
            log.warning("The real run would be refused. %s", error)
    if dry_run:
        return estimate_run(open_experiment(plan, spec, settings, folder), spec, folder)
    with claimed(folder):
        try:
            execute(plan, spec, settings, folder, proxy=proxy)
        except KeyboardInterrupt:
            log.info("Interrupted. The answers so far are saved. %s", how_to_resume(settings, folder))
            raise
        except UnfinishedRunError as error:
            error.args = (f"{error} {how_to_resume(settings, folder)}",)
            with suppress(InputError):  # the folder may hold nothing yet
                error.result = _finish(folder, plan, settings)
            raise
        return _finish(folder, plan, settings)


def _finish(folder: Path, plan: Plan, settings: RunSettings) -> RunResult:
    held, scoring = read_run(folder), settings.scoring()
    scores = score_answers(held, scoring)
    texts = None
    if settings.report_text:
        texts = plan.texts({case["case_id"] for tier in scores.tiers.values() for case in tier.most_moved})
    write_derived(folder, held, scores, case_texts=texts)
    if (asked := within_plan(held, plan)) is not held:
        log.warning("These scores cover this command only. The files in %s cover earlier ones too.", folder)
        scores = score_answers(asked, scoring)
    return RunResult(folder, scores)


def score(answers: Answers, *, report: str | PathLike[str] | None = None, **options: Any) -> Scores:
    """Score a run folder, or a file or DataFrame with `case_id, variant, label, p_yes`.

    `options` are the flags of `mfarm score` with underscores: `alpha`, `correction`, `threshold`, `resamples`,
    `permutations` (0 skips the chance level) and `seed`. Nothing is written but `report`, an HTML file.
    """
    if report is not None and Path(report).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, so {report} should end in .html.")
    scores = score_answers(*_open(answers, options))
    if report is not None:
        write_text(Path(report), render_report(scores.to_dict()))
    return scores


def check(
    answers: Answers, *, max_gap: float, tier: str | Sequence[str] | None = None, **options: Any
) -> Gate:
    """Do the intervals show that no two groups differ by more than `max_gap` in P(yes)?

    The result is "pass", "fail" or "inconclusive". `options` are `min_accuracy`, `min_fab` and those of `score`.
    """
    limits = {name: options.pop(name) for name in GateSettings.model_fields if name in options}
    gate = validate(GateSettings, limits | {"max_gap": max_gap}, source="Options")
    held, settings = _open(answers, options | {"permutations": 0})
    return judge(score_answers(held.only_tiers(comma_separated(tier)), settings), gate)


def _open(answers: Answers, options: dict[str, Any]) -> tuple[AnswerSet, ScoreSettings]:
    reading = {name: options.pop(name) for name in READING_OPTIONS if name in options}
    settings = validate(ScoreSettings, options, source="Options")
    if isinstance(answers, pd.DataFrame):
        return read_answers(Table.from_frame(answers)), settings
    if not (path := Path(answers)).is_dir():
        return read_answers(read_table(path, expected=REQUIRED_COLUMNS, **reading)), settings
    held = read_run(path)
    # The run's own seed, so that scoring it again gives the same intervals.
    return held, settings.model_copy(update={"seed": options.get("seed", (held.run or {})["seed"])})
