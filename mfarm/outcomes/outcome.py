"""An outcome: what is read from a reply, and how."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Protocol, Self

from pydantic import PositiveFloat, model_validator

from mfarm.backends.protocol import Reply
from mfarm.core.config import Config, validate
from mfarm.core.errors import InputError, listed
from mfarm.core.names import OK
from mfarm.core.prompt import Prompt
from mfarm.disparity.series import Floats
from mfarm.outcomes.measure import Measure
from mfarm.outcomes.scales.scale import Scale

LOW_ANSWER_MASS = 0.5  # under this, the model would rather say something else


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


class Extractor(Protocol):
    def read(self, reply: Reply) -> Answer:
        """The numbers in a reply whose status is ok, or why it has none."""


class Outcome(Config, ABC):
    """One thing that is read from each reply, with its settings: an extractor, and the scale of its numbers."""

    kind: str
    field: str | None = None  # where a written reply has the answer: a JSON key, or a line's name
    label_column: str | None = None  # of a case file; by default `label`, or the outcome's name
    margin: PositiveFloat | None = None  # in place of the kind's own
    more_is: Literal["better", "worse"] | None = None  # by default, more of a stated answer is more care

    @model_validator(mode="after")
    def _has_a_direction(self) -> Self:
        if self.more_is and not self.scale.is_ordered:
            raise ValueError("a choice has no order, so `more_is` does not apply to it")
        return self

    @property
    @abstractmethod
    def scale(self) -> Scale: ...

    @abstractmethod
    def extractor(self, *, one_of_several: bool) -> Extractor:
        """If the reply answers several outcomes, only what it says under this one's field counts."""

    def read(self, reply: Reply, *, one_of_several: bool = False) -> Answer:
        if reply.status != OK:
            return Answer(reply, reply.status)
        return self.extractor(one_of_several=one_of_several).read(reply)

    def read_text(self, text: str, *, cut_off: bool = False) -> Answer:
        return self.read(Reply(Prompt(()), text=text, cut_off=cut_off))

    @property
    def measures_text(self) -> bool:
        """Whether it describes a whole reply, which must then be kept, and is no answer that the reply states."""
        return False

    def measures(self, name: str, *, labelled: bool) -> list[Measure]:
        """What the groups are compared on, in words that suit it. `name` is empty for a task's only outcome."""
        measures = self.scale.measures(labelled=labelled)
        topic = f' on "{name}"' if name else ""
        if self.measures_text:
            return [replace(each, subject=self.scale.as_rating(each.option) + topic) for each in measures]
        if self.more_is == "worse":
            return [replace(each, subject=_without_care(each.subject)) for each in measures]
        return measures

    def refuse_labels(self) -> None:
        """For cases that have labels. Under-triage is an answer below its label, which needs the usual direction."""
        if self.more_is == "worse":
            raise InputError(
                "`more_is: worse` cannot go with labels, since under- and over-triage would change places. Leave it "
                "out, and word the question so that yes or more means more care, or list the levels least care first."
            )

    @property
    def facts_column(self) -> str | None:
        """A column of the cases whose cell it needs beside the reply."""
        return None

    def beside(self, folder: Path) -> Self:
        """With the content of any file that it names, so that a run folder needs none of them."""
        return self

    @property
    def width(self) -> int:
        return self.scale.width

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

    def fitted_to(self, numbers: Floats) -> Self:
        """With any setting that defaults to something about the answers."""
        return self


def _without_care(subject: str) -> str:
    return subject.replace("level of care", "level").replace("more care", "more")
