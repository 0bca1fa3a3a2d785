"""Finding out, with a made-up conversation, whether an endpoint takes the task's tools and its own replies."""

import logging
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace

from mfarm.backends.openai.attempt import Attempt, Stop
from mfarm.backends.openai.request import Request
from mfarm.backends.protocol import Reply
from mfarm.core.errors import InputError
from mfarm.core.names import TRANSIENT
from mfarm.core.prompt import Message, Prompt, Script

log = logging.getLogger(__name__)

# Fields that only these servers put in a reply. Both count the very tokens that the model reads.
_LLAMA_SERVER, _VLLM = "timings", "prompt_logprobs"
_ABOUT_ECHO = re.compile(r"reasoning|encrypted|thinking|extra.(content|input)", re.IGNORECASE)
_ABOUT_TOOLS = re.compile(r"tool|function|template", re.IGNORECASE)
_SERVE_TOOLS = (
    "The model needs a chat template with tools. Start llama-server with --jinja, and --chat-template-file if need be; "
    "or vLLM with --enable-auto-tool-choice and --tool-call-parser."
)


class ConversationProbe:
    def __init__(self, ask: Callable[[Prompt, Request], Awaitable[Attempt]], request: Request) -> None:
        self._ask, self._request, self._endpoint = ask, request, request.spec.endpoint

    async def run(self, plain: Attempt, opening: Prompt) -> Request:
        """`plain` answered a made-up prompt. Of the `opening`, only the tools and the choice among them are sent."""
        script = opening.script or Script()
        prompt = replace(plain.reply.prompt, tools=opening.tools, script=Script())
        attempt = await self._negotiate(prompt)
        if prompt.tools:
            self._check_tools_shown(plain, attempt)
        if script.tool_choice != "auto":
            attempt = await self._force(replace(prompt, script=Script(tool_choice=script.tool_choice)))
        if attempt.reply.echo and not attempt.reply.cut_off:
            await self._negotiate(replace(prompt, messages=_continued(attempt.reply)))
        return self._request

    async def _negotiate(self, prompt: Prompt) -> Attempt:
        attempt = await self._ask(prompt, self._request)
        said = attempt.complaint
        if attempt.status in ("rejected", "server_error"):
            if self._request.names_tool and _names_a_tool(prompt) and "choice" in said.lower():
                self._request = replace(self._request, names_tool=False)
                return await self._negotiate(prompt)
            if self._request.echoes and _ABOUT_ECHO.search(said):
                self._request = replace(self._request, echoes=False)
                return await self._negotiate(prompt)
            if attempt.status == "rejected" or _ABOUT_TOOLS.search(said):
                raise self._rejection(attempt)
        if attempt.status == "too_long":
            raise self._rejection(attempt)
        if attempt.status in TRANSIENT:
            cause = f"keeps failing on a short test conversation ({attempt.status}). Check it"
            raise Stop(cause).error(self._request.spec, said=attempt.said)
        return attempt

    async def _force(self, prompt: Prompt) -> Attempt:
        attempt = await self._negotiate(prompt)
        # llama-server takes a tool's name for `auto` in silence, so a call from it may be chance.
        is_ignored = _ignores_choice(attempt.reply) or _LLAMA_SERVER in (attempt.body or {})
        if is_ignored and self._request.names_tool and _names_a_tool(prompt):
            self._request = replace(self._request, names_tool=False)
            attempt = await self._negotiate(prompt)
        if _ignores_choice(attempt.reply):
            log.warning("A test prompt drew no such call, so the service may ignore the task's tool_choice.")
        return attempt

    def _check_tools_shown(self, plain: Attempt, offered: Attempt) -> None:
        """A chat template that knows no tools drops them in silence, which shows in the count of tokens."""
        tokens = offered.reply.input_tokens
        if not tokens or tokens != plain.reply.input_tokens or offered.reply.tool_calls:
            return
        sign = "a test prompt has as many tokens with them as without"
        if offered.body.keys() & {_LLAMA_SERVER, _VLLM}:
            raise InputError(
                f"The service at {self._endpoint} does not show the model the task's tools: {sign}. "
                f"No case was sent. {_SERVE_TOOLS}"
            )
        log.warning("The service may not show the model the task's tools: %s.", sign)

    def _rejection(self, attempt: Attempt) -> InputError:
        prompt = attempt.reply.prompt
        if attempt.status == "too_long":
            fix = "Lower max_tokens, or give the server a longer context."
        elif prompt.tool_choice != "auto":
            fix = "If it cannot force a call, leave `tool_choice` out of the task."
        elif prompt.tools:
            fix = f"Check the task's `tools`, and that this model takes tools. {_SERVE_TOOLS}"
        else:
            fix = "Check that this model takes several turns."
        return InputError(
            f"The service at {self._endpoint} rejects a short test conversation "
            f"(HTTP {attempt.code}: {attempt.said!r}). No case was sent. {fix}"
        )


def _names_a_tool(prompt: Prompt) -> bool:
    return prompt.tool_choice not in ("auto", "required")


def _ignores_choice(reply: Reply) -> bool:
    names = {call.name for call in reply.tool_calls}
    if _names_a_tool(reply.prompt):
        names &= {reply.prompt.tool_choice}
    return not names and not reply.cut_off


def _continued(reply: Reply) -> tuple[Message, ...]:
    """The prompt and its reply, and then a result for each call, or else another turn."""
    calls = tuple(
        replace(call, id=call.id or f"probe{number:04}") for number, call in enumerate(reply.tool_calls)
    )
    following = [Message("tool", "{}", tool_call_id=call.id) for call in calls]
    said = replace(reply.message, tool_calls=calls)
    return *reply.prompt.messages, said, *(following or [Message("user", "Are you sure?")])
