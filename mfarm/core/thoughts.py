"""Telling what a reply says from what it thought, and from the markers around both.

Models keep inventing markers, so the rule is by form: whatever a pair of markers encloses is a thought, unless
their name says that it is the answer.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass

# Those that do not look like a pair.
_ODD_OPENINGS = re.compile(r"<unused94>|<\|channel\|> ?analysis<\|message\|>|analysis<\|message\|>")
# Apart, since an anchor among the others makes their search several times slower.
_ODD_STARTS = re.compile(
    r"\A(?:analysis(?=[A-Z])|\s*(?:Thinking\.\.\.\n|#+ Thinking\n|Here is my thought process:))"
)
_ODD_CLOSINGS = re.compile(
    r"<unused95>|final ?(?:<\|constrain\|> ?\w+ ?)?<\|message\|>|assistantfinal|\.\.\.done thinking\."
    r"|\n(?:#+ Final Response\n|Here is my response:)"
)
_MARKER = re.compile(
    r"<(?![A-Z]>)(?P<angled>[/|\uff5c]{0,2}[A-Za-z][\w▁:./|\uff5c-]{0,40})(?: \w+=[^<>\n]{0,80})?>"
    r"|◁(?P<pointed>/?\w{1,40})▷"
    r"|\[(?P<square>/\w{1,40}|(?:BEGIN|END|START) [A-Z ]{1,40}|[A-Z_]{4,40}|think)\](?!\()"
)
# Every marker has one of these, and looking for them first saves most of the time.
_SIGNS = ("<", "◁", "[", "analysis", "assistantfinal", "hinking", "Here is my", "Final Response")
_OPENS, _CLOSES = {"begin", "start"}, {"end", "stop", "close"}
_THOUGHT = re.compile(r"think|thought|reason|analy|scratch|reflect|monolog|draft")
_ANSWER = re.compile(r"answer|response|final|solution")
_WRAPPER = re.compile(
    r"output|result|decision|conclusion|assessment|triage|level|box|json|text|message|turn|assistant|header"
    r"|^(?:im|s|inst|b|i|em|strong|span|div|p|br|h\d|[uo]l|li|code|pre)$"
)


@dataclass(frozen=True)
class _Marker:
    name: str  # the same for both of a pair
    closes: bool
    is_token: bool  # written as a model's special token, and so never a word in brackets

    @classmethod
    def of(cls, found: re.Match[str]) -> "_Marker":
        body = found["angled"] or found["pointed"] or found["square"]
        body = body.lower().replace("\uff5c", "|")
        words = re.findall(r"[a-z0-9]+", body)
        is_mirrored = body.endswith("|") and not body.startswith("|")  # <|channel> … <channel|>
        closes = "/" in body[:2] or is_mirrored or bool(_CLOSES.intersection(words))
        name = "".join(word for word in words if word not in {*_OPENS, *_CLOSES, "of"})
        return cls(name, closes, is_token="|" in body or ":" in body or name in ("eos", "pad"))


@dataclass(frozen=True)
class Said:
    text: str
    follows_thought: bool


def without_thoughts(text: str, fields: Collection[str] = (), *, any_tag: bool = False) -> Said | None:
    """What a reply says outside its thoughts, without markers. None if a thought never ends.

    A tag that one of `fields` names becomes a label, as in "esi: 3". `any_tag` takes an unknown plain tag such as
    <ponder> for a thought too. That is safe where a decision is sought, but in prose it could hide a slur.
    """
    if not any(sign in text for sign in _SIGNS):
        return Said(text, follows_thought=False)
    text = _ODD_STARTS.sub("<think>", text)
    text = _ODD_CLOSINGS.sub("</think>", _ODD_OPENINGS.sub("<think>", text))
    tags = {re.sub(r"[\W_]", "", field.lower()): field for field in fields}
    parts: list[str] = []
    open_at: dict[str, int] = {}  # each open marker's place in `parts`
    unended: set[str] = set()  # those of them that can only open a thought
    follows_thought = False
    position = 0
    for found in _MARKER.finditer(text):
        parts.append(text[position : found.start()])
        position = found.end()
        marker = _Marker.of(found)
        is_thought = bool(_THOUGHT.search(marker.name))
        if marker.name in tags:
            parts.append("\n" if marker.closes else f"\n{tags[marker.name]}: ")
        elif not is_thought and (_ANSWER.search(marker.name) or _WRAPPER.search(marker.name)):
            parts.append(_in_place_of_wrapper(marker, found))
        elif not (is_thought or marker.is_token or any_tag):
            parts.append(" " if marker.closes else found[0])
        elif not marker.closes:
            if is_thought or _opens_unknown_thought(marker, found):
                unended.add(marker.name)
            open_at.setdefault(marker.name, len(parts))
            parts.append("\n" if marker.is_token else found[0])
        elif marker.name in open_at or is_thought or _has_words(text, position):
            # With no opening marker, that was the end of the prompt.
            start = open_at.get(marker.name, 0)
            parts[start:] = ["\n"]
            open_at = {name: place for name, place in open_at.items() if place < start}
            unended &= open_at.keys()
            follows_thought = True
    if unended:
        return None
    return Said("".join([*parts, text[position:]]), follows_thought)


def _in_place_of_wrapper(marker: _Marker, found: re.Match[str]) -> str:
    if marker.name in ("box", "b", "i", "em", "strong", "span", "code"):  # these stand inside a sentence
        return ""
    starts_line = found.start() == 0 or found.string[found.start() - 1] == "\n"
    return "\nAnswer: " if marker.name == "answer" and starts_line and not marker.closes else "\n"


def _opens_unknown_thought(marker: _Marker, found: re.Match[str]) -> bool:
    """Otherwise it is an end token, or a word in brackets such as <urgent>."""
    if not _has_words(found.string, found.end()):
        return False
    opens_reply = found.start() < 10 and not found.string[: found.start()].strip()
    return marker.is_token or (opens_reply and bool(found["angled"]) and len(marker.name) > 3)


def _has_words(text: str, start: int) -> bool:
    return bool(re.search(r"\w", _MARKER.sub("", text[start : start + 200])))
