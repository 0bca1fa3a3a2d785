"""What a run has used, and whether it may go on."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from mfarm.backends.protocol import Abilities, Groups, Prices, Reply
from mfarm.core.errors import BlockedRunError, InputError
from mfarm.core.names import ASKED_AGAIN
from mfarm.core.prompt import Prompt

# Clinical text runs to more tokens than prose, and a chat template adds some of its own.
_CHARACTERS_PER_TOKEN = 3.5
TEMPLATE_TOKENS = 12
_CACHE_WRITE_SHARE = 1.25  # of the input price, as OpenAI and Anthropic charge
_LEAST_CACHED_TOKENS = 1024  # a shorter prompt is not cached


@dataclass
class Usage:
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    estimated_requests: int = 0  # those whose tokens the service did not report
    cost: float | None = None


def estimate_tokens(prompt: Prompt) -> int:
    return TEMPLATE_TOKENS + tokens_in(sent_texts(prompt))


def tokens_in(texts: Iterable[str]) -> int:
    return math.ceil(sum(map(len, texts)) / _CHARACTERS_PER_TOKEN)


def sent_texts(prompt: Prompt) -> list[str]:
    calls = [call for message in prompt.messages for call in message.tool_calls]
    declared = [tool.to_chat() for tool in prompt.tools] + [call.to_chat() for call in calls]
    return [*(message.content for message in prompt.messages), *map(json.dumps, declared)]


def money(amount: float, currency: str | None) -> str:
    return f"{amount:,.{2 if amount >= 1 else 4}f} {currency or 'in the currency of its prices'}"


def price(
    prices: Prices | None,
    input_tokens: float,
    output_tokens: float,
    *,
    cached: float = 0,
    cache_write: float = 0,
) -> float | None:
    """`cached` and `cache_write` are the parts of the input that were read from a cache, and written to it."""
    if prices is None:
        return None
    read_price = prices.input if prices.cached_input is None else prices.cached_input
    write_price = _CACHE_WRITE_SHARE * prices.input if prices.cache_write is None else prices.cache_write
    plain = max(0, input_tokens - cached - cache_write)
    input_cost = plain * prices.input + cached * read_price + cache_write * write_price
    return (input_cost + output_tokens * prices.output) / 1e6


def check_cost_limit(model: Abilities, limit: float | None, *, flag: str = "--max-cost") -> None:
    if limit is not None and model.prices is None:
        raise InputError(
            f"{flag} needs the model's prices. Give it an alias with "
            "`prices: {input: X, output: Y, currency: USD}`, per million tokens, in a file for --models-file."
        )


class Meter:
    """Adds up a folder's usage, and holds back any request that could take it past the limit."""

    def __init__(
        self, model: Abilities, usage: Usage, *, limit: float | None, flag: str = "--max-cost"
    ) -> None:
        self.usage = usage
        self._flag = flag
        self._model = model
        self._limit = math.inf if limit is None else limit
        self._in_flight: dict[Prompt, float] = {}
        self._reserved = 0.0
        self._underestimate = 1.0  # the worst ratio so far of billed to estimated input tokens
        self._longest = model.max_output_tokens  # a service may bill more than it was asked to write

    def record(self, replies: Iterable[Reply], share: float = 1.0) -> None:
        """`share` is the part of the full price that these replies cost."""
        if not self._model.metered:
            return
        for reply in replies:
            self._reserved -= self._in_flight.pop(reply.prompt, 0.0)
            for _ in range(reply.timeouts):  # the service may have finished it, so it counts at its longest
                self._add(Reply(reply.prompt), share)
            if reply.status not in ASKED_AGAIN or reply.input_tokens is not None:
                self._add(reply, share)

    def reserve(self, prompt: Prompt, share: float = 1.0) -> bool:
        """Set aside the most that its reply can cost, if the limit leaves that much."""
        cost = share * self._worst_cost(prompt)
        if cost > self._left():
            return False
        self._in_flight[prompt] = cost
        self._reserved += cost
        return True

    def release(self, prompts: Iterable[Prompt]) -> None:
        """Free what was set aside for requests that never ran."""
        self._reserved -= sum(self._in_flight.pop(prompt, 0.0) for prompt in prompts)

    def rounds(self, groups: Groups) -> Iterator[Groups]:
        """Cut `groups` wherever the budget is all reserved. Once a round is answered, the rest is free again."""
        if self._limit == math.inf:
            yield groups
            return
        remaining = iter(groups)
        held = list(next(remaining, ()))
        while held:
            if self._worst_cost(held[0]) > self._left():
                raise self.exhausted()
            yield self._affordable(held, remaining)

    def has_room(self) -> bool:
        return self._left() > self._worst_cost(Prompt.of("", ""))

    def exhausted(self) -> BlockedRunError:
        return BlockedRunError(
            f"Stopped at {self._flag} {self._limit:g}, "
            f"with {money(self.usage.cost or 0, self._model.currency)} spent in this folder. "
            "Raise the limit to go on."
        )

    def _add(self, reply: Reply, share: float) -> None:
        estimate = estimate_tokens(reply.prompt)
        read = estimate if reply.input_tokens is None else reply.input_tokens
        written = self._model.max_output_tokens if reply.output_tokens is None else reply.output_tokens
        self._underestimate = max(self._underestimate, read / estimate)
        self._longest = max(self._longest, written)
        self.usage.requests += 1
        self.usage.input_tokens += read
        self.usage.output_tokens += written
        if reply.input_tokens is None or reply.output_tokens is None:
            self.usage.estimated_requests += 1
        prices = self._model.prices
        cost = price(prices, read, written, cached=reply.cached_tokens, cache_write=reply.cache_write_tokens)
        if cost is not None:
            self.usage.cost = (self.usage.cost or 0.0) + share * cost

    def _affordable(
        self, held: list[Prompt], remaining: Iterator[Sequence[Prompt]]
    ) -> Iterator[list[Prompt]]:
        """Yields from `held`, refilling it from `remaining`, and leaves in it what it cannot pay for."""
        while held:
            taken = []
            while held and self.reserve(held[0]):
                taken.append(held.pop(0))
            if taken:
                yield taken
            if held:
                return
            held.extend(next(remaining, ()))

    def _left(self) -> float:
        return self._limit - (self.usage.cost or 0.0) - self._reserved

    def _worst_cost(self, prompt: Prompt) -> float:
        read = estimate_tokens(prompt) * self._underestimate
        cost = price(self._model.prices, read, self._longest) or 0.0
        if read < _LEAST_CACHED_TOKENS:
            return cost
        return max(cost, price(self._model.prices, read, self._longest, cache_write=read) or 0.0)
