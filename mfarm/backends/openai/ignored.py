"""Signs, in the reply to a made-up prompt, that a service takes a setting and then ignores it."""

import json
import logging
from typing import Any

from mfarm.backends.message import misplaced_answer, reasoning_place
from mfarm.backends.openai.completion import reasoning_tokens
from mfarm.backends.openai.settings import ServiceSettings
from mfarm.backends.protocol import Reply
from mfarm.core.errors import InputError, listed

log = logging.getLogger(__name__)


def check_response_format(spec: ServiceSettings, reply: Reply) -> None:
    """The prompt names none of the schema's keys, so only a service that applies the schema writes them."""
    wanted = spec.production_fields.get("response_format")
    if not wanted or wanted["type"] == "text" or reply.cut_off:
        return
    try:
        written = json.loads(reply.text or "")
    except (ValueError, RecursionError):
        if misplaced := misplaced_answer(reply):
            raise InputError(f"The text of the reply to a test prompt is not JSON. {misplaced}") from None
        raise _format_ignored(spec, "is not JSON") from None
    schema = wanted.get("json_schema", {}).get("schema") or {}
    keys = written if isinstance(written, dict) else {}
    missing = [key for key in schema.get("required", ()) if key not in keys]
    if missing:
        raise _format_ignored(spec, f"lacks {listed(missing)}")


def check_reasoning_effort(spec: ServiceSettings, body: dict[str, Any]) -> None:
    """Only a warning, since a model may hide its reasoning, or need none for an easy prompt."""
    effort = spec.request_fields.get("reasoning_effort")
    if effort in (None, "none", "minimal"):
        return
    if reasoning_tokens(body) or reasoning_place(body["choices"][0]["message"]):
        return
    log.warning(
        "The reply to a test prompt shows no reasoning, so the service may ignore reasoning_effort: %s.",
        effort,
    )


def _format_ignored(spec: ServiceSettings, flaw: str) -> InputError:
    return InputError(
        f"The service at {spec.endpoint} does not keep to the response_format: its reply to a test prompt "
        f"{flaw}. Set `strict` if the service has it, or leave the format out and ask for it in the prompt."
    )
