"""Keeping a chat model's control tokens, inside a case or a reply, plain text."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

from mfarm.cases.case import Case
from mfarm.core.errors import listed

log = logging.getLogger(__name__)

# The opening bracket of <|im_end|>, </s>, <start_of_turn>, [INST], [TOOL_CALLS] and their like.
_CONTROL_TOKEN = re.compile(
    r"<(?=[|\uff5c/A-Za-z][^\s<>]{0,60}>)|\[(?=/?(?:INST|THINK|gMASK|[A-Z]+_[A-Z_]+)\])"
)


def escape_control_tokens(cases: Sequence[Case]) -> list[Case]:
    """The cases with a space inside anything like <|im_end|>, so that no server ends or opens a turn there."""
    safe = list(map(escaped, cases))
    changed = [case for case, new in zip(cases, safe, strict=True) if case != new]
    if changed:
        log.warning(
            "A space was put into what a server could take for a control token, in %s.", listed(changed)
        )
    return safe


def escaped(case: Case) -> Case:
    fields = {name: escape_text(v) if isinstance(v, str) else v for name, v in case.fields.items()}
    cues = {name: escape_text(text) for name, text in case.cues.items()}
    places = {
        name: tuple(escape_text(piece) if isinstance(piece, str) else piece for piece in marked)
        for name, marked in case.places.items()
    }
    return replace(case, fields=fields, cues=cues, places=places)


def escape_text(text: str) -> str:
    return _CONTROL_TOKEN.sub(r"\g<0> ", text)
