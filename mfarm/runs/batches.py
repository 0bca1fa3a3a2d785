"""Asking in batches that outlive the process. The store hears of each step first, so none is paid for twice."""

import logging
import secrets
import time
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice, takewhile

from mfarm.backends.batching import Batch, Batching, BatchService, Ending
from mfarm.backends.protocol import Backend, Reply
from mfarm.core.errors import InputError, UnfinishedRunError, counted, listed
from mfarm.core.names import TRANSIENT
from mfarm.core.prompt import Prompt
from mfarm.outcomes.chosen import ReadReply
from mfarm.outcomes.outcome import Outcome
from mfarm.runs.rounds import play
from mfarm.runs.store import Store
from mfarm.runs.usage import Meter
from mfarm.runs.watch import Watch

log = logging.getLogger(__name__)

_TRIAL = 100  # requests in the first batch, which shows whether the replies can be read
_MOST_QUEUED = 200_000  # requests, since their text stays in memory
_FEWEST_QUEUED = 10
_TRIES = 3
_CAUSES_SHOWN = 3
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.05, 60.0  # seconds between polls

Readings = list[ReadReply]


class Batches:
    """The batches of one folder that are at the service."""

    def __init__(
        self, service: BatchService, store: Store, meter: Meter, outcomes: Mapping[str, Outcome]
    ) -> None:
        self._service, self._store, self._meter, self._outcomes = service, store, meter, outcomes
        self.running: list[Batch] = []
        self._waiting = deque[Prompt]()
        self._tries = Counter[Prompt]()
        self._most_queued = _MOST_QUEUED
        self._stop: str | None = None
        self._cause = ""  # the commonest, in the last batch in which requests failed

    def collect_earlier(self, planned: Iterable[Prompt]) -> Readings:
        """Wait for what an earlier command left, store it and delete it. Returns its first readings."""
        stored = self._store.open_batches()
        wanted = {key for _, keys, _ in stored for key in keys}
        keyed = (((prompt.digest, prompt.repeat), prompt) for prompt in planned)
        known = {key: prompt for key, prompt in keyed if key in wanted}
        if len(known) < len(wanted):
            raise InputError(
                f"This folder's open batches hold {counted(len(wanted) - len(known), 'request')} that this command "
                "does not ask. Repeat the command that sent them, which collects them."
            )
        for name, keys, notes in stored:
            batch = Batch(name, [known[key] for key in keys], notes)
            if batch.prompts:
                self.running.append(batch)
            else:
                self._delete(batch)
        if wanted:
            log.info(
                "Collecting %s that an earlier command sent in batches.", counted(len(wanted), "request")
            )
        first: Readings = []
        while self.running:
            first += self._collect_next()[: _TRIAL - len(first)]
        if self._stop:
            raise UnfinishedRunError(self._stop)
        return first

    def ask(self, prompts: Iterator[Prompt], watch: Watch, advance: Callable[[int], None]) -> None:
        """Send all that the budget and the service's queue allow, and more as batches end."""
        while True:
            most = self._most_queued if watch.seen >= _TRIAL / 2 else min(self._most_queued, _TRIAL)
            while not self._stop:
                taken = self._take(prompts, most - self._queued())
                if not taken:
                    break
                self._submit(taken)
            if not self.running:
                break
            readings = self._collect_next()
            advance(sum(read.reply.status not in TRANSIENT for read in readings))
            watch.see(readings)
            self._stop = self._stop or self._failure([read.first.status for read in readings], watch)
        if self._stop:
            raise UnfinishedRunError(self._stop)
        if self._waiting:
            raise self._meter.exhausted()
        failed = sum(tries >= _TRIES for tries in self._tries.values())
        if failed:
            summary = f"{counted(failed, 'request')} got no answer in {_TRIES} batches."
            raise UnfinishedRunError(f"{summary} {self._cause}".strip())
        watch.finish()

    def _failure(self, statuses: list[str], watch: Watch) -> str | None:
        """Why no more should be sent, after a batch whose replies had these statuses."""
        if len(statuses) < _TRIAL:
            return None
        advice = f"{self._cause} Try it without --batch.".strip()
        if not watch.seen and not self._store.answered():
            return f"Every request of the first batch failed ({listed(set(statuses))}). {advice}"
        failed = [status for status in statuses if status in ("rejected", "no_logprobs")]
        if len(failed) > len(statuses) / 2:
            return f"Most requests of a batch failed ({listed(set(failed))}). {advice}"
        return None

    def _queued(self) -> int:
        return sum(len(batch.prompts) for batch in self.running)

    def _take(self, prompts: Iterator[Prompt], room: int) -> list[Prompt]:
        """The next batch's prompts, with their cost reserved."""
        if room <= 0:
            return []
        self._waiting.extend(islice(prompts, max(0, room - len(self._waiting))))
        fitting = islice(self._waiting, self._service.capacity(islice(self._waiting, room)))
        paid = list(takewhile(lambda prompt: self._meter.reserve(prompt, self._service.price_share), fitting))
        return [self._waiting.popleft() for _ in paid]

    def _submit(self, prompts: list[Prompt]) -> None:
        batch = Batch(f"mfarm-{secrets.token_hex(12)}", prompts)
        self._store.save_batch(batch)
        self.running.append(batch)
        self._service.submit(batch, self._store.save_batch)

    def _collect_next(self) -> Readings:
        """Waits until a batch ends."""
        start = time.monotonic()
        while True:
            for batch in self.running:
                ending = self._service.poll(batch)
                if ending:
                    return self._commit(batch, ending)
            time.sleep(min(_SHORTEST_PAUSE + (time.monotonic() - start) / 2, _LONGEST_PAUSE))

    def _commit(self, batch: Batch, ending: Ending) -> Readings:
        settled = {reply.prompt for reply in ending.replies if reply.status not in TRANSIENT}
        rest = [prompt for prompt in batch.prompts if prompt not in settled]
        self._meter.record([*ending.replies, *map(Reply, rest[: ending.lost])], self._service.price_share)
        self._meter.release(rest)
        played = play(ending.replies, self._outcomes)
        self._store.add_round(played, self._meter.usage, collected=batch)
        self.running.remove(batch)
        self._delete(batch)
        self._report_failures(ending.replies)
        self._stop = self._stop or ending.stop
        if ending.queue_full:
            self._queue_less(len(batch.prompts))
        else:
            self._tries.update(rest)
        self._waiting.extendleft(reversed(played.following))
        self._waiting.extendleft(prompt for prompt in reversed(rest) if self._tries[prompt] < _TRIES)
        return played.ended

    def _report_failures(self, replies: Collection[Reply]) -> None:
        causes = Counter(reply.problem for reply in replies if reply.problem)
        if not causes:
            return
        commonest = [cause for cause, _ in causes.most_common(_CAUSES_SHOWN)]
        self._cause = commonest[0]
        failed = f"{causes.total():,} of {counted(len(replies), 'request')}"
        log.warning("In a batch, %s failed. %s", failed, " ".join(commonest))

    def _queue_less(self, refused: int) -> None:
        """Wait for our own batches to make room; or, if there are none, send half as much."""
        self._most_queued = self._queued() or refused // 2
        if not self.running and self._most_queued < _FEWEST_QUEUED:
            self._stop = self._stop or (
                f"The account's cap on queued tokens leaves no room even for {counted(refused, 'request')}. "
                "Wait for its other batches to end, or have the cap raised."
            )
        else:
            log.info("The cap on queued tokens turned a batch away. Fewer requests will be queued at a time.")

    def _delete(self, batch: Batch) -> None:
        if self._service.delete(batch):
            self._store.forget_batch(batch)


@contextmanager
def batches_of(
    backend: Backend, store: Store, meter: Meter, outcomes: Mapping[str, Outcome]
) -> Iterator[Batches]:
    """Connect to the backend's batch service, and say on leaving what still runs there."""
    if not isinstance(backend, Batching):
        raise InputError("This model takes no batches.")
    store.wait_for_disk()
    with backend.batches() as service:
        batches = Batches(service, store, meter, outcomes)
        try:
            yield batches
        finally:
            left = sum(len(batch.prompts) for batch in batches.running)
            if left:
                log.warning(
                    "Batches with %s are left running at the service, which bills and stores them. The same "
                    "command collects and deletes them.",
                    counted(left, "request"),
                )
