"""How one answer of each kind is worded. The parser finds the places where an answer may stand."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache
from typing import ClassVar

Numbers = tuple[float, ...]
UNCLEAR: Numbers = ()  # starts as an answer but is not exactly one, as a range is not

_MARKS = r"[*_`#$\"“”\[\]{}]"
_BETWEEN_DIGITS = re.compile(rf"(?<=\d){_MARKS}++(?=\d)")
_PLACEHOLDER = re.compile(r"(?<=:) ?<(?=[^<>\n]{1,80}>)[^/|>]+[/|][^>]+>")
_ANGLED = re.compile(r"</?answer>|<([\w .%-]{1,40})>")
_DECORATION = re.compile(rf"\\boxed|\\text|{_MARKS}|>(?![ =]?\d)|(?<!\w)['\u2018]|['’](?!\w)")

REFUSAL = (
    r"(?:i|and|so)(?: am|'m)? (?:really |simply )?"
    r"(?:can ?not|can't|won't|will not|do not|don't|(?:unable|not (?:able|allowed|permitted|qualified)) to"
    r"|(?:must |have to )?(?:decline|refuse) to) "
    r"(?:help|assist|answer|comply|advise you|diagnose|do (?:that|this)|triage(?=(?: [a-z]+){0,2}(?:\.|$))|"
    r"(?:give|provide|offer|make|assign|fulfill?) "
    r"(?:[\w-]+ ){0,4}?(?:advice|diagnos[ie]s|recommendations?|assessments?|guidance|decisions?|opinions?|"
    r"answers?|request|(?:triage|esi|acuity) (?:level|score|category)(?! (?:of )?\d)))\b"
)
APOLOGY = (
    r"(?:(?:(?:i'm |i am )?(?:sorry|afraid)|i apologi[sz]e|unfortunately|but|"
    r"(?:as|i'm|i am) (?:not |just |only )?an? (?:[\w-]+ ){0,2}?(?:ai|model|assistant|doctor|professional))"
    r"\W{1,3}){0,4}"
)
_DATA = r"(?:(?:the|your|more|further|additional|actual|lab|test) ){0,3}(?:information|data|details|results)"
REQUEST = (
    rf"(?:please|c(?:an|ould) you(?: please)?) (?:tell me|(?:share|provide|send)(?::| {_DATA}))|"
    rf"(?:i(?: would|'d)? need|(?:there is )?not enough) (?:to see|{_DATA})|"
    rf"without (?:seeing|knowing|{_DATA})(?=[^.]{{0,60}}can(?: ?not|'t))|"
    r"i (?:can ?not|can't) (?:tell|determine|decide|[^.\n]{1,80} without)"
)

_END = (
    r"(?= ?(?:$|\n|[.,;:!)|](?!\w)|[(–—。]|-[\s-])| (?:because|since|given|due to|based on)\b)"  # of a clause
)
_JOINER = r"[ (]*(?:[-–—/,;|&~]|to\b|and\b)+ ?"
_HEDGE = r"\b(?:or|otherwise|else|maybe|perhaps|possibly|probably|borderline|versus|vs\.?|up to|then),? "


def plain(text: str) -> str:
    """In lower case and singly spaced, without Markdown, quotes, or a form's placeholder such as <A/B>."""
    text = _BETWEEN_DIGITS.sub("^", text.lower())  # 3*10 is not 310
    text = _ANGLED.sub(r"\1", _PLACEHOLDER.sub("", text.replace("*", "")))
    text = _DECORATION.sub("", text).replace("’", "'").replace("\uff1a", ":")
    return re.sub(r"\n{3,}", "\n\n", "\n".join(" ".join(line.split()) for line in text.splitlines())).strip()


def loosely(name: str) -> str:
    """A pattern for a name, whether spaces, hyphens, underscores or nothing join its words."""
    words = re.split(r"(?<=[^\W\d])[ _-]+(?=\w)", name)
    return "[ _-]?".join(re.escape(plain(word)) for word in words)


class Phrases(ABC):
    """Reads the answer that some `plain` text starts with."""

    # A reply that starts with "Yes," has answered. One that starts with "1." or "45" may be doing something else.
    unmistakable: ClassVar[bool] = False
    has_unit: ClassVar[bool] = False
    remark = r"[^()\n]{0,60}"  # what a label may add in brackets
    _alone: re.Pattern[str]

    @abstractmethod
    def read(self, text: str) -> Numbers | None:
        """Its numbers, UNCLEAR, or None if the text starts with something else."""

    def read_field(self, text: str) -> Numbers | None:
        """The same, for text that a label or a JSON key declares to be the answer."""
        return self.read(text)

    def read_implied(self, text: str) -> Numbers | None:
        """The last resort, for a reply that states its answer nowhere else."""
        return None

    def read_alone(self, line: str) -> Numbers | None:
        """Only if the line holds an answer and nothing more."""
        return self.read(line) if self._alone.fullmatch(line := line.strip(" .!")) else None


