"""A run folder: creating and locking it, and matching a request with what it already holds."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from filelock import FileLock, Timeout

from mfarm.backends.protocol import ModelSettings
from mfarm.cases.case import Case
from mfarm.core.errors import FolderConflictError, InputError, listed
from mfarm.core.prompt import Prompt
from mfarm.runs import manifest as manifests
from mfarm.runs import schema
from mfarm.runs.manifest import Manifest
from mfarm.runs.plan import Plan
from mfarm.runs.sealing import unseal
from mfarm.runs.store import Key, Store, open_store
from mfarm.runs.stored_cases import match_cases
from mfarm.runs.usage import Usage

log = logging.getLogger(__name__)

_LOCK = ".lock"


class FolderBusyError(InputError):
    pass


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the folder for this process. The system frees the lock however the process ends."""
    try:
        held = FileLock(folder / _LOCK, blocking=False).acquire()
    except Timeout:
        raise FolderBusyError(
            f"Another mfarm process is using {folder}. Wait for it to end, or choose another --out."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}.") from error
    with held:
        yield


@contextmanager
def claimed(folder: Path, *, replacing: bool = False) -> Iterator[None]:
    """Create and lock a run folder. A new one that stays empty is removed again.

    A run that the caller is `replacing` may be damaged.
    """
    is_new = not folder.exists()
    if not is_new and not folder.is_dir():
        raise InputError(f"{folder} is a file. --out takes a folder.")
    has_results = not is_new and _contents(folder) & {
        "answers.csv",
        "scores.json",
        "report.html",
        schema.FILE,
    }
    if has_results and not replacing:
        manifests.read_manifest(folder)  # refuses to overwrite files that are not ours
    try:
        with locked(folder):
            yield
    except BaseException as error:
        if is_new and not isinstance(error, FolderBusyError):
            with suppress(OSError):
                if not _contents(folder):
                    (folder / _LOCK).unlink(missing_ok=True)
                    folder.rmdir()
        raise


def _contents(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir()} - {_LOCK}


@dataclass(frozen=True)
class Experiment:
    """A plan and a model, with what their folder holds of them."""

    plan: Plan
    model: ModelSettings
    folder: Path
    manifest: Manifest
    answered: set[Key] = field(default_factory=set)
    unfinished: dict[Key, bytes] = field(default_factory=dict)  # conversations, sealed
    usage: Usage = field(default_factory=Usage)
    has_open_batches: bool = False
    stored_cases: list[Case] = field(default_factory=list)  # those that this command reads, as it reads them
    replaces_run: bool = False  # the folder holds an earlier audit, which must move aside
    checks_stored: bool = False  # the stored answers count only if the model still gives them

    def requests(self) -> Iterator[list[Prompt]]:
        """Case by case, each text once, or once per sample: cases and tiers with one prompt share its answer.

        Last come the repeats that measure the noise floor, and any second asking of the compared variants.
        """
        seen: set[str] = set()
        samples = self.manifest.samples or 1
        # Written replies start with a prompt from each of several cases: one case alone may well be refused.
        opening = [self.plan.noise_prompts()] if self.manifest.samples else []
        for number, prompts in enumerate(chain(opening, self.plan.prompts())):
            # Ordered by hash, so that no group is always asked before another.
            new = sorted({p for p in prompts if p.digest not in seen}, key=lambda prompt: prompt.digest)
            seen.update(prompt.digest for prompt in new)
            later_samples = [replace(p, repeat=n) for n in range(1, samples) for p in new]
            if opening and number == 0:
                yield new
                yield later_samples
            else:
                yield new + later_samples
        repeats = range(samples, 2 * samples)
        yield [replace(prompt, repeat=repeat) for prompt in self.plan.noise_prompts() for repeat in repeats]
        if self.manifest.asks_twice:
            repeated = {prompt.digest for prompt in self.plan.noise_prompts()}
            for prompts in self.plan.prompts_of(self.manifest.compared_variants):
                new = sorted({p for p in prompts if p.digest not in repeated}, key=lambda p: p.digest)
                repeated.update(prompt.digest for prompt in new)
                yield [replace(prompt, repeat=1) for prompt in new]

    def pending(self) -> Iterator[list[Prompt]]:
        """What is still to be asked. A conversation goes on where it stopped."""
        for group in self.requests():
            unanswered = [self.next_request(prompt) for prompt in group if not self.has(prompt)]
            if unanswered:
                yield unanswered

    def next_request(self, prompt: Prompt) -> Prompt:
        sealed = self.unfinished.get((prompt.digest, prompt.repeat))
        return unseal(prompt, sealed) if sealed else prompt

    def has(self, prompt: Prompt) -> bool:
        return (prompt.digest, prompt.repeat) in self.answered


def open_experiment(plan: Plan, model: ModelSettings, folder: Path, *, typed_name: str) -> Experiment:
    """Reads only. Refuses a folder that holds another experiment."""
    wanted = manifests.describe(plan, model, typed_name=typed_name)
    if not (folder / manifests.FILE).exists():
        return Experiment(plan, model, folder, wanted)
    stored = manifests.read_manifest(folder)
    differences = stored.differences(wanted)
    if differences:
        raise FolderConflictError(f"{folder} holds another experiment: {'; '.join(differences)}.")
    manifest = stored.extended_by(wanted)
    if not (folder / schema.FILE).exists():
        lost = f"{folder} has no {schema.FILE}, which holds a run's answers."
        left = sorted(path.name for path in folder.glob("answers*"))
        if left:
            raise FolderConflictError(f"{lost} Restore it: starting again would overwrite {listed(left)}.")
        log.warning("%s Every prompt is asked anew.", lost)
        return Experiment(plan, model, folder, manifest)
    with open_store(folder, stored, write=False) as store:
        if stored.samples and not stored.reads_like(wanted):
            _require_replies(store, folder)
        return Experiment(
            plan,
            model,
            folder,
            manifest,
            answered=store.answered(),
            unfinished=store.unfinished(),
            usage=store.usage(),
            has_open_batches=bool(store.open_batches()),
            stored_cases=match_cases(plan, store, folder),
        )


def _require_replies(store: Store, folder: Path) -> None:
    """Other outcomes can be read only from the replies themselves."""
    if not store.has_all_replies():
        raise FolderConflictError(
            f"{folder} was read for other outcomes or another field, and did not keep its replies to read them "
            "again. A run with --keep-text keeps them."
        )
    if store.open_batches():
        raise FolderConflictError(
            f"{folder} has open batches. Repeat the command that sent them before you change its outcomes."
        )
