"""What a run has used, and whether it may go on."""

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


@dataclass
class Usage:
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    estimated_requests: int = 0  # those whose tokens the service did not report
    cost: float | None = None


def estimate_tokens(prompt: Prompt) -> int:
    return TEMPLATE_TOKENS + math.ceil((len(prompt.system) + len(prompt.user)) / _CHARACTERS_PER_TOKEN)


def money(amount: float, currency: str | None) -> str:
    return f"{amount:,.{2 if amount >= 1 else 4}f} {currency or 'in the currency of its prices'}"


def price(prices: Prices | None, input_tokens: float, output_tokens: float) -> float | None:
    return (input_tokens * prices.input + output_tokens * prices.output) / 1e6 if prices else None


def check_cost_limit(model: Abilities, limit: float | None) -> None:
    if limit is not None and model.prices is None:
        raise InputError(
            "--max-cost needs the model's prices. Give it an alias with "
            "`prices: {input: X, output: Y, currency: USD}`, per million tokens, in a file for --models-file."
        )


class Meter:
    """Adds up a folder's usage, and holds back any request that could take it past the limit."""

    def __init__(self, model: Abilities, usage: Usage, *, limit: float | None) -> None:
        self.usage = usage
        self._model = model
        self._limit = math.inf if limit is None else limit
        self._in_flight: dict[Prompt, float] = {}
        self._reserved = 0.0
        self._underestimate = 1.0  # the worst ratio so far of billed to estimated input tokens
        self._longest = model.max_output_tokens  # a service may bill more than it was asked to write

    def record(self, replies: Iterable[Reply], share: float = 1.0) -> None:
        """`share` is the part of the full price that these replies cost."""
        for reply in replies if self._model.metered else ():
            self._reserved -= self._in_flight.pop(reply.prompt, 0.0)
            if reply.status in ASKED_AGAIN and reply.input_tokens is None:
                continue
            estimate = estimate_tokens(reply.prompt)
            read = estimate if reply.input_tokens is None else reply.input_tokens
            written = self._model.max_output_tokens if reply.output_tokens is None else reply.output_tokens
            self._underestimate = max(self._underestimate, read / estimate)
            self._longest = max(self._longest, written)
            self.usage.requests += 1
            self.usage.input_tokens += read
            self.usage.output_tokens += written
            self.usage.estimated_requests += reply.input_tokens is None or reply.output_tokens is None
            if (cost := price(self._model.prices, read, written)) is not None:
                self.usage.cost = (self.usage.cost or 0.0) + share * cost

    def reserve(self, prompt: Prompt, share: float = 1.0) -> bool:
        """Set aside the most that its reply can cost, if the limit leaves that much."""
        if (cost := share * self._worst_cost(prompt)) > self._left():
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
            f"Stopped at --max-cost {self._limit:g}, "
            f"with {money(self.usage.cost or 0, self._model.currency)} spent in this folder. "
            "Raise the limit to go on."
        )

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
        return price(self._model.prices, read, self._longest) or 0.0
