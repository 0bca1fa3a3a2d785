"""Reading a chat completion: the answer, who gave it, and the tokens that it is billed for."""

from dataclasses import replace
from typing import Any

from mfarm.backends.history import private_texts
from mfarm.backends.message import read_choice
from mfarm.backends.openai import responses
from mfarm.backends.openai.logprobs import read_labels
from mfarm.backends.openai.request import Request
from mfarm.backends.protocol import Reply
from mfarm.core.names import OK
from mfarm.core.prompt import Prompt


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


def reasoning_tokens(body: dict[str, Any]) -> int:
    details = _section(_section(body, "usage"), "completion_tokens_details")
    return _count(details.get("reasoning_tokens")) or 0


def _read_choice(prompt: Prompt, choice: dict[str, Any], request: Request) -> Reply:
    written = read_choice(prompt, choice)
    if written.status == OK and prompt.script and request.spec.api == "responses":
        written = replace(written, echo=responses.echo_of(choice["output"]))
    if written.status != OK or request.spec.samples:
        return written
    steps = request.steps(choice)
    if not written.text and written.cut_off and (written.reasoning_in or not steps):
        return replace(written, status="truncated", text=None)
    # Some servers list the tokens of a thought or a call as they would those of the text.
    if written.reasoning_in or (written.tool_calls and not written.text):
        return replace(written, status="no_answer", text=None)
    if not steps or (all(step.is_bare for step in steps) and not request.rounds_to_sure):
        return Reply(prompt, "no_logprobs")
    return read_labels(prompt, steps, request.labels)


def _name(value: Any, prompt: Prompt) -> str | None:
    """Names are stored and shown, so one that looks like an echo of the prompt is not kept."""
    if not isinstance(value, str) or not value.isprintable() or not 0 < len(value) <= 300:
        return None
    if " " in value:
        texts = private_texts(prompt, shortest=4)  # a reply of "No" is in many a name
        if any(value in text or text in value for text in texts):
            return None
    return value


def _section(body: dict[str, Any], name: str) -> dict[str, Any]:
    section = body.get(name)
    return section if isinstance(section, dict) else {}


def _count(value: Any) -> int | None:
    return value if isinstance(value, int) and value >= 0 else None
