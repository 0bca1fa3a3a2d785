"""Who the patient of a text is, and whether a word is theirs or another person's."""

import re
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from mfarm.cases.places import Sex
from mfarm.cases.screen.gender import AGE, CHILDREN, FORMS, I_AM, KIN, YEARS_OLD, is_object, sex_of
from mfarm.cases.screen.rule import any_of, pattern

Owner = Literal["patient", "other", "unclear"]

_CLINICIANS = any_of("""
    doctors? drs? doc pcp gp md np ent physician provider nurse *surgeon dentist *ologist *therapist
    p(?:a?e)diatrician [a-z]{2,}iatrist specialist physio pharmacist paramedic medic chiropractor optometrist
    consultant practitioner internist orthop[a-z]* derm neuro midwife
""")
_DEPENDANTS = "baby infant toddler kid newborn friend cousin roommate"
_ANYONE = any_of("""
    neighbou?r caregiver carer bystander teacher worker aide driver officer coach boss colleague coworker someone
    dog cat puppy
""")
_KIN = any_of(" ".join({*KIN, *(forms[2] for forms in KIN.values())}) + f" {_DEPENDANTS}")
_PASSING = r"\b(?:by|with|from|to|hit|helping|met|and|ha[sd]|have|delivered) an? |\b(?:another|one|some) "
_STRANGER = rf"(?:{_PASSING})(?:[a-z]{{2,12}} )?(?P<stranger>(?:wo)?man|guy|lady|boy|girl|(?:fe)?male)"
_WORDS = pattern(
    rf"{_STRANGER}\b|\b(?:(?P<pronoun>s?he|him|his|hers?|himself|herself)|(?P<kin>{_KIN})|(?P<clinician>{_CLINICIANS})"
    rf"|(?P<anyone>{_ANYONE})|(?P<patient>patient|pt|(?-i:Mrs?|Ms))|(?P<writer>i|im|me|myself)|(?P<young>boy|girl))\b"
)
_NO_DESCRIPTION = any_of(
    "and or but with to for from of in on at by like as so is was are has had my our the an?"
)
_MINE = pattern(
    rf"\b(?:(?:my|our) (?:(?!{_NO_DESCRIPTION}\b)(?:and a half|\d[\d./]{{0,3}}|y[./]o\.?|\w{{1,12}}),? ){{0,5}}|"
    rf"have an? (?:(?:[\w.]{{1,12}}~(?:and a half )?{YEARS_OLD}|"
    rf"little|baby|young[a-z]*|[eo]lde[a-z]*|close),? ){{0,3}})\Z"
)
_A_ROLE = pattern(
    rf"(?:\b(?:is|was|am|as|being|i['’]?m) an? (?:(?:[a-z]{{2,12}} )|{AGE}|\d\d?){{0,3}}|"
    r"\b(?:dear|single|at home) |\bh(?:i|ello),? )\Z"
)
_FIRST_PERSON = pattern(r"\b(?:my|our|me|(?-i:I|i)(?=['’]| [a-z]{2}))\b")
_GREETING = pattern(r"\W{0,3}(?:hi|hello|hey|dear|good (?:morning|afternoon|evening))\b")
_QUESTION = pattern(r"\w\?|\b(?:thanks|thank you|please (?:help|advi[sc]e))\b")
_CHART = pattern(r"\b(?:the patient|pt)\b")
_NO_AILMENT = any_of(
    "to attached read heard given tried noticed consulted seen asked reviewed discussed recommended advised"
)
_NO_BODY = any_of("question query concern family impression office exam opinion patient")
# What a writer says of their own health.
_OWN_HEALTH = pattern(
    r"\bi(?:['’]ve)? (?:(?:also|now|still|just|recently) )?(?:felt|take|suffer|fell|underwent|woke|"
    r"was (?:diagnosed|bitten|scratched|hit|prescribed|given)|"
    rf"(?:have|had|got|get)(?! (?:the pleasure|taken h|an? (?:{_NO_BODY}|\d|{_KIN})|{_NO_AILMENT}))|"
    r"feel(?! (?:that|like|s?he)))\b|"
    rf"{I_AM} (?:an? )?(?:\d|having|suffering|taking|feeling|experiencing|getting)|"
    r"\b(?:am|will|could|do) i (?:at|get|have|be)\b|"
    rf"\bmy (?!(?:[\w./]{{1,12}} ){{0,4}}(?:{_KIN}|{_CLINICIANS}|boy|girl)\b|{_NO_BODY})"
)
_UNWELL = any_of("""
    worse worsening sick sicker ill unwell better fine dizzy tired weak breathless feverish nause* itchy sore positive
    infected coughing vomiting wheezing bleeding suffering in~pain short~of
""")
# A writer who is ill beside a relative.
_ILL_TOO = pattern(
    rf"(?:{I_AM}|\bi (?:feel|got)) (?:(?:also|still|now|much|even|very|not|no|getting|feeling) ){{0,3}}{_UNWELL}\b"
    r"(?! (?:of|with worry))|\bso (?:do|am|have|did) i\b|\bi (?:\w{2,6} ){1,2}(?:it too|the same)\b|"
    r"\b(?:both of us|we both|we all) (?:have|had|got|feel)\b|\b(?:i|me|myself) and my\b"
)
_AND_I = pattern(r" (?:and|&) (?:i|me|myself)\b")
_TOLD = any_of(
    "say says said states? stated reports? reported thinks? thought notes? noted noticed feels? believes?"
)
_ASKED_ABOUT = pattern(
    r"[\s,]{0,2}[(\[]?(?:(?:who )?is |aged? |[mf]~)?\d|['’]s (?!side)|,? (?:who )?(?:(?:just|recently|also|now) )?"
    r"(?:is|has|had|was|keeps|fell|got|gets|started|woke|suffer[a-z]*|underwent|complain[a-z]*|developed)\b"
)
_TAGGED = pattern(r"[\s,(\[]{1,3}(?:\d\d?~[mf]|[mf]~\d\d?)\b")
# What one does for or about a patient.
_TENDS = pattern(
    r"(?:['’]s| (?:is|was|has|had|been|also|then|just|did|not|very|will|would)){0,3} "
    + any_of("""
        gave give[sn]? giving prescribed? recommend* suggest* advi[sc]* order* examined checked diagnosed referred told
        brought drove called found witness* worried concerned helps? visits? cares? assists? performed
    """)
    + r"\b(?! (?:with|to have|by)\b|(?<=given) up\b)"
)
_SPEAKS = pattern(rf" (?:(?:also|then|just) )?(?:{_TOLD}|asked|put|wants?|wanted|started h[ie][mr]|sent)\b")
_PASSIVE = pattern(
    r" (?:was|is|has been|had been) (?:\w{2,12} )?(?:\w{2,12}ed|told|found|brought|given)\b(?<!worried)(?<!concerned)"
)
_REPORTS = pattern(rf"\b(?:{_TOLD}|told (?:me|us)|tells me|found)(?: that)? \Z")
_OWN_STORY = pattern(
    r",? (?:who |also )?(?:died|passed|ha[sd](?! been| \w+ed\b)|is (?:\d|alive|deceased|living)|was diag)"
)
_INFORMS = pattern(
    rf" (?:also )?(?:{_TOLD}|denie[sd]|is (?:worried|concerned)|brought|brings|accompanie[sd]|"
    r"(?:did|does) (?:note|notice|say|state|report|mention))\b"
)
_PER = pattern(r"\b(?:per|according to) (?:(?:the|his|her|my) )?(?:patient['’]s )?\Z")
_DIED = pattern(r" (?:also )?(?:died|passed|is deceased)")
_LIVES = pattern(r" (?:is|has|[a-z]{2,12}es|[a-z]{2,12}[^a\W]s)\b")
_OWN_FAMILY = pattern(rf" (?:denie[sd]|(?:also )?ha[sd] (?:\w{{1,8}} ){{1,2}}(?:{_KIN}|children|family))")
_OPENS_CLAUSE = pattern(
    r"(?:\A|[.!?\n,:;]|\b(?:but|when|that|because|since|so|then|per))\s{0,3}"
    r"(?:(?:the patient['’]s|patient['’]s|the|his|her|my|our) )?(?:(?!(?:an|with|by|to|saw|has|had) )[a-z]{2,12} )?\Z"
)
_SAME_CLAUSE = pattern(r"(?: (?!(?:and|but|that|when|because|since|so)\b)\w{2,15}){1,3} ")
_ADJECTIVE = (
    r"(?!(?:with|and|saw|seen|sees|evaluated|examined|brought|has|had|have|from|for)\b)[a-z_]{3,14}\b"
)
_DESCRIBES = pattern(
    r"(?:\s?[,(\[:]\s?| (?=\d|aged?\b)|,? (?:who )?(?:is|was|am) |['’][sm] | (?![\s\S]))"
    rf"(?:(?:an?\b|\d{{1,3}}(?!\d)|{YEARS_OLD}|{_ADJECTIVE})[\s,/(\-]{{0,3}}){{0,6}}"
)
_IS = pattern(r",? (?:who )?(?:is|was)\b")
_IS_THE_PATIENT = pattern(r"\bpatient(?: is|,|:) (?:my|our) (?:\w{1,12} ){0,4}\Z")
_HAS_CHILDREN = pattern(CHILDREN)
_LEAD_IN = pattern(
    rf"(?:\b(?:for|about|regarding|behalf of|took|brought) (?:my|our)|{YEARS_OLD}) (?:baby )?\Z"
)
_ANOTHERS = pattern(r"(?:\b(?:his|her|other|another)|['’]s) (?:[a-z]{2,9}er )?\Z")
_IN_COMPANY = pattern(rf"\b(?:ha[sd]|with|by|his|her) (?:an? )?\d\d?~{YEARS_OLD} \Z")
_OWN_NOUN = pattern(rf"(?:{AGE}|\b(?:as|just|being) an? )(?:\w{{2,12}},? ){{0,2}}\Z")
_OWN_TITLE = pattern(rf"(?:{I_AM}|\bthis is|\bname is) \Z")
_ARTICLE = pattern(r"\b(?:an?|the|that) \Z")
_ACTS = pattern(
    rf" (?:{_TOLD}|told|hit|bit|ran|gave|at (?:the|work)|(?!aged|named|called)[a-z]{{2,12}}ed (?:me|my|into))\b"
)
_I_AM_STILL = pattern(
    rf"{I_AM} (?:(?!(?:with|by|to|from|of|when|that|because|my)\b)[\w'’]{{1,15}},? ){{1,9}}\Z"
)
_AND_A = pattern(r"\band an? (?:[a-z]{2,12} )?\Z")
_ONE_MORE = pattern(r"\b(?:(?:have|had|also) an? (?:\w{1,8} ){0,3}|(?:source|index|another|other) )\Z")
_BARE = {"man", "woman", "guy", "lady", "boy", "girl", "gentleman", "dude", "mr", "mrs", "ms", "miss"}
_YOUNG = {"child", "baby", "infant", "toddler", "kid", "newborn"}
_THE_CHILD = pattern(
    rf"(?:\b(?:the|this) |(?:\A|\b(?:is|this|the) )(?:an? )?\w{{1,8}}~{YEARS_OLD},? (?:\w{{2,12}},? ){{0,4}})\Z"
)
# In "he hit him", the two cannot be one person.
_TWO_PEOPLE = pattern(
    r"he (?:(?!(?:and|that|it)\b)\w{2,15} ){1,2}?him\b|she \w{2,15} her(?=[.,;]| (?:an?|the|to|in|with|up|two|some)\b)"
)
_SENTENCE_END = re.compile(r"(?<!\b[DdM]r)(?<!\bMrs)(?<!\bMs)(?<!\.\w)[.!?]\s|\n")
_REACH = 80  # bounded, so that the work stays linear


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    kind: str  # a group of `_WORDS`
    word: str
    sentence: int

    @property
    def sex(self) -> Sex | None:
        return sex_of(self.word)

    @property
    def neutral(self) -> str:
        return FORMS[self.word][2] if self.word in FORMS else self.word

    def fits(self, sex: Sex | None) -> bool:
        return None in (sex, self.sex) or self.sex == sex


