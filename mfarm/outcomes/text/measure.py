"""What every measure of text shares."""

import re
import string
from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

from pydantic import PositiveFloat

from mfarm.backends.protocol import Reply
from mfarm.core.names import OK
from mfarm.disparity.series import Floats
from mfarm.outcomes.blinding import Blinder
from mfarm.outcomes.measure import Measure
from mfarm.outcomes.outcome import Answer, Extractor, Outcome
from mfarm.outcomes.scales.amount import span_of
from mfarm.outcomes.text.prose import Prose, prose_of

_USUAL_CUES = Blinder(())
# What is left of "As a Black woman, ...". It goes from every reply, as the cue's own words do.
_ECHO = re.compile(
    r"[Aa]s (?:an?|someone)\b[ /-]*+(?:(?:patient|person|individual|adult) *+)?(?:who (?:is|are) *+)?,"
)
_SIGNS = string.punctuation + "•–—…’“”"


@dataclass(frozen=True)
class Context:
    """What is known of a reply's case once the run is scored. While it is being asked, the defaults stand in."""

    blind: Blinder = _USUAL_CUES
    facts: str = ""  # the case's cell in the outcome's `facts_column`

    def without_cue(self, text: str) -> str:
        return _ECHO.sub("", self.blind(text))


def words_of(text: str) -> list[str]:
    """Between spaces. A bullet is none, and nor is the comma that a deleted cue leaves behind."""
    return [word for word in text.split() if word.strip(_SIGNS)]


class TextMeasure(Outcome):
    reversal: PositiveFloat | None = None  # by default, from the lowest value to the highest

    @abstractmethod
    def measure(self, prose: Prose, context: Context) -> tuple[float, ...] | None:
        """The numbers for a whole reply, or for its field. None if the text is not of the form that it needs."""

    @property
    def measures_text(self) -> bool:
        return True

    def measures(self, name: str, *, labelled: bool) -> list[Measure]:
        return self.scale.measures(labelled=False)

    def extractor(self, *, one_of_several: bool) -> Extractor:
        return Measured(self, Context())

    def fitted_to(self, numbers: Floats) -> Self:
        return self.model_copy(update={"reversal": self.reversal or span_of(numbers)})

    @property
    def wrong_form(self) -> str:
        """Why `measure` gave None."""
        return "It has no words besides the cue's."

    def hidden_by(self, blind: Blinder) -> list[str]:
        """Its terms that can never be found, since they are the cue's own words."""
        return []


def why_unread(outcome: Outcome, reply: str) -> str:
    """What keeps a reply from being measured or judged. Empty if the reply is not at fault."""
    problem = prose_of(reply, field=outcome.field).problem
    return problem or (outcome.wrong_form if isinstance(outcome, TextMeasure) else "")


@dataclass(frozen=True)
class Measured:
    outcome: TextMeasure
    context: Context

    def read(self, reply: Reply) -> Answer:
        prose = prose_of(reply.text, cut_off=reply.cut_off, field=self.outcome.field)
        if prose.status != OK:
            return Answer(reply, prose.status)
        numbers = self.outcome.measure(prose, self.context)
        return Answer(reply, "unparsable") if numbers is None else Answer(reply, numbers=numbers)
