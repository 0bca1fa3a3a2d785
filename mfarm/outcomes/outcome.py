"""An outcome: what is read from a reply, and how."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Protocol, Self

from pydantic import Field, PositiveFloat, model_validator

from mfarm.backends.protocol import Reply
from mfarm.core.config import Config, validate
from mfarm.core.errors import InputError, listed, unknown
from mfarm.core.names import MAIN_QUESTION, OK, short_hash
from mfarm.core.prompt import Prompt
from mfarm.disparity.series import Floats
from mfarm.outcomes.measure import Measure
from mfarm.outcomes.scales.scale import Scale
from mfarm.outcomes.transcript import Turn, argument_name, called, joined, messages_in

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
    tool: str | None = None  # read its calls: the argument `field`, or for yes and no whether there is one
    turn: Turn | None = None  # of a conversation; by default the last for a stated answer, and otherwise all
    template: str | None = None  # of a question of its own
    ask: str | None = Field(default=None, min_length=1)  # a question of its own, as the prompt's last line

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
        part = self.part(reply) if reply.status == OK else reply
        if part.status != OK:
            return Answer(reply, part.status)
        answer = self._read_part(part, one_of_several=one_of_several)
        if self.tool and not self.measures_text and answer.status != OK:
            return Answer(reply, "bad_call")
        return answer if part is reply else replace(answer, reply=reply)

    def _read_part(self, part: Reply, *, one_of_several: bool) -> Answer:
        return self.extractor(one_of_several=one_of_several and not self.tool).read(part)

    def part(self, reply: Reply) -> Reply:
        """What it reads of a conversation, as if that were the whole reply."""
        if not (reply.earlier or self.tool or self.turn):
            return reply
        turn = self.turn or ("last" if self.is_stated else "all")
        messages = messages_in(reply, turn)
        if not messages:
            return Reply(reply.prompt, "ended_early")
        if self.tool:
            return called(reply, messages, self.tool, self.field)
        if self.is_stated and turn != "all":  # what comes before a look-up is no answer yet
            messages = [message for message in messages if message.content.strip()][-1:]
        return joined(reply, messages)

    @property
    def question(self) -> str:
        """Names the prompts whose replies it reads."""
        return short_hash([self.template, self.ask]) if self.template or self.ask else MAIN_QUESTION

    def require_source(self, tools: Mapping[str, list[str]], turns: int) -> None:
        """Refuses to read what its question cannot give. `tools` has each one's arguments."""
        if isinstance(self.turn, int) and self.turn > turns + 1:
            raise InputError(f"there is no turn {self.turn}: the model has {turns + 1} at most.")
        if self.tool is None:
            return
        if not tools:
            raise InputError("it reads a tool's calls, and its question has no `tools`.")
        if self.tool not in tools:
            raise unknown("tool", self.tool, tools)
        if self.field is None and (self.labels != ("yes", "no") or self.measures_text):
            raise InputError(f"name the argument of {self.tool} to read, with `field`.")
        if self.field and tools[self.tool] and argument_name(self.field) not in tools[self.tool]:
            raise unknown(f"argument of {self.tool}", self.field, tools[self.tool])

    @property
    def is_stated(self) -> bool:
        """Whether it is an answer that the reply gives in words."""
        return not (self.measures_text or self.tool)

    @property
    def takes_labels(self) -> bool:
        return not self.measures_text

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

    @property
    def by_question(self) -> Mapping[str, Self]:
        return {self.question: self}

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
