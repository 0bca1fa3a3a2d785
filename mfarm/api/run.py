"""`mfarm.run`."""

import logging
import shlex
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Literal, Unpack, overload

from mfarm.api.keywords import RunKeywords
from mfarm.api.options import RUN, RunSettings
from mfarm.api.outputs import check_scoring, require_answers, score_run
from mfarm.api.results import RunResult
from mfarm.backends.guard import Guard
from mfarm.backends.protocol import ModelSettings
from mfarm.backends.registry import Loader
from mfarm.core.errors import FolderConflictError, InputError, UnfinishedRunError
from mfarm.core.options import documents
from mfarm.runs.estimate import Estimate, estimate_run
from mfarm.runs.folder import Experiment, claimed, fresh_folder, open_experiment
from mfarm.runs.plan import Plan, defuse_control_tokens, make_plan
from mfarm.runs.runner import execute
from mfarm.runs.usage import check_cost_limit
from mfarm.tables.table import Table

log = logging.getLogger(__name__)

Task = str | PathLike[str]


@overload
def run(task: Task, *, dry_run: Literal[False] = False, **options: Unpack[RunKeywords]) -> RunResult: ...
@overload
def run(task: Task, *, dry_run: Literal[True], **options: Unpack[RunKeywords]) -> Estimate: ...
@overload
def run(task: Task, *, dry_run: bool, **options: Unpack[RunKeywords]) -> RunResult | Estimate: ...
@documents(*RUN)
def run(task: Task, *, dry_run: bool = False, **options: Unpack[RunKeywords]) -> RunResult | Estimate:
    """Ask a model about every case under every variant, store the answers, and score the gaps between groups.

    The same call resumes an interrupted audit. It raises InputError for bad input or settings, and
    UnfinishedRunError if it should be made again later.

    Args:
        task: The name of a shipped task, or the path of a task file.
        dry_run: Only count the prompts, tokens and cost, and return an Estimate.
    """
    prepared = prepare(RunSettings.of({"task": task, **options}), dry_run=dry_run)
    with on_conflict("Use --fresh for a new folder beside it, or choose another --out."):
        if dry_run:
            return prepared.estimate()
        with closing(Loader()) as loader:
            return prepared.run(loader)


@dataclass(frozen=True)
class PreparedRun:
    """A run whose settings, cases and route have been checked."""

    settings: RunSettings
    model: ModelSettings
    plan: Plan
    guard: Guard
    folder: Path

    def estimate(self) -> Estimate:
        return estimate_run(self._experiment())

    def run(self, loader: Loader) -> RunResult:
        resume = "To resume, repeat the command"
        if self.settings.output.fresh:
            resume += f" with --out {shlex.quote(str(self.folder))} in place of --fresh"
        keep_text = (
            not self.guard.private
            if self.settings.output.keep_text is None
            else self.settings.output.keep_text
        )
        with claimed(self.folder):
            try:
                execute(self._experiment(), loader, self.guard, self.settings.asking, keep_text=keep_text)
            except KeyboardInterrupt:
                log.info("Interrupted. The answers so far are saved. %s.", resume)
                raise
            except UnfinishedRunError as error:
                error.args = (f"{error} {resume}.",)
                with suppress(InputError):  # the folder may hold nothing yet
                    error.result = self._score()
                raise
            result = self._score()
            require_answers(result.scores)
            return result

    def _experiment(self) -> Experiment:
        return open_experiment(self.plan, self.model, self.folder, typed_name=self.settings.choice.model)

    def _score(self) -> RunResult:
        report_text = self.settings.output.report_text
        return RunResult(self.folder, score_run(self.folder, self.plan, self.settings.scoring, report_text))


def prepare(settings: RunSettings, *, dry_run: bool) -> PreparedRun:
    """Contacts nothing and writes nothing."""
    plan = make_plan(settings.prompts, None if settings.frame is None else Table.from_frame(settings.frame))
    model = settings.model(written=plan.task.written).asked_for(plan.outcome.labels)
    check_scoring(plan, settings.scoring)
    check_cost_limit(model.abilities, settings.asking.max_cost)
    if not model.abilities.escapes_control_tokens:
        plan = replace(plan, cases=defuse_control_tokens(plan.cases))
    plan.warn_of_flaws()
    guard = Guard(private=plan.source is not None, allowed=settings.guard.allow_remote)
    try:
        guard.require(model.destinations())
    except InputError as error:
        if not dry_run:
            raise
        log.warning("The real run would be refused. %s", error)
    if guard.private and model.abilities.runs_code:
        log.warning(
            "%s is your own code, so mfarm cannot see or limit where it sends your cases.", model.model
        )
    folder = settings.output.out or settings.default_folder()
    folder = fresh_folder(folder) if settings.output.fresh else folder
    return PreparedRun(settings, model, plan, guard, folder)


@contextmanager
def on_conflict(advice: str) -> Iterator[None]:
    """Add the command's own way to a new folder, where a folder cannot take the run."""
    try:
        yield
    except FolderConflictError as error:
        error.args = (f"{error} {advice}",)
        raise
