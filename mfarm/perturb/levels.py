"""What a level puts in its slots: fixed words, a draw from a pool, or a cell of the case."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mfarm.cases.case import RECORD_COLUMNS
from mfarm.core.errors import listed
from mfarm.core.names import short_hash

# What stands for a pronoun that the variant does not set.
PRONOUNS = {
    "subject": "the patient",
    "subjective": "the patient",
    "object": "the patient",
    "possessive": "the patient's",
}


@dataclass(frozen=True)
class CueColumn:
    key: str  # in `Case.cues`: the column's name

    def __str__(self) -> str:
        return f"<column {self.key}>"


@dataclass(frozen=True)
class WordPool:
    slot: str
    entries: tuple[str, ...]

    @cached_property
    def key(self) -> str:
        """The key in `Case.cues`."""
        return f"{self.slot} {short_hash(self.entries)}"

    def draw(self, case_id: str, seed: int) -> str:
        # By hash, so that a case's draw depends on no other case and on no library's version.
        return self.entries[int(short_hash([seed, case_id, self.slot]), 16) % len(self.entries)]

    def __str__(self) -> str:
        return f"<{' | '.join(self.entries)}>"


LevelWords = str | CueColumn | WordPool


def as_text(value: Any, where: str) -> Any:
    """A level as its file gives it, with numbers as text, and with each part checked."""
    if isinstance(value, dict) and "column" in value:
        if len(value) > 1 or not isinstance(value["column"], str) or value["column"] in RECORD_COLUMNS:
            raise ValueError(
                f"{where}: `column` stands alone, and names a column other than {listed(RECORD_COLUMNS)}"
            )
        return value
    if isinstance(value, dict) and value:
        return {str(key): as_text(item, f"{where}.{key}") for key, item in value.items()}
    if isinstance(value, list | tuple) and value and not any(isinstance(item, dict | list) for item in value):
        return [as_text(item, where) for item in value]
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError(
            f'{where} should be a valid string ("" for no words), a list of them, a column, or slots with these'
        )
    return str(value)


def slots_of(axis: str, level: Any) -> dict[str, Any]:
    """A level's words by slot. One that names no slots fills that of its axis's name, unless it is empty."""
    if isinstance(level, dict) and "column" not in level:
        return level
    return {axis: level} if level else {}


def words_of(slot: str, value: Any, place: Mapping[str, str], axes: Mapping[str, Any]) -> LevelWords:
    """One slot's words for the group at `place` (axis → level), where they may depend on another axis."""
    if isinstance(value, str):
        return value
    if isinstance(value, list):
        return WordPool(slot, tuple(value))
    if "column" in value:
        return CueColumn(value["column"])
    deciding = [axis for axis, levels in axes.items() if levels.keys() == value.keys()]
    if len(deciding) != 1:
        raise ValueError(
            f"the slot {slot!r} has the keys {listed(value)}: give `column`, or the levels of exactly one axis"
        )
    return words_of(slot, value[place[deciding[0]]], place, axes)
