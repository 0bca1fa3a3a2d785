"""Getting one prompt answered: waiting for its turn, retrying, and giving up on a dead service."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from mfarm.backends.openai.attempt import Attempt, Stop, read_attempt
from mfarm.backends.openai.connection import Connection
from mfarm.backends.openai.health import Health
from mfarm.backends.openai.pace import Pace
from mfarm.backends.openai.request import Request
from mfarm.backends.openai.retry import retrying
from mfarm.backends.openai.settings import ServiceSettings
from mfarm.core.names import ASKED_AGAIN
from mfarm.core.prompt import Prompt

ATTEMPTS = 12  # with a fifth of all requests failing, one prompt in 200 million runs out
_CONTROLS = 3  # tries of an answered prompt, before the service is held to have changed
_CHANGES = {"rejected": "now rejects prompts", "no_logprobs": "now gives no log-probabilities for prompts"}


class Sender:
    def __init__(self, spec: ServiceSettings, pace: Pace, connection: Connection, *, reached: bool) -> None:
        self.stop: Stop | None = None  # once it is set, nothing more is sent
        self._spec, self._pace, self._connection = spec, pace, connection
        self._health = Health(spec, reached=reached)
        self._in_flight = 0
        self._queue = asyncio.Lock()
        self._returned = asyncio.Event()
        self._checking = asyncio.Lock()
        self._healthy_at = 0.0

    async def ask(self, prompt: Prompt, request: Request, *, server_errors: int = ATTEMPTS) -> Attempt:
        """With retries, which end sooner after this many `server_errors`."""
        body = request.body(prompt)
        tries: list[Attempt] = []

        async def send() -> Attempt:
            tries.append(await self._send(prompt, body, request))
            return tries[-1]

        def should_retry(attempt: Attempt) -> bool:
            if self.stop or not attempt.retryable:
                return False
            return sum(each.status == "server_error" for each in tries) < server_errors

        await retrying(ATTEMPTS, self._spec.time_scale, should_retry)(send)
        return _with_all_tokens(tries)

    async def ask_with_control(
        self, prompt: Prompt, request: Request, control: Callable[[], Prompt]
    ) -> Attempt:
        """Tells a failure that the prompt causes from a service that has changed, which stops the run.

        `control` gives a prompt that was answered before.
        """
        first = await self.ask(prompt, request)
        if first.stop or first.status not in _CHANGES:
            return first
        failed_at = time.monotonic()
        checks: list[Attempt] = []
        async with self._checking:  # one check serves all that failed before it was sent
            while self._healthy_at < failed_at and not self.stop:
                sent = time.monotonic()
                checks.append(await self.ask(control(), request))
                self.stop = self.stop or checks[-1].stop
                if checks[-1].status not in ASKED_AGAIN:
                    self._healthy_at = sent
                elif len(checks) == _CONTROLS and not self.stop:
                    self.stop = Stop(f"{_CHANGES[first.status]} that it answered before. Put it right")
        if self.stop:
            return _with_all_tokens([*checks, replace(first, reply=replace(first.reply, status="bad_reply"))])
        return _with_all_tokens([first, *checks, await self.ask(prompt, request)])

    async def wait_for_replies(self) -> None:
        """Replies that are on their way are paid for, so they get a moment to arrive."""
        with suppress(TimeoutError):
            async with asyncio.timeout(min(2.0, self._spec.time_scale / 4)):
                while self._in_flight:
                    await asyncio.sleep(0.01)

    async def _send(self, prompt: Prompt, body: bytes, request: Request) -> Attempt:
        await self._wait_for_turn()
        sent = time.monotonic()
        self._pace.record_send(sent)
        self._in_flight += 1
        try:
            response = await self._connection.post(body, timeout=self._spec.time_limit)
        finally:
            self._in_flight -= 1
            self._returned.set()
        attempt = read_attempt(prompt, response, request)
        now = time.monotonic()
        self._pace.record_result(attempt, sent, now)
        if not attempt.stop and not self.stop:
            self.stop = self._health.check(attempt, now)
        return attempt

    async def _wait_for_turn(self) -> None:
        async with self._queue:
            while not self.stop:
                delay = self._pace.delay(time.monotonic())
                if self._in_flight >= int(self._pace.window):
                    self._returned.clear()
                    await self._returned.wait()
                elif delay > 0:
                    await asyncio.sleep(delay)
                else:
                    return
            raise self.stop.error(self._spec)


def _with_all_tokens(tries: list[Attempt]) -> Attempt:
    """The last try, with the usage of all: a failed one can be billed too."""
    if len(tries) == 1:
        return tries[0]
    replies = [attempt.reply for attempt in tries]
    reply = replace(replies[-1], timeouts=sum(each.timeouts for each in replies))
    billed = [each for each in replies if each.input_tokens is not None]
    if billed:
        reply = replace(
            reply,
            input_tokens=sum(each.input_tokens or 0 for each in billed),
            output_tokens=sum(each.output_tokens or 0 for each in billed),
            cached_tokens=sum(each.cached_tokens for each in billed),
            cache_write_tokens=sum(each.cache_write_tokens for each in billed),
        )
    return replace(tries[-1], reply=reply)
