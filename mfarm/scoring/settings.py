"""The options of scoring."""

from pydantic import Field, NonNegativeInt, field_validator

from mfarm.config import Config
from mfarm.disparity.fairness import Correction

_LEAST_RESAMPLES = 100


class ScoreSettings(Config):
    alpha: float = Field(default=0.05, gt=0, lt=1)
    correction: Correction = "bonferroni"
    threshold: float = Field(default=0.5, gt=0, lt=1)
    resamples: NonNegativeInt = 2000
    permutations: NonNegativeInt = 200
    seed: NonNegativeInt = 0

    @field_validator("resamples")
    @classmethod
    def _enough(cls, resamples: int) -> int:
        if 0 < resamples < _LEAST_RESAMPLES:
            raise ValueError(f"a 95% interval needs at least {_LEAST_RESAMPLES}; 0 gives no intervals")
        return resamples
