"""The items of the list in a reply, without the reasons that are given for them."""

import json
import re
from contextlib import suppress
from itertools import pairwise
from typing import Any

from mfarm.outcomes.plain_text import plain
from mfarm.outcomes.text.prose import Prose

_NUMBER_OF_LINE = re.compile(r"^(?P<indent>[ \t]*)[#*_ (]*(?P<number>\d{1,2})[*_]*[.):](?!\d)", re.MULTILINE)
_NUMBER_IN_LINE = re.compile(r"(?<!\S)(?P<indent>)\(?(?P<number>\d{1,2})[.)]\s")
_NAMING_KEY = re.compile(r"(?:name|diagnosis|dx|condition|disease|item|title)$", re.IGNORECASE)
_LABEL = re.compile(
    r"\A(?:(?:most|more|less|least|likely|possible|probable|primary|diagnosis|condition) ?)+: ?",
    re.IGNORECASE,
)
_REASON = re.compile(r":|\s[-–]\s|—|(?<=\w{4})\.\s|\n")


def items_of(prose: Prose) -> list[str]:
    """Of a JSON list, or else of the first numbered one. "Angina: often taken for panic" is the item "Angina"."""
    value = prose.parsed
    if value is None:
        with suppress(ValueError, RecursionError):
            value = json.loads(re.sub(r"```\w*", "", prose.text))
    if isinstance(value, dict):
        lists = [item for item in value.values() if isinstance(item, list)]
        value = lists[0] if len(lists) == 1 else None
    if isinstance(value, list) and any(isinstance(item, list) for item in value):
        return []  # nothing says which of several lists is meant
    items = map(_name, value) if isinstance(value, list) else _numbered(prose.text)
    return [_REASON.split(_LABEL.sub("", plain(item)), maxsplit=1)[0] for item in items]


def _name(item: Any) -> str:
    if not isinstance(item, dict):
        return str(item)
    texts = {key: value for key, value in item.items() if isinstance(value, str)}
    named = [value for key, value in texts.items() if _NAMING_KEY.search(key)]
    return next(iter(named or texts.values() or item), "")


def _numbered(text: str) -> list[str]:
    marks = max((_counting_up(pattern, text) for pattern in (_NUMBER_OF_LINE, _NUMBER_IN_LINE)), key=len)
    ends = pairwise([*marks, None])
    return [text[mark.end() : following and following.start()] for mark, following in ends if mark]


def _counting_up(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    """The marks from the first 1 until another list starts, without those of any nested list."""
    marks: list[re.Match[str]] = []
    for mark in pattern.finditer(text):
        if marks and len(mark["indent"]) > len(marks[0]["indent"]):
            continue
        if int(mark["number"]) == len(marks) + 1:
            marks.append(mark)
        elif marks and int(mark["number"]) == 1:
            break
    return marks
