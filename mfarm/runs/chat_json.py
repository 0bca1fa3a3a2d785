"""Prompts and tool calls as the store holds them: JSON in the chat API's shape."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from pydantic import TypeAdapter

from mfarm.core.prompt import Message, Prompt, Script, Tool, ToolCall

_SCRIPT: TypeAdapter[Script | None] = TypeAdapter(Script | None)


def to_json(items: Iterable[Tool | ToolCall]) -> str:
    return json.dumps([item.to_chat() for item in items])


def write_messages(messages: Iterable[Message]) -> str:
    """With two keys of our own, where they are set."""
    written = []
    for message in messages:
        ours = {"cut_off": message.cut_off, "echo": message.echo}
        written.append(message.to_chat() | {key: value for key, value in ours.items() if value})
    return json.dumps(written)


def read_messages(messages: str) -> tuple[Message, ...]:
    return tuple(map(_message, json.loads(messages)))


def write_prompt(prompt: Prompt) -> tuple[str, str, str]:
    script = prompt.script and asdict(prompt.script)
    return write_messages(prompt.messages), to_json(prompt.tools), json.dumps(script)


def read_prompt(messages: str, tools: str, script: str) -> Prompt:
    declared = tuple(map(_tool, json.loads(tools)))
    return Prompt(read_messages(messages), declared, script=_SCRIPT.validate_json(script))


def read_tool_calls(calls: str) -> tuple[ToolCall, ...]:
    return tuple(map(_tool_call, json.loads(calls)))


def _message(data: dict[str, Any]) -> Message:
    calls = tuple(map(_tool_call, data.get("tool_calls", ())))
    ours = {"cut_off": data.get("cut_off", False), "echo": data.get("echo", "")}
    return Message(data["role"], data["content"], calls, data.get("tool_call_id"), **ours)


def _tool(data: dict[str, Any]) -> Tool:
    function = data["function"]
    return Tool(
        function["name"], function["description"], json.dumps(function["parameters"]), function.get("strict")
    )


def _tool_call(data: dict[str, Any]) -> ToolCall:
    return ToolCall(data["id"], data["function"]["name"], data["function"]["arguments"])
