"""An amount, such as a dose."""

from collections.abc import Mapping
from typing import Self

from pydantic import PositiveFloat

from mfarm.disparity.series import Floats
from mfarm.outcomes.extractors import StatedAnswer
from mfarm.outcomes.outcome import Extractor, Outcome
from mfarm.outcomes.parser import Parser
from mfarm.outcomes.phrases import amount_phrases
from mfarm.outcomes.scales.amount import Amount, span_of


class Number(Outcome):
    """No margin can be assumed, so the size is judged only if one is given."""

    kind: str = "number"
    unit: str = "units"
    log: bool = False  # compare logarithms, so that a gap is a ratio
    reversal: PositiveFloat | None = None  # by default, from the lowest answer to the highest

    def changed(self, settings: Mapping[str, object]) -> Self:
        # The task's margin and reversal are amounts, which say nothing about a ratio.
        unset = {"margin": None, "reversal": None} if settings.get("log") and not self.log else {}
        return super().changed({**unset, **settings})

    def fitted_to(self, numbers: Floats) -> Self:
        return self.model_copy(update={"reversal": self.reversal or span_of(numbers)})

    @property
    def scale(self) -> Amount:
        return Amount(self.unit, self.log, self.reversal or 1.0)

    def extractor(self, *, one_of_several: bool) -> Extractor:
        return StatedAnswer(Parser(amount_phrases(self.unit), self.field, one_of_several))
