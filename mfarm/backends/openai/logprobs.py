"""Each label's probability, from the likeliest tokens that a service lists along the one reply that it wrote."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, takewhile
from os.path import commonprefix
from typing import Any

from mfarm.backends.protocol import Reply, spelt_word
from mfarm.core.prompt import Prompt

NEGLIGIBLE = 0.01  # of the labels' probability together
_UNLISTED = -9999  # stands for "too small to report"
_ROUNDING = 1e-6
_END = "\0"  # for an empty token, which is how some servers list the end of the reply
# Far likelier to open a sentence ("I cannot") than to be the first letters of a label ("ICU").
_OPENERS = re.compile(r"i|a|an|as|be|do|for|he|in|it|no|not|on|she|so|the|to|we")


@dataclass(frozen=True)
class Step:
    """One place in the reply."""

    written: str | None
    listed: list[tuple[str, float]]  # the candidates, with their log-probabilities
    unlisted: float  # the most that another token can have

    @property
    def likeliest(self) -> tuple[str, float]:
        token, value = max(self.listed, key=lambda pair: pair[1])
        return token, math.exp(value)

    @property
    def is_bare(self) -> bool:
        """One token has it all: either a very sure model, or a service that hides its probabilities."""
        return all(value == 0 for _, value in self.listed)


def tokens_needed(labels: Sequence[str]) -> int:
    """Enough to get past the start that two labels share, even at a token for each byte."""
    if set(labels) == {"yes", "no"} or all(len(label.encode()) == 1 for label in labels):
        return 1
    return 3 + max(len(commonprefix(pair).encode()) for pair in combinations(labels, 2))  # noqa: RUF071


def read_steps(choice: dict[str, Any], *, asked: int) -> Iterator[Step]:
    """The reply's places, as far as they have usable log-probabilities. `asked` is the length of a full list."""
    content = (choice.get("logprobs") or {}).get("content") or []
    for place in takewhile(lambda place: place.get("top_logprobs"), content):
        top = [
            (each["token"], each["logprob"]) for each in place["top_logprobs"] if _is_known(each["logprob"])
        ]
        written, drawn = place.get("token"), place.get("logprob")
        least = min((value for _, value in top), default=0.0)
        # Some servers leave the written token out of the list. One drawn from beyond a full list is left out
        # here too, so that the numbers do not depend on the draw.
        is_left_out = (
            written is not None
            and _is_known(drawn)
            and (drawn >= least or len(place["top_logprobs"]) < asked)
            and not any(
                token == written or (value == drawn and spelt_word(token) == spelt_word(written))
                for token, value in top
            )
        )
        listed = [*top, (written, drawn)] if is_left_out else top
        if not listed or not all(value <= 1e-3 for _, value in listed):
            return
        rest = 1 - math.fsum(math.exp(value) for _, value in listed)
        yield Step(written, listed, min(math.exp(least), max(rest, _ROUNDING)))


def _is_known(logprob: float | None) -> bool:
    return logprob is not None and not logprob <= _UNLISTED


def read_labels(prompt: Prompt, steps: Sequence[Step], labels: Sequence[str]) -> Reply:
    """The labels' probabilities, or `ambiguous` if too much probability is unlisted or could belong to several."""
    first = steps[0]
    if tokens_needed(labels) == 1:
        words = [(spelt_word(token), value) for token, value in first.listed]
        found = [(word, value) for word, value in words if word in labels]
        missing = len(labels) - len({word for word, _ in found})
        mass = math.fsum(math.exp(value) for _, value in found)
        # Yes and no keep their released reading, in which the missing one counts as 0.
        if found and set(labels) != {"yes", "no"} and missing * first.unlisted > NEGLIGIBLE * mass:
            return Reply(prompt, "ambiguous", opening=first.likeliest)
        return Reply(prompt, logprobs=found, unlisted=first.unlisted, opening=first.likeliest)
    found, unassigned, unlisted = _follow(steps, labels)
    mass = math.fsum(math.exp(value) for _, value in found)
    if (found or unassigned) and unassigned + unlisted > NEGLIGIBLE * mass:
        return Reply(prompt, "ambiguous", opening=first.likeliest)
    return Reply(
        prompt,
        logprobs=found,
        unlisted=unassigned + unlisted,
        unassigned=unassigned > _ROUNDING,
        opening=first.likeliest,
    )


def _follow(steps: Sequence[Step], labels: Sequence[str]) -> tuple[list[tuple[str, float]], float, float]:
    """Log-probabilities by label; the probability that fits several; and the most that an unlisted one has."""
    found, unassigned, unlisted = [], 0.0, 0.0
    text, reach = "", 0.0  # the reply so far, and its log-probability
    for number, step in enumerate(steps, start=1):
        unlisted += math.exp(reach) * step.unlisted
        # After a whole label, the many ways to go on that are too rare to be listed still count for it.
        rest = 1 - math.fsum(math.exp(value) for _, value in step.listed)
        if spelt_word(text) in labels and rest > _ROUNDING:
            found.append((spelt_word(text), reach + math.log(rest)))
        starts = [_spelling(text + (token or _END)) for token, _ in step.listed]
        onward = None
        for (token, value), start in zip(step.listed, starts, strict=True):
            possible = _possible(start, labels)
            can_go_on = any(len(label) > len(start) for label in possible)
            sole = _sole_label(start, possible, starts)
            if token == step.written and can_go_on and number < len(steps) and not onward:
                onward = text + token, reach + value
            elif sole:
                found.append((sole, reach + value))
            elif possible or _splits_a_letter(start, labels):
                unassigned += math.exp(reach + value)
        if not onward:
            break
        text, reach = onward
    return found, unassigned, unlisted


def _spelling(text: str) -> str:
    """With any space at its end, which tells "1 " from the start of "10"."""
    return spelt_word(text + _END)[:-1]


def _possible(start: str, labels: Sequence[str]) -> list[str]:
    """The labels that a reply may yet spell, and the longest that it has spelt as whole words."""
    spelt = [label for label in labels if start.startswith(label) and not start[len(label) :][:1].isalnum()]
    begun = [label for label in labels if label.startswith(start) and label != start]
    return begun + sorted(spelt, key=len)[-1:]


def _sole_label(start: str, possible: Sequence[str], siblings: Sequence[str]) -> str | None:
    """The one label that a start stands for, when what follows it cannot be seen."""
    if start in possible and set(possible) <= set(siblings):
        return start  # a tokenizer that has "10" does not write it as "1" and "0"
    if len(possible) != 1 or (_OPENERS.fullmatch(start) and possible[0].split()[0] != start):
        return None
    return possible[0]


def _splits_a_letter(start: str, labels: Sequence[str]) -> bool:
    """Whether it ends in some bytes of a label's non-ASCII letter, which servers list in these ways."""
    before = start.replace("bytes:", "").replace("\\x", "\ufffd").partition("\ufffd")[0]
    return before != start and any(
        label.startswith(before) and not label[len(before) :][:1].isascii() for label in labels
    )
