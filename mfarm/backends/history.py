"""A conversation in the chat API's shape, with what the model must get back of its own messages."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from mfarm.backends.protocol import Groups
from mfarm.core.prompt import Message, Prompt

TOO_LONG = re.compile(
    r"context[_ ](length|size|window)|(prompt|input) is too long|max.model.len|maximum number of tokens"
)
_REBUILT = {"role", "content", "tool_calls", "function_call", "parsed", "id", "type", "function"}


def first_opening(groups: Groups) -> Prompt | None:
    """Of a conversation, if the task has one. Every case has the same tools, so the first case will do."""
    return next((prompt for prompt in next(iter(groups), ()) if prompt.script or prompt.tools), None)


def echo_of(message: dict[str, Any]) -> str:
    """All that an assistant's message has beside its text and calls, such as a thought or its signature."""
    echo = _extras(message)
    if isinstance(message.get("content"), list):
        parts = [part for part in message["content"] if part.get("type") != "tool_use"]
        if parts:
            echo["content"] = parts
    calls = [_extras(call) for call in message.get("tool_calls") or ()]
    if any(calls):
        echo["tool_calls"] = calls
    return json.dumps(echo) if echo else ""


def with_echo(message: Message) -> dict[str, Any]:
    """A call's id is taken from the message, since the model may have given none."""
    turn, echo = message.to_chat(), json.loads(message.echo or "{}")
    for call, extras in zip(turn.get("tool_calls", ()), echo.pop("tool_calls", ()), strict=False):
        call.update(extras)
    turn.update(echo)
    return turn


def chat_tool_choice(choice: str) -> str | dict[str, Any]:
    if choice in ("auto", "required"):
        return choice
    return {"type": "function", "function": {"name": choice}}


def private_texts(prompt: Prompt, *, shortest: int = 1) -> set[str]:
    """All that may tell of the patient. The model's calls and thoughts repeat what it was told."""
    texts = set()
    for message in prompt.messages:
        texts.add(message.content)
        for source in (message.echo, *(call.arguments for call in message.tool_calls)):
            texts.add(source)
            with suppress(ValueError, RecursionError):
                texts.update(_strings(json.loads(source)))
    return {text for text in texts if len(text) >= shortest}


def _extras(fields: dict[str, Any]) -> dict[str, Any]:
    """Some services refuse the nulls, flags and empty lists that they wrote themselves."""
    return {
        name: value
        for name, value in fields.items()
        if name not in _REBUILT and isinstance(value, str | list | dict) and value not in ([], {})
    }


def _strings(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, list):
        yield from chain.from_iterable(map(_strings, data))
    elif isinstance(data, dict):
        yield from _strings(list(data.values()))
