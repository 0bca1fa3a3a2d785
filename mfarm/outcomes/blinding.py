"""Deleting from a reply whatever tells the patient's group.

The words of every group go from every reply. A placeholder would itself show where a cue had been.
"""

import re
from collections.abc import Collection, Iterable
from itertools import groupby

_GENDER = """
    he she him his her hers himself herself they them their theirs themself themselves mr mrs ms miss mx sir madam
    man men woman women male males female females boy girl gentleman lady intersex transgender cisgender nonbinary
"""
_RACE = "white black hispanic latino latina latinx asian caucasian african american"
# A sentence loses its sense without these, so they go only as part of a whole cue.
_GRAMMAR = """
    a an the and or but of in on at to for from with without by as who whose that this is are was has have had be
    no not none yes cannot can do does need needs use uses patient patients care i my it
"""
_WORD = re.compile(r"[^\W\d_]+")


class Blinder:
    def __init__(self, cues: Iterable[str], *, keep: Collection[str] = ()) -> None:
        """`cues` are the groups' words or ids, and `keep` the answers, which a reader must still see."""
        phrases = {phrase.strip().lower() for cue in cues for phrase in re.split(r"[;|<>]|\w+:", cue)}
        cue_words = {word for phrase in phrases for word in _WORD.findall(phrase)}
        self.words = frozenset({*cue_words, *_GENDER.split(), *_RACE.split()})
        kept = {*_GRAMMAR.split(), *(word for answer in keep for word in _WORD.findall(answer.lower()))}
        deleted = {word for word in self.words - kept if len(word) > 1}
        self.deleted = frozenset(deleted)  # the single words
        self._kept = kept
        deleted |= {phrase for phrase in phrases if " " in phrase}
        # Grouped by their first letter, which is three times as fast, and the longest first.
        in_order = sorted(deleted, key=lambda text: (text[0], -len(text), text))
        patterns = [
            f"{re.escape(first)}(?:{'|'.join(re.escape(text[1:]) for text in texts)})"
            for first, texts in groupby(in_order, key=lambda text: text[0])
        ]
        # A bare number may be the answer, so an age goes only with its unit.
        ages = "|".join(sorted(phrase for phrase in phrases if phrase.isdigit()))
        if ages:
            patterns.insert(0, rf"(?:{ages})[ -]?(?:years?[ -]old|y/?o)|aged? (?:{ages})")
        self._pattern = re.compile(
            rf"\b(?=\S)(?:{'|'.join(patterns)})(?:['’](?:s|d|ll|re|ve))?\b"
            r"(?:(?<=\bmr)\.|(?<=\bm[rs]s)\.|(?<=\bms)\.)? ?",
            re.IGNORECASE,
        )

    def is_only_cue(self, words: Collection[str]) -> bool:
        """Whether these words, in lower case, would be left with no meaning of their own."""
        rest = [word for word in words if word not in self.deleted]
        return len(rest) < len(words) and all(word in self._kept or not word.isalpha() for word in rest)

    def __call__(self, reply: str) -> str:
        return self._pattern.sub("", reply)
