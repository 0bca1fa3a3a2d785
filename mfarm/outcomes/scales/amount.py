"""An amount, such as a dose."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import scipy  # loads scipy.stats, which takes a second, only if it is used
from numpy.typing import NDArray

from mfarm.core.errors import InputError
from mfarm.disparity.series import EPSILON, Floats
from mfarm.outcomes.measure import Measure, Unit, amount
from mfarm.outcomes.scales.scale import Errors, Labels, Scale
from mfarm.tables.table import Table
from mfarm.tables.values import read_numbers

_RANGE = r"(?<=\d)(?:\s*[-–]\s*|\s+to\s+)(?=\d)"
_WITHOUT_LOG = (
    "Leave out --log; or, if the task file has `log: true`, remove that and repeat the `mfarm run` command, "
    "with any margin in the amount's own unit"
)


def span_of(numbers: Floats) -> float:
    """From the lowest answer to the highest, or 1 if they are all alike."""
    known = numbers[~np.isnan(numbers[:, 0]), 0]
    span = float(np.ptp(known)) if known.size else 0.0
    return span or 1.0


@dataclass(frozen=True)
class Amount(Scale):
    """A higher number is taken for more care."""

    name: ClassVar[str] = "number"

    unit: str
    log: bool  # compare logarithms, so that a gap is a ratio
    reversal: float
    subject: str = "the amount"
    margin: float | None = None  # on the scale of the gaps

    def columns(self, numbers: Floats) -> dict[str, Any]:
        return {"answer": np.exp(numbers[:, 0]) if self.log else numbers[:, 0]}

    def read_answers(self, table: Table, column: str) -> Floats:
        return self.on_scale(np.asarray(self._numbers(table, column), dtype=np.float64))[:, None]

    def read_labels(self, table: Table, column: str) -> "pd.Series[str]":
        """A number, or a range such as 5-10."""
        parts = table.cells[column].str.split(_RANGE, n=1, regex=True)
        ends = [replace(table, cells=parts.str[at].to_frame(column)) for at in (0, -1)]
        low, high = (self._numbers(end, column) for end in ends)
        table.refuse(column, ~(low <= high), "is not a number, nor a rising range such as 5-10")
        low_text, high_text = (end.map("{:.15g}".format) for end in (low, high))
        return low_text.where(low == high, low_text + " to " + high_text)

    def measures(self, *, labelled: bool) -> list[Measure]:
        unit = (
            Unit("percent", "percent", scale=100, logarithm=True) if self.log else Unit(self.unit, self.unit)
        )
        return [Measure(None, self.subject, unit, self.reversal, self.margin)]

    def values(self, numbers: Floats, labels: Labels | None) -> list[Floats]:
        return [numbers[..., 0]]

    def decisions(self, numbers: Floats) -> NDArray[np.str_]:
        return np.char.mod("%.12g", np.exp(numbers[..., 0]) if self.log else numbers[..., 0])

    def in_words(self, decision: str, value: float) -> str:
        return amount(float(decision), self.unit)

    def correct(self, numbers: Floats, labels: Labels) -> Floats:
        errors = self.errors(numbers, labels)
        return 1 - errors["under"][0] - errors["over"][0]

    def judged(self, numbers: Floats, labels: Labels) -> Floats:
        """The amount, whether it is under the label, whether it is over, and how far under it is."""
        amounts, (low, high) = numbers[:, :1], self._ends(labels)
        judged = [amounts, amounts < low - EPSILON, amounts > high + EPSILON, np.maximum(low - amounts, 0)]
        return np.where(np.isnan(amounts), np.nan, np.hstack(judged))

    def shortfall(self, numbers: Floats, labels: Labels) -> Floats:
        return numbers[..., 3]

    def errors(self, numbers: Floats, labels: Labels) -> Errors:
        every = np.ones(len(labels), dtype=bool)
        return {"under": (numbers[..., 1], every), "over": (numbers[..., 2], every)}

    def beside_labels(self, numbers: Floats, labels: Labels) -> tuple[Floats, Floats]:
        return scipy.stats.rankdata(numbers[..., :1].mean(axis=1).round(12), axis=0), scipy.stats.rankdata(
            np.add(*self._ends(labels)), axis=0
        )

    def on_scale(self, numbers: Floats) -> Floats:
        if self.log and (numbers <= 0).any():
            raise InputError(
                f"An answer is 0 or less, which has no logarithm. {_WITHOUT_LOG}. "
                "The stored answers are not asked again."
            )
        return np.log(numbers) if self.log else numbers

    def _numbers(self, table: Table, column: str) -> "pd.Series[float]":
        numbers = read_numbers(table, column, bare=lambda text: text.removesuffix(self.unit).strip())
        table.refuse(column, self.log & (numbers <= 0), f"has no logarithm. {_WITHOUT_LOG}")
        return numbers

    def _ends(self, labels: Labels) -> tuple[Floats, Floats]:
        parts = [label.split(" to ") for label in labels]
        low, high = (
            self.on_scale(np.array([[float(ends[at])] for ends in parts]).reshape(-1, 1)) for at in (0, -1)
        )
        return low, high