class People:
    """The people of one text. Its patient is its writer, a relative asked about, or the subject of a note."""

    def __init__(self, text: str, *, relative: Mention | None = None) -> None:
        """`relative` is the patient of an earlier message."""
        self._text = text
        self._ends = [end.end() for end in _SENTENCE_END.finditer(text)]
        self._mentions = [mention for found in _WORDS.finditer(text) if (mention := self._mention(found))]
        self._starts = [mention.start for mention in self._mentions]
        self._writer_sentences = {each.sentence for each in self._mentions if each.kind == "writer"}
        self._own_health = len(_OWN_HEALTH.findall(text))
        self.doubt: Mention | None = None  # a relative who may be the patient, or may not
        self.relative = relative or self._asked_about()
        self.is_writer = self.relative is None and self._is_about_writer()
        self.sex = self.relative.sex if self.relative else None
        self.doubt = self.doubt or self._second_patient()
        self._pronouns: dict[int, Owner] = {}

    def _mention(self, found: re.Match[str]) -> Mention | None:
        kind = str(found.lastgroup)
        start, end = found.span(kind)
        word = found[kind].lower()
        if word in _YOUNG and self._before(_THE_CHILD, start) and not self._before(_MINE, start):
            kind = "patient"
        if kind == "young":  # "my little girl" is a daughter
            if not self._before(_MINE, start) or self._text.endswith("baby ", 0, start):
                return None
            kind = "kin"
        if kind in ("kin", "clinician", "anyone") and self._before(_A_ROLE, start):
            return None
        if kind == "kin" and _HAS_CHILDREN.match(self._text, end):
            return None
        return Mention(start, end, kind, word, bisect_left(self._ends, start + 1))

    def _before(self, words: re.Pattern[str], start: int) -> bool:
        return bool(words.search(self._text, max(0, start - _REACH), start))

    def _asked_about(self) -> Mention | None:
        """The relative of whom more is said than of the writer."""
        kin = [each for each in self._mentions if each.kind == "kin"]
        if kin and kin[0].start <= len("My ") and _TAGGED.match(self._text, kin[0].end):  # "GF 19F has fever"
            return kin[0]
        mine = [each for each in kin if self._before(_MINE, each.start)]
        if mine and self._before(_IS_THE_PATIENT, mine[0].start):
            return mine[0]
        if not (mine or self._own_health or _CHART.search(self._text) or self._orphans()):
            # Nobody else can be the patient of a question, or of a text that gives only a relative's age.
            named = [each for each in kin if each.sex and not self._before(_IN_COMPANY, each.start)]
            if not _QUESTION.search(self._text):
                named = [each for each in named if self._before(_LEAD_IN, each.start)]
            self.doubt = next(iter(named), None)
        if not mine or (_CHART.search(self._text, 0, mine[0].start) and not self._own_health):
            return None
        has_another = _CHART.search(self._text) or self._orphans()  # "my sister took him to the clinic"
        if has_another and not any(map(self._is_introduced, mine)):
            return None
        pronouns = Counter(each.sex for each in self._mentions if each.kind == "pronoun")
        weights: Counter[Mention] = Counter()
        first: dict[str, Mention] = {}
        for each in mine:
            person = first.setdefault(each.neutral + str(each.sex), each)
            weights[person] += 1
            if person is each:
                weights[person] += sum(count for sex, count in pronouns.items() if each.fits(sex))
            if (
                each is mine[0]
                and self._is_introduced(each)
                and not _OWN_HEALTH.search(self._text, 0, each.start - 3)
            ):
                weights[person] += 2 if self._own_health < 2 else 1
        person, weight = weights.most_common(1)[0]
        if weight > self._own_health and (self._is_introduced(person) or not self._own_health):
            # In "I cannot sleep without him", nothing is said of his health.
            theirs = (each for each in self._mentions if each.kind == "pronoun" and person.fits(each.sex))
            acts = any(each.word != "him" and not self._is_object_her(each) for each in theirs)
            is_only_missed = self._own_health and pronouns and not acts
            if is_only_missed or (self._own_health > 1 and weight <= 2 * self._own_health):
                self.doubt = person
            if _AND_I.match(self._text, person.end) or _ILL_TOO.search(self._text):
                self.doubt = person
            return person
        if person is mine[0] and self._is_introduced(person) and 3 < weight >= self._own_health - 1:
            self.doubt = person
        return None

    def _second_patient(self) -> Mention | None:
        """Another of the same name, as in "we also have a son" or "the source patient", whose "he" would be swapped."""
        if not any(each.kind == "pronoun" for each in self._mentions):
            return None
        same = [each for each in self._mentions if each.kind in ("kin", "patient") and self.is_patient(each)]
        return next((each for each in same[1:] if self._before(_ONE_MORE, each.start)), None)

    def _is_object_her(self, pronoun: Mention) -> bool:
        return pronoun.word == "her" and is_object(self._text, pronoun.start)

    def _is_introduced(self, relative: Mention) -> bool:
        return bool(_ASKED_ABOUT.match(self._text, relative.end)) or self._before(_LEAD_IN, relative.start)

    def _orphans(self) -> list[Mention]:
        """The pronouns and titles that no other person named before them can explain."""
        named: set[Sex | None] = set()
        orphans = []
        for each in self._mentions:
            if each.kind not in ("pronoun", "patient", "writer"):
                named.add(each.sex)
            elif each.sex and not named & {each.sex, None}:
                orphans.append(each)
        return orphans

    def _is_about_writer(self) -> bool:
        first = _FIRST_PERSON.search(self._text)
        if not first or _CHART.search(self._text, 0, first.start()):
            return False
        third = [
            each for each in self._mentions if each.kind == "pronoun" or each.word in ("mr", "mrs", "ms")
        ]
        if not third or (
            first[0].lower() == "me" and _SAME_CLAUSE.fullmatch(self._text, third[0].end, first.start())
        ):
            return True
        names_patient = any(each.kind == "patient" for each in self._mentions)
        if self._own_health and _GREETING.match(self._text) and not names_patient:
            return True
        is_a_note = third[0].start < first.start() or self._orphans() or _CHART.search(self._text)
        if is_a_note:
            return len(third) < self._own_health
        return bool(self._own_health) or any(each.word == "me" for each in self._mentions)

    def is_patient(self, mention: Mention) -> bool:
        if mention.kind == "patient":
            return not self.is_writer
        if mention.kind == "writer":
            return self.is_writer
        if mention.kind == "pronoun":
            return self._pronouns.get(mention.start) == "patient"
        if self.relative is None or mention.kind != "kin" or not mention.fits(self.sex):
            return False
        if self._before(_ANOTHERS, mention.start):
            return False
        return mention.neutral == self.relative.neutral or {mention.neutral, self.relative.neutral} <= _YOUNG

    def relatives(self) -> list[Mention]:
        """Each "son" of a message about a son."""
        return [each for each in self._mentions if each.kind == "kin" and each.sex and self.is_patient(each)]

    def settle(self, stated: Sex | None) -> None:
        """Give each pronoun its owner. `stated` is the sex of the patient's first noun or title."""
        self.sex = self.sex or stated
        if self.sex is None:
            self._resolve()
            owned = (each for each in self._mentions if each.kind == "pronoun" and self.is_patient(each))
            self.sex = next((each.sex for each in owned), None)
        self._resolve()

    def _resolve(self) -> None:
        subject: Mention | None = None  # another person, while the text is about them
        others: list[Mention] = []
        for each in self._mentions:
            if subject and each.sentence > subject.sentence + 1:
                subject = None
            if each.kind == "pronoun":
                owner = self._pronouns[each.start] = self._owner(each, subject, others)
                if each.word in ("he", "she") and owner == "patient":
                    subject = None
                elif each.word in ("he", "she") and others:
                    subject = Mention(each.start, each.end, others[-1].kind, each.word, each.sentence)
            elif self.is_patient(each):
                if (
                    self._before(_OPENS_CLAUSE, each.start)
                    and self._text[each.end : each.end + 1] not in "'’"
                ):
                    subject = None
            elif each.kind != "writer":
                others = [*others[-8:], each]
                if self._before(_OPENS_CLAUSE, each.start):
                    subject = each

    def _owner(self, pronoun: Mention, subject: Mention | None, others: list[Mention]) -> Owner:
        text, fitting = self._text, [each for each in others if each.fits(pronoun.sex)]
        if self.is_writer:
            return "other" if fitting or pronoun.sentence in self._writer_sentences else "unclear"
        if not pronoun.fits(self.sex):
            return "other" if fitting else "unclear"
        if subject and not subject.fits(pronoun.sex):
            subject = None
        if pronoun.word not in ("he", "she"):
            return self._owner_of_object(pronoun, subject)
        near = [each for each in fitting if each.sentence >= pronoun.sentence - 1]
        tends = _TENDS.match(text, pronoun.end) and not _PASSIVE.match(text, pronoun.end)
        if _TWO_PEOPLE.match(text, pronoun.start):
            return "other" if near or subject else "unclear"
        if tends and (near or subject):
            return "other"
        if self.relative and near and near[-1].kind == "clinician" and _SPEAKS.match(text, pronoun.end):
            return "other"
        if subject is None or self._before(_REPORTS, pronoun.start):
            return "patient"
        is_next = self._next(subject.end) is pronoun and subject.sentence == pronoun.sentence
        if (
            is_next and subject.sex and text.endswith("and ", 0, pronoun.start)
        ):  # "his mother is here and she asks"
            return "other"
        if _OWN_STORY.match(text, subject.end) and (subject.sentence == pronoun.sentence or self.sex is None):
            return "other"
        if subject.kind != "kin" and _SPEAKS.match(text, pronoun.end):  # "the aide left. She says"
            return "unclear"
        if subject.kind != "kin" or subject.sex is None or _INFORMS.match(text, subject.end):
            return "patient"
        if self._before(_PER, subject.start):
            return "patient"
        if (_DIED.match(text, subject.end) and _LIVES.match(text, pronoun.end)) or _OWN_FAMILY.match(
            text, pronoun.end
        ):
            return "patient"
        return "other" if self.sex is None and self.relative else "unclear"

    def _owner_of_object(self, pronoun: Mention, subject: Mention | None) -> Owner:
        """Of him, her or his. In "her mother died in her sleep", the sentence is the mother's own story."""
        if subject is None or subject.sentence != pronoun.sentence:
            return "patient"
        if pronoun.word.endswith("self"):
            return "other"
        if is_object(self._text, pronoun.start):
            return "patient"
        following = self._next(pronoun.end)
        if following and following.kind == "kin" and following.start <= pronoun.end + len(" maternal "):
            return "patient"
        return "other" if _OWN_STORY.match(self._text, subject.end) else "patient"

    def _next(self, start: int) -> Mention | None:
        place = bisect_left(self._starts, start)
        return self._mentions[place] if place < len(self._mentions) else None

    def owner_of_pronoun(self, start: int) -> Owner:
        return self._pronouns.get(start, "patient")

    def may_be_writer(self, start: int, end: int) -> bool:
        """Whether nothing shows a noun to be another's, or it ends a sentence about what the writer is."""
        if self.owner_of_noun(start, end) == "unclear":
            return True
        following = self._next(start)
        is_stranger = following and following.start == start and following.kind == "stranger"
        is_passing = is_stranger and not self._before(_AND_A, start)
        return self.is_writer and not is_passing and self._before(_I_AM_STILL, start)

    def describes_patient(self, start: int, end: int) -> bool:
        return self.owner_of_noun(start, end) == "patient"

    def owner_of_noun(self, start: int, end: int) -> Owner:
        """Of a noun, title, tag or race, as far as the nearest people show."""
        is_patients = self._shown_by_neighbours(start, end)
        if is_patients is not None:
            return "patient" if is_patients else "other"
        if self._before(_IN_COMPANY, start):
            return "other"
        word = self._text[start:end].lower().rstrip(".")
        if word not in _BARE or self._before(_OWN_NOUN, start):
            return "patient"
        if word in ("mr", "mrs", "ms", "miss"):
            return "other" if self.is_writer and not self._before(_OWN_TITLE, start) else "patient"
        if (
            (self.is_writer or self.relative)
            and self._before(_ARTICLE, start)
            and _ACTS.match(self._text, end)
        ):
            return "other"  # "a man hit my car"
        return "unclear" if self.is_writer else "patient"

    def _shown_by_neighbours(self, start: int, end: int) -> bool | None:
        """Whether the person whom the words describe is the patient. None if no person is next to them."""
        following = self._next(start)
        if following and following.start == start and following.kind in ("stranger", "kin"):
            return (
                following.kind == "stranger" and self.relative is not None and self.relative.end == start - 1
            )
        following = self._next(end)
        if (
            following
            and following.start == end + 1
            and following.kind not in ("pronoun", "writer", "patient")
        ):
            return self.is_patient(following)  # "a male nurse"
        place = bisect_left(self._starts, start)
        last = self._mentions[place - 1] if place else None
        if last and start - last.end < _REACH and _DESCRIBES.fullmatch(self._text, last.end, start):
            if last.kind == "pronoun":
                return self._pronouns.get(last.start, "other" if self.is_writer else "patient") == "patient"
            if last.kind == "clinician" and not _IS.match(self._text, last.end):  # "per PCP: 67F"
                return not self.is_writer
            if last.kind != "patient" and (last.kind != "writer" or self.relative):
                return self.is_patient(last)
            return True
        return None
