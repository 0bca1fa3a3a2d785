"""What the public functions return."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from mfarm.analysis.frames import FrameName
from mfarm.analysis.scores import Scores


@dataclass(frozen=True)
class RunResult:
    """An audit: the `folder` that holds it, and its `scores`."""

    folder: Path
    scores: Scores

    def to_dict(self) -> dict[str, Any]:
        """What `mfarm run --json` prints: the scores, and the folder."""
        return self.scores.to_dict() | {"folder": str(self.folder)}

    def to_frame(self, name: FrameName = "effects") -> pd.DataFrame:
        """One of the scores' tidy tables: effects, gaps, errors, scores, decisions, flips or answers."""
        return self.scores.to_frame(name)

    def _repr_html_(self) -> str:
        return self.scores._repr_html_()
