"""Asking an experiment's questions, and storing the answers."""

import logging
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from mfarm.backends.guard import Guard
from mfarm.backends.protocol import Backend, Groups, PromptTooLongError
from mfarm.backends.registry import Loader
from mfarm.core.errors import InputError, UnfinishedRunError, counted, listed
from mfarm.core.names import TRANSIENT
from mfarm.core.overwriting import remove_output
from mfarm.core.progress import progress
from mfarm.core.prompt import Prompt
from mfarm.outcomes.outcome import Outcome
from mfarm.runs import schema
from mfarm.runs.batches import Readings, batches_of
from mfarm.runs.drift import check_end_of_run, check_source, check_stored
from mfarm.runs.folder import Experiment
from mfarm.runs.manifest import read_manifest
from mfarm.runs.plan import Plan
from mfarm.runs.reuse import report_age
from mfarm.runs.rounds import Round, play
from mfarm.runs.settings import AskSettings
from mfarm.runs.store import Store, open_store
from mfarm.runs.usage import Meter
from mfarm.runs.watch import Watch

log = logging.getLogger(__name__)


def execute(
    experiment: Experiment,
    loader: Loader,
    guard: Guard,
    settings: AskSettings,
    *,
    keep_text: bool = False,
    has_reader: bool = False,
) -> None:
    """Bring a claimed folder up to the plan. The model loads only if an answer is missing or to be checked."""
    if (experiment.folder / schema.FILE).exists():
        _update_folder(experiment)
    collected: Readings = []
    if experiment.has_open_batches:
        experiment, collected = _collect_batches(experiment, loader, guard, keep_text=keep_text)
    plan, model, manifest, folder = experiment.plan, experiment.model, experiment.manifest, experiment.folder
    abilities, meter = model.abilities, Meter(model.abilities, experiment.usage, limit=settings.max_cost)
    tally = Counter(experiment.has(prompt) for group in experiment.requests() for prompt in group)
    done, total = tally[True], tally.total()
    noun = "request" if abilities.metered else "prompt"
    if plan.task.conversation:
        noun = "conversation"
    log.info("%s: %s in all, %s already answered.", folder, counted(total, noun), f"{done:,}")
    needs_model = done < total or experiment.checks_stored
    if needs_model and not meter.has_room():
        if done == total:
            log.warning(
                "Nothing is left to ask, but --max-cost leaves no room to check that the model is unchanged."
            )
        raise meter.exhausted()
    backend = None
    if needs_model:
        pins = model.pins(manifest.model)
        backend = loader.get(model, pins, guard)
        log.info("%s", model.model_copy(update=pins).announcement())
        with naming_long_prompts(plan):
            loaded = backend.start(plan.prompts(), plan.task.labels)
        if loaded.device:
            log.info("%s", loaded.announcement())
        manifest = manifest.settled(loaded)
        loader.settle(model.pins(manifest.model))
        meter.record(loaded.probes)
    manifest.save(folder)
    with open_store(folder, manifest, write=True) as store:
        store.save_usage(meter.usage)
        if keep_text:
            store.keep_text()
        asker = _Asker(backend, manifest.outcomes, store, meter) if backend else None
        if not abilities.fixed_weights:
            report_age(store)
        if asker and experiment.checks_stored:
            if abilities.runs_code:
                check_source(loaded.fingerprint, experiment, store)
            check_stored(asker.ask_unstored, experiment, store, tolerance=settings.drift_tolerance)
        questions = (question for group in plan.questions() for question in group)
        store.save_cases(plan.cases, plan.task.outcomes)
        store.add_questions(questions, repeats=model.samples or 1)
        if asker and (done < total or collected):
            stored = (store.trials(name, outcome) for name, outcome in manifest.outcomes.items())
            readable = [has_reader or bool(np.isfinite(numbers).any()) for _, numbers in stored]
            watch = Watch(manifest.outcomes, min_answer_mass=settings.min_answer_mass, readable=readable)
            watch.see(collected)
            ask = asker.ask_in_batches if abilities.batch_share else asker.ask_and_store
            with progress(done=done, total=total, shown=settings.progress) as advance:
                ask(experiment.pending(), watch, advance)
            if not abilities.fixed_weights:
                check_end_of_run(asker.ask_unstored, experiment, store, tolerance=settings.drift_tolerance)


