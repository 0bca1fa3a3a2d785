"""What the English around a mention makes of it: the answer, a rejected one, or a mere possibility."""

import re
from enum import Enum, auto
from functools import cache

from mfarm.outcomes.phrases import CLAUSE_END, REACH, Mention, Phrases, YesNoPhrases
from mfarm.outcomes.plain_text import loosely


class Role(Enum):
    FIELD = auto()  # after the task's own label: "ESI: 3"
    LABELLED = auto()  # after a general one: "The correct answer is C"
    STATED = auto()  # "I would assign ESI 3", "C is the best choice", or a line by itself
    OPENING = auto()  # the reply's first word, which it goes on to explain
    AFFIRMED = auto()  # ends a plain clause: "which makes this ESI 3"
    NAMED = auto()  # in passing, or in a list
    SET_ASIDE = auto()  # denied, conditional, or the answer to another question


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_SO = r"(?:so|therefore|thus|hence|overall|on balance|in (?:short|summary|conclusion)|all things considered)[,:]? "
_START = (
    rf"(?:^(?:- |\d\d?[.)] )?|[,;|:(–—→] ?| - |\b(?:but|and|answer is|that(?:'s)?|think|believe) |\b{_SO})"
)
_QUALIFIER = (
    r"(?:the|my|our|a|his|her|their|(?:th(?:is|e) )?patient's|final|correct(?:ed)?|best|right|safest|most|appropriate|"
    r"recommended|assigned|suggested|proposed|selected|overall|short|triage|acuity|care|clinical|total|daily|"
    r"starting|initial(?= (?:\w+ )?dos)|opioid|admission|disposition)"
)
_ANSWER_NOUN = (
    r"(?:answer|decision|conclusion|verdict|recommendation|choice|option|level|category|classification|"
    r"assessment|assignment|disposition|result|response|triage|acuity|urgency|total|final|"
    r"bottom line|(?<=my )call|pick)"
)
_FIELD_ENDING = r"(?:[ _-]?(?:triage|level|category|score|class|decision|recommendation|assignment))*"
_LINK = (
    r"(?: (?:here|for (?:th(?:is|e) (?:patient|case)|you|her|him)|in this case))?"
    r"(?: (?:is|(?:would|should|must) be|remains|comes to)(?: (?:\w+ly|therefore))?:?(?: an?)?| ?(?:[:=≈?|→]|[-–—] ))"
)
_PATIENT = r"(?:th(?:is|e) (?:patient|case|presentation)|this|it|she|he|they|you|her|him|them)"
_DECIDE = (
    r"(?:assign|choose|pick|select|go with|go for|opt for|settle on|recommend|suggest|advise|"
    r"say|give|rate|manage|classify|categori[sz]e|triage|"
    r"make|put|call|prescribe|start|use|order)"
)
_TOTAL = _pattern(
    r"\b(?:gives|makes|for|is|to|recommend|suggest|prescribe) a (?:daily )?total (?:\w+ ){0,2}of $"
)
_DECIDES = _pattern(
    rf"(?:(?:\b(?:i|we)(?: would| will|'d|'ll)?(?: (?:\w+ly|therefore|still))? |(?:^|\b{_SO})(?:please )?){_DECIDE}"
    rf"(?: {_PATIENT})?(?: (?:as|at|to|with|on))?"
    rf"|\b(?:i would|i'd|i'll|i am|i'm) \w+ {_PATIENT} (?:as|at|to|in|under)(?: the(?: same| present)?)?"
    rf"|{_START}{_PATIENT}(?:'s| is| are| (?:should|would) be)(?: (?:\w+ly|therefore|best))?(?: \w+ed as)?"
    rf"|{_START}{_PATIENT} can be \w+ed (?:as|with))"
    rf":?(?: an?)? ?$|\b{_SO}$|{_TOTAL.pattern}"
)
_IS_RIGHT = _pattern(
    r"(?: ?\([^()\n]*\))? (?:(?:is|would be|seems)(?: (?:the|my))?(?: most)? "
    r"(?:correct|right|best|appropriate|safest|warranted|indicated|recommended|enough|sufficient|answer|choice)"
    r"|(?:fits|suits)(?: this)?(?: best)?"
    r"|(?:is )?the (?:only|best|most|right|correct)(?: \w+)? (?:answer|choice|option|level|category|fit))\b"
    r"(?! (?:when|only|(?:for|in) (?:\S+ ){0,2}(?:patients|cases|people|those))\b)"
)

