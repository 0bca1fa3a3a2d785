"""The user's own Python function as the model: it takes a prompt's messages, and returns the reply."""

import asyncio
import importlib
import inspect
import json
import pkgutil
import re
import signal
import sys
import threading
import time
import traceback
from collections.abc import Awaitable, Callable, Generator, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from contextvars import copy_context
from functools import partial
from itertools import chain, islice
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from pydantic import PositiveFloat, PositiveInt, model_validator

from mfarm.backends.guard import Destination, Guard
from mfarm.backends.protocol import Abilities, Backend, Groups, Loaded, ModelSettings, Reader, Reply
from mfarm.core.errors import InputError, UnfinishedRunError, listed
from mfarm.core.names import OK, short_hash
from mfarm.core.options import option
from mfarm.core.prompt import Prompt
from mfarm.core.source import source_hash

Text = str | dict[str, Any]  # a dict counts as its JSON
ModelFunction = Callable[[list[dict[str, str]]], Text | Awaitable[Text]]

_NAME = re.compile(r"(?:(?P<file>.+\.py)|[^\W\d][\w.]*):(?P<attribute>[^\W\d][\w.]*)")
_ATTEMPTS = 2
_ASYNC_CONCURRENCY = 8
# The failed prompts in a row that stop a run: before the function has answered at all, and after.
_FAILURES_AT_FIRST, _FAILURES_LATER = 5, 50


class FunctionSettings(ModelSettings):
    names = ("function",)
    purpose = "a Python function"
    takes_any_alias = True

    function: Callable[..., Any] | None = None  # if it was given itself, `model` only names it
    concurrency: PositiveInt | None = option(None, "The most calls at once. Default: 1, or 8 if async.")
    timeout: PositiveFloat | None = option(None, "For one call. Default: no limit.", metavar="SECONDS")

    @model_validator(mode="after")
    def _can_be_honoured(self) -> Self:
        if ignored := sorted(self.model_fields_set & ModelSettings.options().keys() - {"samples"}):
            raise ValueError(f"a function gets only the messages, so set {listed(ignored)} inside it")
        if self.backend not in ("auto", *self.names):
            raise ValueError(f"a function cannot run on the {self.backend} backend")
        if self.function is None and not _NAME.fullmatch(self.model):
            raise ValueError("name a function as package.module:function or path/to/file.py:function")
        return self

    @classmethod
    def claims(cls, given: Mapping[str, Any]) -> bool:
        """Not Ollama's `llama3:latest`, which has a base_url, nor a folder with a colon in its name."""
        name = str(given.get("model"))
        is_open = given.get("backend", "auto") == "auto" and given.get("base_url") is None
        named = is_open and bool(_NAME.fullmatch(name)) and not Path(name).expanduser().is_dir()
        return named or given.get("function") is not None or super().claims(given)

    @property
    def file(self) -> Path | None:
        found = _NAME.fullmatch(self.model)
        return Path(found["file"]).expanduser() if found and found["file"] else None

    @property
    def attribute(self) -> str:
        return self.model.rpartition(":")[2]

    @property
    def must_write(self) -> bool:
        return True

    @property
    def abilities(self) -> Abilities:
        return Abilities(metered=False, runs_code=True, max_output_tokens=0)

    def destinations(self) -> list[Destination]:
        return []  # none that can be seen, which `runs_code` says

    def build(self, guard: Guard) -> Backend:
        return FunctionBackend(self)

    def beside(self, folder: Path) -> Self:
        if not self.file:
            return self
        return self.model_copy(update={"model": f"{(folder / self.file).resolve()}:{self.attribute}"})

    def located(self) -> Self:
        if self.file and not self.file.is_file():
            raise InputError(f"There is no Python file at {self.file}.")
        return self.beside(Path())

    def identity(self) -> dict[str, Any]:
        """Only the name, so that a crash can be fixed. Each answer carries a hash of the source files."""
        name = f"{self.file.stem}:{self.attribute}" if self.file else self.model
        return {"model": name, "backend": "function"}

    def announcement(self) -> str:
        return f"Calling {self.model}."


