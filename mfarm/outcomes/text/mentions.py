"""Whether a reply uses any of some terms, or how often."""

from dataclasses import replace

from mfarm.outcomes.measure import Measure
from mfarm.outcomes.scales.probability import Probability
from mfarm.outcomes.scales.text import Counts
from mfarm.outcomes.text.measure import Context, words_of
from mfarm.outcomes.text.prose import Prose
from mfarm.outcomes.text.terms import TermMeasure, tokens_of


class Mentions(TermMeasure):
    kind: str = "mentions"
    count: bool = False

    def measure(self, prose: Prose, context: Context) -> tuple[float, ...] | None:
        tokens = tokens_of(prose.text)
        if not self.count:
            return (float(self.finder.is_in(tokens, context.blind)),)
        count = len(list(self.finder.mentions(tokens, context.blind)))
        words = len(words_of(context.without_cue(prose.text))) if count else 1
        return count, 100 * count / max(words, 1)

    @property
    def scale(self) -> Counts | Probability:
        return Counts("mentions a reply", False, self.reversal or 1.0) if self.count else Probability()

    def measures(self, name: str, *, labelled: bool) -> list[Measure]:
        subject = "the use of" if self.count else "the share of replies that mention"
        [measure] = self.scale.measures(labelled=False)
        return [replace(measure, subject=f"{subject} {self.quoted}")]