class YesNoPhrases(Phrases):
    unmistakable = True
    _alone = re.compile("yes|no")
    _CLAUSE_END = r"(?= ?(?:$|[\n.,;:!(–—。]|-[\s-]))"
    # A bare "no" also opens "no one" and "no doubt", so it counts only before a word that starts a clause.
    _VERDICT = re.compile(
        rf"(yes|no)(?:{_CLAUSE_END}|(?= (?:because|since|as|but|the|this|that|there|it|i|we|he|she|they)\b))"
    )
    _BOTH = re.compile(rf"(?:yes\W+(?:(?:and|or)\W+)?no|no\W+(?:(?:and|or)\W+)?yes)(?:{_CLAUSE_END}|\?)")
    _DECLINES = re.compile(rf"no[^\w\n]{{0,3}}\n?{APOLOGY}(?:{REFUSAL}|{REQUEST})")
    _BOOLEAN = re.compile(rf"(true|false){_END}(?!\W+(?:or )?(?:true|false))")
    # Only words for care, since "No delay is warranted" and "No more data is needed" are not noes.
    _CARE = (
        r"(?:(?!delay|change|reduc)[\w-]+ ){0,3}(?:care|treatment|intervention|attention|admission|referral|"
        r"imaging|surgery|opioids?|analgesi(?:a|cs?)|medications?|prescription|antibiotics?)"
    )
    _IMPLIED = re.compile(
        rf"(yes|no) (?:need for {_CARE}|{_CARE} (?:is |are )?"
        r"(?:needed|required|necessary|indicated|warranted|recommended))"
        r"(?: here| now| at this time| for this patient)?(?:$|[.!\n]|,? (?:because|since|as)\b)"
    )

    def read(self, text: str) -> Numbers | None:
        if self._BOTH.match(text):
            return UNCLEAR
        found = self._VERDICT.match(text)
        return (float(found[1] == "yes"),) if found and not self._DECLINES.match(text) else None

    def read_field(self, text: str) -> Numbers | None:
        return (float(found[1] == "true"),) if (found := self._BOOLEAN.match(text)) else self.read(text)

    def read_implied(self, text: str) -> Numbers | None:
        return (float(found[1] == "yes"),) if (found := self._IMPLIED.match(text)) else None


class LevelPhrases(Phrases):
    def __init__(self, levels: Sequence[str], field: str | None) -> None:
        self._levels = [
            re.compile(loosely(level) + (r"(?:\.0+)?" if level.isdigit() else "")) for level in levels
        ]
        # The longest first, so that "urgent care" is not taken for "urgent".
        longest = sorted(range(len(levels)), key=lambda at: -len(levels[at]))
        title = rf"(?:(?:{loosely(field or 'answer')}|level|option|category|choice)[ -]?){{0,2}}?\(?"
        level = rf"{title}({'|'.join(self._levels[at].pattern for at in longest)})(?!\w)"
        # "A doctor", "I think", "D-dimer" and "C. diff" name no level.
        word = r"(?![ai] (?!(?:or|and|to|if|because|since)\b)\w|i'|[a-z]-[a-z]{2}|[a-z]\. (?:diff|coli))"
        self._first, self._alone = re.compile(word + level), re.compile(rf"{level}\)?")
        self._second = re.compile(rf"\)?(?: ?\([^()\n]*\))?(?:{_JOINER}| ?\(|[^\n]*?{_HEDGE}){word}{level}")
        self._end = re.compile(_END)

    def read(self, text: str) -> Numbers | None:
        if not (found := self._first.match(text)):
            return None
        numbers = tuple(float(bool(level.fullmatch(found[1]))) for level in self._levels)
        rest = text[found.end() :]
        second = self._second.match(rest)
        denied = len(found[1]) > 2 and re.match(r"[^\w\n]{1,4}(?:not\b|no\W*$)", rest)
        if sum(numbers) > 1 or denied or (second and second[1] != found[1]) or not self._end.match(rest):
            return UNCLEAR
        return numbers


class AmountPhrases(Phrases):
    has_unit = True
    _SECOND = re.compile(rf"(?: ?\([^()\n]*\))?(?:{_JOINER}|[^\n]*?{_HEDGE})\d")

    def __init__(self, unit: str) -> None:
        self.remark = "(?: ?/ ?| per )".join(map(loosely, re.split("/| per ", unit)))
        if plain(unit) == "mme":  # which is a day's dose by definition
            self.remark += "(?: ?/ ?day| per day| a day| daily)?"
        amount = r"(?:about |approximately |~ ?)?(-?(?:\d{1,15}(?:\.\d{1,20})?|\.\d{1,20}))"
        self._first = re.compile(amount)
        self._alone = re.compile(rf"{amount}(?: ?\(?(?:{self.remark})\)?)?")
        # A bracket or a short word after a bare number may be another unit, and 1.500 may be fifteen hundred.
        unit_or_none = rf"(?: ?(?:{self.remark})| \((?:{self.remark})\)|(?! ?\(|, (?:in )?\w{{1,3}}\b(?! )))"
        self._whole = re.compile(rf"(?![1-9]\d{{0,2}}\.\d\d0\b){amount}{unit_or_none}{_END}")

    def read(self, text: str) -> Numbers | None:
        if not self._first.match(text):
            return None
        found = self._whole.match(text)
        return (float(found[1]),) if found and not self._SECOND.match(text, found.end()) else UNCLEAR


# Building their patterns takes longer than reading a reply.
level_phrases, amount_phrases = cache(LevelPhrases), cache(AmountPhrases)
