"""Asking a plan's questions, and storing the answers."""

import logging
import shlex
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from mfarm.backends.models import ModelSpec
from mfarm.backends.protocol import Backend, PromptTooLongError
from mfarm.backends.select import build_backend, choose_backend, requested_identity
from mfarm.errors import InputError, counted, listed
from mfarm.messages import Prompt
from mfarm.runs import manifest as manifests
from mfarm.runs.manifest import Manifest
from mfarm.runs.mass import MassWatch
from mfarm.runs.plan import Plan
from mfarm.runs.progress import progress
from mfarm.runs.settings import RunSettings
from mfarm.runs.store import Key, Store, open_store

log = logging.getLogger(__name__)

_OTHER_FOLDER = "Use --fresh for a new folder beside it, or choose another --out."


def execute(plan: Plan, spec: ModelSpec, settings: RunSettings, folder: Path) -> None:
    """Bring a claimed folder up to the plan. The model loads only if an answer is missing."""
    wanted = manifests.describe(plan, settings, requested_identity(spec))
    manifest, answered = _resume(plan, wanted, folder)
    needed = {(prompt.digest, prompt.repeat) for group in _prompts(plan) for prompt in group}
    done, total = len(needed & answered), len(needed)
    del needed
    log.info("%s: %s, %s already answered.", folder, counted(total, "distinct prompt"), f"{done:,}")
    with ExitStack() as stack:
        backend = None
        if done < total:
            spec = _pinned(spec, manifest)
            backend = stack.enter_context(closing(build_backend(spec)))
            manifest = _start(backend, spec, plan, manifest)
        manifest.save(folder)
        store = stack.enter_context(open_store(folder, model=manifest.model_key, write=True))
        store.add_questions(plan.cases, (question for group in plan.questions() for question in group))
        if backend is None:
            return
        try:
            _ask(backend, store, _pending(plan, answered), settings, done=done, total=total, name=spec.model)
        except KeyboardInterrupt:
            log.info("Interrupted. The answers so far are saved. %s", _how_to_resume(settings, folder))
            raise


def _resume(plan: Plan, wanted: Manifest, folder: Path) -> tuple[Manifest, set[Key]]:
    """The folder's manifest and answered prompts, unless it holds another experiment."""
    if not (folder / manifests.FILE).exists():
        return wanted, set()
    stored = manifests.read_manifest(folder)
    if differences := stored.differences(wanted):
        raise InputError(f"{folder} holds another experiment: {'; '.join(differences)}. {_OTHER_FOLDER}")
    with open_store(folder, model=stored.model_key, write=True) as store:
        if changed := store.changed_cases(plan.cases):
            raise InputError(f"{folder} knows {listed(changed)} with other content. {_OTHER_FOLDER}")
        return stored.with_sources_of(wanted), store.answered()


def _pinned(spec: ModelSpec, manifest: Manifest) -> ModelSpec:
    """A resumed run keeps the backend, revision and dtype that it began with."""
    settled = {name: manifest.model.get(name) for name in ("backend", "revision", "dtype")}
    spec = spec.model_copy(update={name: value for name, value in settled.items() if value})
    return spec.model_copy(update={"backend": choose_backend(spec)})


def _start(backend: Backend, spec: ModelSpec, plan: Plan, manifest: Manifest) -> Manifest:
    log.info("Loading %s with %s.", spec.model, spec.backend)
    try:
        loaded = backend.start(_prompts(plan))
    except PromptTooLongError as error:
        for case, questions in zip(plan.cases, plan.questions(), strict=True):
            for question in (question for question in questions if question.prompt == error.prompt):
                raise InputError(
                    f"{plan.source or 'Built-in cases'}, {case}, {question.tier} tier: {error} Nothing is "
                    "truncated. Shorten the case, leave out that tier, or use a model with a longer context."
                ) from None
        raise
    if manifest.device:  # settled by an earlier start
        return manifest
    identity = manifest.model | {"backend": spec.backend, "revision": loaded.revision, "dtype": loaded.dtype}
    return manifest.model_copy(update={"model": identity, "device": loaded.device})


def _prompts(plan: Plan) -> Iterator[list[Prompt]]:
    return ([question.prompt for question in questions] for questions in plan.questions())


def _pending(plan: Plan, asked: set[Key]) -> Iterator[list[Prompt]]:
    """Case by case, each text once: cases and tiers with the same prompt share its answer."""
    for prompts in _prompts(plan):
        new = {key: prompt for prompt in prompts if (key := (prompt.digest, prompt.repeat)) not in asked}
        asked.update(new)
        if new:
            yield list(new.values())


def _ask(
    backend: Backend,
    store: Store,
    pending: Iterator[list[Prompt]],
    settings: RunSettings,
    *,
    done: int,
    total: int,
    name: str,
) -> None:
    watch = MassWatch(settings.min_answer_mass)
    with (
        progress(done=done, total=total, shown=settings.progress) as advance,
        closing(backend.answer(pending)) as batches,
    ):
        for answers in batches:
            store.add_answers(answers, answered_by=name)
            advance(len(answers))
            watch.see(answers)


def _how_to_resume(settings: RunSettings, folder: Path) -> str:
    if settings.fresh:
        return f"To resume, repeat the command with --out {shlex.quote(str(folder))} in place of --fresh."
    return "The same command resumes."
