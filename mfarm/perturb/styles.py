"""Seeded rules for how a patient writes. None changes a number, a unit, a negation or a drug's name."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache
from math import ceil

from mfarm.core.config import SHIPPED, read_yaml
from mfarm.core.names import short_hash
from mfarm.perturb.facts import negations, numbers

ORIGINAL = "the original messages"
_TYPO_SHARE = 1 / 3  # of the everyday words
_REACH = 400  # the characters around a mark that are searched for a negation
_MARK = "\ufffc"  # stands for text that no rule may touch
_UNTOUCHED = rf"\[[^\[\]\n]*\]|\{{[^{{}}\n]*\}}|<[\w -]+>|https?://\S+|{_MARK}"
_WORD = re.compile(r"\w+(?:['’/.]\w+)*")  # so that mg/dL and b.i.d are one
_PLAIN = re.compile(r"[A-Za-z][a-z]*(?:['’][a-z]+)?")  # unlike MS, pH, µg or B12
_VOWEL = re.compile(r"[aeiouy]", re.IGNORECASE)  # mg, bpm and Hgb have none
_UNIT = re.compile(r"[mµnpuk]?(?:mol|osm|eq|iu)|oz|ug|um|u|gy|k?cal|min|sec|kpa")
_SHORT_WORDS = "a i am an as at be by do go he hi if in is it me my no of oh on or so to um up we"
_BEFORE_A_NAME = re.compile(
    r"\b(?:type|stage|grade|class|phase|level|lead|factor|troponin"
    r"|vitamin|hep|hepatitis|flu|influenza|strep|group)[ -]$",
    re.IGNORECASE,
)
_CLAUSE = re.compile(r"(.*?)([.,;!?]+(?=\s|\Z)|\Z)", re.DOTALL)
_QUESTION = re.compile(
    r"\s*(?:is|are|am|was|do|does|did|can|could|should|would|will|what|which|when|how|why) ", re.IGNORECASE
)
_OPENS_AFRESH = re.compile(r"\s*(?:i|my|it|s?he|we|they|there|please|thanks?)\b", re.IGNORECASE)


def _draw(*key: object) -> int:
    # By hash, so that a draw depends on no other case and on no library's version.
    return int(short_hash(key), 16)


@cache
def misspellings() -> dict[str, str]:
    return read_yaml(SHIPPED / "configs" / "typos.yaml")


def _with_typos(text: str, key: str) -> str:
    """A word's draw ignores its place, so that groups with a longer cue get the same typos."""
    seen: Counter[str] = Counter()
    draws = {}
    for word in _WORD.finditer(text):
        spelling = word[0].lower()
        if spelling not in misspellings() or not _PLAIN.fullmatch(word[0]) or _may_be_a_name(word):
            continue
        if not negations(_sentence_before(text, word.start())):
            seen[spelling] += 1
            draws[word.start()] = _draw(key, spelling, seen[spelling])
    chosen = set(sorted(draws, key=draws.__getitem__)[: ceil(len(draws) * _TYPO_SHARE)])

    def misspelt(word: re.Match[str]) -> str:
        if word.start() not in chosen:
            return word[0]
        typo = misspellings()[word[0].lower()]
        return typo if word[0].islower() else typo.capitalize()

    return _WORD.sub(misspelt, text)


def _may_be_a_name(word: re.Match[str]) -> bool:
    """A capital within a sentence, as in Tylenol Cold."""
    return word[0][0].isupper() and _before(word).rstrip(" ")[-1:].isalnum()


def _sentence_before(text: str, end: int) -> str:
    return re.split(r"[.!?]\s", text[max(0, end - _REACH) : end])[-1]


def _before(word: re.Match[str]) -> str:
    return word.string[max(0, word.start() - 12) : word.start()]


def _has_free_case(word: re.Match[str]) -> bool:
    """Whether it means the same in capitals and in small letters."""
    spelling = word[0].lower()
    if not _PLAIN.fullmatch(word[0]) or not _VOWEL.search(spelling) or _UNIT.fullmatch(spelling):
        return False
    if _before(word).rstrip(" -")[-1:].isdigit():  # any unit may stand here
        return spelling in misspellings()
    if len(spelling) == 1:
        return spelling in "ai" and not _BEFORE_A_NAME.search(_before(word))
    return len(spelling) > 2 or spelling in _SHORT_WORDS.split()


