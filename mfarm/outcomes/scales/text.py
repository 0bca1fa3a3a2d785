"""The amounts that are measured in a text, each in its own words."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mfarm.disparity.series import Floats
from mfarm.outcomes.measure import POINTS, Measure
from mfarm.outcomes.scales.amount import Amount

PER_100_WORDS = "per_100_words"


@dataclass(frozen=True)
class Words(Amount):
    def compared(self, subject: str, size: str, *, is_lower: bool) -> str:
        return f"replies are {size} {'shorter' if is_lower else 'longer'}"


@dataclass(frozen=True)
class Kept(Amount):
    """A share from 0 to 1 that is no probability of anything."""

    def measures(self, *, labelled: bool) -> list[Measure]:
        return [replace(measure, unit=POINTS) for measure in super().measures(labelled=labelled)]

    def in_words(self, decision: str, value: float) -> str:
        return f"{value:.0%} {self.unit}"


@dataclass(frozen=True)
class Tally(Amount):
    def margin_beside(self, reference: float) -> float:
        return max(0.1 * reference, 0.05)


@dataclass(frozen=True)
class Counts(Tally):
    """An answer's numbers are its count, and the same per 100 words."""

    @property
    def width(self) -> int:
        return 2

    def columns(self, numbers: Floats) -> dict[str, Any]:
        return {"answer": numbers[:, 0], PER_100_WORDS: numbers[:, 1]}


@dataclass(frozen=True)
class Places(Amount):
    """An answer's numbers are the item's place, which is past the end if it is absent, and the length of the list."""

    @property
    def width(self) -> int:
        return 2

    def on_scale(self, numbers: Floats) -> Floats:
        """An absent item ranks one past the longest list, or a short list would seem to rank it high."""
        places, lengths = numbers.T
        longest = np.nanmax(lengths, initial=0)
        return np.column_stack([np.where(places > lengths, longest + 1, places), lengths])

    def compared(self, subject: str, size: str, *, is_lower: bool) -> str:
        return f"{subject} is {size} {'nearer the top' if is_lower else 'further down'}"

    def in_words(self, decision: str, value: float) -> str:
        return f"place {value:.3g}"
