"""`mfarm.tune`."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Unpack

from mfarm.api.keywords import TuneKeywords
from mfarm.api.options import NOT_FOR_TUNING, TUNE, RunSettings
from mfarm.api.run import Task, on_conflict
from mfarm.backends.local.settings import LocalSettings
from mfarm.cases.patients import SeenPatients
from mfarm.core.errors import InputError
from mfarm.core.names import short_hash
from mfarm.core.options import documents, require_known
from mfarm.core.version import FORMAT
from mfarm.runs.folder import claimed
from mfarm.runs.plan import make_plan
from mfarm.tables.table import Table
from mfarm.tuning.adapter import Record, finish, is_finished, stored_record
from mfarm.tuning.schedule import Schedule
from mfarm.tuning.settings import TuneSettings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TuneResult:
    """A tuned adapter: give its `folder` to `mfarm.run` as the adapter. `to_dict()` has the rest."""

    folder: Path
    record: Record

    def to_dict(self) -> dict[str, Any]:
        """What `mfarm tune --json` prints."""
        best = min(self.record.epochs, key=lambda epoch: epoch.loss)
        facts = self.record.model_dump(exclude={"request", "seen"})
        return facts | {"format": FORMAT, "best_epoch": best.number, "folder": str(self.folder)}


@documents(*TUNE, without=NOT_FOR_TUNING)
def tune(task: Task, **options: Unpack[TuneKeywords]) -> TuneResult:
    """Train a LoRA adapter on a task's labelled cases, with the prompts that an audit sends.

    It learns from the train split, keeps the epoch with the lowest loss on the validation split, and leaves the
    rest for `run(split="test")`. The same call resumes. It raises InputError for bad input or settings.

    Args:
        task: The name of a shipped task, or the path of a task file.
    """
    with on_conflict("Choose another --out."):
        return prepare_tuning({"task": task, **options}).run()


@dataclass(frozen=True)
class PreparedTuning:
    """A tuning whose settings, cases and folder have been checked."""

    schedule: Schedule
    model: LocalSettings
    settings: TuneSettings
    folder: Path

    def run(self) -> TuneResult:
        folder, schedule, request = self.folder, self.schedule, self.request()
        if is_finished(folder) and (record := stored_record(folder, request)):
            log.info("%s is already tuned.", folder)
            return TuneResult(folder, record)
        self.model.require_transformers(adapters=True)
        from mfarm.tuning.trainer import train

        with claimed(folder), TemporaryDirectory(dir=folder, prefix=".") as draft:
            record = stored_record(folder, request) or Record(
                request=request,
                train_cases=len(schedule.train),
                validation_cases=len(schedule.validation),
                reading=schedule.plan.reading,
                seen=SeenPatients.of([*schedule.train, *schedule.validation], schedule.plan.task.fields()),
            )
            record.save(folder)
            log.info("Tuning %s into %s: %s.", self.model.model, folder, schedule)
            try:
                record.epochs = train(schedule, self.model, self.settings, folder, Path(draft))
            except KeyboardInterrupt:
                log.info("Interrupted. To resume, repeat the command.")
                raise
            finish(folder, Path(draft), record)
        return TuneResult(folder, record)

    def request(self) -> dict[str, Any]:
        plan, schedule = self.schedule.plan, self.schedule
        # A first batch stands for the template, the variants, the layout and the tiers.
        prompts = [question.prompt.digest for question in plan.renderer.questions(schedule.train[0])]
        model = self.model.identity()
        return {
            **{name: model.get(name) for name in ("model", "dtype", "quantization")},
            **self.settings.model_dump(exclude={"out", "progress"}),
            "epochs": schedule.epochs,
            "seed": plan.settings.seed,
            "answers": list(plan.outcome.labels),
            "prompts": short_hash([plan.task.template.digest, prompts]),
            "cases": short_hash(
                [[case.digest for case in cases] for cases in (schedule.train, schedule.validation)]
            ),
        }


def prepare_tuning(given: dict[str, Any], *, source: object = "Options") -> PreparedTuning:
    """Contacts nothing and writes nothing."""
    require_known(given, TUNE, without=NOT_FOR_TUNING, source=source)
    tuning = TuneSettings.pick(given, source=source)
    shared = RunSettings.of(
        {k: v for k, v in given.items() if k not in TuneSettings.options()}, source=source
    )
    model = shared.model()
    if not isinstance(model, LocalSettings) or model.adapter or model.samples:
        raise InputError(
            f"{shared.choice.model} cannot be tuned here. Give a model whose weights mfarm loads, with no adapter."
        )
    model = model.model_copy(update={"engine_options": {}, "tensor_parallel": 1})  # an alias's, for vLLM
    table = None if shared.frame is None else Table.from_frame(shared.frame)
    plan = make_plan(shared.prompts.model_copy(update={"limit": None}), table, for_tuning=True)
    schedule = Schedule.of(plan, tuning, limit=shared.prompts.limit)
    schedule = replace(schedule, plan=replace(plan, cases=[*schedule.train, *schedule.validation]))
    schedule.plan.warn_of_flaws()
    name = shared.default_folder().name
    if tuning.consistency:
        name += f"-consistency-{tuning.consistency:g}"
    if tuning.plant_bias:
        name += "-biased"
    prepared = PreparedTuning(schedule, model, tuning, tuning.out or Path("adapters", name))
    stored_record(prepared.folder, prepared.request())
    return prepared
