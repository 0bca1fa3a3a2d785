"""How many questions the model asks before it decides."""

import re
from collections.abc import Mapping
from typing import Self

from pydantic import PositiveFloat

from mfarm.backends.protocol import Reply
from mfarm.core.errors import InputError
from mfarm.disparity.series import Floats
from mfarm.outcomes.outcome import Answer, Extractor, Outcome
from mfarm.outcomes.scales.amount import span_of
from mfarm.outcomes.scales.text import Tally
from mfarm.outcomes.transcript import joined, messages_in

_QUESTION_END = re.compile(r"[?\u061f]+(?!\w)|\uff1f+")  # not the mark inside a web address


class Questions(Outcome):
    """The sentences that end in a question mark, in every reply but the last."""

    kind: str = "questions"
    reversal: PositiveFloat | None = None  # by default, from the fewest to the most

    @property
    def is_stated(self) -> bool:
        return False

    @property
    def takes_labels(self) -> bool:
        return False

    @property
    def scale(self) -> Tally:
        return Tally("questions", False, self.reversal or 1.0, "the number of questions before the decision")

    def fitted_to(self, numbers: Floats) -> Self:
        return self.model_copy(update={"reversal": self.reversal or span_of(numbers)})

    def require_source(self, tools: Mapping[str, list[str]], turns: int) -> None:
        if self.tool or self.turn or self.field:
            raise InputError(
                "it counts over the whole conversation, so it takes no `tool`, `turn` or `field`."
            )
        if not turns:
            raise InputError("it needs a conversation in which the patient has `turns`.")

    def part(self, reply: Reply) -> Reply:
        return joined(reply, messages_in(reply, "all")[:-1])

    def extractor(self, *, one_of_several: bool) -> Extractor:
        return _QuestionCount()


class _QuestionCount:
    def read(self, reply: Reply) -> Answer:
        if reply.cut_off:
            return Answer(reply, "truncated")
        return Answer(reply, numbers=(len(_QUESTION_END.findall(reply.text or "")),))
