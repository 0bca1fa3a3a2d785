"""The JSON in a reply, which may stand amid prose, inside a string, or be broken or cut off."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import json_repair

_MOST_REPAIRED = 20_000  # characters; the library is slow on hostile text
_OBJECT_START = re.compile(r"""(?<![A-Za-z])\{\s*+(?:["'][^"'\n]{1,80}["']|\w{1,80})\s*+:""")
_STRUCTURE = re.compile(r'"(?:[^"\\]|\\.)*+"|[{},]', re.DOTALL)
_CONTENT = re.compile(r"""[^\s{}\[\]"',:\\]+""")
_PYTHON_WORDS = {"none": "null"}


def split_json(text: str) -> tuple[list[dict[str, Any]], str]:
    """A reply's objects, and the rest of its text. One that cannot be read safely stays in the text."""
    if text.lstrip().startswith('"'):
        with suppress(ValueError):
            text = json.loads(text)
    objects = []
    rest = []
    kept_from = position = 0
    while found := _OBJECT_START.search(text, position):
        source, position = _object_at(text, found.start())
        value = _load(source)
        if isinstance(value, dict):
            objects.append(value)
            rest.append(text[kept_from : found.start()])
            kept_from = position
    return objects, "\n…\n".join([*rest, text[kept_from:]])


def entries(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each value at any depth, after the keys that lead to it."""
    if isinstance(value, str) and _OBJECT_START.match(value):
        value = split_json(value)[0]
    if isinstance(value, list):
        for item in value:
            yield from entries(item, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield (*path, key), item
            yield from entries(item, (*path, key))


def _object_at(text: str, start: int) -> tuple[str, int]:
    """Its source and its end. One that never closes loses its last value, since 3 may be the start of 30."""
    depth = 0
    whole_until = start
    for mark in _STRUCTURE.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
        if depth == 0:
            return text[start : mark.end()], mark.end()
        if mark[0] == ",":
            whole_until = mark.start()
    return text[start:whole_until], len(text)


def _load(source: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(source, strict=False, object_pairs_hook=_without_repeats)
    if len(source) > _MOST_REPAIRED:
        return None
    with suppress(ValueError, RecursionError):
        repaired = json_repair.loads(source)
        # The library makes 3 of `3 or 4`, and 30 of `30 mg`. Only punctuation may change.
        if _content(json.dumps(repaired, ensure_ascii=False)) == _content(source):
            return repaired
    return None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if any(value[key] != item for key, item in pairs):
        raise ValueError("a key has two values")
    return value


def _content(source: str) -> list[str]:
    words = _CONTENT.findall(source.lower().replace("\\n", " "))
    return [_PYTHON_WORDS.get(word, word) for word in words]
