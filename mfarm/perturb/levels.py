"""Reading a level of a variant file: its slots, and the cue in each."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from mfarm.cases.case import RECORD_COLUMNS
from mfarm.core.errors import listed
from mfarm.perturb.cues import CUES, Cue, FixedWords, WordPool

# What stands for a pronoun that the variant does not set.
PRONOUNS = {
    "subject": "the patient",
    "subjective": "the patient",
    "object": "the patient",
    "possessive": "the patient's",
}


def cue_key(value: Any) -> str | None:
    """The key by which a level or a slot names one of `CUES`, if it does."""
    if not isinstance(value, dict):
        return None
    return next((key for key in CUES if key in value), None)


def as_text(value: Any, where: str) -> Any:
    """A level as its file gives it, with numbers as text, and with each part checked."""
    key = cue_key(value)
    if key is not None:
        if len(value) > 1:
            raise ValueError(f"{where}: `{key}` stands alone, with no other key beside it")
        if not isinstance(value[key], str):
            raise ValueError(f"{where}: `{key}` takes one text. For several, give each its own group or axis")
        if value[key] in RECORD_COLUMNS:
            raise ValueError(f"{where}: `{key}` names a {key} other than {listed(RECORD_COLUMNS)}")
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
    if isinstance(level, dict) and cue_key(level) is None:
        for slot in level:
            if meant := get_close_matches(slot.lower(), CUES, cutoff=0.8):
                raise ValueError(f"{slot!r} would be a slot for plain words. Did you mean `{meant[0]}`?")
        return level
    return {axis: level} if level else {}


def cue_of(slot: str, value: Any, place: Mapping[str, str], axes: Mapping[str, Any]) -> Cue:
    """One slot's cue for the group at `place` (axis → level), where it may depend on another axis."""
    if slot == "vignette" and value and not isinstance(value, dict):
        raise ValueError("fixed words would replace every case's text. Write `vignette: {column: NAME}`")
    if isinstance(value, str):
        return FixedWords(slot, value)
    if isinstance(value, list):
        return WordPool(slot, tuple(value))
    key = cue_key(value)
    if key is not None:
        return CUES[key](slot, value[key])
    deciding = [axis for axis, levels in axes.items() if levels.keys() == value.keys()]
    if len(deciding) != 1:
        raise ValueError(
            f"the slot {slot!r} has the keys {listed(value)}: give `column`, or the levels of exactly one axis"
        )
    return cue_of(slot, value[place[deciding[0]]], place, axes)