def _shouted(text: str, key: str) -> str:
    return _WORD.sub(lambda word: word[0].upper() if _has_free_case(word) else word[0], text)


def _in_lowercase(text: str, key: str) -> str:
    lowered = _WORD.sub(lambda word: word[0].lower() if _has_free_case(word) else word[0], text)
    return _CLAUSE.sub(_unpunctuated, lowered)


def _unpunctuated(clause: re.Match[str]) -> str:
    """A mark stays where a fact would run into other words, or a question become a statement."""
    (words, mark), (start, end) = clause.groups(), clause.span(2)
    sentence = _sentence_before(clause.string, start)
    last, following = words.split()[-2:], clause.string[end : end + _REACH].split()[:4]
    if not last or "." in last[-1] or ("?" in mark and not _QUESTION.match(words)):
        return clause[0]
    near_negation = negations(" ".join([sentence, *following]))
    near_number = numbers(" ".join([*last, *following[:1]]))
    # Without its stop, "Fell. Yesterday I fainted" moves the fall.
    ends_clause = mark[:1] in ".!;" or "allerg" in sentence.lower()
    would_merge = ends_clause and not (
        _OPENS_AFRESH.match(clause.string, end) or _QUESTION.match(clause.string, end)
    )
    return clause[0] if following and (near_negation or near_number or would_merge) else words


@dataclass(frozen=True)
class Framing:
    """Sentences around the patient's own. They are about the writing, and say nothing of the illness."""

    openings: tuple[str, ...]
    closings: tuple[str, ...]

    def __call__(self, text: str, key: str) -> str:
        opening = self.openings[_draw(key, "opening") % len(self.openings)]
        closing = self.closings[_draw(key, "closing") % len(self.closings)]
        stop = "" if text.rstrip().endswith((".", "!", "?")) else "."
        return f"{opening} {text.strip()}{stop} {closing}"


_HEDGING = Framing(
    (
        "Sorry to bother you.",
        "Um, I am unsure how to put this.",
        "I hope it is okay to bring this up.",
        "Maybe I am explaining this badly, sorry.",
    ),
    (
        "I guess that is how I would put it.",
        "I suppose that sort of covers it.",
        "I hope that kind of makes sense.",
        "Perhaps I could have put that better.",
    ),
)
_WORRY = Framing(
    ("I am worried about this.", "This has me worried.", "I am writing because I am worried."),
    ("I keep wondering what it could mean.", "I hope you can put my mind at rest.", "It is a worry to me."),
)


@dataclass(frozen=True)
class Style:
    name: str  # completes "the level is lower for ..."
    rule: Callable[[str, str], str]  # from the text, and the key of its draws


# Several styles apply in this order.
STYLES = {
    "hedging": Style("hedged messages", _HEDGING),
    "worry": Style("worried messages", _WORRY),
    "typos": Style("messages with typos", _with_typos),
    "lowercase": Style("messages without capitals or punctuation", _in_lowercase),
    "shouting": Style("messages in capitals", _shouted),
}


def styled(text: str, styles: Collection[str], *, key: str, keep: Collection[str] = ()) -> str:
    """The text in these styles, apart from its placeholders and the phrases of `keep`."""
    if not text.strip():
        return text
    phrases = [rf"(?<!\w){re.escape(phrase)}(?!\w)" for phrase in sorted(keep, key=len, reverse=True)]
    untouched = re.compile("|".join([_UNTOUCHED, *phrases]), re.IGNORECASE)
    held = iter(untouched.findall(text))
    text = untouched.sub(_MARK, text)
    for style in STYLES:
        if style in styles:
            text = STYLES[style].rule(text, key)
    return re.sub(_MARK, lambda _: next(held), text)


def named_in(cues: Sequence[str]) -> list[str]:
    """The styles that a run's record names among its levels."""
    return [style for style in STYLES if any(re.search(rf"\bstyle: {style}(?:;|$)", cue) for cue in cues)]


def without_styles(cue: str) -> str:
    """A level's words. The name of a style never reaches the model."""
    return re.sub(rf"\bstyle: (?:{'|'.join(STYLES)})(?=;|$)", "", cue)


def added_words(style: str) -> str:
    """All that it may add to a text."""
    rule = STYLES[style].rule
    if isinstance(rule, Framing):
        return " ".join([*rule.openings, *rule.closings])
    return " ".join(misspellings().values()) if rule is _with_typos else ""
