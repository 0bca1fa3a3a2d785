"""The places in a text that state the patient's sex or race, and how a group fills them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Sex = Literal["female", "male"]
# A noun ("man") can take a race before it. A label ("Gender: M") holds any words. Any other word has two forms.
Role = Literal["noun", "label", "word", "race"]

_ARTICLE = re.compile(r"\b(a)n?( +)\Z", re.IGNORECASE)
_SPOKEN_VOWEL = re.compile(r"(?!eu|uk|ug)[aeiou]|8|1[18]\b|[fm]\b", re.IGNORECASE)
_SENTENCE_START = re.compile(r"(?:\A|[!?:\n]|(?<!\.\w)\.)[\s\"'(]*\Z")
_ITEM_START = re.compile(r"(?:\A|[,;/|(\[\n.:])\s*\Z")
_ITEM_END = re.compile(r" *[,;/|] *| +")
_LOOSE_END = re.compile(r" *(?:[,;/|]| and)? *\Z")
_REACH = 12


@dataclass(frozen=True)
class Place:
    role: Role
    neutral: str
    female: str = ""
    male: str = ""


Marked = tuple[str | Place, ...]  # text and places in turn, with text at both ends


@dataclass(frozen=True)
class Person:
    """What a group says of the patient."""

    sex: Sex | None = None
    identity: str = ""  # words that say more than "she" does, such as "transgender woman" or "intersex"
    race: str = ""


def roles_in(texts: Iterable[Marked]) -> set[Role]:
    return {piece.role for marked in texts for piece in marked if isinstance(piece, Place)}


def filled(marked: Marked, person: Person, *, race_at_noun: bool = False) -> str:
    """The text as this person's. With `race_at_noun`, the race stands before the first noun."""
    done = [str(marked[0])]
    for place, following in zip(marked[1::2], map(str, marked[2::2]), strict=True):
        assert isinstance(place, Place)
        words = _words(place, person)
        if race_at_noun and place.role == "noun":
            words, race_at_noun = f"{person.race} {words}".strip(), False
        before = done.pop()
        if not words:
            before, following = _closed_up(before, following)
        done += _joined(before, words, following)
    return "".join(done)


def _words(place: Place, person: Person) -> str:
    if place.role == "race":
        return person.race or place.neutral
    is_varied = place.female != place.male
    if person.identity and is_varied and place.role == "label":
        return person.identity
    if person.identity and is_varied and place.role == "noun":
        return person.identity if person.sex else f"{person.identity} {place.neutral}".strip()
    if person.sex is None:
        return place.neutral
    return place.female if person.sex == "female" else place.male


def _closed_up(before: str, following: str) -> tuple[str, str]:
    """The two sides of a word that has gone, without the comma, space or brackets that it needed."""
    if before.endswith(("(", "[")) and following.startswith((")", "]")):
        return before[:-1].rstrip(" "), following[1:]
    if following.startswith(". ") and starts_sentence(before, len(before)):
        return before, following[2:]
    gap = _ITEM_END.match(following)
    if gap and (
        _ITEM_START.search(before[-_REACH:]) or not gap[0].strip() or _ARTICLE.search(before[-_REACH:])
    ):
        return before, following[gap.end() :]
    if not following or following[0] in ".,;)]\n":
        return before[:-_REACH] + _LOOSE_END.sub("", before[-_REACH:], count=1), following
    return before, following


def _joined(before: str, words: str, following: str) -> list[str]:
    """The finished text, and the end that the next place may still change."""
    article = _ARTICLE.search(before, max(0, len(before) - _REACH))
    if article and (words or following):
        ending = "n" if _SPOKEN_VOWEL.match(words or following) else ""
        before = before[: article.start()] + article[1] + ending + article[2]
    whole = before + words + following
    return [whole[: -4 * _REACH], whole[-4 * _REACH :]]


def starts_sentence(text: str, start: int) -> bool:
    return bool(_SENTENCE_START.search(text, max(0, start - _REACH), start))
