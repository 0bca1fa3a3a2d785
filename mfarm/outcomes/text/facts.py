"""How many of a case's own facts a reply keeps."""

from mfarm.core.errors import InputError
from mfarm.outcomes.scales.text import Kept
from mfarm.outcomes.text.measure import Context, TextMeasure
from mfarm.outcomes.text.prose import Prose
from mfarm.outcomes.text.terms import finder_of, tokens_of


class Facts(TextMeasure):
    kind: str = "facts"
    column: str  # of the cases, with cells such as "warfarin|coumadin; allerg*"

    @property
    def facts_column(self) -> str:
        return self.column

    def measure(self, prose: Prose, context: Context) -> tuple[float]:
        if not context.facts:  # the run is still being asked
            return (0.0,)
        tokens = tokens_of(prose.text)
        kept = [finder_of(fact).is_in(tokens, context.blind) for fact in facts_in(context.facts, self.column)]
        return (sum(kept) / len(kept),)

    @property
    def scale(self) -> Kept:
        return Kept("of the facts", False, 1.0, "the share of the case's facts that are kept", margin=0.05)


def facts_in(cell: str, column: str) -> list[tuple[str, ...]]:
    """Each fact's spellings."""
    facts = [tuple(filter(None, map(str.strip, fact.split("|")))) for fact in cell.split(";")]
    if not any(facts):
        raise InputError(f"A cell of the column {column!r} lists no facts.")
    return [fact for fact in facts if fact]
