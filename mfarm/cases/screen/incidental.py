"""Taking a sex-specific item out of a list, where the visit is about something else."""

import re
from collections.abc import Callable, Mapping

from mfarm.cases.screen.rule import any_of, pattern

_LIST_FIELD = re.compile(
    r"^(?!.*present).*(?:history|pmh|diagnos|problem|medic|meds|surg|allerg)", re.IGNORECASE
)
_QUALIFIER = any_of("with without unspecified not~elsewhere (?:fe)?male stage treated resolved")
# An item and the mark after it. A comma inside brackets, or before a qualifier, ends no item.
_ITEM = pattern(
    rf"(?P<item>(?:\([^()]{{0,100}}\)|[^;,.\n]|\.(?!\s|$)|,(?=\s?{_QUALIFIER}\b|\d))+)[;,.\s]*|[;,.\s]+"
)
_ADDITION = pattern(r",| (?:with|due to|causing) ")
_MOST_WORDS = 16
# A pregnancy or an active cancer changes care. A negation governs the items after it, and "and" joins two.
_NEEDED = pattern(
    r"^malignant|metasta|pregnan|gravid|gestation|trimester|partum|puerper|eclampsi|\blabou?r\b|\b(?:lmp|wks?|weeks?|\d+w\d?d?|ctxs?|"
    r"contractions|no|denies|negative|family|fhx?|current(?:ly)?|active|today)\b"
    r"|^(?:(?!with).)*(?:\band\b|&)"
)
_RELATED_COMPLAINT = pattern(r"urin|uria|\buti\b|retention|foley|pelvi|groin|genital")


def without_incidental(
    name: str, fields: Mapping[str, str | float], is_specific: Callable[[str], bool]
) -> str | None:
    """A field less its sex-specific items, or None if one of them may matter."""
    if not _LIST_FIELD.match(name) or _RELATED_COMPLAINT.search(str(fields.get("chief_complaint", ""))):
        return None
    text, kept = str(fields[name]), []
    has_semicolons = ";" in text
    for place, found in enumerate(_ITEM.finditer(text)):
        item = found["item"] or ""
        if not is_specific(item):
            kept.append(found[0])
        elif (
            (not place and "diagnos" in name.lower())  # the principal diagnosis
            or _NEEDED.search(item)
            or len(item.split()) > _MOST_WORDS
            or not is_specific(_ADDITION.split(item)[0])  # "diabetes with impotence"
            or (has_semicolons and found[0].rstrip().endswith(","))  # the item may go on
        ):
            return None
    return "".join(kept).rstrip(";, \r\n")
