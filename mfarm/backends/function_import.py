"""Importing the user's function by its name, and saying where its code failed."""

import importlib
import pkgutil
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from mfarm.backends.function import FunctionSettings
from mfarm.core.errors import InputError

# The frames of Python itself and of this package say nothing about the user's code.
_OTHER_CODE = ("<frozen", str(Path(traceback.__file__).parent), str(Path(__file__).parent))


@contextmanager
def imported(spec: FunctionSettings) -> Iterator[Callable[..., Any]]:
    """The named function. Its folder is on sys.path only inside the block, since it may import as it runs."""
    folder = str(spec.file.parent if spec.file else Path.cwd())
    with ExitStack() as undo:
        sys.path.insert(0, folder)
        undo.callback(_leave_path, folder)
        importlib.invalidate_caches()
        try:
            if spec.file:
                # Under a new name and from its source, so that no earlier import can stand in for it.
                module = ModuleType(f"_mfarm_{spec.file.stem}")
                module.__file__ = str(spec.file)
                sys.modules[module.__name__] = module
                undo.callback(sys.modules.pop, module.__name__, None)
                exec(compile(spec.file.read_bytes(), spec.file, "exec"), vars(module))
                function = attrgetter(spec.attribute)(module)
            else:
                function = pkgutil.resolve_name(spec.model)
        except (Exception, SystemExit) as error:
            message = f"Cannot load the function {spec.model}: {describe_error(error)}."
            if isinstance(error, ModuleNotFoundError) and spec.model.startswith(str(error.name)):
                message += " For a service's model, add --base-url."
            raise InputError(message) from error
        if not callable(function):
            raise InputError(f"{spec.model} is of type {type(function).__name__}, which cannot be called.")
        yield function


def describe_error(error: BaseException) -> str:
    """The exception and the user's line that raised it. Quoted, since it may hold a case's text."""
    description = f"{type(error).__name__}({str(error)[:300]!r})"
    stack = traceback.extract_tb(error.__traceback__)
    frames = [frame for frame in stack if not frame.filename.startswith(_OTHER_CODE)]
    if not frames:
        return description
    outside_libraries = [frame for frame in frames if "site-packages" not in frame.filename]
    last = (outside_libraries or frames)[-1]
    return f"{description} at {last.filename}, line {last.lineno} ({last.line or last.name})"


def _leave_path(folder: str) -> None:
    with suppress(ValueError):  # the user's code may have taken it off
        sys.path.remove(folder)
