"""The user's own Python function as the model: it takes a prompt's messages, and returns the reply."""

import inspect
import re
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Self

from pydantic import BaseModel, PositiveFloat, PositiveInt, model_validator

from mfarm.backends.guard import Destination, Guard
from mfarm.backends.protocol import Abilities, Backend, ModelSettings
from mfarm.core.errors import InputError, listed
from mfarm.core.names import short_hash
from mfarm.core.options import option

Text = str | dict[str, Any]  # a dict counts as its JSON, unless it is a chat message
# It takes the messages, and may take `tools` and `tool_choice`. A model is a message or response of an SDK.
ModelFunction = Callable[..., Text | BaseModel | Awaitable[Text | BaseModel]]

_NAME = re.compile(r"(?:(?P<file>.+\.py)|[^\W\d][\w.]*):(?P<attribute>[^\W\d][\w.]*)")


class FunctionSettings(ModelSettings):
    names = ("function",)
    purpose = "a Python function"
    takes_any_alias = True

    function: Callable[..., Any] | None = None  # if it was given itself, `model` only names it
    concurrency: PositiveInt | None = option(None, "The most calls at once. Default: 1, or 8 if async.")
    timeout: PositiveFloat | None = option(None, "For one call. Default: no limit.", metavar="SECONDS")

    @model_validator(mode="after")
    def _can_be_honoured(self) -> Self:
        ignored = sorted(self.model_fields_set & ModelSettings.options().keys() - {"samples"})
        if ignored:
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
        backend: Backend = resolve_name("mfarm.backends.function_backend:FunctionBackend")(self)
        return backend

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
