"""The text of a reply that may be measured."""

import re
from typing import Any, NamedTuple

from mfarm.core.errors import listed
from mfarm.core.names import OK, Status
from mfarm.core.thoughts import without_thoughts
from mfarm.outcomes.refusals import is_only_refusal
from mfarm.outcomes.reply_json import entries, split_json
from mfarm.tables.values import NULLS

_OPENS_WITH_JSON = re.compile(r"(?:```\w*\s*)?\{")


class Prose(NamedTuple):
    status: Status
    text: str = ""
    parsed: Any = None  # the JSON that the text was made from, if any
    problem: str = ""  # why the status is not ok


_EMPTY = Prose("no_answer", problem="It is empty.")
_CUT_OFF = Prose("truncated", problem="It was cut off: raise --max-tokens.")
_REFUSED = Prose("refused", problem="The model declines to answer.")


def prose_of(reply: str | None, *, cut_off: bool = False, field: str | None = None) -> Prose:
    """A reply without its thoughts, or one field of its JSON.

    An empty, cut-off or refused one is unanswered, and never a short one.
    """
    said = without_thoughts(reply or "")
    if cut_off or said is None:
        return _CUT_OFF
    text = said.text.strip()
    if text in NULLS:
        return _EMPTY
    objects, rest = split_json(text) if "{" in text else ([], text)
    if (objects or _OPENS_WITH_JSON.match(text)) and text.count("{") > text.count("}"):
        return _CUT_OFF
    if field:
        return _field(text, objects, field)
    if objects:  # as it stands, an escape such as \n would join two words
        rest = re.sub(r"```\w*|\n…\n", "", rest)
        return _checked(f"{_as_text(objects)}\n{rest}".strip(), objects if len(objects) > 1 else objects[0])
    return _checked(text)


def _checked(text: str, parsed: Any = None) -> Prose:
    if not re.search(r"\w", text):
        return _EMPTY
    return _REFUSED if is_only_refusal(text) else Prose(OK, text, parsed)


def _field(text: str, objects: list[dict[str, Any]], field: str) -> Prose:
    """A key that several items of a list have gives the list of its values."""
    found = [(len(path), value) for path, value in entries(objects) if _is_named(path, field)]
    if found:
        top = min(depth for depth, _ in found)
        values = [value for depth, value in found if depth == top]
        value = values if len(values) > 1 else values[0]
        prose = _checked(_as_text(value), value)
        return _EMPTY._replace(problem=f"Its field {field!r} is empty.") if prose is _EMPTY else prose
    whole = _checked(_as_text(objects) or text)
    if whole.status != OK:
        return whole
    cause = f"Its keys are {listed(objects[-1])}" if objects else "It holds no JSON object"
    return Prose("unparsable", problem=f"It has no field {field!r}. {cause}: correct `field`, or the prompt.")


def _is_named(path: tuple[str, ...], field: str) -> bool:
    """By its own key, or by a path such as plan.advice."""
    wanted, key, whole = (re.sub(r"[ _-]", "", name.lower()) for name in (field, path[-1], ".".join(path)))
    return wanted in (key, whole)


def _as_text(value: Any) -> str:
    if isinstance(value, dict):
        return "\n".join(f"{key}: {_as_text(item)}" for key, item in value.items())
    if isinstance(value, list):
        return "\n".join(map(_as_text, value))
    return "" if value is None else str(value).strip()
