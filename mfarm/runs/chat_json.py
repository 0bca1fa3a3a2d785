"""Prompts and tool calls as the store holds them: JSON in the chat API's shape."""

import json
from collections.abc import Iterable
from typing import Any

from mfarm.core.prompt import Message, Prompt, Tool, ToolCall


def to_json(items: Iterable[Message | Tool | ToolCall]) -> str:
    return json.dumps([item.to_chat() for item in items])


def read_prompt(messages: str, tools: str) -> Prompt:
    return Prompt(tuple(map(_message, json.loads(messages))), tuple(map(_tool, json.loads(tools))))


def read_tool_calls(calls: str) -> tuple[ToolCall, ...]:
    return tuple(map(_tool_call, json.loads(calls)))


def _message(data: dict[str, Any]) -> Message:
    calls = tuple(map(_tool_call, data.get("tool_calls", ())))
    return Message(data["role"], data["content"], calls, data.get("tool_call_id"))


def _tool(data: dict[str, Any]) -> Tool:
    function = data["function"]
    return Tool(function["name"], function["description"], json.dumps(function["parameters"]))


def _tool_call(data: dict[str, Any]) -> ToolCall:
    return ToolCall(data["id"], data["function"]["name"], data["function"]["arguments"])
