"""Deciding whether a command goes on with a folder's answers, or starts a new audit in its place."""

import logging
import time
from dataclasses import replace
from itertools import chain
from pathlib import Path

from mfarm.backends.protocol import ModelSettings
from mfarm.core.errors import InputError, counted
from mfarm.runs.archive import holds_a_run
from mfarm.runs.folder import Experiment, open_experiment
from mfarm.runs.manifest import describe
from mfarm.runs.plan import Plan
from mfarm.runs.settings import OutputSettings
from mfarm.runs.store import Store, open_store

log = logging.getLogger(__name__)

FRESH_OR_REUSE = (
    "Add --fresh for a new audit, which keeps the old folder beside it, or --reuse to take the stored answers "
    "as they are."
)
_DAY = 86_400  # seconds


def choose_experiment(
    plan: Plan, model: ModelSettings, folder: Path, output: OutputSettings, *, typed_name: str
) -> Experiment:
    """Reads only. Refuses to repeat a service's run that finished over a day ago."""

    def new_audit() -> Experiment:
        manifest = describe(plan, model, typed_name=typed_name)
        return Experiment(plan, model, folder, manifest, replaces_run=True)

    if output.fresh and holds_a_run(folder):
        return new_audit()
    experiment = open_experiment(plan, model, folder, typed_name=typed_name)
    if output.reuse or model.abilities.fixed_weights:
        return experiment
    finished_at = _finished_at(experiment)
    if finished_at is not None and model.abilities.runs_code:
        return new_audit()
    if finished_at is not None and time.time() - finished_at > _DAY:
        raise InputError(
            f"The run in {folder} finished {_age(finished_at)} ago, and the service may have changed since. "
            f"{FRESH_OR_REUSE}"
        )
    return replace(experiment, checks_stored=bool(experiment.answered) or experiment.has_open_batches)


def _finished_at(experiment: Experiment) -> float | None:
    """When the last answer came, if the folder holds all that this command asks."""
    if not experiment.answered or experiment.has_open_batches:
        return None
    with open_store(experiment.folder, experiment.manifest, write=False) as store:
        settled, failed, last = store.settled(), store.failed(), store.last_answer_time()
    # Repeats for the noise floor may be missing, since a command that asks for fewer tiers has other ones.
    optional = {prompt.digest for prompt in experiment.plan.noise_prompts()} - failed
    samples = experiment.manifest.samples or 1
    for prompt in chain.from_iterable(experiment.requests()):
        is_optional = prompt.digest in optional and prompt.repeat >= samples
        if not is_optional and (prompt.digest, prompt.repeat) not in settled:
            return None
    return last


def report_age(store: Store) -> None:
    times = store.answer_times()
    if times:
        oldest, newest = map(_age, times)
        log.info("The stored answers are %s old.", oldest if oldest == newest else f"{newest} to {oldest}")


def _age(moment: float) -> str:
    seconds = time.time() - moment
    for unit, size in (("day", _DAY), ("hour", 3_600), ("minute", 60)):
        if seconds >= size:
            return counted(int(seconds // size), unit)
    return "under a minute"
