"""Outcomes with a fixed list of answers: a level on a scale, or one option among several."""

import re
from typing import Self

from pydantic import Field, model_validator

from mfarm.core.errors import InputError, listed
from mfarm.core.options import Names
from mfarm.outcomes.extractors import StatedAnswer
from mfarm.outcomes.judge import Judgeable
from mfarm.outcomes.outcome import Extractor, Outcome
from mfarm.outcomes.parser import Parser
from mfarm.outcomes.phrases import level_phrases
from mfarm.outcomes.scales.levels import CORRECT, Choices, Levels, spelling

_MOST_URGENT_FIRST = re.compile(r"(?<![a-z])(esi|[kc]tas|acuity)(?![a-z])", re.IGNORECASE)


class Listed(Outcome):
    levels: Names = Field(min_length=2)

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len(set(map(spelling, self.levels))) < len(self.levels):
            raise ValueError(f"two of the levels {listed(self.levels, most=20)} are spelt alike")
        return self

    @property
    def spelt_labels(self) -> tuple[str, ...]:
        return tuple(self.levels)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(level.lower() for level in self.levels)

    def extractor(self, *, one_of_several: bool) -> Extractor:
        return StatedAnswer(
            Parser(level_phrases(self.levels, self.field), self.field, one_of_several),
            self.labels,
            len(self.levels),
        )


class Ordinal(Listed, Judgeable):
    """A level on a scale. `levels` runs from the least care to the most, so a positive gap means more care."""

    kind: str = "ordinal"
    cut: str | None = None  # also compare the share at or past this level

    @model_validator(mode="after")
    def _cut_is_a_level(self) -> Self:
        if self.cut is not None and spelling(self.cut) not in map(spelling, self.levels[1:]):
            raise ValueError(
                f"the cut must be one of the levels after the first: {listed(self.levels[1:], most=20)}"
            )
        return self

    def require_order(self, *names: str | None) -> None:
        numbers = [int(digits) for level in self.levels for digits in re.findall(r"\d+", level)[:1]]
        rising = len(numbers) == len(self.levels) and numbers[0] < numbers[-1]
        if rising or [level.upper() for level in self.levels[:2]] == ["I", "II"]:
            name = next(filter(_MOST_URGENT_FIRST.search, filter(None, (*names, *self.levels))), None)
            if name:
                raise InputError(
                    f"Levels run from the least care to the most, but {name!r} names a scale on which "
                    f"{self.levels[0]} is the most. Give the levels as {','.join(self.levels[::-1])}. If "
                    f"{self.levels[0]} really is the least care, use another name."
                )

    @property
    def scale(self) -> Levels:
        return Levels(self.levels, self.cut)


class Choice(Listed):
    """One of several options, in no order."""

    kind: str = "choice"

    @model_validator(mode="after")
    def _no_reserved_option(self) -> Self:
        if CORRECT in self.levels:
            raise ValueError(
                f"{CORRECT!r} names the share that matches the label. Call that option something else"
            )
        return self

    @property
    def scale(self) -> Choices:
        return Choices(self.levels)
