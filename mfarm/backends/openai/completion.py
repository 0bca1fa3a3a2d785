"""Reading a chat completion: the answer, who gave it, and the tokens that it is billed for."""

import json
from dataclasses import replace
from typing import Any

from mfarm.backends.openai.logprobs import read_labels
from mfarm.backends.openai.request import Request
from mfarm.backends.protocol import Reply
from mfarm.core.prompt import Prompt, ToolCall


def read_completion(prompt: Prompt, body: dict[str, Any], request: Request) -> Reply:
    try:
        reply = _read_choice(prompt, body["choices"][0], request)
    except (AttributeError, LookupError, TypeError):
        reply = Reply(prompt, "bad_reply")

    usage = _section(body, "usage")
    read = _count(usage.get("prompt_tokens"))
    written = _count(usage.get("completion_tokens"))
    total = _count(usage.get("total_tokens"))
    if read is not None and total is not None and total - read > (written or 0):
        written = total - read  # some services show the tokens of reasoning only in the total
    cache = _section(usage, "prompt_tokens_details")

    fingerprint = _name(body.get("system_fingerprint"), prompt)
    provider = _name(body.get("provider"), prompt)
    if provider:  # a router's, each with an engine of its own
        fingerprint = f"{fingerprint or ''} via {provider}".lstrip()
    return replace(
        reply,
        answered_by=_name(body.get("model"), prompt),
        fingerprint=fingerprint,
        input_tokens=read,
        output_tokens=written,
        cached_tokens=_count(cache.get("cached_tokens")) or 0,
        cache_write_tokens=_count(cache.get("cache_write_tokens")) or 0,
    )


def has_reasoned(choice: dict[str, Any]) -> bool:
    return any(choice["message"].get(name) for name in ("reasoning", "reasoning_content"))


def reasoning_tokens(body: dict[str, Any]) -> int:
    details = _section(_section(body, "usage"), "completion_tokens_details")
    return _count(details.get("reasoning_tokens")) or 0


def _read_choice(prompt: Prompt, choice: dict[str, Any], request: Request) -> Reply:
    finish = choice.get("finish_reason") or ""
    if finish.startswith("content_filter"):  # Gemini adds a reason, as in "content_filter: SAFETY"
        return Reply(prompt, "filtered")
    if finish in ("error", "abort"):
        return Reply(prompt, "server_error")
    message = choice["message"]
    if message.get("refusal") or finish == "refusal":
        return Reply(prompt, "refused")
    text = _text(message.get("content"))
    if request.spec.samples:
        calls = tuple(_tool_call(call) for call in message.get("tool_calls") or ())
        return Reply(prompt, text=text, tool_calls=calls, cut_off=finish == "length")
    steps = request.steps(choice)
    if not text and finish == "length" and (has_reasoned(choice) or not steps):
        return Reply(prompt, "truncated")
    if not steps or (all(step.is_bare for step in steps) and not request.rounds_to_sure):
        return Reply(prompt, "no_logprobs")
    return read_labels(prompt, steps, request.labels)


def _tool_call(call: dict[str, Any]) -> ToolCall:
    arguments = call["function"].get("arguments") or ""
    if not isinstance(arguments, str):  # some servers parse it
        arguments = json.dumps(arguments)
    return ToolCall(call.get("id") or "", call["function"]["name"], arguments)


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content or ""


def _name(value: Any, prompt: Prompt) -> str | None:
    """Names are stored and shown, so one that looks like an echo of the prompt is not kept."""
    if not isinstance(value, str) or not value.isprintable() or not 0 < len(value) <= 300:
        return None
    if " " in value and (value in prompt.user or prompt.user in value):
        return None
    return value


def _section(body: dict[str, Any], name: str) -> dict[str, Any]:
    section = body.get(name)
    return section if isinstance(section, dict) else {}


def _count(value: Any) -> int | None:
    return value if isinstance(value, int) and value >= 0 else None
