"""What one response means: a reply, a failure that may pass, or the end of the run."""

import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from mfarm.backends.history import TOO_LONG, private_texts
from mfarm.backends.openai import responses
from mfarm.backends.openai.completion import read_completion
from mfarm.backends.openai.connection import MAX_REPLY_BYTES, PROXY_PASSWORD, NoResponse, Response
from mfarm.backends.openai.request import Request
from mfarm.backends.openai.settings import ServiceSettings
from mfarm.backends.protocol import Reply
from mfarm.core.errors import BlockedRunError, UnfinishedRunError
from mfarm.core.names import TRANSIENT, Status
from mfarm.core.prompt import Prompt

_QUOTA = re.compile(
    r"insufficient[_ ](quota|credits|balance)|billing_|credit[_ ]balance|budget_exceeded"
    r"|(spend|usage)_limit_(exceeded|reached)"
)
_BAD_KEY = re.compile(r"api[_ ]key (is )?(not valid|invalid|expired)|invalid[_ ]api[_ ]key")
_FILTERED = re.compile(r"content[_ ](filter|policy|management)|responsibleai|invalid_prompt|moderation")
_CUT_OFF = re.compile(r"output limit was reached")
_NO_CREDIT = "says that the quota or the credit is used up. Add more"
_STOPS = {
    401: "did not accept the key. Check the key, that it has not expired, and that api_key_env names its variable",
    403: "forbids this request. Check that the key may use this model",
    404: "does not know this model or path. Check the name, and the base URL (most end in /v1)",
    405: "takes no chat requests at this path. Check the base URL (most end in /v1)",
    407: PROXY_PASSWORD,
    410: "no longer has this model or path. Check the name and the base URL",
}
_REDIRECT = "redirects to another address, which is never followed. Give the final address as the base URL"
_NEEDS_JSON = "wants the word JSON in a prompt with this response format. Add it with --system or --template"
_WANTS_JSON = re.compile(r"must contain the word .?json")
_RESPONSES_ONLY = re.compile(r"(only|use)\b.{0,40}(v1/responses|responses api)|not a chat model")
_USE_RESPONSES = "takes this model, or its tools, only by the Responses API. Put `api: responses` in an alias"
_OUTGROWN = "The prompt, with any earlier turns, is longer than the model's context."
_SHORTEST_PHRASE = 8  # of those above, in characters


@dataclass(frozen=True)
class Stop:
    """Why the run cannot go on."""

    cause: str  # completes "The service ...", and gives the fix
    code: int | None = None
    needs_change: bool = False  # waiting will not help

    def error(self, spec: ServiceSettings, said: str = "") -> UnfinishedRunError:
        code = f" (HTTP {self.code})" if self.code else ""
        message = f"The service at {spec.endpoint}{code} {self.cause}."
        if said:
            message += f" It said: {said!r}"
        return BlockedRunError(message) if self.needs_change else UnfinishedRunError(message)


OVERSIZED = Stop(
    f"sends replies of over {MAX_REPLY_BYTES // 10**6} MB, the limit for one. Check the base URL"
)


@dataclass(frozen=True)
class Attempt:
    """How one request went."""

    reply: Reply
    code: int | None = None  # None if no response came
    stop: Stop | None = None
    cause: str | None = None  # why no response came, if that is known
    retry_after: float | None = None
    # The server's own words. They may echo the prompt, so only the probe, whose prompts are made up, reads them.
    complaint: str = field(default="", repr=False)
    body: Any = field(default=None, repr=False)
    oversized: bool = False
    forbids_retry: bool = False  # the service says so

    @property
    def status(self) -> Status:
        return self.reply.status

    @property
    def said(self) -> str:
        """The complaint, for a message about a made-up prompt."""
        return " ".join(self.complaint.split())[:300]

    @property
    def retryable(self) -> bool:
        return self.status in TRANSIENT and not (self.stop or self.oversized or self.forbids_retry)


