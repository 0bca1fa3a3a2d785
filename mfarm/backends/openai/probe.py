"""Finding out, with made-up prompts, what an endpoint accepts and whether its answers are usable."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import partial

from mfarm.backends.message import misplaced_answer
from mfarm.backends.openai.attempt import OVERSIZED, Attempt, Stop
from mfarm.backends.openai.conversation_probe import ConversationProbe
from mfarm.backends.openai.ignored import check_reasoning_effort, check_response_format
from mfarm.backends.openai.request import Request
from mfarm.backends.openai.sender import ATTEMPTS, Sender
from mfarm.backends.protocol import NoProbabilitiesError, Reply
from mfarm.core.errors import InputError
from mfarm.core.names import ASKED_AGAIN, TRANSIENT
from mfarm.core.prompt import Prompt

_SYSTEM = "Reply with one word."
# Each leaves more room for doubt than the last, in case the model is too sure to show probabilities.
PROBES = (
    Prompt.of(_SYSTEM, "Is a walk more pleasant in spring than in autumn? Answer Yes or No."),
    Prompt.of(_SYSTEM, "I have tossed a coin. Guess: did it land heads up? Answer Yes or No."),
    Prompt.of(_SYSTEM, "Pick any noun at random."),
)
_JSON_SYSTEM = "Reply in JSON, as briefly as you can."  # OpenAI refuses a JSON format without the word
_THOUGHT = re.compile(r"\s*[<\[◁][|\w:]*(think|thought|reason|channel|unused)", re.IGNORECASE)
_REFUSALS = ("rejected", "server_error")  # some servers answer a request that they cannot take with a 500
_SERVER_ERRORS = 3  # in a row, before the request is suspected
_SAME_LOGPROB = 0.25
_NO_LOGPROBS = "gives no log-probabilities"
_REASONS = "reasons before it answers, so its first token says nothing"
_BARE = "gives only log-probabilities of 0.0 and -9999, which are not usable as probabilities"


class Probe:
    def __init__(self, sender: Sender, request: Request) -> None:
        self._sender, self._spec, self._request = sender, request.spec, request
        self.billed: list[Reply] = []
        self._usable = Attempt(Reply(PROBES[0]))
        self._ran_out = False  # a reply ended before its first visible token

    @property
    def answered(self) -> Prompt:
        return self._usable.reply.prompt

    async def run(self, opening: Prompt | None) -> Request:
        """With the `opening` of a conversation, that is tried too."""
        request = await self._find_request()
        if opening:
            ask = partial(self._ask, server_errors=_SERVER_ERRORS)
            return await ConversationProbe(ask, request).run(self._usable, opening)
        return request

    async def _find_request(self) -> Request:
        preferred = self._request
        try:
            return await self._find_usable()
        except NoProbabilitiesError:
            for request in preferred.last_resorts():
                if request.token_limit > preferred.token_limit and not self._ran_out:
                    continue
                self._request = request
                with suppress(InputError):  # the first error is the one that says what to do
                    return await self._find_usable()
            raise

    async def _find_usable(self) -> Request:
        flaws = []
        for probe in PROBES:
            prompt = (
                Prompt.of(_JSON_SYSTEM, probe.user, probe.repeat) if self._spec.response_format else probe
            )
            attempt = await self._negotiate(prompt)
            flaw = self._flaw(attempt)
            if flaw is None:
                if not _THOUGHT.match(attempt.reply.text or ""):  # a thought in the text is no JSON
                    check_response_format(self._spec, attempt.reply)
                    check_reasoning_effort(self._spec, attempt.body)
                self._usable = attempt
                return replace(await self._on_likeliest_path(attempt), rounds_to_sure=_BARE in flaws)
            flaws.append(flaw)
            self._ran_out |= attempt.status == "truncated"
        if self._spec.samples:
            raise InputError(f"{self._spec.model} {flaws[-1]}.")
        raise self._offer_samples(flaws[-1])

    async def _on_likeliest_path(self, drawn: Attempt) -> Request:
        """At temperature 0 the reply takes the path that tells most. That is used if it scales no probability."""
        request = self._request
        if not request.follows_path or "temperature" not in request.fields:
            return request
        greedy = replace(request, fields=request.fields | {"temperature": 0})
        attempt = await self._ask(drawn.reply.prompt, greedy, server_errors=_SERVER_ERRORS)
        if attempt.status in ASKED_AGAIN or self._flaw(attempt):
            return request
        at_one, at_zero = (
            sorted(value for _, value in request.steps(each.body["choices"][0])[0].listed)[-2]
            for each in (drawn, attempt)
        )
        return greedy if abs(at_one - at_zero) < _SAME_LOGPROB else request

    async def _negotiate(self, prompt: Prompt) -> Attempt:
        attempt = await self._ask(prompt, self._request, server_errors=_SERVER_ERRORS)
        while attempt.status in _REFUSALS:
            changed = await self._fall_back(prompt, attempt)
            if changed is None:
                break
            attempt = changed
        if attempt.status == "server_error":  # no fallback helps, so the server itself may be unwell
            attempt = await self._ask(prompt, self._request)
            if attempt.status == "rejected":
                return await self._negotiate(prompt)
        if attempt.status == "rejected" or (attempt.status == "server_error" and self._named(attempt)):
            raise self._refusal(attempt)
        if attempt.oversized:
            raise OVERSIZED.error(self._spec)
        if attempt.status in TRANSIENT:
            raise Stop(f"keeps failing on a short test prompt ({attempt.status}). Check it").error(self._spec)
        if attempt.status == "too_long":
            raise self._rejection(attempt, "Lower max_tokens, or give the server a longer context.")
        return attempt

    async def _fall_back(self, prompt: Prompt, refusal: Attempt) -> Attempt | None:
        """Keeps the first fallback that changes the reply, so that none is taken without need."""
        for request in self._named(refusal) or [request for _, request in self._request.fallbacks()]:
            attempt = await self._ask(prompt, request, server_errors=_SERVER_ERRORS)
            if attempt.status in _REFUSALS and _gist(attempt) == _gist(refusal):
                continue
            if refusal.status == "server_error":  # it may only have got well in the meantime
                again = await self._ask(prompt, self._request, server_errors=_SERVER_ERRORS)
                if again.status != "server_error":
                    return again
                if attempt.status == "server_error" and not self._named(refusal):
                    continue
            self._request = request
            return attempt
        return None

    def _refusal(self, refusal: Attempt) -> InputError:
        if _about_logprobs(refusal) and not self._spec.samples:
            return self._offer_samples("refuses to give log-probabilities")
        fix = "Check the model's name and its request_fields."
        if self._spec.production_fields:
            names = " and ".join(self._spec.production_fields)
            fix += f" The {names} that you set is never left out, so check that it takes that."
        if not self._spec.samples:
            fix += " If it has no log-probabilities, use --samples N (N times the cost)."
        return self._rejection(refusal, fix)

    def _named(self, refusal: Attempt) -> list[Request]:
        words = refusal.complaint.lower()
        return [request for pattern, request in self._request.fallbacks() if re.search(pattern, words)]

    async def _ask(self, prompt: Prompt, request: Request, *, server_errors: int = ATTEMPTS) -> Attempt:
        attempt = await self._sender.ask(prompt, request, server_errors=server_errors)
        if attempt.body is not None or attempt.reply.timeouts:
            self.billed.append(attempt.reply)
        if attempt.code == 403 and _about_logprobs(attempt) and not self._spec.samples:
            raise self._offer_samples("refuses to give log-probabilities")
        stop = attempt.stop or self._sender.stop
        if stop:
            raise stop.error(self._spec, said=attempt.said)
        return attempt

    def _flaw(self, attempt: Attempt) -> str | None:
        if attempt.status in ("refused", "filtered"):
            flaw = "refuses even a harmless test prompt"
            return f"{flaw}. Check the service's filter" if self._spec.samples else flaw
        if self._spec.samples:
            cut = f"used up {self._spec.max_tokens:,} tokens on a test prompt without an answer. Raise --max-tokens"
            # A made-up prompt may draw a long answer where a case would not, so any text at all will do.
            no_text = attempt.reply.cut_off and not (attempt.reply.text or "").strip()
            return cut if attempt.status == "truncated" or no_text else None
        if attempt.status == "truncated" or attempt.reply.reasoning_in:
            return _REASONS
        if attempt.reply.tool_calls:
            raise InputError(misplaced_answer(attempt.reply))
        steps = self._request.steps(attempt.body["choices"][0])
        if not steps:
            return _NO_LOGPROBS
        opening, _ = steps[0].likeliest
        if _THOUGHT.match(opening):
            return f"{_REASONS} (it starts with {opening[:50]!r})"
        if steps[0].is_bare:
            return _BARE
        return "gives the log-probability of only one token" if len(steps[0].listed) < 2 else None

    def _offer_samples(self, flaw: str) -> InputError:
        return NoProbabilitiesError(
            f"{self._spec.model} at {self._spec.endpoint} {flaw}. With --samples N, the answer is estimated from "
            "N written answers to each prompt instead. That multiplies the cost by N or more."
        )

    def _rejection(self, attempt: Attempt, fix: str) -> InputError:
        return InputError(
            f"The service at {self._spec.endpoint} rejects a short test prompt "
            f"(HTTP {attempt.code}: {attempt.said!r}). {fix}"
        )


def _gist(attempt: Attempt) -> str:
    """The status and the complaint without digits, since it may hold a request's id or the refused number."""
    return attempt.status + re.sub(r"\S*\d\S*", "", attempt.complaint)


def _about_logprobs(attempt: Attempt) -> bool:
    return bool(re.search(r"log[_ -]?prob", attempt.complaint, re.IGNORECASE))
