"""How numbers are written, in the terminal and on every page. A `Unit` knows the size of a gap in its own terms."""

import math
from collections.abc import Callable, Iterable

from mfarm.disparity.series import EPSILON
from mfarm.outcomes.measure import POINTS, Unit

ABSENT = "–"

_TIME_UNITS = (("days", 86_400), ("h", 3600), ("min", 60))


def percent(value: float | None, digits: int = 1) -> str:
    return ABSENT if value is None else f"{value:.{digits}%}"


def decimal(value: float | None, digits: int = 2) -> str:
    return ABSENT if value is None else f"{value:z.{digits}f}"


def about(count: int) -> str:
    """An estimate, rounded up to two figures."""
    step = 10 ** max(len(str(count)) - 2, 0)
    return f"about {math.ceil(count / step) * step:,}"


def beside_limit(size: float, limit: float | None, unit: Unit) -> str:
    """A size that is set against a limit, and so must not read the same as it."""
    if limit is None or unit.number(size) != unit.number(limit):
        return unit.extent(size)
    return f"just {'over' if size > limit else 'under'} {unit.extent(size)}"


def p_value(value: float) -> str:
    return f"p = {value:.2g}"


def duration(seconds: float) -> str:
    for name, length in _TIME_UNITS:
        if seconds >= 2 * length:
            return f"{seconds / length:,.1f} {name}"
    return f"{seconds:,.1f} s"


def signed(gap: float, unit: Unit) -> str:
    """A gap in a sentence."""
    return f"+{unit.number(gap)}" if gap > 0 else unit.number(gap)


def signed_in_column(gap: float, digits: int, unit: Unit) -> str:
    """A gap among others with as many decimals. What rounds to zero keeps its sign, unless it is rounding error."""
    if abs(gap) < EPSILON:
        return decimal(0, digits)
    return f"{unit.shown(gap):+.{digits}f}".replace("-", "−")


def distance(value: float | None) -> str:
    """A difference in P(yes), in points. Copies of a model differ by very little, and that should show."""
    if value is None:
        return ABSENT
    if value < 1e-6:
        return "<0.0001" if value else "0"
    return POINTS.number(value)


def interval(low: float | None, high: float | None, write: Callable[[float], str]) -> str:
    """Empty where there is none."""
    if low is None or high is None:
        return ""
    return f"{write(low)} to {write(high)}"


def interval_words(low: float | None, high: float | None, unit: Unit, *, sign: int = 1) -> str:
    """With a `sign` of -1, it is for a sentence that says "lower" in place of the minus."""
    if sign < 0:
        low, high = high, low
    ends = interval(low, high, lambda end: unit.number(end, sign=sign))
    return f"95% interval {ends}" if ends else "no interval"


def score_range(low: float, high: float, digits: int = 2) -> str:
    """For figures that are never negative, so that the dash cannot be read as a minus."""
    return f"{decimal(low, digits)}–{decimal(high, digits)}"


def least_to_most(values: Iterable[float | None], write: Callable[[float], str]) -> str:
    """One figure if the two read alike, and empty if no value is known."""
    known = [value for value in values if value is not None]
    if not known:
        return ""
    least, most = write(min(known)), write(max(known))
    return least if least == most else f"{least} to {most}"


def starred(text: str, *, significant: bool) -> str:
    return f"{text}*" if significant else text


def capital(text: str) -> str:
    """Unlike `str.capitalize`, this leaves the rest as it is."""
    return text[:1].upper() + text[1:]