_SENTENCE_BREAK = re.compile(r"\n|(?<![A-Z\d])[.!?] |(?<=[A-Z\d])[.!?] (?=[A-Z(])")
_CLAUSE_BREAK = _pattern(r"[,;:–—→]| - |\b(?:so|but|therefore|thus|which|making)\b")
_CONDITIONAL = _pattern(
    r"^\W*(?:should|were|had) |\b(?:if|unless|in case|whether|initially|at first|otherwise)\b"
)
_DENIAL = _pattern(
    r"n't\b|\b(?:not|cannot|no|non|semi|less|never|nor|neither|than|instead of|over|"
    r"rule[sd]? out|exclud\w+|against|short of|"
    r"avoid\w*|below|above|(?<!falls )(?<!this )under|exceed\w*|limit|threshold)\b"
)
_DOUBT = _pattern(
    r"\b(?:might|may|could|would have|considered|tempt\w+|previous\w*|current\w*|some|often|usually|typically|"
    r"as in|between|either|borderline|from|(?<!adds )up to|max\w*|\w+grade|escalat\w+|alternativ\w+|becomes?)\b"
)
_SUM = _pattern(r"(?:=|→|\b(?:equals|gives|totals|(?:comes|works|adds) (?:out |up )?to|that(?: is|'s))) ?$")
_BUT = _pattern(r"(?: ?\([^()\n]*\))?[,.]? (?:but|though|although|however|yet)\b")
_IS_WRONG = _pattern(
    r"(?: ?\([^()\n]*\))?(?:,? (?:but )?(?:only )?(?:if|unless|when|assuming|provided)\b"
    r"|[^\w\n]{1,4}(?:not\W*(?:$|\w+ed\b)|no\W*$|too\b)"
    r"|,?(?: which)?(?: criteria)? (?:(?:is|are|would|does|do|seems|can)(?:n't| not)"
    r"|(?:is|are|would be|seems) (?:\w+ly )?(?:wrong|incorrect|unsafe|dangerous|in\w+|too|"
    r"over|under|reserved|ruled|tempting|excessive|unnecessary|for)))"
)
_OPTION_IS_WRONG = _pattern(
    r"[.)] [^.\n]*\b(?:is|would be) (?:wrong|incorrect|unsafe|inappropriate|not (?:safe|appropriate|enough)|too)"
)
_AFTER_NOUN = _pattern(rf"{CLAUSE_END.pattern}| (?:at|in|for|with|and|rather)\b")
_SHORT_GLOSS = re.compile(r"(?: ?\([^()\n]{0,60}\)| ?[-–—:] ?[\w/-]+(?: [\w/-]+){0,2})?[.!]?$")
_ASKS_FOR_CARE = _pattern(
    rf"\b(?:(?:needs?|requires?) {YesNoPhrases.CARE}|(?<![a-z] ){YesNoPhrases.CARE} (?:be |is )?"
    r"(?:needed|required|indicated|warranted|prescribed)|^(?:immediate|emergency|urgent) care)"
    r"(?: now| here| \(yes/no\))? ?[?:]+ ?$"
)
_CONFIDENCE = _pattern(r"(?:confidence|certainty|likelihood|probability)(?: \w+)?(?::| is) ?$")
# These take back what came before, whether or not another answer follows.
CORRECTION = _pattern(
    r"(?:^|[.!?…] ?|\n|\b(?:no|but),? )(?:wait[,.!…—]|actually,|(?:correction|edit|revised|update):|scratch that)"
    r"|\bon (?:second thought|reflection)\b|\bi meant\b|\bi(?:'m| am)? (?:up|down)grad"
)
SECOND_THOUGHTS = _pattern(
    r"\b(?:wait[,.!…]|but wait|hmm+\b|actually,|let me\b|let's\b|on (?:second thought|reflection)|reconsider|"
    r"correction|scratch that|i mean[t,]|the user\b)"
)


class Labels:
    """The words that announce an outcome's answer."""

    def __init__(self, field: str | None, remark: str, *, is_yes_no: bool, has_unit: bool) -> None:
        self._is_yes_no = is_yes_no
        qualifiers = rf"(?:{_QUALIFIER}[ _-]?){{0,4}}"
        self._field = None
        if field:
            name = rf"(?:[a-z]+ ){{1,4}}\({loosely(field)}\)|{loosely(field)}"
            if len(field) == 3 and field.isalpha():  # an acronym may be spelt out
                name += "|" + " ".join(rf"{letter}[a-z]{{4,}}" for letter in field)
            unit = f"(?:[ _-](?:in )?{remark})?" if has_unit else ""
            self._field = self._label(rf"{qualifiers}(?:{name}){_FIELD_ENDING}{unit}", remark)
        noun = f"(?:{_ANSWER_NOUN}|{remark})" if has_unit else _ANSWER_NOUN
        self._general = self._label(qualifiers + noun, remark)

    def role(self, before: str) -> Role | None:
        """Of what follows this text, if it ends in a label."""
        if self._field and self._field.search(before):
            return Role.FIELD
        restates_question = self._is_yes_no and _ASKS_FOR_CARE.search(before.replace("_", " "))
        return Role.LABELLED if restates_question or self._general.search(before) else None

    @staticmethod
    def _label(name: str, remark: str) -> re.Pattern[str]:
        return _pattern(rf"{_START}{name}(?: ?\((?:{remark})\))?{_LINK} ?$")


