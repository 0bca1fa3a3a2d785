"""The functions that `import mfarm` offers, and that the commands call."""

import json
import logging
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal, overload

import pandas as pd

from mfarm.backends.guard import route
from mfarm.cases.defuse import defuse_control_tokens
from mfarm.config import validate
from mfarm.errors import InputError, UnfinishedRunError
from mfarm.files import write_text
from mfarm.runs.estimate import Estimate, estimate_run
from mfarm.runs.experiment import open_experiment
from mfarm.runs.folder import choose_folder, claimed, locked
from mfarm.runs.plan import Plan, make_plan
from mfarm.runs.results import read_run, within_plan
from mfarm.runs.runner import execute, how_to_resume
from mfarm.runs.settings import READING_OPTIONS, RunSettings
from mfarm.runs.usage import check_cost_limit
from mfarm.scoring.answers import AnswerSet, read_answers
from mfarm.scoring.scores import Scores, ScoreSettings, score_answers
from mfarm.tables.read import read_table
from mfarm.tables.table import Table
from mfarm.tables.write import write_csv

__all__ = ["Estimate", "RunResult", "Scores", "run", "score"]

log = logging.getLogger(__name__)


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
                error.result = _finish(folder, plan)
            raise
        return _finish(folder, plan)


def _finish(folder: Path, plan: Plan) -> RunResult:
    held = read_run(folder)
    scores = score_answers(held, ScoreSettings())
    _write_derived(folder, held, scores)
    if (asked := within_plan(held, plan)) is not held:
        log.warning("These scores cover this command only. The files in %s cover earlier ones too.", folder)
        scores = score_answers(asked, ScoreSettings())
    return RunResult(folder, scores)


def score(answers: str | PathLike[str] | pd.DataFrame, **options: Any) -> Scores:
    """Score a run folder, or a file or DataFrame with `case_id, variant, label, p_yes`. Writes nothing.

    `options` are the flags of `mfarm score` with underscores, such as `alpha=0.01`.
    """
    reading = {name: options.pop(name) for name in READING_OPTIONS if name in options}
    settings = validate(ScoreSettings, options, source="Options")
    if isinstance(answers, pd.DataFrame):
        return score_answers(read_answers(Table.from_frame(answers)), settings)
    if (path := Path(answers)).is_dir():
        return score_answers(read_run(path), settings)
    return score_answers(
        read_answers(read_table(path, expected=("case_id", "variant", "label", "p_yes"), **reading)), settings
    )


def rebuild(folder: Path, scores: Scores) -> None:
    """Write a run folder's derived files again, unless it is in use or read-only."""
    try:
        with locked(folder):
            _write_derived(folder, read_run(folder), scores)
    except InputError as error:
        log.warning("The folder's files were not rebuilt. %s", error)


def _write_derived(folder: Path, answers: AnswerSet, scores: Scores) -> None:
    words = {"label": answers.table["label"].map({True: "yes", False: "no"})}
    write_csv(answers.table.assign(**words), folder / "answers.csv")
    write_text(folder / "scores.json", json.dumps(scores.to_dict(), indent=2, allow_nan=False) + "\n")