def read_attempt(prompt: Prompt, response: Response | NoResponse, request: Request) -> Attempt:
    if isinstance(response, NoResponse):
        return _unanswered(prompt, response)
    code, body = response.code, response.body
    if response.oversized:
        return Attempt(Reply(prompt, "bad_reply"), code, oversized=True)
    if 200 <= code < 300:
        if not isinstance(body, dict):
            return Attempt(Reply(prompt, "bad_reply"), code)
        if request.spec.api == "responses":
            body = responses.to_completion(body)
        if body.get("choices") or not isinstance(body.get("error"), dict):
            return Attempt(read_completion(prompt, body, request), code, body=body)
        code = _inner_code(body["error"])
    complaint = _complaint(body)
    words = _own_words(complaint, prompt)
    status = _status(code, words)
    return Attempt(
        Reply(prompt, status, problem=_OUTGROWN if status == "too_long" else ""),
        code,
        stop=_stop(code, words, request.spec),
        retry_after=_retry_after(response.headers),
        complaint=complaint,
        forbids_retry=response.headers.get("x-should-retry") == "false",
    )


def _own_words(complaint: str, prompt: Prompt) -> str:
    """A patient's "in moderation" is no filter. A reply as short as "no" stays, lest it cut up the service's words."""
    for text in sorted(private_texts(prompt, shortest=_SHORTEST_PHRASE), key=len, reverse=True):
        complaint = complaint.replace(text, " ")
    return complaint.lower()


def _unanswered(prompt: Prompt, failure: NoResponse) -> Attempt:
    reply = Reply(prompt, failure.status, timeouts=1 if failure.status == "timeout" else 0)
    if failure.final and failure.cause:
        return Attempt(reply, stop=Stop(failure.cause, needs_change=True))
    return Attempt(reply, cause=failure.cause)


def _inner_code(error: dict[str, Any]) -> int:
    """Routers and the Responses API report some errors inside a 200."""
    code = error.get("code")
    if isinstance(code, int) and code >= 400:
        return code
    return 400 if _FILTERED.search(str(code)) else 502


def _status(code: int, words: str) -> Status:
    if code == 429:
        return "rate_limited"
    if code == 408:
        return "timeout"
    if code == 413 or TOO_LONG.search(words):
        return "too_long"
    if code >= 500 or code in (409, 424, 425, 498, 499):
        return "server_error"
    if _FILTERED.search(words):
        return "filtered"
    return "truncated" if _CUT_OFF.search(words) else "rejected"


def _stop(code: int, words: str, spec: ServiceSettings) -> Stop | None:
    if code == 402 or (400 <= code < 500 and _QUOTA.search(words)):
        return Stop(_NO_CREDIT, code)
    if code == 403 and _FILTERED.search(words):  # about this prompt, so a resume would stop here for ever
        return None
    if code < 400:
        cause = _REDIRECT
    elif code in (400, 404) and spec.api == "chat" and _RESPONSES_ONLY.search(words):
        cause = _USE_RESPONSES
    elif code == 400 and _BAD_KEY.search(words):
        cause = _STOPS[401]
    elif code == 400 and _WANTS_JSON.search(words):
        cause = _NEEDS_JSON
    elif code in _STOPS:
        cause = _STOPS[code]
    else:
        return None
    return Stop(cause, code, needs_change=True)


def _complaint(body: Any) -> str:
    """The words of an error, in any of the shapes that servers use."""
    if isinstance(body, list):
        return " ".join(map(_complaint, body))
    if isinstance(body, dict):
        parts = ("error", "detail", "message", "msg", "loc", "param", "code", "type")
        return " ".join(_complaint(body[part]) for part in parts if body.get(part))
    return str(body)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(ValueError):
            seconds = float(headers.get(name, "")) * unit
            if math.isfinite(seconds):
                return max(0.0, seconds)
    date = parsedate_tz(headers.get("retry-after", ""))
    return max(0.0, mktime_tz(date) - time.time()) if date else None
