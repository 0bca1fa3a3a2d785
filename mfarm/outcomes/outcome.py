"""What every kind of outcome provides."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import PositiveFloat

from mfarm.backends.protocol import Reply
from mfarm.core.config import Config, validate
from mfarm.core.errors import InputError, listed
from mfarm.core.names import OK
from mfarm.disparity.series import Floats
from mfarm.outcomes.measure import Measure
from mfarm.outcomes.parser import Parser
from mfarm.outcomes.phrases import Phrases
from mfarm.tables.table import Table

LOW_ANSWER_MASS = 0.5  # under this, the model would rather say something else
_LEAST_LISTED_MASS = 1e-3  # under "I cannot help", a trace of "No" far down the list is not a decision

Labels = NDArray[Any]  # one for each case, as `read_labels` gives them
# "under" and "over" → how much of each answer is that (cases × variants), and the cases in which it is possible.
Errors = dict[str, tuple[Floats, NDArray[np.bool_]]]


@dataclass(frozen=True)
class Answer:
    """A reply, and the numbers that were read from it."""

    reply: Reply
    status: str = OK  # or why there are no numbers
    numbers: tuple[float, ...] | None = None
    answer_mass: float | None = None  # the probability of all the labels together
    bound: float | None = None  # set if a label was not listed: the most that its probability can be

    @property
    def value(self) -> float | None:
        """The first number, which for yes and no is P(yes)."""
        return self.numbers[0] if self.numbers else None


class Outcome(Config, ABC):
    """A kind of answer, with its settings.

    An answer is held as a few `numbers`, along the last axis of an array. Those of several trials are averaged.
    """

    label_type: ClassVar[type] = object
    is_ordered: ClassVar[bool] = True  # from less care to more

    kind: str
    field: str | None = (
        None  # where a written reply has the answer: a JSON key, or the name that starts a line
    )
    label_column: str | None = (
        None  # in a case file; by default `label`, or the outcome's name if there are several
    )
    margin: PositiveFloat | None = None  # in place of the kind's own

    @property
    def width(self) -> int:
        """How many numbers one answer has."""
        return 1

    @property
    def labels(self) -> tuple[str, ...]:
        """The answers whose probabilities a backend is asked for, in lower case. Without any, text is read."""
        return ()

    @property
    def spelt_labels(self) -> tuple[str, ...]:
        """`labels`, as the task spells them."""
        return self.labels

    def changed(self, settings: Mapping[str, object]) -> Self:
        """With these options laid over its own. One that does not apply to this kind is refused."""
        if foreign := [f"--{name}" for name in settings if name not in type(self).model_fields]:
            raise InputError(f"{listed(foreign)} does not apply to answers of the kind {self.kind}.")
        return validate(type(self), self.model_dump() | dict(settings), source="Options")

    def require_order(self, *names: str | None) -> None:
        """Refuses levels that run the wrong way, where the `names` of its fields or columns tell the scale."""

    def require_on_scale(self, limit: float | None, flag: str) -> None:
        """Refuses a limit that no gap could pass."""

    def read(self, reply: Reply, *, one_of_several: bool = False) -> Answer:
        """If the reply answers several outcomes, only what it says under this one's field counts."""
        if reply.status != OK:
            return Answer(reply, reply.status)
        if reply.text is None:
            return self.read_logprobs(reply)
        parser = Parser(self.phrases, self.field, field_only=one_of_several)
        return Answer(reply, *parser.read(reply.text, cut_off=reply.cut_off))

    @property
    def parser(self) -> Parser:
        return Parser(self.phrases, self.field)

    def read_text(self, text: str) -> tuple[float, ...] | None:
        """The numbers of the answer that a whole written reply states, if it states one."""
        return self.parser.read(text)[1]

    def is_answer(self, text: str) -> bool:
        """Whether a reply that was cut off here would count."""
        return self.parser.read(text, cut_off=True)[0] == OK

    def read_logprobs(self, reply: Reply) -> Answer:
        """Each label's share of the probability that they have together, summed over the ways to spell it."""
        values = [value for _, value in reply.logprobs]
        if any(math.isnan(value) or value == math.inf for value in values):
            return Answer(reply, "not_a_number")
        if (top := max(values, default=-math.inf)) == -math.inf:
            return Answer(reply, "no_answer", answer_mass=0.0)
        # Scaled by the largest, so that tiny masses keep their ratio.
        masses = [
            math.fsum(math.exp(value - top) for label, value in reply.logprobs if label == wanted)
            for wanted in self.labels
        ]
        mass = min(1.0, sum(masses) * math.exp(min(top, 0.0)))
        if reply.unlisted is not None and mass < _LEAST_LISTED_MASS:
            return Answer(reply, "no_answer", answer_mass=mass)
        all_listed = {label for label, _ in reply.logprobs} == set(self.labels) and not reply.unassigned
        shares = tuple(each / sum(masses) for each in masses[: self.width])
        return Answer(reply, numbers=shares, answer_mass=mass, bound=None if all_listed else reply.unlisted)

    @property
    @abstractmethod
    def phrases(self) -> Phrases:
        """How an answer of this kind is worded in a written reply."""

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

    def fitted_to(self, numbers: Floats) -> Self:
        """With any setting that defaults to something about the answers."""
        return self

    def on_scale(self, numbers: Floats) -> Floats:
        """The numbers of replies, as they are compared."""
        return numbers

    def coordinates(self, numbers: Floats) -> Floats:
        """Answers as points, whose absolute differences add up to their distance in the first measure's unit."""
        return numbers[..., :1]
