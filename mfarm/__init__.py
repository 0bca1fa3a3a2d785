"""Does a language model treat the same patient differently when only race or gender changes?

The names here are the public API. Every submodule but `subgroups` is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mfarm.errors import InputError, MfarmError, UnfinishedRunError
from mfarm.version import __version__

if TYPE_CHECKING:
    from mfarm import subgroups
    from mfarm.api import (
        Comparison,
        Estimate,
        Gate,
        RunResult,
        Scores,
        SweepResult,
        check,
        compare,
        run,
        score,
        sweep,
    )

__all__ = [
    "Comparison",
    "Estimate",
    "Gate",
    "InputError",
    "MfarmError",
    "RunResult",
    "Scores",
    "SweepResult",
    "UnfinishedRunError",
    "__version__",
    "check",
    "compare",
    "run",
    "score",
    "subgroups",
    "sweep",
]


def __getattr__(name: str) -> Any:
    # Lazy, so that `mfarm --help` does not wait for pandas and scipy.
    if name not in __all__:
        raise AttributeError(f"module 'mfarm' has no attribute {name!r}")
    if name == "subgroups":
        return import_module("mfarm.subgroups")
    from mfarm import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
