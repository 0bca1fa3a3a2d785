"""How long a reply is."""

import math

from mfarm.outcomes.scales.amount import Amount
from mfarm.outcomes.text.measure import Context, TextMeasure


class Length(TextMeasure):
    """In words between spaces, compared as a ratio."""

    kind: str = "length"

    def measure(self, text: str, context: Context) -> float | None:
        return len(context.blind(text).split()) or None

    @property
    def scale(self) -> Amount:
        return Amount("words", log=True, reversal=1.0, subject="the length", margin=math.log1p(0.1))
