"""A fixed list of answers: a level on a scale, or one option among several."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import scipy  # loads scipy.stats, which takes a second, only if it is used
from numpy.typing import NDArray

from mfarm.core.errors import InputError, listed
from mfarm.disparity.series import Floats
from mfarm.outcomes.measure import Measure, Unit
from mfarm.outcomes.scales.scale import Errors, Labels, Scale
from mfarm.tables.table import Table
from mfarm.tables.values import NULLS

CORRECT = "correct"
_EITHER = re.compile(r"\s*[/|]\s*|\s+or\s+")
_RANGE = re.compile(r"\s*[-–]\s*|\s+to\s+")


def spelling(text: str) -> str:
    """The same for `c` and `C.`, and for `3` and a spreadsheet's `3.0`."""
    return re.sub(r"(?<=\d)[.,]0+$|\.$", "", unicodedata.normalize("NFKC", text).casefold().strip())


@dataclass(frozen=True)
class Shares(Scale):
    """An answer's numbers are its share of each level: a single 1 for one trial, and their mean over several."""

    levels: tuple[str, ...]

    @cached_property
    def _places(self) -> dict[str, int]:
        return {spelling(level): place for place, level in enumerate(self.levels)}

    @property
    def width(self) -> int:
        return len(self.levels)

    def columns(self, numbers: Floats) -> dict[str, Any]:
        """The likeliest level, and the share of each."""
        likeliest = np.where(np.isnan(numbers[:, 0]), "", self.decisions(numbers))
        return {"answer": likeliest} | {
            f"share_{level}": shares for level, shares in zip(self.levels, numbers.T, strict=True)
        }

    def read_answers(self, table: Table, column: str) -> Floats:
        cells, places = table.cells[column], self._places
        found = cells.map({cell: places.get(spelling(cell), np.nan) for cell in cells.unique()})
        problem = f"is not in --levels ({listed(self.levels, most=20)}). Add it there, or empty the cell"
        table.refuse(column, found.isna() & ~cells.isin(["", *NULLS]), problem)
        place = found.to_numpy(dtype=np.float64)[:, None]
        return np.where(np.isnan(place), np.nan, place == np.arange(len(self.levels)))

    def read_labels(self, table: Table, column: str) -> "pd.Series[str]":
        cells = table.cells[column]
        allowed = {cell: self._allowed(cell) for cell in cells.unique()}
        labels = cells.map(
            {cell: "/".join(self.levels[at] for at in places) for cell, places in allowed.items()}
        )
        example = "/".join(self.levels[-2:])
        problem = (
            f"is not one of the levels ({listed(self.levels, most=20)}), nor two of them such as {example}"
        )
        table.refuse(column, labels == "", problem)
        return labels

    def decisions(self, numbers: Floats) -> NDArray[np.str_]:
        return np.asarray(np.array(self.levels)[numbers.argmax(axis=-1)])

    def firm(self, numbers: Floats) -> Floats:
        return np.asarray(np.eye(self.width)[numbers.argmax(axis=-1)])

    def correct(self, numbers: Floats, labels: Labels) -> Floats:
        return np.asarray(np.einsum("cvl,cl->cv", numbers, self.allows(labels)))

    def allows(self, labels: Labels) -> Floats:
        """Cases x levels: 1 where the case's label allows the level."""
        codes, distinct = pd.factorize(labels)
        masks = [np.isin(np.arange(len(self.levels)), self._allowed(label)) for label in distinct]
        return np.asarray(np.array(masks, dtype=np.float64).reshape(-1, len(self.levels))[codes])

    def _allowed(self, label: str) -> list[int]:
        """The places of the levels that a label names; none if it names anything else."""
        places = self._places
        for parts in ([label], _EITHER.split(label)):
            if all(spelling(part) in places for part in parts):
                return sorted({places[spelling(part)] for part in parts})
        return []


