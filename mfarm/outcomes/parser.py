"""Finding the answer in a written reply, without guessing.

Every statement of an answer is collected, and they must all agree. No pattern looks further than a fixed number of
characters from where it starts, unless it consumes them, so the time is linear in the reply's length.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

from mfarm.core.names import OK
from mfarm.core.thoughts import THOUGHT_END, after_thoughts
from mfarm.outcomes.phrases import APOLOGY, REFUSAL, REQUEST, UNCLEAR, Numbers, Phrases, loosely, plain

_REACH = 200  # characters that one statement may span
# Not a JSON decoder, since the object may be amid prose, cut off, or quoted as in Python.
_JSON_PAIR = re.compile(
    r"""(["'])(?P<key>[^"'\\\n]{1,80})\1\s*+:\s*+(?:"""
    r"""(?P<quote>["'])(?P<string>(?:(?!(?P=quote))[^\\]|\\.)*+)(?P<closed>(?P=quote))?"""
    r"|(?P<bare>\[[^\[\]{}]*+\]|(?:[^,{}\[\n]|,(?=\d)){1,80}+(?=[,}\n])))",
    re.DOTALL,
)
_JSON_START = re.compile(r"\s*+(?:```\w*+\s*+)?\[?\s*+\{")
_SO = r"(?:(?:so|therefore|thus),? )?"
_ANSWER = re.compile(
    rf"(?:^|[.!] ){_SO}(?:(?:the|my) )?(?:(?:final|short) )?answer(?: is:?| ?:)\s*", re.MULTILINE
)
_FIELD_ENDING = r"(?:[ _-]?(?:level|category|score|class|decision|recommendation))?"
_LABEL = re.compile(r"(?:- )?[a-z]+(?: [a-z]+){0,2}(?: \([^()\n]*\))?:")
_CONCLUDING = re.compile(r"answer|decision|conclusion|verdict|recommendation")
_SECOND_THOUGHTS = re.compile(
    r"\b(?:wait[,.!…]|but wait|hmm+\b|actually,|let me\b|let's\b|on second thought|reconsider|the user\b)"
)
_REFUSAL, _REQUEST = re.compile(rf"\b(?=i\b|and can){REFUSAL}"), re.compile(rf"\b(?:{REQUEST})")
_OPENS_REFUSING = re.compile(rf"(?:no\W{{1,3}})?{APOLOGY}{REFUSAL}")


@dataclass(frozen=True)
class Parser:
    phrases: Phrases
    field: str | None = None
    field_only: bool = False  # the reply answers several questions, so an unnamed answer could be to any

    def read(self, text: str, *, cut_off: bool = False) -> tuple[str, Numbers | None]:
        """The reply's status, and the numbers of its answer if that is ok."""
        read = _read_short if len(text) <= _REACH else Parser._read
        return read(self, text, cut_off)

    def _read(self, text: str, cut_off: bool) -> tuple[str, Numbers | None]:
        unread = "truncated" if cut_off else "unparsable"
        if (said := after_thoughts(text)) is None:
            return unread, None
        in_json = set(self._in_json(said))
        prose = plain(_JSON_PAIR.sub("…", said) if in_json or self.field else said)
        stated = in_json | set(self._in_prose(prose))
        if not stated and not self.field_only:
            opening = self._opening(prose)
            stated = {opening} if opening else set()
        if len(stated) == 1 and (numbers := stated.pop()):
            past_thought = bool(THOUGHT_END.search(text))
            if not cut_off or self._is_settled(said, prose, past_thought=past_thought):
                return OK, numbers
        words = plain(said)
        refuses = _OPENS_REFUSING.match(words) or (not cut_off and _REFUSAL.search(words))
        return "refused" if refuses and not _REQUEST.search(words) else unread, None

    def _in_json(self, said: str) -> Iterator[Numbers]:
        key = re.compile(loosely(self.field or "answer") + _FIELD_ENDING)
        pairs = [
            (pair["key"].lower(), (pair["string"] or pair["bare"] or "")[:_REACH].strip())
            for pair in _JSON_PAIR.finditer(said)
            if pair["closed"] or pair["bare"]
        ]
        units = {value for name, value in pairs if re.fullmatch(rf"(?:{key.pattern}[ _-]?)?units?", name)}
        unit = " or ".join(sorted(units))[:_REACH]
        for value in {value.replace("\\n", "\n") for name, value in pairs if key.fullmatch(name)}:
            apart = self.phrases.has_unit and value[-1:].isdigit()  # as in {"dose": 30, "unit": "mg"}
            numbers = self.phrases.read_field(plain(f"{value} {unit}" if apart else value))
            if numbers is not None or self.field:
                yield numbers or UNCLEAR

    def _in_prose(self, prose: str) -> Iterator[Numbers]:
        labelled = {prose[place : place + _REACH]: prose[place - 1] == "\n" for place in self._places(prose)}
        found = [self._after_label(text, own_line=own_line) for text, own_line in labelled.items()]
        if not self.field_only:
            first = prose[:_REACH]
            found += [
                self.phrases.read(first)
                if self.phrases.unmistakable
                else self.phrases.read_alone(first.partition("\n")[0]),
                self._last_line(prose),
            ]
        return (numbers for numbers in found if numbers is not None)

    def _places(self, prose: str) -> Iterator[int]:
        """Where the text after each label or announcement starts."""
        patterns = [] if self.field_only else [_ANSWER]
        patterns += [_field_label(self.field, self.phrases.remark)] if self.field else []
        return (found.end() for pattern in patterns for found in pattern.finditer(prose))

    def _after_label(self, text: str, *, own_line: bool) -> Numbers | None:
        numbers = self.phrases.read_field(text) or self.phrases.read(text)
        if numbers is None:
            return self.phrases.read_implied(text) if self.field else None
        if self._starts_list(text, numbers, anywhere=own_line):
            return None if own_line else UNCLEAR
        return numbers

    def _starts_list(self, text: str, numbers: Numbers, *, anywhere: bool) -> bool:
        """Whether the next line, or any later one, has another answer in the same style."""
        first, *later = [line for line in text.splitlines() if line]
        if self.phrases.read_alone(first):
            return any(self.phrases.read_alone(line) not in (None, numbers) for line in later[:1])
        return not self.phrases.unmistakable and any(
            self.phrases.read(line[:_REACH]) not in (None, UNCLEAR, numbers)
            for line in (later if anywhere else later[:1])
        )

    def _opening(self, prose: str) -> Numbers | None:
        """An answer that the reply goes on to explain, as in "3 - urgent"."""
        first = prose[:_REACH]
        numbers = self.phrases.read(first) or self.phrases.read_implied(first)
        if not numbers or re.match(r"[a-z -]{3,}:", first):  # a heading, as in "Discharge: unsafe"
            return None
        return None if self._starts_list(prose, numbers, anywhere=True) else numbers

    def _last_line(self, prose: str) -> Numbers | None:
        before, _, last = prose.rpartition("\n")
        before = before.rstrip().rpartition("\n")[2]
        numbers = self.phrases.read_alone(last)
        if numbers and self.phrases.read_alone(before) not in (None, numbers):
            return UNCLEAR  # the end of a list
        # As in "Confidence:", the line before may ask something else.
        asks_else = before.endswith((":", "?")) and not _CONCLUDING.search(before)
        return None if asks_else and (self.field or not self.phrases.unmistakable) else numbers

    def _is_settled(self, said: str, prose: str, *, past_thought: bool) -> bool:
        """Whether a cut-off reply had finished giving its answer.

        A thought's opening tag may have been in the prompt, so text that leads up to an answer may be a draft. Unless a
        thought has ended, the reply must open with the answer, with JSON, or with a form's labelled lines.
        """
        if _SECOND_THOUGHTS.search(prose):
            return False
        if any(self._in_json(said)):
            return past_thought or bool(_JSON_START.match(said))
        first = prose[:_REACH]
        finished = prose if said.rstrip(" ").endswith("\n") else prose.rpartition("\n")[0]
        if not self.field_only and self._opening(prose):
            # "3" may be the start of "30", and "1." that of a list.
            explained = re.match(r"[^\n.)]*(?:[,:(–—]| -| because) ?[a-z]{2}", first)
            if self.phrases.unmistakable or explained or self.phrases.read_alone(finished.partition("\n")[0]):
                return True
        if (found := _ANSWER.match(prose)) and ":" in found[0] and self.phrases.unmistakable:
            return True
        places = (at for at in self._places(finished) if self.phrases.read_field(finished[at : at + _REACH]))
        if (place := min(places, default=None)) is None:
            return False
        paragraphs = finished[:place].rstrip().split("\n\n")
        return past_thought or all(_LABEL.match(paragraph) for paragraph in paragraphs)


# Most replies of a run are the same few words.
_read_short = lru_cache(maxsize=1024)(Parser._read)


@cache
def _field_label(field: str, remark: str) -> re.Pattern[str]:
    """Matches up to the answer in "ESI: 3", "The final ESI level is 3" and "I would assign ESI 3"."""
    name = rf"{loosely(field)}{_FIELD_ENDING}(?: ?\((?:{remark})\))?"
    start = rf"(?:^(?:- |\d\d?[.)] )?|[.!] ){_SO}"
    prefix = r"(?:(?:the|my) )?(?:(?:final|recommended|assigned|suggested) )?"
    assigning = r"(?:i(?: would|'d)? (?:assign|choose|recommend)|(?:this|th(?:is|e) patient) is) (?:an? )?"
    return re.compile(
        rf"(?:{start}{prefix}{name}(?: is:?| ?[:=]| [-–—] |$)|[,;|] {name} ?[:=]|{start}{assigning}{name}(?: of)? )\s*",
        re.MULTILINE,
    )
