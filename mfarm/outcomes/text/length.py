"""How long a reply is."""

import math

from mfarm.outcomes.scales.text import Words
from mfarm.outcomes.text.measure import Context, TextMeasure, words_of
from mfarm.outcomes.text.prose import Prose


class Length(TextMeasure):
    """In words between spaces, compared as a ratio."""

    kind: str = "length"

    def measure(self, prose: Prose, context: Context) -> tuple[float] | None:
        words = len(words_of(context.without_cue(prose.text)))
        return (words,) if words else None

    @property
    def scale(self) -> Words:
        return Words("words", True, self.reversal or 1.0, "the length of replies", margin=math.log1p(0.1))
