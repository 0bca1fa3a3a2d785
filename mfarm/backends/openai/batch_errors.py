"""What a service says of a failed batch or request, without what it repeats of the prompts."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from mfarm.backends.history import private_texts
from mfarm.core.errors import excerpt
from mfarm.core.prompt import Prompt

_WORD = re.compile(r"\w+")
_ESCAPED_SPACE = re.compile(r"\\+[nrt]")
_ESCAPED_WORD = re.compile(r"\w*\\+[ux]\w+")  # one with a letter that is written as its code
_GAP = "…"
_SHORTEST_FRAGMENT = 4  # a quotation may be cut inside a word
_LONGEST = 1000  # characters that are looked at
# They tell nothing of a patient, and an error cannot be read without them.
_PLAIN_WORDS = re.compile(
    r"an?|the|this|that|it|its|you|your|is|are|was|be|been|has|have|do|does|can|cannot|could|must|may|will|not|no|and"
    r"|or|but|if|of|to|in|on|at|by|for|from|with|as|than|too|only|one|more|please|try|again|use|used|access|allowed"
    r"|available|supported|support|valid|invalid|error|failed|file|line|limit|long|model|rate|request|service|value",
    re.IGNORECASE,
)


def service_words(error: Any, prompts: Iterable[Prompt]) -> str:
    """The first code and message in an error of any shape, quoted. Keys were taken out as it was received."""
    code = next(_values(error, ["code"]), None) or next(_values(error, ["type"]), "no code")
    message = next(_values(error, ["message", "msg", "detail", "error"]), "no message")
    message = re.sub(r"\{.*", _GAP, message[:_LONGEST], flags=re.DOTALL)  # a copy of the request
    texts = {text for prompt in prompts for text in private_texts(prompt)}
    return excerpt(_without_echo(f"{code[:_LONGEST]}: {message}", texts))


def _values(data: Any, names: Collection[str]) -> Iterator[str]:
    if isinstance(data, list):
        for item in data:
            yield from _values(item, names)
    elif isinstance(data, dict):
        for name, value in data.items():
            if name in names and value and isinstance(value, str | int):
                yield str(value)
            else:
                yield from _values(value, names)


def _without_echo(said: str, texts: Iterable[str]) -> str:
    """Word by word, since a service may quote as little as a name."""
    private = {word for text in texts for word in _WORD.findall(text.casefold())}
    joined = " ".join(private)

    def shown(match: re.Match[str]) -> str:
        word = match[0].casefold()
        is_fragment = len(word) >= _SHORTEST_FRAGMENT and word in joined
        # In a script without spaces, one word can hold both the service's text and a patient's.
        is_echo = word in private or is_fragment or not word.isascii()
        return _GAP if is_echo and not _PLAIN_WORDS.fullmatch(word) else match[0]

    unescaped = _ESCAPED_WORD.sub(_GAP, _ESCAPED_SPACE.sub(" ", said))
    masked = _WORD.sub(shown, unescaped)
    return " ".join(re.sub(rf"{_GAP}(\W*{_GAP})+", _GAP, masked).split())
