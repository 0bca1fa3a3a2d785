"""The backend for any OpenAI-compatible service."""

import logging
import random
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice

from anyio.from_thread import BlockingPortal

from mfarm.backends.event_loop import event_loop
from mfarm.backends.history import first_opening
from mfarm.backends.openai.batch import OpenAIBatches
from mfarm.backends.openai.batch_client import BatchClient
from mfarm.backends.openai.connection import Connection
from mfarm.backends.openai.key import Key
from mfarm.backends.openai.pace import Pace
from mfarm.backends.openai.pool import Pool
from mfarm.backends.openai.probe import PROBES, Probe
from mfarm.backends.openai.request import Request
from mfarm.backends.openai.sender import Sender
from mfarm.backends.openai.settings import ServiceSettings
from mfarm.backends.protocol import Groups, Loaded, Reader, Reply
from mfarm.core.names import OK
from mfarm.core.prompt import Prompt

log = logging.getLogger(__name__)


class OpenAIBackend:
    def __init__(self, spec: ServiceSettings) -> None:
        self._key = Key(spec)  # a missing key is refused before any work
        self._spec, self._proxy = spec, spec.proxy  # the route that the guard has just seen
        self._request = self._preferred = Request.preferred(spec)
        self._pace = Pace(spec)
        self._probed = self._warned = False
        self._providers: set[str] = set()
        self._answered = PROBES[0]  # the last prompt that got an answer

    def start(self, groups: Groups, reader: Reader) -> Loaded:
        """Probes once for each kind of request, and for each conversation. No probe is reported twice."""
        preferred = Request.preferred(self._spec, reader.labels)
        opening = first_opening(groups)
        if self._probed and preferred.fields == self._preferred.fields and not opening:
            self._request = replace(self._request, labels=reader.labels)
            return Loaded(request=self._request.negotiated)
        if self._spec.batch:
            with self.batches() as batches:
                batches.check()
        with self._connect() as (portal, connection):
            probe = Probe(Sender(self._spec, self._pace, connection, reached=self._probed), preferred)
            self._request = portal.call(probe.run, opening)
        self._probed, self._preferred, self._answered = True, preferred, probe.answered
        self._pace.restart()
        self._report_fallbacks()
        self._check_name(probe.billed[-1].answered_by if probe.billed else None)
        return Loaded(probes=tuple(probe.billed), request=self._request.negotiated)

    def ask(self, groups: Groups) -> Generator[list[Reply], None, None]:
        if not self._probed:
            raise RuntimeError("Call start() before ask().")
        prompts = _mixed(groups)
        with self._connect() as (portal, connection):
            sender = Sender(self._spec, self._pace, connection, reached=True)
            pool = Pool(sender, partial(self._ask, sender))
            try:
                # A slot is free only once its reply was handed over, so a kill loses no more than these.
                unanswered = 0
                while not pool.is_stopped:
                    fresh = list(islice(prompts, self._spec.concurrency - unanswered))
                    unanswered += len(fresh)
                    if not unanswered:
                        break
                    replies = portal.call(pool.exchange, fresh)
                    unanswered -= len(replies)
                    if replies:
                        yield replies
            finally:
                portal.call(pool.close)
        if sender.stop:
            raise sender.stop.error(self._spec)

    @contextmanager
    def batches(self) -> Iterator[OpenAIBatches]:
        with self._connect() as (portal, connection):
            yield OpenAIBatches(BatchClient(portal, connection, self._request), self._request)

    def close(self) -> None:
        """Connections last for one call, so nothing is left to free."""

    @contextmanager
    def _connect(self) -> Iterator[tuple[BlockingPortal, Connection]]:
        connection = Connection(self._spec, self._key, proxy=self._proxy)
        with event_loop("mfarm-requests") as portal:
            try:
                yield portal, connection
            finally:
                portal.call(connection.close)

    async def _ask(self, sender: Sender, prompt: Prompt) -> Reply:
        attempt = await sender.ask_with_control(prompt, self._request, lambda: self._answered)
        if attempt.stop:
            sender.stop = sender.stop or attempt.stop
            raise attempt.stop.error(self._spec)
        if attempt.status == OK:
            self._answered = prompt
            self._check_provider(attempt.body.get("provider"))
        elif attempt.status == "ambiguous" and not self._warned:
            self._warned = True
            log.warning(
                "Where the tokens that the service lists do not tell the options apart, a prompt gets no number "
                "and is marked ambiguous. To read written replies instead, use --samples N."
            )
        return attempt.reply

    def _check_provider(self, provider: object) -> None:
        if isinstance(provider, str) and provider not in self._providers:
            self._providers.add(provider)
            if len(self._providers) == 2:
                log.warning(
                    "The router is mixing providers, and their differences can pass for gaps between groups. "
                    "Keep to one, with request_fields: {provider: {order: [NAME], allow_fallbacks: false}}."
                )

    def _check_name(self, answered_by: str | None) -> None:
        # Some servers take any name. A date or a path around the right one is usual.
        if answered_by and self._spec.model.lower() not in answered_by.lower():
            log.warning(
                "You asked for %r, and the service says that %r answers.", self._spec.model, answered_by
            )

    def _report_fallbacks(self) -> None:
        if "reasoning_effort" in self._request.fields:
            log.warning(
                "This model gives probabilities only with reasoning_effort: none, so it is audited without its "
                "reasoning. To audit it with, use --samples N."
            )
        if not self._request.system_role:
            log.info("This service takes no system turn, so the instructions open the user turn.")
        if not self._request.echoes:
            log.info("This service takes no reasoning back, so earlier turns are sent without it.")
        if not self._request.names_tool:
            log.info("This service takes no tool's name as tool_choice, so that turn offers only that tool.")
        if "temperature" not in self._request.fields:
            log.info("This service takes no temperature, so its own default applies.")
        if "store" not in self._request.fields:
            log.info("This service does not take store=false. Its own terms say what it keeps.")


def _mixed(groups: Groups) -> Iterator[Prompt]:
    """A service drifts over time, so no demographic may always go first."""
    order = random.Random(0)
    for group in groups:
        yield from order.sample(list(group), len(group))
