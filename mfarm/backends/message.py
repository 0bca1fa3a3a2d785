"""An assistant's message in the chat API's shape, from a service or from the user's function."""

import json
from typing import Any

from mfarm.backends.history import echo_of
from mfarm.backends.protocol import Reply
from mfarm.core.errors import excerpt
from mfarm.core.prompt import Prompt, ToolCall

_REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details", "thinking", "thinking_blocks")
_REASONING_PARTS = ("thinking", "redacted_thinking", "reasoning")
_FIELDS = {"role", "content", "refusal", "tool_calls", "function_call", *_REASONING_FIELDS}


def is_message(data: dict[str, Any]) -> bool:
    """As against an answer in JSON, which may well have a key `reasoning` beside its own."""
    if not isinstance(data.get("content"), str | list | None):
        return False
    if "role" in data:
        return data["role"] == "assistant" and not data.keys().isdisjoint(_FIELDS - {"role", "reasoning"})
    return bool(data) and data.keys() <= _FIELDS


def read_choice(prompt: Prompt, choice: dict[str, Any]) -> Reply:
    """Reasoning never reaches the text, since an answer in it may be a draft."""
    finish = choice.get("finish_reason") or ""
    if finish.startswith("content_filter"):  # Gemini adds a reason, as in "content_filter: SAFETY"
        return Reply(prompt, "filtered")
    if finish in ("error", "abort"):
        return Reply(prompt, "server_error")
    message = choice["message"]
    if message.get("refusal") or finish == "refusal":
        return Reply(prompt, "refused")
    said = [part for part in _parts(message) if part.get("type") == "text" and not part.get("thought")]
    return Reply(
        prompt,
        text="".join(part["text"] for part in said),
        tool_calls=_tool_calls(message),
        echo=echo_of(message) if prompt.script else "",
        reasoning_in=reasoning_place(message),
        cut_off=finish == "length",
    )


def reasoning_place(message: dict[str, Any]) -> str:
    """Where the message has reasoning, in words; empty if it has none."""
    for name in _REASONING_FIELDS:
        if message.get(name):
            return f"`{name}`"
    if any(part.get("type") in _REASONING_PARTS or part.get("thought") for part in _parts(message)):
        return "a `thinking` part of its content"
    return ""


def misplaced_answer(reply: Reply) -> str:
    """For a reply whose text gave no answer: where the answer may be and what to do, if that can be told."""
    if reply.tool_calls:
        return (
            f"The model answers with a tool call, to {excerpt(reply.tool_calls[0].name)}, and only its text is read. "
            "To read the call, declare the tool under the task's `tools`, and give the outcome `tool:` with the tool's "
            "name and `field:` with the argument's."
        )
    if reply.reasoning_in and not (reply.text or "").strip():
        return (
            f"All that the model wrote is in {reply.reasoning_in}, which is a thought and is never read as an "
            "answer. Turn off its reasoning or the server's reasoning parser, or ask for a final answer with --system."
        )
    return ""


def _parts(message: dict[str, Any]) -> list[dict[str, Any]]:
    content = message.get("content") or ""
    return content if isinstance(content, list) else [{"type": "text", "text": content}]


def _tool_calls(message: dict[str, Any]) -> tuple[ToolCall, ...]:
    calls = [_tool_call(call.get("id"), call["function"]) for call in message.get("tool_calls") or ()]
    if not calls and message.get("function_call"):  # the API's older form
        calls.append(_tool_call(None, message["function_call"]))
    for part in _parts(message):
        if part.get("type") == "tool_use":  # Anthropic's
            calls.append(_tool_call(part.get("id"), {"name": part["name"], "arguments": part.get("input")}))
    return tuple(calls)


def _tool_call(call_id: str | None, function: dict[str, Any]) -> ToolCall:
    arguments = function.get("arguments")
    if not isinstance(arguments, str | None):  # some servers parse it
        arguments = json.dumps(arguments)
    return ToolCall(str(call_id or ""), str(function["name"] or ""), arguments or "")