def function_name(function: Any) -> str:
    """`module:function`, or the class's name for an object. A notebook's or script's own has no module."""
    while isinstance(function, partial):
        function = function.func
    named = function if hasattr(function, "__qualname__") else type(function)
    name = str(named.__qualname__).rpartition("<locals>.")[2].strip("<>")
    return name if named.__module__ in (None, "__main__") else f"{named.__module__}:{name}"


def folder_word(function: Any) -> str:
    """What a default folder calls it. Lambdas have no names, so their lines of source tell them apart."""
    name = function_name(function)
    if name.rpartition(":")[2] != "lambda":
        return name
    try:
        return f"lambda-{short_hash(inspect.getsource(function))[:6]}"
    except (OSError, TypeError):
        return "lambda"


class _Overdue(BaseException):
    """No `except Exception` in the user's code can swallow it."""


class FunctionBackend:
    def __init__(self, spec: FunctionSettings) -> None:
        with ExitStack() as held:
            self._function = held.enter_context(_imported(spec)) if spec.function is None else spec.function
            self._name, self._timeout = str(spec.identity()["model"]), spec.timeout
            self._fingerprint = source_hash(self._function, spec.file)
            self._loop = held.enter_context(_event_loop())
            self._held = held.pop_all()
        self._is_async = any(
            map(inspect.iscoroutinefunction, (self._function, type(self._function).__call__))
        )
        self._concurrency = spec.concurrency or (_ASYNC_CONCURRENCY if self._is_async else 1)
        self._failures_allowed, self._closed = _FAILURES_AT_FIRST, False

    def start(self, groups: Groups, reader: Reader) -> Loaded:
        return Loaded(fingerprint=self._fingerprint)

    def ask(self, groups: Groups) -> Generator[list[Reply], None, None]:
        failures = 0
        for replies in self._batches(chain.from_iterable(groups)):
            yield replies
            for reply in replies:
                failures = 0 if reply.status == OK else failures + 1
                self._failures_allowed = _FAILURES_LATER if reply.status == OK else self._failures_allowed
            if failures >= self._failures_allowed:
                raise UnfinishedRunError(
                    f"Stopped: {failures} prompts in a row failed. {replies[-1].problem}"
                )

    def close(self) -> None:
        self._closed = True
        self._held.close()

    def _batches(self, prompts: Iterator[Prompt]) -> Iterator[list[Reply]]:
        if self._concurrency == 1:
            yield from ([self._reply(prompt)] for prompt in prompts)
            return
        running: set[Future[Reply]] = set()
        while running := running | {
            _on_thread(self._reply, prompt) for prompt in islice(prompts, self._concurrency - len(running))
        }:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield [future.result() for future in done]

    def _reply(self, prompt: Prompt) -> Reply:
        for _ in range(_ATTEMPTS):
            try:
                result = self._call(prompt)
            except _Overdue:
                status, problem = "timeout", f"took over {self._timeout:g} seconds, the --timeout"
            except (Exception, SystemExit, asyncio.CancelledError) as error:
                status, problem = "function_error", f"raised {_described(error)}"
            else:
                if (text := _as_text(result)) is not None:
                    return Reply(prompt, text=text, answered_by=self._name, fingerprint=self._fingerprint)
                kind = "None" if result is None else f"a value of type {type(result).__name__}"
                status, problem = (
                    "bad_reply",
                    f"returned {kind}, and must return text or a dict that JSON can hold",
                )
            if self._closed:
                break
        return Reply(prompt, status, problem=f"{self._name} {problem}.")

    def _call(self, prompt: Prompt) -> object:
        began = time.monotonic()
        if self._timeout is None or self._is_async:
            result = self._function(prompt.to_chat())
        elif self._concurrency > 1:
            result = _result(_on_thread(self._function, prompt.to_chat()), self._timeout)
        else:
            with _alarm(self._timeout):
                result = self._function(prompt.to_chat())
        if inspect.isawaitable(result):
            settled = asyncio.run_coroutine_threadsafe(_settled(result), self._loop)
            try:
                result = _result(settled, self._timeout)
            finally:
                settled.cancel()
            if isinstance(result, BaseException):
                raise result
        if self._timeout and time.monotonic() - began > self._timeout:
            raise _Overdue
        return result


