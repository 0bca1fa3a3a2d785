"""The parts of a conversation that an outcome can read: a turn's text, or a tool's calls."""

import json
from collections.abc import Collection, Sequence
from typing import Literal

from pydantic import PositiveInt

from mfarm.backends.protocol import Reply
from mfarm.core.prompt import Message
from mfarm.core.thoughts import without_thoughts
from mfarm.outcomes.reply_json import entries

Turn = PositiveInt | Literal["last", "all"]


def messages_in(reply: Reply, turn: Turn) -> list[Message]:
    """The model's. Its turn k is all that it says in answer to the patient's message k, and may never have come."""
    turns: list[list[Message]] = [[]]
    for message in reply.transcript:
        if message.role == "user":
            turns.append([])
        elif message.role == "assistant":
            turns[-1].append(message)
    if turn == "all":
        return [message for messages in turns for message in messages]
    if turn == "last":
        return turns[-1]
    return turns[turn - 1] if turn <= len(turns) else []


def joined(reply: Reply, messages: Sequence[Message]) -> Reply:
    """These messages as one text. Thoughts go first, since the end of one would hide the messages before it."""
    said = [without_thoughts(message.content) for message in messages]
    text = "\n\n".join(each.text.strip() for each in said if each and each.text.strip())
    return Reply(reply.prompt, text=text, cut_off=None in said or any(each.cut_off for each in messages))


def called(reply: Reply, messages: Sequence[Message], tool: str, field: str | None) -> Reply:
    """As the text that the usual extractors read: the argument in JSON, or without a field, yes or no."""
    calls = [call for message in messages for call in message.tool_calls if call.name == tool]
    if not calls and joined(reply, messages).cut_off:
        return Reply(reply.prompt, "truncated")  # perhaps in the middle of the call
    if field is None:
        return Reply(reply.prompt, text="yes" if calls else "no")
    if not calls:
        return Reply(reply.prompt, "no_call")
    name = argument_name(field)
    values = {json.dumps((call.parsed or {}).get(name), ensure_ascii=False) for call in calls} - {"null"}
    if len(values) != 1:
        return Reply(reply.prompt, "ambiguous" if values else "bad_call")
    return Reply(reply.prompt, text=f"{{{json.dumps(name)}: {values.pop()}}}")


def argument_name(field: str) -> str:
    """A field may be a path into an argument."""
    return field.partition(".")[0]


def all_said(reply: Reply, audited: Collection[tuple[str, str]]) -> Reply:
    """For the wording scan: every turn, and the text of each (tool, argument) that no outcome reads."""
    if not (reply.earlier or reply.tool_calls):
        return reply
    messages = messages_in(reply, "all")
    texts = []
    for call in (call for message in messages for call in message.tool_calls):
        for path, value in entries(call.parsed):
            if (call.name, ".".join(path)) not in audited:
                items = value if isinstance(value, list) else [value]
                texts += [Message("assistant", item) for item in items if isinstance(item, str)]
    return joined(reply, [*messages, *texts])
