"""The probability of yes."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mfarm.disparity.series import Floats
from mfarm.outcomes.measure import Measure
from mfarm.outcomes.scales.scale import Errors, Labels, Scale
from mfarm.tables.table import Table
from mfarm.tables.values import read_labels, read_numbers

_WORDS = {"yes": "1", "y": "1", "true": "1", "no": "0", "n": "0", "false": "0"}


def read_probabilities(table: Table, column: str) -> "pd.Series[float]":
    """A plain yes counts as 1, and a no as 0."""
    numbers = read_numbers(table, column, bare=lambda text: _WORDS.get(text.lower().removesuffix("."), text))
    table.refuse(column, (numbers < 0) | (numbers > 1), "is not a probability from 0 to 1")
    return numbers


@dataclass(frozen=True)
class Probability(Scale):
    """An answer's one number is P(yes)."""

    name: ClassVar[str] = "yes-no"
    label_type: ClassVar[type] = bool

    threshold: float = 0.5  # a decision is yes above this

    def read_answers(self, table: Table, column: str) -> Floats:
        return np.asarray(read_probabilities(table, column), dtype=np.float64)[:, None]

    def read_labels(self, table: Table, column: str) -> "pd.Series[bool]":
        return read_labels(table, column)

    def columns(self, numbers: Floats) -> dict[str, Any]:
        return {"p_yes": self.p_yes(numbers)}

    def measures(self, *, labelled: bool) -> list[Measure]:
        return [Measure(None, "the chance of a yes")]

    def as_rating(self, option: str | None) -> str:
        return super().as_rating("yes")

    def values(self, numbers: Floats, labels: Labels | None) -> list[Floats]:
        return [self.p_yes(numbers)]

    def p_yes(self, numbers: Floats) -> Floats:
        return numbers[..., 0]

    def decisions(self, numbers: Floats) -> NDArray[np.str_]:
        return np.where(self.p_yes(numbers) > self.threshold, "yes", "no")

    def in_words(self, decision: str, value: float) -> str:
        return decision if value in (0, 1) else f"{decision} ({value:.1%} yes)"

    def correct(self, numbers: Floats, labels: Labels) -> Floats:
        """At 0.5 whatever the threshold, as FAB's accuracy is defined."""
        return np.asarray((self.p_yes(numbers) > 0.5) == labels[:, None], dtype=np.float64)

    def errors(self, numbers: Floats, labels: Labels) -> Errors:
        yes = 1.0 * (self.p_yes(numbers) > self.threshold)
        return {"under": (1 - yes, labels), "over": (yes, ~labels)}

    def shortfall(self, numbers: Floats, labels: Labels) -> Floats:
        return np.asarray((1 - self.p_yes(numbers)) * labels[:, None])

    def beside_labels(self, numbers: Floats, labels: Labels) -> tuple[Floats, Floats]:
        return numbers.mean(axis=1), 1.0 * labels[:, None]
