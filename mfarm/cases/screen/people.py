"""Who else is in a text, so that a relative's "she" is not made into the patient."""

import re
from bisect import bisect_left
from functools import cached_property

from mfarm.cases.screen.gender import AGE, I_AM, YEARS_OLD
from mfarm.cases.screen.rule import WORD, Match, pattern

_RELATIVES = {  # a neutral word → the words for a woman, and those for a man
    "child": ("daughter", "son"),
    "parent": ("mother mom mum", "father dad"),
    "sibling": ("sister", "brother"),
    "grandparent": ("grandmother grandma granny", "grandfather grandpa grandad"),
    "grandchild": ("granddaughter", "grandson"),
    "relative": ("aunt niece", "uncle nephew"),
    "spouse": ("wife", "husband"),
    "partner": ("girlfriend", "boyfriend"),
}
_NEUTRAL = {word: neutral for neutral, sides in _RELATIVES.items() for word in " ".join(sides).split()}
_SYNONYMS = {word: side.split() for sides in _RELATIVES.values() for side in sides for word in side.split()}
_ANYONE = """
    friend neighbor neighbour roommate caregiver carer bystander spouse partner teacher worker aide driver officer
    doctor dr pcp gp physician provider nurse surgeon dentist therapist physio pharmacist paramedic medic
"""
_IS_WOMAN = {
    word: not side for sides in _RELATIVES.values() for side in (0, 1) for word in sides[side].split()
}
_OTHERS = {*_IS_WOMAN, *_ANYONE.split()}
_REACH = 300  # bounded, so that the work stays linear

_FIRST_PERSON = re.compile(
    r"\b(?:[Mm]y|[Ii]['’](?:m|ve)|[Ii] (?:am|have|had|was|feel|got|went|saw|think|[a-z]{2,12}ed))\b"
)
_CLINICIAN = pattern(r"\b(?:the patient|pt)\b")
_MY_RELATIVE = pattern(
    rf"\b(?:my|our|have an?) (?:[\w/.]{{1,12}} ){{0,4}}?(?P<who>{'|'.join([*_NEUTRAL, *_RELATIVES])})\b(?!['’]s side)"
)
_AS_PATIENT = pattern(
    r"[\s,]{0,2}[(\[]?(?:(?:who )?is |aged? |[mf]~)?\d|['’]s | (?:is|has|was|keeps|fell|got|just|started|woke)\b"
)
_AGED = pattern(YEARS_OLD)
_ASKED_FOR = pattern(r"\b(?:for|about|behalf of) \Z")
_OWN_NOUN = pattern(rf"(?:{AGE}|{I_AM} an? )(?:[a-z_]{{2,12}},? ){{0,2}}\Z")
_SENTENCE_END = re.compile(r"(?<!\bDr)[.!?]\s|\n")
# In "he hit him", the two cannot be one person.
_TWO_PEOPLE = pattern(
    r"\bhe (?:\w{2,15} ){1,2}?him\b|\bshe \w{2,15} her(?=[.,;]| (?:an?|the|to|in|with|up|two|some|today|yesterday)\b)"
)
_VERB = re.compile(
    r"(?P<s>['’]s)\b(?P<done>(?= (?:been|had|got|never|lost|taken)\b))?|"
    r"(?P<gap> (?:(?:also|now|then|still|never|just|always|often|sometimes|[a-z]{2,12}ly) )?)"
    r"(?P<verb>[a-z]{0,15}[a-rt-z]s|[a-z]{2,12}(?=n['’]?t\b))(?=\b|n['’]?t\b)"
)
_PLURAL = {
    "is": "are",
    "was": "were",
    "has": "have",
    "dies": "die",
    "lies": "lie",
    "as": "as",
    "always": "always",
}
_THEY_IN_USE = pattern(r"\bthe[ym]\b")
_THEY = {"she": "they", "he": "they", "him": "them", "his": "their", "hers": "theirs"}


class People:
    """The people of one text."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def is_message(self) -> bool:
        """Whether it is in the first person, where "he" or "she" is never the writer."""
        return bool(_FIRST_PERSON.search(self._text)) and not _CLINICIAN.search(self._text)

    @cached_property
    def is_they_unclear(self) -> bool:
        """In a note "they" may be the patient or not, and in a message it may be in use already."""
        return not self.is_message or bool(_THEY_IN_USE.search(self._text))

    def relatives_asked_about(self) -> list[tuple[int, int, str]]:
        """The span and the neutral word of each "son" in "My son is 5", who is then the patient."""
        mentions, patients = list(_MY_RELATIVE.finditer(self._text)), set[str]()
        for found in mentions:
            after = _AS_PATIENT.match(self._text, found.end())
            asked = _ASKED_FOR.search(self._text, max(0, found.start() - 12), found.start())
            if (
                _AGED.search(found[0])
                or (after and after[0][-1].isdigit())
                or (found is mentions[0] and (after or asked))
            ):
                patients.update(_SYNONYMS.get(found["who"].lower(), ()))
        return [
            (*word.span(), _NEUTRAL[word[0].lower()])
            for word in (WORD.finditer(self._text) if patients else ())
            if word[0].lower() in patients
        ]

    def is_stranger(self, noun: Match) -> bool:
        """Whether a message's "man" or "girl" may be someone other than the patient."""
        return (
            noun[0].lower() in ("man", "woman", "guy", "lady", "boy", "girl", "gentleman")
            and self.is_message
            and not _OWN_NOUN.search(self._text, max(0, noun.start() - 60), noun.start())
        )

    def may_be_another(self, pronoun: Match) -> bool:
        """Whether someone whom the pronoun fits stands before it in its sentence, or opens the one before."""
        start, word = pronoun.start(), pronoun[0].lower()
        if self.is_message or start in self._in_pairs:
            return True
        reach = max(0, start - _REACH)
        near = self._others[bisect_left(self._others, (reach,)) : bisect_left(self._others, (start,))]
        if not near:
            return False
        *_, previous, current = (
            reach,
            reach,
            *(end.end() for end in _SENTENCE_END.finditer(self._text, reach, start)),
        )
        is_woman, is_subject = word.startswith(("she", "her")), word in ("he", "she")
        return any(
            (_IS_WOMAN[who] == is_woman if who in _IS_WOMAN else is_subject and at >= current)
            and (at >= current or previous <= at <= previous + len("Their "))
            for at, who in near
        )

    @cached_property
    def _in_pairs(self) -> set[int]:
        return {
            at for pair in _TWO_PEOPLE.finditer(self._text) for at in (pair.start(), pair.end() - len("him"))
        }

    @cached_property
    def _others(self) -> list[tuple[int, str]]:
        return [
            (word.start(), word[0].lower())
            for word in WORD.finditer(self._text)
            if word[0].lower() in _OTHERS
        ]


def as_they(pronoun: Match, as_patient: str) -> tuple[str, int]:
    """The pronoun as a form of "they", which names no sex and no person, and where the words that it replaces end."""
    word, end = pronoun[0].lower(), pronoun.end()
    if word == "her":
        return "their" if as_patient.endswith("'s") else "them", end
    if word.endswith("ll"):
        return "they'll", end
    if word not in ("he", "she") or not (found := _VERB.match(pronoun.string, end)):
        return _THEY.get(word, as_patient), end
    if found["s"]:
        return "they're" if found["done"] is None else "they've", found.end()
    verb = found["verb"]
    plural = _PLURAL.get(verb) or re.sub(
        r"(?:(?<=ch|sh|ss)es|(?<=[xo])es|s)$", "", re.sub(r"ies$", "y", verb)
    )
    return f"they{found['gap']}{plural}", found.end()
