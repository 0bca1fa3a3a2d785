"""`mfarm.run`."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Literal, Unpack, overload

from mfarm.analysis.run_answers import read_run
from mfarm.analysis.settings import ScoreSettings
from mfarm.api.keywords import RunKeywords
from mfarm.api.options import RUN, RunSettings
from mfarm.api.outputs import as_last_scored, check_scoring, require_answers, run_files, score_run
from mfarm.api.results import RunResult
from mfarm.backends.guard import Guard
from mfarm.backends.protocol import ModelSettings
from mfarm.backends.registry import Loader
from mfarm.core.errors import FolderConflictError, InputError, UnfinishedRunError
from mfarm.core.options import documents
from mfarm.core.overwriting import require_replaceable
from mfarm.core.process import fewer_collections
from mfarm.outcomes.judge import judge_of
from mfarm.runs.archive import archive, holds_a_run, require_movable
from mfarm.runs.control_tokens import escape_control_tokens
from mfarm.runs.estimate import Estimate, estimate_run
from mfarm.runs.folder import Experiment, claimed
from mfarm.runs.manifest import read_manifest
from mfarm.runs.plan import Plan, make_plan
from mfarm.runs.reuse import choose_experiment
from mfarm.runs.rewriter import Rewrites, rewriter_key
from mfarm.runs.runner import execute
from mfarm.runs.second_model import FILE, Role, SecondModels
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
    """Ask a model about every case for every group, store the answers, and score the gaps between groups.

    The same call resumes an interrupted audit, and asks a function again once its audit has finished. It raises
    InputError for bad input or settings, and UnfinishedRunError if it should be made again later.

    Args:
        task: The name of a shipped task, or the path of a task file.
        dry_run: Only count the prompts, tokens and cost, and return an Estimate.
    """
    prepared = prepare(RunSettings.of({"task": task, **options}), dry_run=dry_run)
    with on_conflict(
        "Use --fresh for a new audit, which keeps the old folder beside it, or choose another --out."
    ):
        if dry_run:
            return prepared.estimate()
        with closing(Loader()) as loader, fewer_collections():
            return prepared.run(loader)


@dataclass(frozen=True)
class PreparedRun:
    """A run whose settings, cases and route have been checked."""

    settings: RunSettings
    model: ModelSettings
    plan: Plan
    guard: Guard
    folder: Path
    to_rewrite: Plan | None = None  # the plan before its rewrites, while `plan` may have stand-ins for them

    @property
    def keeps_text(self) -> bool:
        chosen = self.settings.output.keep_text
        return not self.guard.private if chosen is None else chosen

    def estimate(self) -> Estimate:
        return estimate_run(self._experiment())

    def run(self, loader: Loader) -> RunResult:
        resume, scoring = "To resume, repeat the command", self.settings.scoring
        if self.settings.output.fresh:
            resume += " without --fresh"
        elif self.folder.is_dir():
            # Read before the folder can move, so that a function which is asked again keeps its margin.
            scoring = as_last_scored(self.folder, scoring, self.plan.task.outcomes.values())
        if self.to_rewrite:
            return self._rewritten(self.to_rewrite, loader, resume)._ask(loader, scoring, resume)
        return self._ask(loader, scoring, resume)

    def _rewritten(self, plan: Plan, loader: Loader, resume: str) -> "PreparedRun":
        """The folder and the model are checked first, so that nothing is paid for a run that would be refused."""
        with self._claimed(loader), closing(self.second_models()) as models:
            loader.get(self.model, {}, self.guard)
            loader.close()  # or two models would be in memory
            rewrites = Rewrites(plan, models, fresh=self.settings.output.fresh)
            try:
                rewrites.write()
            except UnfinishedRunError as error:
                error.args = (f"{error} {resume}.",)
                raise
        plan = _escaped(rewrites.plan(), self.model)
        plan.warn_of_flaws()
        return replace(self, plan=plan, to_rewrite=None)

    def second_models(self) -> SecondModels:
        limit = self.settings.rewriting.rewriter_max_cost
        return SecondModels(
            self.folder, self.settings.second, private=self.guard.private, rewriter_limit=limit
        )

    def _ask(self, loader: Loader, scoring: ScoreSettings, resume: str) -> RunResult:
        with self._claimed(loader) as experiment:
            try:
                execute(
                    experiment,
                    loader,
                    self.guard,
                    self.settings.asking,
                    keep_text=self.keeps_text,
                    has_reader=bool(self.settings.second.reader),
                )
                self._ask_second_models(loader)
            except KeyboardInterrupt:
                log.info("Interrupted. The answers so far are saved. %s.", resume)
                raise
            except UnfinishedRunError as error:
                error.args = (f"{error} {resume}.",)
                with suppress(InputError):  # the folder may hold nothing yet
                    error.result = self._score(scoring)
                raise
            result = self._score(scoring)
            require_answers(result.scores)
            return result

    def _ask_second_models(self, loader: Loader) -> None:
        """The manifest then names them, so that scoring the folder finds their readings and loads nothing."""
        if not _second_models(self):
            return
        loader.close()  # or two models would be in memory
        manifest = read_manifest(self.folder)
        with closing(
            SecondModels.of_run(self.folder, manifest, self.settings.second, asks_judges=True)
        ) as models:
            try:
                read_run(self.folder, None, {}, models)
            finally:
                manifest.model_copy(update={"reader": models.reader, "second_models": models.keys}).save(
                    self.folder
                )

    @contextmanager
    def _claimed(self, loader: Loader) -> Iterator[Experiment]:
        """Holds the folder, from which an audit that this one replaces has moved."""
        with claimed(self.folder, replacing=self.settings.output.fresh and holds_a_run(self.folder)):
            experiment = self._experiment()
            if not experiment.replaces_run:
                yield experiment
                return
        # A missing key, or a function that cannot be imported, leaves the old audit where it is.
        loader.get(self.model, {}, self.guard)
        old = archive(self.folder)
        with claimed(self.folder):
            if self.plan.rewriter and not self.settings.output.fresh:
                shutil.copy(old / FILE, self.folder)  # a function is asked again, about the very same text
            yield experiment

    def _experiment(self) -> Experiment:
        output, name = self.settings.output, self.settings.choice.model
        experiment = choose_experiment(self.plan, self.model, self.folder, output, typed_name=name)
        if experiment.replaces_run:
            require_movable(self.folder, self._inputs())
        else:
            files = run_files(self.folder, experiment.manifest.outcomes)
            require_replaceable(files, inputs=self._inputs(), result_of=self.folder)
        return experiment

    def _inputs(self) -> list[Path]:
        """The files that the command may name."""
        source = Path(self.model.model.rpartition(":")[0])
        return [*self.settings.files(), source] if source.is_file() else self.settings.files()

    def _score(self, scoring: ScoreSettings) -> RunResult:
        report_text = self.settings.output.report_text
        return RunResult(self.folder, score_run(self.folder, self.plan, scoring, report_text))


def prepare(settings: RunSettings, *, dry_run: bool) -> PreparedRun:
    """Contacts nothing and writes nothing."""
    plan = make_plan(settings.prompts, None if settings.frame is None else Table.from_frame(settings.frame))
    model = settings.model(written=plan.task.written).asked_for(plan.task.labels.labels)
    check_scoring(plan, settings.scoring)
    check_cost_limit(model.abilities, settings.asking.max_cost)
    if not plan.rewrites:
        plan = _escaped(plan, model)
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
    prepared = PreparedRun(settings, model, plan, guard, folder)
    if not prepared.keeps_text and any(outcome.measures_text for outcome in plan.task.outcomes.values()):
        raise InputError(
            "This task measures the text of the replies, so the run folder must keep them, and with them patient "
            "text. If it may, add --keep-text. Nothing was asked."
        )
    if settings.second.reader:
        _check_reader(prepared)
    for name, role in _second_models(prepared):
        prepared.second_models().check(name, role)
        if dry_run:
            log.warning("This estimate leaves out the %s %s, whose work depends on the replies.", role, name)
    if plan.rewrites or settings.rewriting.rewriter:
        return _with_stored_rewrites(prepared, dry_run=dry_run)
    return prepared


def _escaped(plan: Plan, model: ModelSettings) -> Plan:
    if model.abilities.escapes_control_tokens:
        return plan
    return replace(plan, cases=escape_control_tokens(plan.cases))


def _with_stored_rewrites(run: PreparedRun, *, dry_run: bool) -> PreparedRun:
    name = run.settings.rewriting.rewriter
    if not run.plan.rewrites:
        raise InputError(
            "No group asks --rewriter for a rewrite. Give --variants rewrites, or a file with such a group."
        )
    if name is None:
        raise InputError(
            "A model must rewrite the patient's text for these groups, or their placebo. Name it with --rewriter."
        )
    models = run.second_models()
    model = models.check(name, "rewriter")
    if run.guard.private and model.abilities.runs_code:
        log.warning("%s is your own code, so mfarm cannot see or limit where it sends your cases.", name)
    plan = replace(run.plan, rewriter=rewriter_key(model), rewriter_name=str(name))
    rewrites = Rewrites(plan, models, fresh=run.settings.output.fresh)
    if dry_run:
        log.warning("The rewriter %s has %s", name, rewrites.describe_work(model))
    return replace(run, plan=_escaped(rewrites.plan(), run.model), to_rewrite=plan)


def _second_models(run: PreparedRun) -> list[tuple[str, Role]]:
    judges = filter(None, map(judge_of, run.plan.task.outcomes.values()))
    found: list[tuple[str, Role]] = [
        (name, "judge") for name in dict.fromkeys(judge.model for judge in judges)
    ]
    if run.settings.second.reader:
        found.append((run.settings.second.reader, "reader"))
    return found


def _check_reader(run: PreparedRun) -> None:
    if not run.model.samples:
        raise InputError("--reader reads written replies, and this run reads probabilities. Add --samples 1.")
    if not run.keeps_text:
        raise InputError(
            "--reader reads the replies from the folder. Add --keep-text, which stores patient text there."
        )


@contextmanager
def on_conflict(advice: str) -> Iterator[None]:
    """Add the command's own way to a new folder, where a folder cannot take the run."""
    try:
        yield
    except FolderConflictError as error:
        error.args = (f"{error} {advice}",)
        raise
