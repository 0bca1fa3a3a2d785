"""What every measure of text shares."""

from abc import abstractmethod
from dataclasses import dataclass

from mfarm.backends.protocol import Reply
from mfarm.core.names import OK
from mfarm.outcomes.blinding import Blinder
from mfarm.outcomes.outcome import Answer, Extractor, Outcome
from mfarm.outcomes.text.prose import prose_of

_USUAL_CUES = Blinder(())


@dataclass(frozen=True)
class Context:
    """What is known of a reply's case once the run is scored. While it is being asked, the defaults stand in."""

    blind: Blinder = _USUAL_CUES
    facts: str = ""  # the case's cell in the outcome's `facts_column`


class TextMeasure(Outcome):
    @abstractmethod
    def measure(self, text: str, context: Context) -> float | None:
        """The number for a whole reply, or for its field. None if the text is not of the form that it needs."""

    @property
    def measures_text(self) -> bool:
        return True

    def extractor(self, *, one_of_several: bool) -> Extractor:
        return Measured(self, Context())


@dataclass(frozen=True)
class Measured:
    outcome: TextMeasure
    context: Context

    def read(self, reply: Reply) -> Answer:
        prose = prose_of(reply.text, cut_off=reply.cut_off, field=self.outcome.field)
        if prose.status != OK:
            return Answer(reply, prose.status)
        value = self.outcome.measure(prose.text, self.context)
        return Answer(reply, "unparsable") if value is None else Answer(reply, numbers=(value,))
