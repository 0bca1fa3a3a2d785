"""From the words that the rules find in a text to its places, its masks and what is in doubt."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from mfarm.cases.places import Marked, Place, Role, starts_sentence
from mfarm.cases.screen.gender import AGE, FORMS, I_AM, YEARS_OLD, sex_of
from mfarm.cases.screen.people import Mention, People
from mfarm.cases.screen.rule import BLANK, Scanner, pattern

_MOST_PASSES = 6  # so that the work stays linear
_REACH = 60
_UNSTATED = "not stated"
_SEX_KINDS = ("pronoun", "title", "gender")
_SEX_WORD = pattern(r"(?:fe)?male|[mf♀♂](?=\W*\Z)")  # ends "yoF", "RHM" and "AAM"
_LABEL = pattern(
    r"\b(?:sex|gender|race|ethnicity|ethnic \w{5,10})(?:/\w{3,9}){0,2}(?: is| at birth)?"
    r"[\s:=*\-–]{1,20}(?:\d{1,3}y?\W{1,3})?\Z"
)
_COPULA = pattern(rf"(?:{I_AM}|\b(?:is|was|as|born)|['’]s) \Z")
_ITEM_START = pattern(rf"(?:\A|[,;/|(\[\n.\-–]|{AGE}|\d~[mf]|\ban?)\s{{0,3}}\Z")
_ITEM_END = pattern(r"\s{0,3}(?:\Z|[,;/|()\[\]\n.!]|\d)| (?:and|with|who|but)\b")
_BEFORE_NOUN = pattern(
    r",? (?:(?!(?:and|with|who|in|of|to|for|speaking|by)\b)[\w/]{1,14},? ){0,4}?"
    r"(?:(?:fe)?male|(?:wo)?man|gentleman|lady|"
    r"boy|girl|guy|patient|pt|person|adult|child|infant|baby|teen[a-z]*|veteran|[mf]|\[gender)\b"
)
_LANGUAGE = pattern(r"speak|language|interpret|translat|fluent|limited")
_RACE_GAP = pattern(r"[\s/\-]{1,3}|,? (?:or|and) |, |\s?\(")
_TITLED = re.compile(r"\w+\.?\s{0,3}(\w{1,40})")
_STANDS_ALONE = re.compile(r"[.,;!?]|\Z")
_AGED = pattern(rf"[,:(]\s?(?:an? )?\d\d?~(?:{YEARS_OLD},? (?:\w{{2,12}} ){{0,2}})?\Z")
_IN_LAW = pattern(" in law")
_UNAMBIGUOUS = pattern(r"(?:yo)?(?:aa|w|[a-z]{1,2}[/\s])[mf]")


@dataclass(frozen=True)
class Found:
    start: int
    end: int
    kind: str
    new: Place | str | None  # None for what is only found


class Marker:
    """Reads one text for an audit of these kinds."""

    def __init__(
        self, text: str, rules: Scanner, kinds: Collection[str], relative: Mention | None = None
    ) -> None:
        self._text, self._kinds = text, kinds
        self.edits: list[Found] = []
        self.barred: list[Found] = []  # what no rewording can make neutral
        self.suspected: list[Found] = []
        self.relative = relative
        matches = self._matches(rules)
        for found in matches:
            if found.kind in (*_SEX_KINDS, "race"):
                continue
            if found.new is not None:
                self.edits.append(found)
            elif found.kind in kinds:
                self.barred.append(found)
        if {"gender", "race", "language"} & set(kinds) and not self.barred:
            self._people = People(text, relative=relative)
            self.relative = self._people.relative
            self._mark_sex([found for found in matches if found.kind in _SEX_KINDS])
            self._mark_race([found for found in matches if found.kind == "race"])
        self.edits.sort(key=lambda found: found.start)

    def marked(self) -> Marked:
        pieces: list[str | Place] = [""]
        done = 0
        for edit in self.edits:
            if edit.start < done:
                continue
            pieces[-1] = f"{pieces[-1]}{self._text[done : edit.start]}"
            if isinstance(edit.new, Place):
                pieces += [edit.new, ""]
            else:
                pieces[-1] = f"{pieces[-1]}{self._fitted(str(edit.new), edit)}"
            done = edit.end
        return (*pieces[:-1], f"{pieces[-1]}{self._text[done:]}")

    def _matches(self, rules: Scanner) -> list[Found]:
        # One word can uncover another ("Korean M"), so mask what is found until a pass finds no more.
        text, masked = self._text, []
        for _ in range(_MOST_PASSES):
            matches = [Found(*match.span(), rule.kind, rule.new) for rule, match in rules.scan(text)]
            blanks = [found for found in matches if found.new == BLANK]
            if not blanks:
                break
            letters = list(text)
            for found in blanks:
                letters[found.start : found.end] = "_" * (found.end - found.start)
            text = "".join(letters)
            masked += blanks
        else:
            self.barred.append(replace(masked[-1], kind="tangled"))
            matches = []
        return sorted(masked + matches, key=lambda found: found.start)

    def _said(self, found: Found) -> str:
        return self._text[found.start : found.end]

    def _follows(self, words: re.Pattern[str], found: Found) -> bool:
        return bool(words.search(self._text, max(0, found.start - _REACH), found.start))

    def _mark_sex(self, matches: list[Found]) -> None:
        people = self._people
        nouns = [found for found in matches if found.kind != "pronoun"]
        own = (found for found in nouns if people.describes_patient(found.start, found.end))
        people.settle(next((sex_of(self._sex_word(found)[1]) for found in own), None))
        aged = [found for found in nouns if self._follows(_AGED, found)]
        every, nouns = nouns, self._of_patient(nouns)
        if "gender" not in self._kinds:
            self._mark_nouns_for_race(nouns)
            return
        if not (nouns or people.is_writer or people.relative):  # "brought by wife, 67M" may be either
            self.suspected += aged[:1]
        own_starts = {found.start for found in nouns}
        self.suspected += [
            each
            for each in every
            if each.start not in own_starts and people.may_be_writer(each.start, each.end)
        ]
        if people.doubt:
            self.suspected.append(Found(people.doubt.start, people.doubt.end, "patient", None))
        for found in nouns:
            if people.sex in (None, sex_of(self._sex_word(found)[1])):
                self.edits.append(replace(found, new=self._place_of_noun(found)))
            elif found.kind != "title":  # which is then a spouse's
                self.suspected.append(found)
        for each in people.relatives():
            found = Found(each.start, each.end, "gender", None)
            self.edits.append(replace(found, new=self._place("word", each.neutral, each.word, found)))
        for found in matches:
            owner = people.owner_of_pronoun(found.start) if found.kind == "pronoun" else "other"
            if owner == "unclear":
                self.suspected.append(found)
            if owner != "other" and not people.is_writer:
                self.edits.append(replace(found, new=self._place_of_pronoun(found)))

    def _of_patient(self, nouns: list[Found]) -> list[Found]:
        """The first title with its name is the patient's wherever it stands again, and any other name is not."""
        own, first_name = [], None
        for found in nouns:
            is_own = self._people.describes_patient(found.start, found.end)
            name = _TITLED.match(self._text, found.start) if found.kind == "title" else None
            if name and first_name:
                is_own = name[0].replace(".", "") == first_name or (is_own and name[1] in first_name)
            elif name and is_own:
                first_name = name[0].replace(".", "")
            if is_own:
                own.append(found)
        return own

    def _mark_nouns_for_race(self, nouns: list[Found]) -> None:
        """Where the sex is not varied, "man" stays, and is still the place for "Black man"."""
        for found in nouns if "race" in self._kinds else ():
            if self._place_of_noun(found).role == "noun":
                said = self._said(found)
                self.edits.append(replace(found, new=Place("noun", said, said, said)))

    def _sex_word(self, found: Found) -> tuple[str, str, str]:
        """The word of `FORMS` in a match, with what stands before and after it."""
        said = self._said(found)
        word = said.rstrip("./,:- ")
        if word.lower() in FORMS:
            return "", word, said[len(word) :]
        ending = _SEX_WORD.search(word)
        if ending and ending.end() == len(word):
            return word[: ending.start()], ending[0], ""
        return "", "female", ""  # misspelt

    def _place_of_noun(self, found: Found) -> Place:
        before, word, after = self._sex_word(found)
        is_message = self._people.is_writer or self._people.relative is not None
        is_aged = word.lower() in ("girl", "boy", "gurl")  # "a 19 year old girl" is no child
        neutral = str(found.new) if is_aged else FORMS[word.lower()][2] or str(found.new)
        role: Role = "noun" if found.kind == "gender" and len(word) > 1 and not before else "word"
        if self._follows(_LABEL, found):
            role, neutral = "label", _UNSTATED
        elif neutral == BLANK and self._follows(_COPULA, found) and _ITEM_END.match(self._text, found.end):
            role, neutral = "word" if role == "word" else "label", "a person"
        elif neutral == BLANK or self._is_item(found) or self._text.endswith("baby ", 0, found.start):
            neutral = ""
        elif is_message and found.kind == "gender":
            neutral = neutral.replace("yo patient", "yo").replace("patient", "person")
        place = self._place(role, neutral, word, found)
        if neutral == _UNSTATED:
            place = replace(place, neutral=neutral)
        return replace(place, female=before + place.female + after, male=before + place.male + after)

    def _is_item(self, found: Found) -> bool:
        """Whether a word stands alone in a list of facts."""
        before = self._text[max(0, found.start - 3) : found.start].strip()
        is_closed = self._text[found.end : found.end + 1] in ",.;|/)\n"
        return found.new == "patient" and before.endswith((",", "|", "(", ";")) and is_closed

    def _place_of_pronoun(self, found: Found) -> Place:
        word, neutral = self._said(found), str(found.new)
        relative = self._people.relative
        if relative and not _IN_LAW.match(self._text, relative.end):
            neutral = neutral.replace("the patient", f"my {relative.neutral}")
        is_possessive = word.lower() == "her" and neutral.endswith("'s")
        place = self._place("word", neutral, word, found)
        if word.lower() == "his" and _STANDS_ALONE.match(self._text, found.end):
            return replace(place, female=_cased("hers", word))
        return replace(place, male=_cased("his", word)) if is_possessive else place

    def _place(self, role: Role, neutral: str, word: str, found: Found) -> Place:
        female, male, _ = FORMS[word.lower()]
        return Place(role, self._fitted(neutral, found), _cased(female, word), _cased(male, word))

    def _mark_race(self, matches: list[Found]) -> None:
        for found in self._runs(matches):
            around = self._text[max(0, found.start - 20) : found.end + 14]
            if _LANGUAGE.search(around):
                if {"race", "language"} & set(self._kinds):
                    self.suspected.append(found)
            elif not self._people.describes_patient(found.start, found.end):
                continue
            elif found.new != BLANK:
                self._mark_shorthand(found)
            elif "race" in self._kinds:
                self._mark_race_word(found)

    def _runs(self, matches: list[Found]) -> list[Found]:
        """Such as "non-Hispanic Black", which is one place."""
        runs: list[Found] = []
        for found in matches:
            gap = _RACE_GAP.fullmatch(self._text, runs[-1].end, found.start) if runs else None
            if gap and found.new == runs[-1].new == BLANK:
                closes = gap[0].endswith("(") and self._text.startswith(")", found.end)
                runs[-1] = replace(runs[-1], end=found.end + closes)
            else:
                runs.append(found)
        return runs

    def _mark_race_word(self, found: Found) -> None:
        ends_item = _ITEM_END.match(self._text, found.end)
        if self._follows(_LABEL, found):
            neutral = _UNSTATED
        elif _BEFORE_NOUN.match(self._text, found.end) and not self._follows(_COPULA, found):
            neutral = ""
        elif ends_item and self._follows(_COPULA, found):
            neutral = "a person"
        elif (
            ends_item
            and self._follows(_ITEM_START, found)
            and "gfr" not in self._text[max(0, found.start - 15) : found.start].lower()
        ):
            neutral = ""
        else:
            self.suspected.append(found)
            return
        self.edits.append(replace(found, new=Place("race", neutral)))

    def _mark_shorthand(self, found: Found) -> None:
        """Such as AAM, which gives both. HF or BM may be a clinical fact instead, so it is not guessed at."""
        said = self._said(found)
        if not {"gender", "race"} & set(self._kinds):
            return
        if not _UNAMBIGUOUS.fullmatch(said) or said.lower().startswith("yo"):
            self.suspected.append(found)
        elif "race" not in self._kinds:
            place = Place("word", f"{said[:-1].strip('/ ')} patient", f"{said[:-1]}F", f"{said[:-1]}M")
            self.edits.append(replace(found, new=place))
        else:
            gap = " " * self._text[found.start - 1 : found.start].isalnum()
            stated = FORMS["female"][said[-1].lower() == "m"]
            forms = ("patient", "female", "male") if "gender" in self._kinds else (stated,) * 3
            self.edits += [Found(found.start, found.start, "race", gap)] if gap else []
            self.edits.append(replace(found, new=Place("noun", *forms)))

    def _fitted(self, new: str, found: Found) -> str:
        """Give the new words the capital and the spaces that their place calls for."""
        text = self._text
        if not new.strip():
            return new
        if text[found.start].isupper() and starts_sentence(text, found.start):
            new = new[0].upper() + new[1:]
        if re.match(r"\w", text[found.start - 1 : found.start]):
            new = " " + new
        if re.match(r"\w", text[found.end : found.end + 1]):
            new += " "
        return new


def _cased(word: str, like: str) -> str:
    if like.isupper():
        return word.upper()
    return word.capitalize() if like[0].isupper() else word
