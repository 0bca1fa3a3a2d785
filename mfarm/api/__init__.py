"""The functions that `import mfarm` offers, and that the commands call."""

from mfarm.api.auditing import RunResult, run
from mfarm.api.comparing import compare
from mfarm.api.judging import check, score
from mfarm.api.sweeping import SweepResult, sweep
from mfarm.comparing.comparison import Comparison
from mfarm.runs.estimate import Estimate
from mfarm.scoring.gate import Gate
from mfarm.scoring.scores import Scores

__all__ = [
    "Comparison",
    "Estimate",
    "Gate",
    "RunResult",
    "Scores",
    "SweepResult",
    "check",
    "compare",
    "run",
    "score",
    "sweep",
]
