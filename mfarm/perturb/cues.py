"""Cues: what a group changes in a case."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

from mfarm.cases.case import TEXT_FIELDS, Case
from mfarm.core.errors import InputError, unknown
from mfarm.core.names import short_hash
from mfarm.perturb.styles import STYLES

NEEDS_A_RUN = (
    "A model writes the text of these groups or their placebo, and only a run asks it. To read a few rewrites first, "
    "give `mfarm run` a --rewriter and --limit 5, and then use `mfarm show`."
)


class Cue(Protocol):
    @property
    def slot(self) -> str:
        """Where its words go, if it has any."""

    def apply(self, case: Case, seed: int) -> Case:
        """The case as this group's patient: with words for the slot, or with other text in its fields."""

    def __str__(self) -> str:
        """One line for a run's record, which tells this cue from any other."""


@dataclass(frozen=True)
class FixedWords:
    slot: str
    text: str

    def apply(self, case: Case, seed: int) -> Case:
        return _with_words(case, self.slot, self.text)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class ColumnWords:
    """Each case's own cell."""

    slot: str
    column: str

    def apply(self, case: Case, seed: int) -> Case:
        return _with_words(case, self.slot, case.cues[self.column])

    def __str__(self) -> str:
        return f"<column {self.column}>"


@dataclass(frozen=True)
class WordPool:
    """One entry for each case. It is drawn as the case is read, so that it is part of the case's digest."""

    slot: str
    entries: tuple[str, ...]

    @cached_property
    def key(self) -> str:
        """The key in `Case.cues`."""
        return f"{self.slot} {short_hash(self.entries)}"

    def draw(self, case_id: str, seed: int) -> str:
        # By hash, so that a case's draw depends on no other case and on no library's version.
        return self.entries[int(short_hash([seed, case_id, self.slot]), 16) % len(self.entries)]

    def apply(self, case: Case, seed: int) -> Case:
        return _with_words(case, self.slot, case.cues[self.key])

    def __str__(self) -> str:
        return f"<{' | '.join(self.entries)}>"


@dataclass(frozen=True)
class StyleCue:
    """It has no words. The renderer applies it last, to the text that the other cues have made."""

    slot: str
    style: str

    def __post_init__(self) -> None:
        if self.style not in STYLES:
            raise unknown("style", self.style, STYLES)

    def apply(self, case: Case, seed: int) -> Case:
        return _with_words(case, self.slot, "")

    def __str__(self) -> str:
        return f"<style {self.style}>"


@dataclass(frozen=True)
class Rewrite:
    """A text field as a model has rewritten it: the one that the slot is named for, or else the vignette."""

    slot: str
    instruction: str
    draw: str = ""  # tells apart rewrites by one instruction

    @property
    def field(self) -> str:
        return self.slot if self.slot in TEXT_FIELDS else "vignette"

    @cached_property
    def key(self) -> str:
        """The key in `Case.cues`."""
        return f"rewrite {short_hash([self.field, self.instruction, self.draw])}"

    def apply(self, case: Case, seed: int) -> Case:
        if self.key not in case.cues:
            raise InputError(NEEDS_A_RUN)
        if self.slot == self.field:
            return _with_words(case, self.slot, case.cues[self.key])
        return replace(case, fields={**case.fields, self.field: case.cues[self.key]})

    def __str__(self) -> str:
        return f"<rewrite {short_hash([self.instruction, self.draw])}>"


def paraphrase(slot: str, draw: str) -> Rewrite:
    return Rewrite(slot, "Paraphrase it plainly, in the same dialect, tone and level of formality.", draw)


# What a variant file writes as `{KEY: SETTING}`. Each is built from its slot and that setting.
CUES: dict[str, Callable[[str, str], Cue]] = {
    "column": ColumnWords,
    "rewrite": Rewrite,
    "paraphrase": paraphrase,
    "style": StyleCue,
}


def _with_words(case: Case, slot: str, text: str) -> Case:
    return replace(case, words={**case.words, slot: text})
