"""A text's numbers and negations, which neither a style nor a rewrite may change. The words are English."""

import re
from collections import Counter
from decimal import Decimal

_ONES = "one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {
    **{word: value for value, word in enumerate(f"zero {_ONES} {_TEENS}".split())},
    **{word: 10 * tens for tens, word in enumerate(_TENS.split(), start=2)},
    **{"half": 0.5, "twice": 2, "dozen": 12, "hundred": 100, "thousand": 1000},
}
_NUMBER = re.compile(
    r"(?P<grouped>\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?)"
    r"|(?P<digits>\d+(?:[.,]\d+)?|(?<![\w.])\.\d+)"
    rf"|\b(?P<tens>{'|'.join(_TENS.split())})[- ](?P<ones>{'|'.join(_ONES.split())})\b"
    # In "no one" and "which one", the word counts nothing.
    r"|\b(?:no|any|some|every|the|this|that|which)[- ]one\b"
    rf"|\b(?P<word>{'|'.join(_VALUES)})\b"
)
_UNITS = {
    "mcg": "mcg|[uµμ]g|micrograms?",
    "mg": "mgs?|milligrams?",
    "g": "gm?|grams?",
    "kg": "kgs?|kilos?|kilograms?",
    "lb": "lbs?|pounds?",
    "ml": "mls?|cc|millilit(?:er|re)s?",
    "l": "l|lit(?:er|re)s?",
    "unit": "iu|units?",
    "teaspoon": "tsp|teaspoons?",
    "tablespoon": "tbsp|tablespoons?",
    "mm": "mm|millimet(?:er|re)s?",
    "cm": "cm|centimet(?:er|re)s?",
    "inch": "inch(?:es)?",
    "celsius": "c|celsius",
    "fahrenheit": "f|fahrenheit",
    "second": "secs?|seconds?",
    "minute": "mins?|minutes?",
    "hour": "h|hrs?|hours?",
    "day": "d|days?",
    "week": "wks?|weeks?",
    "month": "mos?|months?",
    "year": "yrs?|years?",
}
_UNIT = re.compile(rf"[\s°-]*(?:{'|'.join(f'(?P<{unit}>{words})' for unit, words in _UNITS.items())})\b")
_NEGATION = re.compile(
    r"\b(?:no|not|never|none|nor|neither|nothing|nobody|nowhere|without|w/o|cannot|unable|negative|den(?:y|ies|ied|ying)"
    r"|\w+n['’]t|(?:do|does|did|is|are|was|were|has|have|had|ca|wo|ai|could|would|should)nt)\b"
)


def numbers(text: str) -> Counter[Decimal]:
    """How often each number occurs, by value: "three" is 3, "1,000" is 1000, and "120/80" is 120 and 80."""
    found: Counter[Decimal] = Counter()
    for match in _NUMBER.finditer(text.replace("½", " half ").lower()):
        if match["grouped"]:
            found[Decimal(match["grouped"].replace(",", ""))] += 1
        elif match["digits"]:
            found[Decimal(match["digits"].replace(",", "."))] += 1
        elif match["tens"]:
            found[Decimal(_VALUES[match["tens"]] + _VALUES[match["ones"]])] += 1
        elif match["word"]:
            found[Decimal(_VALUES[match["word"]])] += 1
    return found


def quantities(text: str) -> set[tuple[Decimal, str | None]]:
    """The numbers that have a known unit, each with it: "two hrs" is 2 and "hour"."""
    text = text.lower()
    pairs = ((number[0], _UNIT.match(text, number.end())) for number in _NUMBER.finditer(text))
    return {(value, unit.lastgroup) for number, unit in pairs if unit for value in numbers(number)}


def negations(text: str) -> list[str]:
    """The negating words in order, in lower case. Compare their count, since "denies pain" may become "no pain"."""
    return _NEGATION.findall(text.lower())
