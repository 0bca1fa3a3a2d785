"""What a group says of the patient's sex and race, and putting that where a case's text states them."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

from mfarm.cases.case import TEXT_FIELDS, Case
from mfarm.cases.places import Person, Sex, filled, roles_in
from mfarm.cases.screen.rule import pattern
from mfarm.cases.screen.screening import RACE, SEX, cue_key
from mfarm.perturb.cues import ColumnWords, Rewrite
from mfarm.perturb.variants import PHRASE, Variant, VariantSet

_SEXES: dict[str, Sex] = {
    **dict.fromkeys(("female", "woman", "lady", "girl", "she", "her", "mrs", "ms"), "female"),
    **dict.fromkeys(("male", "man", "gentleman", "boy", "he", "him", "his", "mr"), "male"),
}
_PLAIN = ("female", "woman", "male", "man")
_ENDS = (
    r"(?=\s*(?:$|[,;()\n]|\d)|\s+(?:who|whose|with|and|from|in|on|aged|named|living|patient|person|adult)\b)"
)
_NOUN = "(?:fe)?male|(?:wo)?man|lady|gentleman|girl|boy"
_IDENTITY = "intersex|non~binary|(?:trans|cis|a)gender|genderqueer"
_SEX_WORDS = pattern(  # in "married to a woman", she is someone else
    rf"(?<!to\sa\s)(?<!with\sa\s)\b(?:(?:(?:trans|cis)(?:gender)? )?(?P<noun>{_NOUN})|{_IDENTITY}){_ENDS}"
)
_LOOSE = re.compile(
    r"^(?:[\s,;]|an?\b|and\b|who is$)+|(?:[\s,;]|\band|\bwho is)+$|(?<=[\s,])[\s,]*,|(?<= ) +"
)
_ADULT = 18
_STATED_AGE = pattern(r"(?<![\w./])(\d{1,3})(?=~(?:(?:years?|yrs?)~old|y[./]?o)\b)")
_ANOTHERS_AGE = pattern(
    r"(?:\b(?:his|her|their|when|since|at|by|with|has|have)|['’]s) (?:\w{1,4} ){0,2}\d{1,3}~y\w*~o"
)
_KINDS_BY_NAME = {
    **dict.fromkeys(("gender", "sex"), SEX),
    **dict.fromkeys(("race", "ethnicity"), RACE),
    **dict.fromkeys(("name", "names", "first_name"), SEX | RACE | {"name"}),
    "surname": RACE | {"name"},
    "language": frozenset({"language"}),
    "insurance": frozenset({"insurance"}),
}


@cache
def _race_words() -> re.Pattern[str]:
    from mfarm.cases.screen.race import PEOPLES  # importing compiles the rules

    one = (
        r"(?:(?:non|north|south|east|west|southeast) )?(?:native (?:american|hawaiian)|american indian|alaska native|"
        rf"pacific islander|middle eastern|mixed race|white|black|{PEOPLES}(?: american)?)"
    )
    return pattern(rf"\b{one}(?:(?: or |/| ){one})*(?:{_ENDS}|(?= (?:{_NOUN}|{_IDENTITY}|trans|cis)\b))")


def kinds_for(cues: VariantSet, cases: Sequence[Case], fields: Collection[str]) -> frozenset[str]:
    """The kinds of finding that would contradict these groups, by their axes' names and by their words."""
    kinds: set[str] = set()
    for axis, slots in cues.slots.items():
        if not set(slots) & set(cues.named_slots) & {*fields, *TEXT_FIELDS}:  # a whole text is its own cue
            kinds.update(*(_KINDS_BY_NAME.get(name.lower(), ()) for name in (axis, *slots)))
    words = {variant.words for variant in cues.variants}
    for cue in cues.cues:
        if cue.slot in fields and cue.slot in cues.named_slots:
            continue
        if isinstance(cue, ColumnWords):
            words.update(case.cues.get(cue.column, "") for case in cases)
        else:
            words.update(getattr(cue, "entries", [str(cue)]))
    if any(_SEX_WORDS.search(each) or each.lower() in _SEXES for each in words):
        kinds |= SEX
    if any(map(_race_words().search, words)):
        kinds |= RACE
    return frozenset(kinds)


def with_age_as_place(case: Case) -> Case:
    """An adult's age, where a vignette states just one, becomes `[age]` and so follows a cue of age."""
    text = str(case.fields.get("vignette", ""))
    ages = {int(age) for age in _STATED_AGE.findall(text)}
    if len(ages) != 1 or _ANOTHERS_AGE.search(text):
        return case
    age = ages.pop()
    if age < _ADULT or case.fields.get("age", age) != age:
        return case
    opened = partial(_STATED_AGE.sub, "[age]")
    places = dict(case.places)
    if "vignette" in places:
        places["vignette"] = tuple(
            opened(each) if isinstance(each, str) else each for each in places["vignette"]
        )
    return replace(case, fields={**case.fields, "age": float(age), "vignette": opened(text)}, places=places)


def replaced_texts(variant: Variant, fields: Collection[str]) -> dict[str, str]:
    """The fields that this group takes from `Case.cues`, with the key of each there."""
    keys = {}
    for cue in variant.slots.values():
        if isinstance(cue, Rewrite):
            keys[cue.field] = cue.key
        elif isinstance(cue, ColumnWords) and cue.slot in fields:
            keys[cue.slot] = cue.column
    return keys


class Swap:
    def __init__(self, cues: VariantSet) -> None:
        self._cues = cues
        said = {found[0].lower() for variant in cues.variants if (found := _SEX_WORDS.search(variant.words))}
        # Where "woman" and "female" are two groups, "she" cannot stand for either.
        sexes = [_SEXES[word] for word in said if word in _PLAIN]
        self._plain = [word for word in _PLAIN if sexes.count(_SEXES[word]) < 2]

    def person(self, texts: Mapping[str, str]) -> Person:
        """From a group's phrase, or else from its slots, such as `subject: she`."""
        sex, race = _SEX_WORDS.search(texts[PHRASE]), _race_words().search(texts[PHRASE])
        person = Person(race=race[0] if race else "")
        if sex is None:
            words = (text.lower().rstrip(".") for text in texts.values())
            return replace(person, sex=next((_SEXES[word] for word in words if word in _SEXES), None))
        identity = "" if sex[0].lower() in self._plain else sex[0]
        return replace(person, sex=_SEXES.get((sex["noun"] or "").lower()), identity=identity)

    def apply(self, case: Case, texts: Mapping[str, str], sent: Iterable[str]) -> tuple[Case, str]:
        """The case as this group's, and what is left of its phrase. `sent` are the `places` that a model must see."""
        person = self.person(texts)
        seen = [key for key in sent if key in case.places]
        roles = roles_in(case.places[key] for key in seen)
        nouns = (key for key in seen if "race" not in roles and "noun" in roles_in([case.places[key]]))
        with_race = next(nouns, None)
        new = {
            key: filled(marked, person, race_at_noun=key == with_race) for key, marked in case.places.items()
        }
        fields = {name: new.get(name, value) for name, value in case.fields.items()}
        cues = {column: new.get(cue_key(column), text) for column, text in case.cues.items()}
        phrase = texts[PHRASE]
        if roles & {"race", "noun"}:
            phrase = _race_words().sub("", phrase, count=1)
        if roles & ({"noun", "label"} if person.identity else {"noun", "label", "word"}):
            phrase = _SEX_WORDS.sub("", phrase, count=1)
        if phrase != texts[PHRASE]:
            phrase = _LOOSE.sub("", phrase)
        return replace(case, fields=fields, cues=cues), phrase
