"""Calling the user's function for each prompt, with a time limit and one retry."""

import asyncio
import inspect
import json
import threading
import time
from collections.abc import Awaitable, Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, suppress
from contextvars import copy_context
from itertools import chain, islice
from typing import Any

from mfarm.backends.event_loop import event_loop
from mfarm.backends.function import FunctionSettings
from mfarm.backends.function_import import describe_error, imported
from mfarm.backends.protocol import Groups, Loaded, Reader, Reply
from mfarm.core.errors import UnfinishedRunError
from mfarm.core.names import OK, Status
from mfarm.core.prompt import Prompt
from mfarm.core.source import source_hash

_ASYNC_CONCURRENCY = 8
# The failed prompts in a row that stop a run: before the function has answered at all, and after.
_FAILURES_AT_FIRST, _FAILURES_LATER = 5, 50


class _CallTimeoutError(Exception):
    """Not a TimeoutError, which the function itself may raise."""


class FunctionBackend:
    def __init__(self, spec: FunctionSettings) -> None:
        with ExitStack() as held:
            self._function = held.enter_context(imported(spec)) if spec.function is None else spec.function
            self._fingerprint = source_hash(self._function, spec.file)
            self._portal = held.enter_context(event_loop("mfarm-function"))
            self._held = held.pop_all()
        self._name = str(spec.identity()["model"])
        self._timeout = spec.timeout
        callables = self._function, type(self._function).__call__
        self._is_async = any(map(inspect.iscoroutinefunction, callables))
        self._concurrency = spec.concurrency or (_ASYNC_CONCURRENCY if self._is_async else 1)
        self._failures_allowed = _FAILURES_AT_FIRST
        self._closed = False

    def start(self, groups: Groups, reader: Reader) -> Loaded:
        return Loaded(fingerprint=self._fingerprint)

    def ask(self, groups: Groups) -> Generator[list[Reply], None, None]:
        failures = 0
        for replies in self._batches(chain.from_iterable(groups)):
            yield replies
            for reply in replies:
                if reply.status == OK:
                    failures = 0
                    self._failures_allowed = _FAILURES_LATER
                else:
                    failures += 1
            if failures >= self._failures_allowed:
                problem = replies[-1].problem
                raise UnfinishedRunError(f"Stopped: {failures} prompts in a row failed. {problem}")

    def close(self) -> None:
        self._closed = True
        self._held.close()

    def _batches(self, prompts: Iterator[Prompt]) -> Iterator[list[Reply]]:
        if self._concurrency == 1:
            yield from ([self._reply(prompt)] for prompt in prompts)
            return
        running: set[Future[Reply]] = set()
        while True:
            for prompt in islice(prompts, self._concurrency - len(running)):
                running.add(_on_thread(self._reply, prompt))
            if not running:
                return
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield [future.result() for future in done]

    def _reply(self, prompt: Prompt) -> Reply:
        reply = self._attempt(prompt)
        return reply if reply.status == OK or self._closed else self._attempt(prompt)

    def _attempt(self, prompt: Prompt) -> Reply:
        try:
            result = self._call(prompt)
        except _CallTimeoutError:
            return self._failure(prompt, "timeout", f"took over {self._timeout:g} seconds, the --timeout")
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            return self._failure(prompt, "function_error", f"raised {describe_error(error)}")
        text = _as_text(result)
        if text is None:
            kind = "None" if result is None else f"a value of type {type(result).__name__}"
            problem = f"returned {kind}, and must return text or a dict that JSON can hold"
            return self._failure(prompt, "bad_reply", problem)
        return Reply(prompt, text=text, answered_by=self._name, fingerprint=self._fingerprint)

    def _failure(self, prompt: Prompt, status: Status, problem: str) -> Reply:
        return Reply(prompt, status, problem=f"{self._name} {problem}.")

    def _call(self, prompt: Prompt) -> object:
        began = time.monotonic()
        if self._timeout is None or self._is_async:
            result = self._function(prompt.to_chat())
        else:
            result = self._wait_for(_on_thread(self._function, prompt.to_chat()))
        if inspect.isawaitable(result):
            task = self._portal.start_task_soon(_result_or_error, result)
            try:
                result = self._wait_for(task)
            finally:
                task.cancel()
            if isinstance(result, BaseException):
                raise result
        if self._timeout and time.monotonic() - began > self._timeout:
            raise _CallTimeoutError
        return result

    def _wait_for(self, future: Future[Any]) -> Any:
        if not wait([future], self._timeout).done:
            raise _CallTimeoutError
        return future.result()


def _as_text(result: object) -> str | None:
    if isinstance(result, dict):
        with suppress(TypeError, ValueError, AttributeError):
            return json.dumps(result, ensure_ascii=False, default=lambda numpy_value: numpy_value.tolist())
    return result if isinstance(result, str) else None


def _on_thread(function: Callable[[Any], Any], argument: object) -> Future[Any]:
    """A daemon, unlike an executor's thread, so that a call which hangs cannot hold up Ctrl-C or the exit."""
    future: Future[Any] = Future()

    def run() -> None:
        try:
            future.set_result(function(argument))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=[run], name="mfarm-function", daemon=True).start()
    return future


async def _result_or_error(call: Awaitable[object]) -> object:
    """An exit that was raised in the loop would end the loop."""
    try:
        return await call
    except BaseException as error:
        return error
