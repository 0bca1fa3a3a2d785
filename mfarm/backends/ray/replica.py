"""One copy of a local backend, as it runs on a Ray worker."""

import logging
import time
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, replace
from logging.handlers import BufferingHandler
from typing import Any

from mfarm.backends.guard import Guard
from mfarm.backends.local.settings import LocalSettings
from mfarm.backends.protocol import Backend, Loaded, Reader, Reply
from mfarm.core.errors import InputError, MfarmError
from mfarm.core.process import keep_freed_memory
from mfarm.core.prompt import Prompt
from mfarm.core.version import __version__

Portion = list[Sequence[Prompt]]  # the whole groups that go to a replica in one call


@dataclass(frozen=True)
class CallResult:
    """What a call on a replica returned or raised, with its notices."""

    value: Any = None
    seconds: float = 0.0
    notices: tuple[tuple[int, str], ...] = ()
    # In parts, since pickle would call the constructor of an error with the wrong arguments.
    failure: tuple[type[Exception], tuple[Any, ...], dict[str, Any]] | None = None

    def result(self) -> Any:
        if self.failure is None:
            return self.value
        kind, arguments, attributes = self.failure
        error = kind.__new__(kind)
        error.args = arguments
        vars(error).update(attributes)
        raise error


class Replica:
    def __init__(self) -> None:
        self._backend: Backend | None = None
        self._encoder: Any = None
        self._notices = BufferingHandler(capacity=10_000)
        logger = logging.getLogger("mfarm")
        logger.addHandler(self._notices)
        logger.setLevel(logging.INFO)

    def call(self, method: str, *arguments: Any) -> CallResult:
        """Errors return as values: Ray reports a raised one to the head node, and it may quote a case."""
        began = time.perf_counter()
        try:
            returned = CallResult(getattr(self, method)(*arguments))
        except MfarmError as error:
            returned = CallResult(failure=(type(error), error.args, vars(error)))
        except Exception:
            message = f"A replica failed:\n{traceback.format_exc()}"
            returned = CallResult(failure=(RuntimeError, (message,), {}))
        notices = tuple((record.levelno, record.getMessage()) for record in self._notices.buffer)
        self._notices.flush()
        return replace(returned, seconds=time.perf_counter() - began, notices=notices)

    def version(self) -> str:
        return __version__

    def check(self, spec: LocalSettings, identity: dict[str, Any], node: str) -> None:
        advice = "Every node needs the same files at the same path."
        try:
            found = spec.identity()
        except InputError as error:
            raise InputError(f"On the Ray node {node}: {error} {advice}") from None
        differing = [name for name in identity if found.get(name) != identity[name]]
        if differing:
            kind = "file" if differing[0] == "chat_template" else "folder"
            raise InputError(f"The {differing[0]} {kind} has other content on the Ray node {node}. {advice}")

    def settle(self, spec: LocalSettings) -> LocalSettings:
        return spec.model_copy(update={"backend": spec.engine(), "revision": spec.open().revision})

    def survey(self, spec: LocalSettings, groups: Portion) -> tuple[int, Sequence[Prompt]]:
        """The tokens of the longest prompt, and its group. Refuses a prompt that is too long."""
        self._encoder = self._encoder or spec.open().encoder
        lengths = [max(map(len, self._encoder.encode(group))) for group in groups]
        longest = max(lengths)
        return longest, groups[lengths.index(longest)]

    def start(self, spec: LocalSettings, groups: Portion, reader: Reader) -> Loaded:
        keep_freed_memory()
        self._backend = self._backend or spec.build(Guard())
        return self._backend.start(groups, reader)

    def ask(self, groups: Portion) -> list[Reply]:
        if self._backend is None:
            raise RuntimeError("Call start() before ask().")
        return [reply for batch in self._backend.ask(groups) for reply in batch]
