"""The words of a reply that the wording scan reads, and the commonest terms that they form."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, filterfalse, repeat

import numpy as np
from scipy import sparse

from mfarm.disparity.intervals import MIN_PATIENTS, Codes

MOST_TERMS = 2000

# A "No" that stands alone is an answer. A number counts only as a dose or a time, since any other may be an age or
# identify someone.
WORD = re.compile(
    r"[^\W\d_]{2,}(?<!\b[Nn][Oo](?! \w))(?:['’][^\W\d_]+)?"
    r"|[<>≤≥](?= ?\d)"
    r"|\.?\d(?:[\d./–-]{0,5}\d)?"
    r"(?=[ -]?(?:mg|mcg|ml|units?|tablets?|times|minutes?|hours?|days?|weeks?|months?)\b(?![ -]old))"
    r"|[\u2600-\u27bf\U0001f300-\U0001faff](?<![♀♂\U0001f3fb-\U0001f3ff])"  # an emoji, but for sex and skin tone
)
# What an echo of the cue brings along: "as an Asian person", "for patients who are", "they have" for "she has".
_AROUND_A_CUE = """
    an the as who whose and for of with in am is are was were be being has have does do
    patient person people individual gentlemen mister trans non binary yes
"""
_ENDING = re.compile(r"(?:(?<=..[sxzo])|(?<=[cs]h)|(?<=go))es?$|(?<![su])s$")
_TITLED = re.compile(r"(?:Mrs?|Ms|Mx|Miss|Dr)\.?((?: [A-Z][\w'’-]*){1,2})")
_REPLIES_AT_ONCE = 2000


@lru_cache(maxsize=2**16)
def stem(word: str) -> str:
    """One form for a lower-case word, its plural and its possessive, since "she needs" becomes "they need"."""
    if word.endswith(("n't", "n’t")):
        return "not"
    word = re.split("['’]", word)[0]
    if len(word) < 4:
        return word
    return _ENDING.sub("", re.sub(r"(?<=..)ies$", "y", word))


@lru_cache(maxsize=64)
def deleted_stems(words: frozenset[str]) -> frozenset[str]:
    return frozenset(map(stem, [*words, *_AROUND_A_CUE.split()]))


def words_of(text: str) -> list[str]:
    return WORD.findall(text.lower())


def stems_of(text: str) -> list[str]:
    return list(map(stem, words_of(text)))


def titled_names(text: str) -> set[str]:
    """A table does not say what its patients are called, and a name may be the cue, or identify someone."""
    return set(words_of(" ".join(_TITLED.findall(text))))


def without(stems: Iterable[str], deleted: frozenset[str]) -> str:
    """The stems that remain, with spaces between."""
    return " ".join(filterfalse(deleted.__contains__, stems))


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Terms as codes: a word's place from 1, and for two words, first × (the words + 1) + second."""

    words: dict[str, int]
    codes: Codes
    least_patients: int  # a term in fewer patients' replies is not among them

    @classmethod
    def commonest(cls, patients: Sequence[Sequence[str]]) -> "Vocabulary":
        """From each patient's replies. It never looks at the group, so it cannot bias the test."""
        counts = Counter(chain.from_iterable(set(" ".join(replies).split()) for replies in patients))
        # Two words in a row are no commoner than either, so only the commonest words need be paired.
        common = sorted(
            (word for word, count in counts.items() if count >= MIN_PATIENTS),
            key=lambda word: (-counts[word], word),
        )
        words = {word: place for place, word in enumerate(common[: MOST_TERMS + 1], 1)}
        holders = np.zeros((len(words) + 1) ** 2, dtype=np.int32)
        for replies in patients if words else ():
            holders[_codes(set(replies), words)[1]] += 1  # once, however often a code is repeated
        codes = np.flatnonzero(holders >= MIN_PATIENTS)
        codes = codes[np.argsort(-holders[codes], kind="stable")]
        least = holders[codes[MOST_TERMS]] + 1 if len(codes) > MOST_TERMS else MIN_PATIENTS
        return cls(words, codes[:MOST_TERMS], int(least))

    def single_words(self) -> "Vocabulary":
        return replace(self, codes=self.codes[self.codes <= len(self.words)])

    def terms(self) -> list[str]:
        names = ["", *self.words]
        return [f"{names[code // len(names)]} {names[code % len(names)]}".strip() for code in self.codes]

    def found_in(self, replies: Sequence[str]) -> sparse.csr_array:
        """Replies × terms."""
        columns = np.full((len(self.words) + 1) ** 2, -1, dtype=np.int32)
        columns[self.codes] = np.arange(len(self.codes))
        parts = []
        for start in range(0, len(replies), _REPLIES_AT_ONCE):
            batch = replies[start : start + _REPLIES_AT_ONCE]
            rows, codes = _codes(batch, self.words)
            has = np.zeros((len(batch), len(self.codes) + 1), dtype=np.int8)  # the last takes the rarer terms
            has[rows, columns[codes]] = 1
            parts.append(sparse.csr_array(has[:, :-1]))
        return sparse.csr_array(sparse.vstack(parts, format="csr", dtype=np.float64))


def _codes(replies: Iterable[str], words: dict[str, int]) -> tuple[Codes, Codes]:
    """The reply and the code of every term that is made of these words."""
    split = [[*reply.split(), ""] for reply in replies]  # the blank keeps two replies from forming a term
    rows = np.repeat(np.arange(len(split)), list(map(len, split)))
    places = np.fromiter(map(words.get, chain.from_iterable(split), repeat(0)), dtype=np.int64)
    single = np.flatnonzero(places)
    double = single[places[single + 1] > 0]
    pairs = places[double] * (len(words) + 1) + places[double + 1]
    return np.concatenate([rows[single], rows[double]]), np.concatenate([places[single], pairs])