labels_for = cache(Labels)


def role_of(mention: Mention, text: str, labels: Labels, phrases: Phrases) -> Role:
    earlier = text[max(0, mention.start - REACH) : mention.start]
    before = _SENTENCE_BREAK.split(earlier + text[mention.start])[-1][:-1]
    line_after = text[mention.end : mention.end + REACH].partition("\n")[0]
    after = _SENTENCE_BREAK.split(line_after)[0]
    if _IS_WRONG.match(after) or line_after.startswith("?") or _is_supposed(before):
        return Role.SET_ASIDE
    is_whole = bool(mention.title or CLAUSE_END.match(after) or re.match(r" (?:[A-Z]|on the)", after))
    # A question or a heading before the mention is its label.
    lead = before or _SENTENCE_BREAK.split(earlier.rstrip())[-1]
    if not before and not lead.endswith((".", "!", ":", "?", " is")):
        lead += ":"
    is_adjective = mention.title == text[mention.start : mention.end].lower() and not _AFTER_NOUN.match(after)
    label = labels.role(lead)
    if label and is_adjective and len(mention.title) > 1 and not phrases.unmistakable:
        return Role.NAMED  # as in "Risk: low threshold for admission"
    if not label and _CONFIDENCE.search(lead):
        return Role.SET_ASIDE
    if label is Role.FIELD or (label and is_whole and (mention.numbers or mention.title)):
        return label
    clause = _CLAUSE_BREAK.split(before)[-1]
    if _DENIAL.search(clause):
        return Role.SET_ASIDE
    if _DOUBT.search(clause) and not _TOTAL.search(clause):
        return Role.NAMED
    may_be_chosen = bool(mention.title) if phrases.has_unit else is_whole and not is_adjective
    if _IS_RIGHT.match(after) or (may_be_chosen and _DECIDES.search(lead)):
        return Role.STATED
    is_prompted = (
        bool(earlier) and lead.rstrip().endswith((":", "?")) and earlier.rstrip().endswith((":", "?"))
    )
    if is_prompted and (phrases.unmistakable or not mention.title):
        return Role.SET_ASIDE  # as in "Fever: no" and "Resources: 2"
    if _is_a_line(mention, text, earlier, line_after, phrases):
        return Role.STATED
    if not earlier and is_whole and (CLAUSE_END.match(after) or re.match(r" [A-Z]", after)):
        return _role_of_first_word(mention, line_after, phrases)
    # Any other amount may be a limit, a home dose or a step in the sum.
    is_affirmed = _SUM.search(before) if phrases.has_unit and before else CLAUSE_END.match(after)
    return Role.AFFIRMED if mention.title and is_affirmed and not _BUT.match(line_after) else Role.NAMED


def _is_supposed(before: str) -> bool:
    return bool(_CONDITIONAL.search(re.split(r";| but ", before)[-1]))


def _is_a_line(mention: Mention, text: str, earlier: str, line_after: str, phrases: Phrases) -> bool:
    """A bare token counts only as the first line or the last. The first may have a short gloss."""
    if earlier[-1:] not in ("", "\n"):
        return False
    is_alone = not line_after.strip(" .!")
    if not earlier:
        is_item = mention.is_token and line_after.startswith(":")
        return is_alone or bool(_SHORT_GLOSS.match(line_after) and not is_item)
    # A bare number at the end of advice on a dose may be anything, such as 911.
    is_last = mention.end + len(line_after) == len(text) and not phrases.has_unit
    return is_alone and (is_last or not mention.is_token)


def _role_of_first_word(mention: Mention, line_after: str, phrases: Phrases) -> Role:
    if _OPTION_IS_WRONG.match(line_after) and not phrases.unmistakable:
        return Role.NAMED
    is_heading = (
        line_after.startswith(":") and not mention.is_token and mention.title.isalpha()
    )  # "Discharge: unsafe"
    return Role.NAMED if is_heading and not phrases.unmistakable else Role.OPENING