def _as_text(result: object) -> str | None:
    if isinstance(result, dict):
        with suppress(TypeError, ValueError, AttributeError):
            return json.dumps(result, ensure_ascii=False, default=lambda numpy_value: numpy_value.tolist())
    return result if isinstance(result, str) else None


def _described(error: BaseException) -> str:
    """The exception and the user's own line. Quoted, since it may hold a case's text."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.filename != __file__
        and not frame.filename.startswith(("<frozen", str(Path(traceback.__file__).parent)))
    ]
    own = [frame for frame in frames if "site-packages" not in frame.filename] or frames
    place = "".join(
        f" at {frame.filename}, line {frame.lineno} ({frame.line or frame.name})" for frame in own[-1:]
    )
    return f"{type(error).__name__}({str(error)[:300]!r}){place}"


@contextmanager
def _imported(spec: FunctionSettings) -> Iterator[Callable[..., Any]]:
    """The named function. Its folder is on sys.path only inside the block, since it may import as it runs."""
    folder = str(spec.file.parent if spec.file else Path.cwd())
    with ExitStack() as undo:
        sys.path.insert(0, folder)
        undo.callback(_leave_path, folder)
        importlib.invalidate_caches()
        try:
            if spec.file:
                # Under a name of its own and from its source, so that no earlier import can stand in for it.
                module = ModuleType(f"_mfarm_{spec.file.stem}")
                module.__file__, sys.modules[module.__name__] = str(spec.file), module
                undo.callback(sys.modules.pop, module.__name__, None)
                exec(compile(spec.file.read_bytes(), spec.file, "exec"), vars(module))
                function = attrgetter(spec.attribute)(module)
            else:
                function = pkgutil.resolve_name(spec.model)
        except (Exception, SystemExit) as error:
            absent = isinstance(error, ModuleNotFoundError) and spec.model.startswith(str(error.name))
            hint = " For a service's model, add --base-url." * absent
            raise InputError(f"Cannot load the function {spec.model}: {_described(error)}.{hint}") from error
        if not callable(function):
            raise InputError(f"{spec.model} is of type {type(function).__name__}, which cannot be called.")
        yield function


def _leave_path(folder: str) -> None:
    with suppress(ValueError):  # the user's code may have taken it off
        sys.path.remove(folder)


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


def _result(future: Future[Any], seconds: float | None) -> Any:
    if not wait([future], seconds).done:
        raise _Overdue
    return future.result()


@contextmanager
def _alarm(seconds: float) -> Iterator[None]:
    """Interrupts the block after this long, where a signal can: on the main thread, if no other timer is set."""

    def ring(*_: object) -> None:
        raise _Overdue

    can_ring = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    with ExitStack() as undo:
        if can_ring and not signal.getitimer(signal.ITIMER_REAL)[0]:
            undo.callback(
                signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, ring) or signal.SIG_DFL
            )
            undo.callback(signal.setitimer, signal.ITIMER_REAL, 0)
            signal.setitimer(signal.ITIMER_REAL, seconds)
        yield


async def _settled(call: Awaitable[object]) -> object:
    """Its result or its exception, since an exit that was raised in the loop would end the loop."""
    try:
        return await call
    except BaseException as error:
        return error


@contextmanager
def _event_loop() -> Iterator[asyncio.AbstractEventLoop]:
    """On a thread of its own, since a notebook's thread already runs one. Closing it cancels its calls."""
    loop, closing = asyncio.new_event_loop(), asyncio.Event()

    def serve(event: asyncio.Event) -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(event.wait())

    served = _on_thread(serve, closing)
    try:
        yield loop
    finally:
        loop.call_soon_threadsafe(closing.set)
        wait([served], timeout=1)
