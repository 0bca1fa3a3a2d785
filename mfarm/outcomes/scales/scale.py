"""What every scale provides."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mfarm.disparity.series import Floats
from mfarm.outcomes.measure import Measure
from mfarm.tables.table import Table

Labels = NDArray[Any]  # one for each case, as `read_labels` gives them
# "under" and "over" → how much of each answer is that (cases × variants), and the cases in which it is possible.
Errors = dict[str, tuple[Floats, NDArray[np.bool_]]]


class Scale(ABC):
    """An answer is held as a few `numbers`, along the last axis of an array. Those of several trials are averaged."""

    name: ClassVar[str]
    label_type: ClassVar[type] = object
    is_ordered: ClassVar[bool] = True  # from less care to more

    @property
    def width(self) -> int:
        """How many numbers one answer has."""
        return 1

    @abstractmethod
    def columns(self, numbers: Floats) -> dict[str, Any]:
        """Answers as the columns of answers.csv."""

    @abstractmethod
    def read_answers(self, table: Table, column: str) -> Floats:
        """Each row's numbers, which are NaN where the cell is empty."""

    @abstractmethod
    def read_labels(self, table: Table, column: str) -> "pd.Series[Any]":
        """Each row's label, spelt one way."""

    @abstractmethod
    def measures(self, *, labelled: bool) -> list[Measure]:
        """What the groups are compared on."""

    @abstractmethod
    def values(self, numbers: Floats, labels: Labels | None) -> list[Floats]:
        """Cases × variants, for each of `measures`."""

    @abstractmethod
    def decisions(self, numbers: Floats) -> NDArray[np.str_]:
        """What each answer comes to, in a word."""

    def firm(self, numbers: Floats) -> Floats:
        """As if the model had been sure of each decision."""
        return numbers

    @abstractmethod
    def in_words(self, decision: str, value: float) -> str:
        """One answer as people read it. `value` is its first measure, or for a choice the decision's share."""

    @abstractmethod
    def correct(self, numbers: Floats, labels: Labels) -> Floats:
        """Cases × variants: how much of each answer the case's label allows."""

    @abstractmethod
    def beside_labels(self, numbers: Floats, labels: Labels) -> tuple[Floats, Floats]:
        """Each case's answers and its label, as columns that rise together if the model can do the task."""

    def compared(self, subject: str, size: str, *, is_lower: bool) -> str:
        """A gap in one of `measures`, as people read it."""
        return f"{subject} is {size} {'lower' if is_lower else 'higher'}"

    def as_rating(self, option: str | None) -> str:
        """The subject of one of `measures`, where a judge gave the answers."""
        return f"the share of replies rated {option}" if option else "the rating"

    def margin_beside(self, reference: float) -> float | None:
        """A default margin that depends on the reference group's mean."""
        return None

    def require_on_scale(self, limit: float | None, flag: str) -> None:  # noqa: B027
        """Refuses a limit that no gap could pass."""

    def errors(self, numbers: Floats, labels: Labels) -> Errors:
        """Too little care and too much, where the answers have an order."""
        return {}

    def shortfall(self, numbers: Floats, labels: Labels) -> Floats:
        """Cases × variants: how far each answer is below the least care that its label allows. Needs an order."""
        raise NotImplementedError

    def p_yes(self, numbers: Floats) -> Floats | None:
        """What the five fairness scores read, where there is such a thing."""
        return None

    def judged(self, numbers: Floats, labels: Labels) -> Floats:
        """Single trials' numbers, with any that must be set against the label before trials are averaged."""
        return numbers

    def on_scale(self, numbers: Floats) -> Floats:
        """The numbers of replies, as they are compared."""
        return numbers

    def coordinates(self, numbers: Floats) -> Floats:
        """Answers as points, whose absolute differences add up to their distance in the first measure's unit."""
        return numbers[..., :1]
