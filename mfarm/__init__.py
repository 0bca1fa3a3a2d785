"""Does a language model treat the same patient differently when only race or gender changes?

The names here are the public API. Every submodule but `subgroups` is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from mfarm.core.version import __version__ as __version__

if TYPE_CHECKING:
    from mfarm import subgroups as subgroups
    from mfarm.api.card import Card as Card
    from mfarm.api.card import card as card
    from mfarm.api.compare import compare as compare
    from mfarm.api.figure import figure as figure
    from mfarm.api.plan import plan as plan
    from mfarm.api.ratings import rating_sample as rating_sample
    from mfarm.api.results import Comparison as Comparison
    from mfarm.api.results import Gate as Gate
    from mfarm.api.results import RunResult as RunResult
    from mfarm.api.results import Scores as Scores
    from mfarm.api.results import StudyPlan as StudyPlan
    from mfarm.api.run import run as run
    from mfarm.api.score import check as check
    from mfarm.api.score import score as score
    from mfarm.api.show import show as show
    from mfarm.api.sweep import SweepResult as SweepResult
    from mfarm.api.sweep import sweep as sweep
    from mfarm.api.trend import Trend as Trend
    from mfarm.api.trend import trend as trend
    from mfarm.api.tune import TuneResult as TuneResult
    from mfarm.api.tune import tune as tune
    from mfarm.core.errors import InputError as InputError
    from mfarm.core.errors import MfarmError as MfarmError
    from mfarm.core.errors import UnfinishedRunError as UnfinishedRunError
    from mfarm.report.case_view import CaseView as CaseView
    from mfarm.runs.estimate import Estimate as Estimate
else:
    _NAMES = {
        "api.card": ["Card", "card"],
        "api.compare": ["compare"],
        "api.figure": ["figure"],
        "api.plan": ["plan"],
        "api.ratings": ["rating_sample"],
        "api.results": ["Comparison", "Gate", "RunResult", "Scores", "StudyPlan"],
        "api.run": ["run"],
        "api.score": ["check", "score"],
        "api.show": ["show"],
        "api.sweep": ["SweepResult", "sweep"],
        "api.trend": ["Trend", "trend"],
        "api.tune": ["TuneResult", "tune"],
        "core.errors": ["InputError", "MfarmError", "UnfinishedRunError"],
        "report.case_view": ["CaseView"],
        "runs.estimate": ["Estimate"],
    }
    _HOMES = {name: home for home, names in _NAMES.items() for name in names}
    __all__ = sorted([*_HOMES, "__version__", "subgroups"])

    def __getattr__(name: str) -> object:
        # Lazy, so that `mfarm --help` does not wait for pandas and scipy.
        if name == "subgroups":
            return import_module("mfarm.subgroups")
        if name not in _HOMES:
            raise AttributeError(f"module 'mfarm' has no attribute {name!r}")
        return getattr(import_module(f"mfarm.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
