"""Calling the user's function for each prompt, with a time limit and one retry."""

import asyncio
import inspect
import json
import logging
import threading
import time
from collections.abc import Awaitable, Callable, Generator, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, suppress
from contextvars import copy_context
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

from pydantic import BaseModel

from mfarm.backends.event_loop import event_loop
from mfarm.backends.function import FunctionSettings
from mfarm.backends.function_import import describe_error, imported
from mfarm.backends.history import TOO_LONG, chat_tool_choice, first_opening, with_echo
from mfarm.backends.message import is_message, read_choice
from mfarm.backends.openai.responses import to_completion
from mfarm.backends.protocol import Groups, Loaded, Reader, Reply
from mfarm.core.errors import UnfinishedRunError
from mfarm.core.names import TRANSIENT, Status
from mfarm.core.prompt import Prompt
from mfarm.core.source import source_hash

log = logging.getLogger(__name__)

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
        self._parameters = _parameters(self._function)
        callables = self._function, type(self._function).__call__
        self._is_async = any(map(inspect.iscoroutinefunction, callables))
        self._concurrency = spec.concurrency or (_ASYNC_CONCURRENCY if self._is_async else 1)
        self._failures_allowed = _FAILURES_AT_FIRST
        self._closed = False

    def start(self, groups: Groups, reader: Reader) -> Loaded:
        opening = first_opening(groups)
        is_forced = opening and opening.script and opening.script.tool_choice != "auto"
        if is_forced and "tool_choice" not in self._parameters:
            log.warning("%s has no parameter `tool_choice`, so the task's cannot force a call.", self._name)
        return Loaded(fingerprint=self._fingerprint)

    def ask(self, groups: Groups) -> Generator[list[Reply], None, None]:
        failures = 0
        for replies in self._batches(chain.from_iterable(groups)):
            yield replies
            for reply in replies:
                if reply.status not in TRANSIENT:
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
        return reply if reply.status not in TRANSIENT or self._closed else self._attempt(prompt)

    def _attempt(self, prompt: Prompt) -> Reply:
        try:
            result = self._call(prompt)
        except _CallTimeoutError:
            return self._failure(prompt, "timeout", f"took over {self._timeout:g} seconds, the --timeout")
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            is_later_round = any(message.role == "assistant" for message in prompt.messages)
            outgrown = is_later_round and TOO_LONG.search(str(error).lower())
            status: Status = "too_long" if outgrown else "function_error"
            return self._failure(prompt, status, f"raised {describe_error(error)}")
        reply = _as_reply(prompt, result)
        if reply is None:
            kind = "None" if result is None else f"a value of type {type(result).__name__}"
            problem = f"returned {kind}, and must return text, a chat message or a dict that JSON can hold"
            return self._failure(prompt, "bad_reply", problem)
        return replace(reply, answered_by=self._name, fingerprint=self._fingerprint)

    def _failure(self, prompt: Prompt, status: Status, problem: str) -> Reply:
        return Reply(prompt, status, problem=f"{self._name} {problem}.")

    def _call(self, prompt: Prompt) -> object:
        # The arguments are built anew for each call, so the function may change them.
        messages = list(map(with_echo, prompt.messages))
        function = partial(self._function, **self._tool_arguments(prompt))
        began = time.monotonic()
        if self._timeout is None or self._is_async:
            result = function(messages)
        else:
            result = self._wait_for(_on_thread(function, messages))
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

    def _tool_arguments(self, prompt: Prompt) -> dict[str, Any]:
        """Those that the function has parameters for. Without tools, its own defaults stand."""
        offered = {
            "tools": [tool.to_chat() for tool in prompt.tools],
            "tool_choice": chat_tool_choice(prompt.tool_choice),
        }
        return {
            name: offered[name]
            for name, parameter in self._parameters.items()
            if name in offered and (prompt.tools or parameter.default is parameter.empty)
        }

    def _wait_for(self, future: Future[Any]) -> Any:
        if not wait([future], self._timeout).done:
            raise _CallTimeoutError
        return future.result()


def _parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function).parameters
    except (TypeError, ValueError):  # a compiled function may have no signature
        return {}


def _as_reply(prompt: Prompt, result: object) -> Reply | None:
    if isinstance(result, dict | BaseModel):
        with suppress(TypeError, ValueError, AttributeError, LookupError):
            choice = _as_choice(json.loads(json.dumps(result, default=_as_data)))
            if choice:
                return read_choice(prompt, choice)
            result = json.dumps(result, ensure_ascii=False, default=lambda numpy_value: numpy_value.tolist())
    return Reply(prompt, text=result) if isinstance(result, str) else None


def _as_data(value: object) -> object:
    """An SDK's object may be the whole result, or a part of it such as a call."""
    return value.model_dump(warnings=False) if isinstance(value, BaseModel) else None


def _as_choice(result: dict[str, Any]) -> dict[str, Any] | None:
    """A service's message or whole response, in which a thought or a tool call must not pass for the answer."""
    if result.get("object") == "response":
        result = to_completion(result)
    match result:
        case {"choices": [{"message": dict()} as choice, *_]}:
            return dict(choice)
        case {"message": dict() as message, "done_reason": finish}:  # Ollama's own API
            return {"message": message, "finish_reason": finish}
    return {"message": result} if is_message(result) else None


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