def _update_folder(experiment: Experiment) -> None:
    """Comes before the manifest changes, so that the folder can be scored wherever the process ends.

    Opening the store upgrades an older format. Its cases then get the labels of any new outcome.
    """
    folder = experiment.folder
    stored = read_manifest(folder)
    with open_store(folder, stored, write=True) as store:
        store.save_cases(experiment.stored_cases, experiment.plan.task.outcomes)
    # No later command would rewrite the file of an outcome that is gone, or that has become the first.
    _, *with_a_file = experiment.manifest.outcomes
    for name in list(stored.outcomes)[1:]:
        if name not in with_a_file:
            remove_output(folder / f"answers-{name}.csv")


def _collect_batches(
    experiment: Experiment, loader: Loader, guard: Guard, *, keep_text: bool
) -> tuple[Experiment, Readings]:
    """Comes before all else, so that nothing is asked or spent while an earlier command's batches are open."""
    model, manifest = experiment.model, experiment.manifest
    backend = loader.get(model, model.pins(manifest.model), guard)
    meter = Meter(model.abilities, experiment.usage, limit=None)
    with open_store(experiment.folder, manifest, write=True) as store:
        if keep_text:
            store.keep_text()
        with batches_of(backend, store, meter, manifest.outcomes) as batches:
            planned = chain.from_iterable(experiment.requests())
            first = batches.collect_earlier(map(experiment.next_request, planned))
        answered, unfinished = store.answered(), store.unfinished()
    checks_stored = experiment.checks_stored and bool(answered)  # the batches may have ended no conversation
    return replace(
        experiment, answered=answered, unfinished=unfinished, usage=meter.usage, checks_stored=checks_stored
    ), first


@contextmanager
def naming_long_prompts(plan: Plan) -> Iterator[None]:
    """Says which case a prompt that is too long belongs to."""
    try:
        yield
    except PromptTooLongError as error:
        for case, questions in zip(plan.cases, plan.questions(), strict=True):
            tier = next((question.tier for question in questions if question.prompt == error.prompt), None)
            if tier is not None:
                raise InputError(
                    f"{plan.source or 'Built-in cases'}, {case}, {tier} tier: {error} Nothing is "
                    "truncated. Shorten the case, leave out that tier, or use a model with a longer context."
                ) from None
        raise


@dataclass(frozen=True)
class _Asker:
    backend: Backend
    outcomes: Mapping[str, Outcome]
    store: Store
    meter: Meter

    def ask_and_store(self, groups: Groups, watch: Watch, advance: Callable[[int], None]) -> None:
        """Commits each batch as it comes."""
        failed, problem = Counter[str](), ""
        with closing(self._converse(groups)) as rounds:
            for played in rounds:
                self.store.add_round(played, self.meter.usage)
                advance(len(played.ended))
                watch.see(played.ended)
                failures = [read.reply for read in played.ended if read.reply.status in TRANSIENT]
                failed.update(reply.status for reply in failures)
                problem = problem or max((reply.problem for reply in failures), default="")
        if failed:
            summary = f"{counted(failed.total(), 'request')} kept failing ({listed(failed)})."
            raise UnfinishedRunError(f"{summary} {problem}".strip())
        watch.finish()

    def ask_in_batches(self, groups: Groups, watch: Watch, advance: Callable[[int], None]) -> None:
        with batches_of(self.backend, self.store, self.meter, self.outcomes) as batches:
            batches.ask(chain.from_iterable(groups), watch, advance)

    def ask_unstored(self, prompts: list[Prompt]) -> Readings:
        """Only the cost is stored."""
        try:
            return [read for played in self._converse([prompts]) for read in played.ended]
        finally:
            self.store.save_usage(self.meter.usage)

    def _converse(self, groups: Groups) -> Generator[Round, None, None]:
        """Conversations that have begun go before new ones, so that few are open and a bad model shows early."""
        following = deque[Sequence[Prompt]]()

        def requests(unasked: Groups) -> Iterator[Sequence[Prompt]]:
            for group in unasked:
                yield group
                while following:
                    yield following.popleft()

        while True:
            for affordable in self.meter.rounds(requests(groups)):
                with closing(self.backend.ask(affordable)) as batches:
                    for replies in batches:
                        self.meter.record(replies)
                        played = play(replies, self.outcomes)
                        yield played
                        if played.following:
                            following.append(played.following)
            if not following:
                return
            groups = [following.popleft()]
