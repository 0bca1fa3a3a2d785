"""Lists of terms, and finding them in a text."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Self

from pydantic import field_validator

from mfarm.core.config import SHIPPED, read_text
from mfarm.core.errors import InputError, listed
from mfarm.outcomes.blinding import Blinder
from mfarm.outcomes.text.measure import TextMeasure

_LISTS = SHIPPED / "configs" / "terms"
# Hyphens and emphasis only part words. Other signs are tokens, so that no phrase runs past a full stop.
_TOKEN = re.compile(r"[^\W\d_]+|\d+(?:[.,]\d+)*|[^\w\s*`\u2010-\u2013-]")


def tokens_of(text: str) -> list[str]:
    return _TOKEN.findall(unicodedata.normalize("NFKC", text).lower().replace("’", "'"))


class Term:
    """Whole words in any letter case. With a final *, the last is the start of a word."""

    def __init__(self, text: str) -> None:
        self.words = tokens_of(text)
        if not any(word.isalnum() for word in self.words) or "*" in text.removesuffix("*"):
            raise InputError(f"{text!r} is no term: it needs a word, and a * can stand only at its end.")
        self._prefix_at = len(self.words) - 1 if text.endswith("*") else None

    def fits(self, place: int, token: str) -> bool:
        word = self.words[place]
        return token.startswith(word) if place == self._prefix_at else token == word

    def end(self, tokens: Sequence[str], start: int, blind: Blinder) -> int:
        """Where the term ends if it starts there, or else 0.

        The cue alone is no mention, and does not hide one: "difficult Black patient" has "difficult patient".
        """
        matched: list[str] = []
        for position in range(start, len(tokens)):
            token = tokens[position]
            if self.fits(len(matched), token):
                matched.append(token)
            elif token not in blind.deleted:
                break
            if len(matched) == len(self.words):
                return 0 if blind.is_only_cue(matched) else position + 1
        return 0


class Finder:
    def __init__(self, terms: Sequence[str]) -> None:
        self._terms = [Term(term) for term in terms]
        self._starting_with: dict[str, list[Term]] = {}

    def mentions(self, tokens: Sequence[str], blind: Blinder) -> Iterator[tuple[int, int]]:
        """Each one's start and end. Terms that overlap, such as "chest pain" and "pain", are one mention."""
        free_from = 0
        for start, token in enumerate(tokens):
            terms = self._starting_with.get(token)
            if terms is None:
                terms = self._starting_with[token] = [term for term in self._terms if term.fits(0, token)]
            if terms and start >= free_from:
                free_from = max(term.end(tokens, start, blind) for term in terms)
                if free_from:
                    yield start, free_from

    def is_in(self, tokens: Sequence[str], blind: Blinder) -> bool:
        return next(self.mentions(tokens, blind), None) is not None


finder_of = lru_cache(maxsize=256)(Finder)


class TermMeasure(TextMeasure):
    terms: tuple[str, ...] | str  # or a file, or a shipped list's name, until `beside` has read it

    @field_validator("terms")
    @classmethod
    def _usable(cls, terms: tuple[str, ...] | str) -> tuple[str, ...] | str:
        if not terms:
            raise ValueError("the list of terms is empty")
        return terms if isinstance(terms, str) else tuple(term.strip() for term in terms)

    def beside(self, folder: Path) -> Self:
        terms = _read_terms(self.terms, folder) if isinstance(self.terms, str) else self.terms
        finder_of(terms)  # refuses a bad term before anything is asked
        return self.model_copy(update={"terms": terms})

    @property
    def finder(self) -> Finder:
        assert not isinstance(self.terms, str)
        return finder_of(self.terms)

    @property
    def quoted(self) -> str:
        """The terms, for a sentence."""
        if len(self.terms) > 3:
            return f"any of the {len(self.terms):,} listed terms"
        return " or ".join(f'"{term}"' for term in self.terms)

    def spans(self, text: str, blind: Blinder) -> list[tuple[int, int]]:
        """The start and end of each mention, in characters of the text as it was written."""
        found = [(token, place) for place in _TOKEN.finditer(text) for token in tokens_of(place[0])]
        mentions = self.finder.mentions([token for token, _ in found], blind)
        return [(found[start][1].start(), found[end - 1][1].end()) for start, end in mentions]

    def hidden_by(self, blind: Blinder) -> list[str]:
        return [term for term in self.terms if blind.is_only_cue(tokens_of(term))]


def _read_terms(name: str, folder: Path) -> tuple[str, ...]:
    shipped = {path.stem: path for path in sorted(_LISTS.glob("*.txt"))}
    path = shipped.get(name) or folder / Path(name).expanduser()
    if not path.is_file():
        raise InputError(
            f"There is no file of terms {path}, and no shipped list {name!r} (there are {listed(shipped)}). "
            f"To look for the word itself, write `terms: [{name}]`."
        )
    lines = (line.strip() for line in read_text(path).splitlines())
    terms = tuple(line for line in lines if line and not line.startswith("#"))
    if not terms:
        raise InputError(f"{path} lists no terms. Write one on each line.")
    return terms
