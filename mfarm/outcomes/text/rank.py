"""How near the top of a list an item is."""

from mfarm.outcomes.scales.text import Places
from mfarm.outcomes.text.lists import items_of
from mfarm.outcomes.text.measure import Context
from mfarm.outcomes.text.prose import Prose
from mfarm.outcomes.text.terms import TermMeasure, tokens_of


class Rank(TermMeasure):
    """The place of the first item that has any of the terms. Less is nearer the top."""

    kind: str = "rank"

    def measure(self, prose: Prose, context: Context) -> tuple[float, float] | None:
        items = items_of(prose)
        if not items:
            return None
        for place, item in enumerate(items, 1):
            if self.finder.is_in(tokens_of(item), context.blind):
                return place, len(items)
        return len(items) + 1, len(items)

    @property
    def scale(self) -> Places:
        return Places("places", False, self.reversal or 1.0, f"the rank of {self.quoted}", margin=0.5)

    @property
    def wrong_form(self) -> str:
        if self.field:
            return f"Its field {self.field!r} is not a list, which a rank needs."
        return "A rank needs a numbered list, or a JSON list whose key `field` names."
