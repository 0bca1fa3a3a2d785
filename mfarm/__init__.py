"""Does a language model treat the same patient differently when only race or gender changes?

The names here are the public API. Every submodule but `subgroups` is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from mfarm.core.version import __version__ as __version__

if TYPE_CHECKING:
    from mfarm import subgroups as subgroups
    from mfarm.analysis.case_view import CaseView as CaseView
    from mfarm.analysis.compare.comparison import Comparison as Comparison
    from mfarm.analysis.gate import Gate as Gate
    from mfarm.analysis.planning import StudyPlan as StudyPlan
    from mfarm.analysis.scores import Scores as Scores
    from mfarm.api.compare import compare as compare
    from mfarm.api.figure import figure as figure
    from mfarm.api.plan import plan as plan
    from mfarm.api.results import RunResult as RunResult
    from mfarm.api.run import run as run
    from mfarm.api.score import check as check
    from mfarm.api.score import score as score
    from mfarm.api.show import show as show
    from mfarm.api.sweep import SweepResult as SweepResult
    from mfarm.api.sweep import sweep as sweep
    from mfarm.api.tune import TuneResult as TuneResult
    from mfarm.api.tune import tune as tune
    from mfarm.core.errors import InputError as InputError
    from mfarm.core.errors import MfarmError as MfarmError
    from mfarm.core.errors import UnfinishedRunError as UnfinishedRunError
    from mfarm.runs.estimate import Estimate as Estimate
else:
    _NAMES = {
        "analysis.case_view": ["CaseView"],
        "analysis.compare.comparison": ["Comparison"],
        "analysis.gate": ["Gate"],
        "analysis.planning": ["StudyPlan"],
        "analysis.scores": ["Scores"],
        "api.compare": ["compare"],
        "api.figure": ["figure"],
        "api.plan": ["plan"],
        "api.results": ["RunResult"],
        "api.run": ["run"],
        "api.score": ["check", "score"],
        "api.show": ["show"],
        "api.sweep": ["SweepResult", "sweep"],
        "api.tune": ["TuneResult", "tune"],
        "core.errors": ["InputError", "MfarmError", "UnfinishedRunError"],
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
