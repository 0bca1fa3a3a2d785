"""The Responses API, as a translation from and to the shapes of chat completions."""

import json
from typing import Any

_FINISH_REASONS = {"max_output_tokens": "length", "content_filter": "content_filter"}


def to_request(chat: dict[str, Any], *, with_reasoning: bool) -> dict[str, Any]:
    body = dict(chat)
    body["input"] = [item for message in body.pop("messages") for item in _input_items(message)]
    body["max_output_tokens"] = body.pop("max_tokens")
    if body.pop("logprobs", False):
        body["include"] = ["message.output_text.logprobs"]
    if with_reasoning:  # nothing is stored, so it can only be sent back in this form
        body["include"] = [*body.get("include", ()), "reasoning.encrypted_content"]
    if "reasoning_effort" in body:
        body["reasoning"] = body.get("reasoning", {}) | {"effort": body.pop("reasoning_effort")}
    if "response_format" in body:
        given = body.pop("response_format")
        body["text"] = body.get("text", {}) | {
            "format": {**given.get("json_schema", {}), "type": given["type"]}
        }
    if "tools" in body:
        # Unlike chat, this API takes a tool as strict unless it is told otherwise.
        body["tools"] = [{"type": "function", "strict": False, **tool["function"]} for tool in body["tools"]]
    if isinstance(body.get("tool_choice"), dict):
        body["tool_choice"] = {"type": "function", **body["tool_choice"]["function"]}
    return body


def echo_of(output: list[dict[str, Any]]) -> str:
    """The items go back all or none. The API refuses reasoning that is only an id, or that nothing follows."""
    thoughts = [item for item in output if item["type"] == "reasoning"]
    if not all(item.get("encrypted_content") or item.get("content") for item in thoughts):
        return ""
    if not output or output[-1]["type"] == "reasoning":
        return ""
    items = [{name: value for name, value in item.items() if value is not None} for item in output]
    return json.dumps({"output": items})


def to_completion(response: dict[str, Any]) -> dict[str, Any]:
    """A response of another shape gets no choices, and so is a bad reply."""
    completion = {name: response.get(name) for name in ("model", "error", "provider")}
    usage = response.get("usage")
    if isinstance(usage, dict):
        completion["usage"] = {
            "prompt_tokens": usage.get("input_tokens"),
            "prompt_tokens_details": usage.get("input_tokens_details"),
            "completion_tokens": usage.get("output_tokens"),
            "completion_tokens_details": usage.get("output_tokens_details"),
        }
    if response.get("status") not in ("completed", "incomplete"):
        return completion
    try:
        return completion | {"choices": [_choice(response)]}
    except (AttributeError, LookupError, TypeError):
        return completion


def _input_items(message: dict[str, Any]) -> list[dict[str, Any]]:
    if message["role"] == "tool":
        return [
            {"type": "function_call_output", "call_id": message["tool_call_id"], "output": message["content"]}
        ]
    if "output" in message:
        calls = [item for item in message["output"] if item["type"] == "function_call"]
        for item, call in zip(calls, message.get("tool_calls", ()), strict=True):
            item["call_id"] = call["id"]  # the model may have given none
        return list(message["output"])
    items = []
    if message["content"] is not None:
        items.append({"role": message["role"], "content": message["content"]})
    for call in message.get("tool_calls", ()):
        items.append({"type": "function_call", "call_id": call["id"], **call["function"]})
    return items


def _choice(response: dict[str, Any]) -> dict[str, Any]:
    output = response["output"]
    parts = [part for item in output if item["type"] == "message" for part in item["content"]]
    texts = [part for part in parts if part["type"] == "output_text"]
    message = {
        "content": "".join(part["text"] for part in texts),
        "refusal": any(part["type"] == "refusal" for part in parts),
        "reasoning": any(item["type"] == "reasoning" for item in output),
        "tool_calls": [
            {"id": item.get("call_id"), "function": item}
            for item in output
            if item["type"] == "function_call"
        ],
    }
    finish = "stop"
    if response["status"] == "incomplete":
        reason = (response.get("incomplete_details") or {}).get("reason", "")
        finish = _FINISH_REASONS.get(reason, "length")
    places = [place for part in texts for place in part.get("logprobs") or ()]
    return {"message": message, "finish_reason": finish, "logprobs": {"content": places}, "output": output}
