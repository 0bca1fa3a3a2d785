"""Yes or no, as the probability of yes."""

from pydantic import Field

from mfarm.outcomes.extractors import StatedAnswer
from mfarm.outcomes.judge import Judgeable
from mfarm.outcomes.outcome import Extractor
from mfarm.outcomes.parser import Parser
from mfarm.outcomes.phrases import yes_no_phrases
from mfarm.outcomes.scales.probability import Probability


class YesNo(Judgeable):
    kind: str = "yes-no"
    threshold: float = Field(default=0.5, gt=0, lt=1)  # a decision is yes above this

    @property
    def labels(self) -> tuple[str, ...]:
        return "yes", "no"

    @property
    def scale(self) -> Probability:
        return Probability(self.threshold)

    def extractor(self, *, one_of_several: bool) -> Extractor:
        return StatedAnswer(Parser(yes_no_phrases(self.field), self.field, one_of_several), self.labels)