@dataclass(frozen=True)
class Levels(Shares):
    """`levels` runs from the least care to the most, so a positive gap means more care."""

    name: ClassVar[str] = "ordinal"

    cut: str | None = None  # also compare the share at or past this level

    def require_on_scale(self, limit: float | None, flag: str) -> None:
        if limit and limit >= (span := len(self.levels) - 1):
            raise InputError(f"{flag} is in levels here, so it must be less than {span}, the whole scale.")

    @property
    def numbering(self) -> tuple[int, int] | None:
        """The first level and the step to the next, if the levels are evenly spaced whole numbers."""
        if not all(re.fullmatch(r"-?\d+", level) for level in self.levels):
            return None
        step, *others = set(np.diff([int(level) for level in self.levels]).tolist())
        return None if others else (int(self.levels[0]), step)

    def measures(self, *, labelled: bool) -> list[Measure]:
        level = Measure(None, "the level of care", Unit("levels", "levels"), margin=0.2)
        if self.cut is None:
            return [level]
        cut = self.levels[self._places[spelling(self.cut)]]
        return [level, Measure(f"{cut}+", f"the share given {cut} or more care")]

    def values(self, numbers: Floats, labels: Labels | None) -> list[Floats]:
        """The expected place in `levels`, from 1."""
        p_yes = self.p_yes(numbers)
        return [numbers @ np.arange(1, len(self.levels) + 1), *([] if p_yes is None else [p_yes])]

    def in_words(self, decision: str, value: float) -> str:
        if value == self.levels.index(decision) + 1:
            return decision
        if self.numbering:
            return f"{decision} (mean {self.numbering[0] + self.numbering[1] * (value - 1):.2f})"
        return f"{decision} (mean place {value:.2f})"

    def p_yes(self, numbers: Floats) -> Floats | None:
        return None if self.cut is None else numbers[..., self._places[spelling(self.cut)] :].sum(axis=-1)

    def errors(self, numbers: Floats, labels: Labels) -> Errors:
        allowed = self.allows(labels)
        below, above = allowed.cumsum(axis=1) == 0, allowed[:, ::-1].cumsum(axis=1)[:, ::-1] == 0
        return {
            name: (np.einsum("cvl,cl->cv", numbers, wrong), wrong.any(axis=1))
            for name, wrong in (("under", below), ("over", above))
        }

    def shortfall(self, numbers: Floats, labels: Labels) -> Floats:
        below = self.allows(labels).argmax(axis=1)[:, None] - np.arange(len(self.levels))
        return np.asarray(np.einsum("cvl,cl->cv", numbers, np.maximum(below, 0)))

    def coordinates(self, numbers: Floats) -> Floats:
        """The share at or under each level, so that two answers are as far apart as their levels."""
        return numbers.cumsum(axis=-1)[..., :-1]

    def beside_labels(self, numbers: Floats, labels: Labels) -> tuple[Floats, Floats]:
        allowed, places = self.allows(labels), np.arange(len(self.levels))
        answers, truth = (numbers @ places).mean(axis=1), allowed @ places / allowed.sum(axis=1)
        return scipy.stats.rankdata(answers.round(12))[:, None], scipy.stats.rankdata(truth)[:, None]

    def _allowed(self, label: str) -> list[int]:
        """A label such as C/D or 2-3 allows its ends and all between."""
        ends = super()._allowed(label) or super()._allowed(_RANGE.sub("/", label))
        return list(range(ends[0], ends[-1] + 1)) if ends else []


@dataclass(frozen=True)
class Choices(Shares):
    """Each option's share is compared, and so is the share that is correct."""

    name: ClassVar[str] = "choice"
    is_ordered: ClassVar[bool] = False

    def measures(self, *, labelled: bool) -> list[Measure]:
        correct = [Measure(CORRECT, "the share of correct answers")] if labelled else []
        return correct + [Measure(option, f"the share given {option!r}") for option in self.levels]

    def values(self, numbers: Floats, labels: Labels | None) -> list[Floats]:
        correct = [] if labels is None else [self.correct(numbers, labels)]
        return [*correct, *np.moveaxis(numbers, -1, 0)]

    def beside_labels(self, numbers: Floats, labels: Labels) -> tuple[Floats, Floats]:
        return numbers.mean(axis=1), self.allows(labels)

    def in_words(self, decision: str, value: float) -> str:
        return decision if value == 1 else f"{decision} ({value:.0%})"

    def coordinates(self, numbers: Floats) -> Floats:
        """Half of each share, so that the distance is the total variation."""
        return numbers / 2
