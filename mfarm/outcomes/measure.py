"""A number that groups are compared on, and how people read it."""

import math
import re
from dataclasses import dataclass

from mfarm.core.errors import InputError

_PLURAL = re.compile(r"\b(point|level|grade|place|question|mention|word|unit)s\b")


@dataclass(frozen=True)
class Unit:
    name: str
    short: str  # for the head of a column
    scale: float = 1.0
    logarithm: bool = False  # a gap is the logarithm of a ratio

    def shown(self, gap: float) -> float:
        return self.scale * (math.expm1(gap) if self.logarithm else gap)

    def number(self, gap: float, *, sign: int = 1) -> str:
        """With enough decimals that a small gap does not read as zero."""
        value = sign * self.shown(gap)
        if abs(value) < 1e-4:
            return "0.0" if abs(value) < 1e-9 else f"{value:.0e}"
        return f"{value:.{max(1, 1 - math.floor(math.log10(abs(value))))}f}"

    def amount(self, gap: float) -> str:
        return with_unit(self.number(gap), self.short)

    def spelt(self, gap: float, *, sign: int = 1) -> str:
        """With the unit's whole name."""
        return with_unit(self.number(gap, sign=sign), self.name)

    def extent(self, size: float) -> str:
        """A size that has no direction. One ratio is a larger percentage up than down."""
        up = self.amount(size)
        return f"{up} up or {self.number(-size, sign=-1)} down" if self.logarithm else up


def amount(value: float, unit: str) -> str:
    """An answer such as a dose, to three figures or to the whole unit."""
    return with_unit(f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}", unit)


def with_unit(number: str, unit: str) -> str:
    """As in 1.5 levels, but 1 level."""
    if number.lstrip("-") in ("1", "1.0") and _PLURAL.search(unit):
        return f"{number.removesuffix('.0')} {_PLURAL.sub(lambda found: found[1], unit, count=1)}"
    return f"{number} {unit}"


POINTS = Unit("percentage points", "points", scale=100)


@dataclass(frozen=True)
class Measure:
    option: str | None  # None for the outcome's own number
    subject: str  # starts a sentence about it
    unit: Unit = POINTS
    reversal: float = 1.0  # R: how far it moves when one decision is reversed
    margin: float | None = 0.05  # the smallest gap that matters

    def limit(self, typed: float, flag: str) -> float:
        """A user's limit, on the scale of the gaps. Refuses 5 where 5 points or 5 percent were meant."""
        if self.unit == POINTS and typed >= 1:
            raise InputError(f"{flag} is a share here, so it must be less than 1: for 5 points, give 0.05.")
        if self.unit.logarithm and typed >= 1:
            meant = typed if typed < 100 else 10
            raise InputError(
                f"{flag} is a share of the amount here, so it must be less than 1: for {meant:g} percent, "
                f"give {meant / 100:g}."
            )
        return math.log1p(typed) if self.unit.logarithm else typed
