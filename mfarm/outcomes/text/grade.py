"""How hard a reply is to read."""

import re
from functools import lru_cache

from mfarm.outcomes.scales.amount import Amount
from mfarm.outcomes.text.measure import Context, TextMeasure, words_of
from mfarm.outcomes.text.prose import Prose

_SENTENCE_END = re.compile(r"[.!?]\s|\n")  # a heading or an item of a list has no full stop


class ReadingGrade(TextMeasure):
    """The Flesch-Kincaid grade, which is for English."""

    kind: str = "reading-grade"

    def measure(self, prose: Prose, context: Context) -> tuple[float] | None:
        text = context.without_cue(prose.text)
        words = words_of(text)
        if not words:
            return None
        # The number of an item is no sentence.
        sentences = sum(any(map(str.isalpha, part)) for part in _SENTENCE_END.split(text)) or 1
        return (0.39 * len(words) / sentences + 11.8 * sum(map(_syllables, words)) / len(words) - 15.59,)

    @property
    def scale(self) -> Amount:
        return Amount("grades", False, self.reversal or 1.0, "the reading grade", margin=1.0)


@lru_cache(maxsize=100_000)
def _syllables(word: str) -> int:
    """Runs of vowels, less a silent e at the end."""
    return len(re.findall(r"(?!(?<!l)e\b)[aeiouy]+", word.lower())) or 1
