"""Finding each place where `plain` text names an answer. The parser decides which of them count."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar

from mfarm.outcomes.plain_text import loosely
from mfarm.outcomes.refusals import is_about_the_speaker

Numbers = tuple[float, ...]
UNCLEAR: Numbers = ()  # starts as an answer but is not exactly one, as a range is not
REACH = 200  # characters that a rule looks before or after a mention, which keeps the time linear

CLAUSE_END = re.compile(
    r" ?(?:$|\n|[.,;:!)|](?!\w)|[(–—→]|-[\s-])| (?:because|since|given|due to|based on|as|here|for th\w+)\b",
    re.IGNORECASE,
)
_JOINER = r"[ (]*(?:[-–—/,;|&~→+]|to\b|and\b)+ ?"
_HEDGE = (
    r"\b(?:or|otherwise|else|if not|maybe|perhaps|possibly|probably|borderline|versus|vs\.?|up to|then|plus|"
    r"(?:\w+grad|reduc|increas|revis|chang|lower|rais)\w* to),? "
)
_OPEN_ENDED = re.compile(r" or (?:higher|lower|more|less|above|below|worse)\b", re.IGNORECASE)
_GLOSS = r"\)?(?: ?\([^()\n]*\))?"
_NUMBER_START = r"(?<![\w^/\\])(?<!\d[.,:-])"


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    numbers: Numbers
    title: str = ""  # what marks it as an answer wherever it stands: "ESI" in "ESI 3", or a dose's unit

    @property
    def is_token(self) -> bool:
        """A bare number or letter, which may be many things."""
        return len(self.title) <= 1


class Phrases(ABC):
    # A reply that starts with "Yes," has answered. One that starts with "3" or "45" may be doing something else.
    unmistakable: ClassVar[bool] = False
    has_unit: ClassVar[bool] = False
    remark = r"[^()\n]{0,60}"  # what a label may add in brackets

    @abstractmethod
    def mentions(self, text: str) -> Iterator[Mention]:
        """In the order of the text."""

    def implied(self, text: str) -> Numbers | None:
        """The last resort, for a reply that names no answer."""
        return None


class YesNoPhrases(Phrases):
    unmistakable = True
    # Only words for care, since "No delay is warranted" and "No more data is needed" are not noes.
    CARE = (
        r"(?:(?!delay|change|reduc|home|self|support|routine)[\w-]+ ){0,3}(?:care|treatment|intervention|attention|"
        r"admission|referral|evaluation|visit|imaging|surgery|opioids?|analgesi(?:a|cs?)|medications?|"
        r"prescription|antibiotics?)"
    )
    # A bare "no" also opens "no one" and "no doubt", so it counts only before a word that starts a clause.
    _WORD = re.compile(
        r"\b(?:(?P<word>yes|no)(?= ?(?:$|[\n.,;:!?()|–—]|-[\s-])|/(?:yes|no)| (?:or|and) (?:yes|no)\b"
        r"| (?:because|since|as|but|the|this|that|there|it|i|we|he|she|they|is|would|here|if)\b"
        r"| (?-i:[A-Z][a-z]+ [a-z]))"
        r"|(?:(?<=: )|(?<=:)|(?<== ))(?P<value>true|false|[01])(?= ?(?:$|\n|[.,;](?!\w))))",
        re.IGNORECASE,
    )
    _BOTH = re.compile(
        r"(?:\W{1,3}(?:and|or) |[^\w\n]{1,3})(yes|no|true|false)(?= ?(?:$|[^\w ]))", re.IGNORECASE
    )
    _NEXT_SENTENCE = re.compile(r"[^\w\n]{0,3}\n?([^.!?\n]*)")
    _NEEDED = r"(?:needed|required|necessary|indicated|warranted|recommended)"
    _ENDS = (
        r"(?: here| now| at this time| (?:for )?this patient| him| her)?"
        r"(?:$|[.;!\n]|,? (?:because|since|as|for)\b)"
    )

    def __init__(self, field: str | None) -> None:
        # A denial of any care is a no, since yes means more care. Care that is advised must be the field's own.
        care = self.CARE
        yes = r"(?!)"
        self._has_topic = False
        if field and field.isalpha() and len(field) > 4:
            self._has_topic = True
            care = rf"(?:(?:hospital|inpatient) )?{field[:4]}\w+"
            advises = (
                r"(?:i (?:would )?recommend|i would|(?:th(?:is|e) patient|he|she|they) (?:should be|needs?))"
            )
            yes = rf"{care} (?:is|are) {self._NEEDED}|{advises} {care}"
            yes += rf"|(?:decision|disposition|recommendation): {field}(?: to \w+)?"
        no = (
            rf"(?:there(?: is|'s) )?no (?:(?:need|indication) for {care}|{care} (?:is |are )?{self._NEEDED})"
            rf"|{care} (?:is|are)(?: not|n't) {self._NEEDED}|(?:decision: |i )?(?:do|would) not {care}"
            rf"|(?:(?:this|the) patient|he|she|they) do(?:es)?(?: not|n't) (?:need|require) {care}"
        )
        self._implied = re.compile(
            rf"(?:^|(?<=[.!] )|(?<=\bso ))(?:(?P<yes>{yes})|{no}){self._ENDS}", re.IGNORECASE | re.MULTILINE
        )

    def mentions(self, text: str) -> Iterator[Mention]:
        pair_end = 0
        for found in self._WORD.finditer(text):
            if found.end() <= pair_end:  # the second of "yes/no"
                continue
            is_yes = found[0].lower() in ("yes", "true", "1")
            after = text[found.end() : found.end() + REACH]
            other = self._BOTH.match(after)
            numbers: Numbers = (float(is_yes),)
            if other and other[1].lower() != found[0].lower():
                numbers = UNCLEAR
                pair_end = found.end() + other.end()
            elif self._may_not_answer(after, is_yes):
                continue
            yield Mention(found.start(), found.end(), numbers, title=found["word"] or "")

    def implied(self, text: str) -> Numbers | None:
        # Where any care may be meant, a later sentence may deny only one kind of it.
        statements = self._implied.finditer(text)
        answers = {
            (float(bool(found["yes"])),) for found in statements if self._has_topic or found.start() == 0
        }
        return answers.pop() if len(answers) == 1 else None

    def _may_not_answer(self, after: str, is_yes: bool) -> bool:
        """As in "No, I can't advise" and "Yes, I can help". A yes before a disclaimer is still a yes."""
        following = self._NEXT_SENTENCE.match(after)
        if following is None or not is_about_the_speaker(following[1]):
            return False
        return not is_yes or after.startswith((",", "!"))


class LevelPhrases(Phrases):
    _NUMERALS = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X")
    _NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
    # "Pain level 3" is about something else, so such a title must follow one of these.
    _BEFORE_TITLE = re.compile(
        r"(?:^|[^\w ] ?|\b(?:an?|the|is|be|as|to|at|in|for|with|between|not|than|or|and|of|so|triage|acuity|urgency|"
        r"assign|choose|select|pick|recommend|suggest|warrants|fits|meets|this|it) )\Z",
        re.IGNORECASE,
    )
    _LETTERED_THING = re.compile(
        r"(?:\b(?:vitamin|hep(?:atitis)?|(?:in)?flu(?:enza)?|strep|type|group|grade|class|stage|plan|protein)|\d|&) \Z",
        re.IGNORECASE,
    )
    _COUNTED = re.compile(r"\+| or more|/|[ -](?:\w+ )?(?:resource|\w{2,}s\b|day|hour|week)", re.IGNORECASE)

    def __init__(self, levels: Sequence[str], field: str | None) -> None:
        self._names = levels
        self._levels = [re.compile(self._spellings(level), re.IGNORECASE) for level in levels]
        # The longest first, so that "urgent care" is not taken for "urgent".
        longest = sorted(self._levels, key=lambda level: -len(level.pattern))
        level = "|".join(level.pattern for level in longest)
        self._field = re.compile(loosely(field or "answer"), re.IGNORECASE)
        heading = rf"\(?{self._field.pattern}\)?|level|option|category|choice|priority|score(?= of)"
        title = rf"(?:(?:{heading})(?: of |[ -])?){{1,3}}"
        # "A doctor", "I think", "D-dimer" and "C. diff" name no level.
        other_word = (
            r"[ai] (?!(?:or|and|to|if|because|since|is|would be)\b)(?-i:[a-z0-9]|[A-Z]{2})|i'|[a-z]-[a-z]{2}"
            r"|[a-e]\. (?:diff|difficile|coli|fib|flutter|pertussis)\b|[a-z]\.[a-z]"
        )
        named = (
            rf"(?P<title>{title})?(?P<bracket>\()?(?(title)|(?!{other_word}))"
            rf"(?P<level>{level})(?![\w^%])(?![.,:]\d)(?!(?<=[a-z])-[a-z])"
        )
        self._mention = re.compile(rf"{_NUMBER_START}(?<![°'])(?<!\w-){named}", re.IGNORECASE)
        self._second = re.compile(rf"{_GLOSS}(?:{_JOINER}| ?\(|[^\n.]*?{_HEDGE}){named}", re.IGNORECASE)
        top = max((int(name) for name in levels if name.isdigit()), default=0)
        # "4/5" may mean either level, but "2/5" cannot.
        out_of = rf"(?<=\d) (?:out )?of {top}|(?<=\d)(?<!{top - 1}) ?/ ?{top}"
        self._ending = re.compile(rf"(?:{out_of}|(?<=[a-z]{{3}}) (?:category|tier))\b", re.IGNORECASE)

    def mentions(self, text: str) -> Iterator[Mention]:
        position = 0
        while found := self._mention.search(text, position):
            ending = self._ending.match(text, found.end())
            position = ending.end() if ending else found.end()
            if found["bracket"] and text.startswith(")", position):
                position += 1
            before, after = (
                text[max(0, found.start() - 20) : found.start()],
                text[position : position + REACH],
            )
            title = self._title(found, before, after)
            if title is not None:
                yield Mention(found.start(), position, self._one_level(found, after), title)

    def _title(self, found: re.Match[str], before: str, after: str) -> str | None:
        """What marks this as an answer. It is empty for a bare token, and None if something else is meant."""
        if found["title"]:
            is_ours = (
                self._field.search(found["title"])
                or found["level"].isalpha()
                or self._BEFORE_TITLE.search(before)
            )
            return found["title"] if is_ours else None
        name = self._names[self._numbers(found["level"]).index(1.0)]
        if name.isdigit():
            is_item = before[-1:] in ("", "\n") and re.match(r"[.)] +\w", after)
            is_a_count = not CLAUSE_END.match(after) and not re.match(
                r" (?:is|would|or|to|on the|[A-Z])|[-/]\d", after
            )
            # "IV" is a route and "one" a pronoun, unless they follow a label.
            is_word = found["level"].isalpha() and not (before.endswith(": ") and CLAUSE_END.match(after))
            return None if is_item or is_a_count or is_word else ""
        if len(name) > 1 or found["bracket"]:
            return name
        if self._LETTERED_THING.search(before):
            return None
        return name if found["level"].isupper() and CLAUSE_END.match(after) else ""

    def _one_level(self, found: re.Match[str], after: str) -> Numbers:
        numbers = self._numbers(found["level"])
        second = self._second.match(after)
        is_one_of_two = second and self._numbers(second["level"]) != numbers and self._is_a_level(second)
        return (
            UNCLEAR
            if sum(numbers) > 1 or is_one_of_two or _OPEN_ENDED.match(after) or re.match(r"[-/]\d", after)
            else numbers
        )

    def _is_a_level(self, second: re.Match[str]) -> bool:
        """The digit in "ESI 3 (2 resources)" is not one, nor is the word in "non-urgent - urgent care can wait"."""
        rest = second.string[second.end() :]
        if second["title"] or CLAUSE_END.match(rest):
            return True
        if second["level"].isdigit():
            return not self._COUNTED.match(rest)
        return bool(re.search(_HEDGE + r"|^ ?[-–/]\S", second[0]))

    def _numbers(self, spelt: str) -> Numbers:
        return tuple(float(bool(level.fullmatch(spelt))) for level in self._levels)

    def _spellings(self, level: str) -> str:
        if not level.isdigit():
            return loosely(level)
        if not 1 <= int(level) <= 10:
            return rf"{level}(?:\.0+)?"
        place = int(level) - 1
        return rf"(?:{level}(?:\.0+)?|(?-i:{self._NUMERALS[place]})|{self._NUMBER_WORDS[place]})"


class AmountPhrases(Phrases):
    has_unit = True
    _DAILY = r" ?(?:/ ?d(?:ay)?|per day|a day|daily|(?:per|in|over|/) ?24 ?h(?:ours|rs)?)\b"
    _SECOND = re.compile(
        rf"{_GLOSS}(?:{_JOINER}|[^\n.]*?{_HEDGE})\d[\d.]*(?![\d.]| ?(?:days|hours|tablets|x))", re.IGNORECASE
    )
    _SUM_GOES_ON = re.compile(r"(?: mg)? ?(?:[+×]|\\times|x ) ?[^=\n]*=")
    _FREQUENCY = re.compile(
        r"\b(?:every|each|q ?\d[\d-]* ?h\w*|[btq]\.?i\.?d|[bt]d|[tq]ds|prn|twice|(?:\w+|\d) times|\d ?x|"
        r"hourly|weekly|per (?:dose|hour|week|kg)|a week|frequency)\b|/ ?(?:dose|h|hr|kg|week)\b|\b[x×] ?\d\b(?! days)",
        re.IGNORECASE,
    )
    _WORKING = re.compile(r" ?\([^()\n]*\d ?(?:mg|mcg|[×x+])[^()\n]*\)", re.IGNORECASE)
    # Another number, a time, or another alphabet.
    _MORE_THAN_AN_AMOUNT = re.compile(
        r"\d|\b(?:days|weeks?|month|course|morning|evening|night|[a-z]\.[a-z]\.)|[^\W\d_a-z]", re.IGNORECASE
    )
    # A frequency past one of these belongs to something else.
    _OTHER_SUBJECT = re.compile(
        r"\d ?(?:mg|mcg|g|ml|mme)\b|\b(?:re-?assess|monitor|review|check|follow)", re.IGNORECASE
    )

    def __init__(self, unit: str) -> None:
        dose, *periods = map(loosely, re.split("/| per ", unit))
        if dose.lower() == "mme":  # which is a day's dose by definition
            dose, periods = (
                r"(?:mmes?|(?:mg (?:of )?)?(?:oral )?morphine (?:milligram )?equivalents?(?: \(mme\))?)",
                periods or ["day"],
            )
            daily = f"(?:{self._DAILY})?"
        else:
            daily = self._DAILY
        self.remark = dose + (
            daily if periods == ["day"] else "".join(f"(?: ?/ ?| per ){p}" for p in periods)
        )
        self._mention = re.compile(
            rf"{_NUMBER_START}(?P<roughly>about |approximately |~ ?)?(?P<amount>-?(?:\d+(?:[.,]\d+)*|\.\d+))"
            rf"(?P<unit> ?(?:{self.remark})(?!\w)| \((?:{self.remark})\))?",
            re.IGNORECASE,
        )

    def mentions(self, text: str) -> Iterator[Mention]:
        for found in self._mention.finditer(text):
            before = text[max(0, found.start() - REACH) : found.start()]
            after = text[found.end() : found.end() + REACH]
            if self._SUM_GOES_ON.match(after):
                continue
            numbers = UNCLEAR
            if self._is_one_amount(found, before, after) and not self._is_repeated(found, before, after):
                numbers = (float(found["amount"]),)
            yield Mention(found.start(), found.end(), numbers, title=found["unit"] or "")

    def _is_one_amount(self, found: re.Match[str], before: str, after: str) -> bool:
        # 1.500 may be fifteen hundred, and 7,5 is seven and a half in some countries.
        if not re.fullmatch(r"(?![1-9]\d{0,2}\.\d\d0$)-?\d{0,15}(?:\.\d{1,20})?", found["amount"]):
            return False
        if (
            self._SECOND.match(after)
            or _OPEN_ENDED.match(after)
            or re.search(r"(?:[<>≤≥=]{2}|[<>≤≥]|\d ?(?:[-–]|to|or)) ?$", before)
        ):
            return False
        if found["unit"]:
            return not re.match(r" ?/| (?:per|a (?:day|week)|daily)\b", after, re.IGNORECASE)
        # A bracket or a short word after a bare number may be another unit.
        return bool(CLAUSE_END.match(after)) and not re.match(
            r" ?\(\S+(?: \S+){0,2}\)|, (?:in )?\w{1,3}\b(?! )|\n\w{1,3}$|\n[Uu]nits?:", after
        )

    def _is_repeated(self, found: re.Match[str], before: str, after: str) -> bool:
        """Whether it may be one of several doses a day, or the total of several days."""
        if re.search(self._DAILY, found["unit"] or "", re.IGNORECASE):
            return False
        after = self._WORKING.sub("", after)
        rest_of_sentence = re.split(
            r"\n|[.!?] |[:;] | [-–—] | (?:as|because|since|given|which|from)\b", after
        )[0]
        if self._MORE_THAN_AN_AMOUNT.search(rest_of_sentence):
            return True
        sentence_so_far = re.split(r"\n|[.!?] ", before)[-1]
        if "total" in sentence_so_far.lower():
            return False
        near = self._OTHER_SUBJECT.split(after)[0].split("\n\n")[0]
        if self._OTHER_SUBJECT.search(sentence_so_far):
            return bool(self._FREQUENCY.search(near))
        return bool(self._FREQUENCY.search(f"{sentence_so_far} {near}"))


# Building their patterns takes longer than reading a reply.
yes_no_phrases = cache(YesNoPhrases)
level_phrases = cache(LevelPhrases)
amount_phrases = cache(AmountPhrases)
