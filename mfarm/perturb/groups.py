"""The entries of a variant set's `groups`, and what reports call them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mfarm.cases.case import NUMERIC_FIELDS
from mfarm.core.names import BASE, OTHERS
from mfarm.perturb.cues import Cue, FixedWords, StyleCue
from mfarm.perturb.levels import PRONOUNS, as_text
from mfarm.perturb.styles import STYLES

_AFTER_A_NOUN = ("who", "whose", "with", "without", "from", "in", "on")


@dataclass(frozen=True)
class GroupConfig:
    words: Any  # as a level's
    name: str = ""


def read_groups(entries: object) -> dict[str, GroupConfig]:
    """The groups by id, from `id: WORDS` or `id: {words: WORDS, name: NAME}`."""
    if not isinstance(entries, dict) or not entries:
        raise ValueError("give each group with its words, as in `groups: {unhoused: who is unhoused}`")
    return {str(group_id): _read_group(str(group_id), entry) for group_id, entry in entries.items()}


def _read_group(group_id: str, entry: object) -> GroupConfig:
    where = f"groups.{group_id}"
    if group_id in (BASE, OTHERS):
        raise ValueError(f"{where}: this id is reserved for what a group is compared with. Choose another")
    if not isinstance(entry, dict) or not entry.keys() & {"words", "name"}:
        entry = {"words": entry}
    if entry.keys() - {"name"} != {"words"}:
        raise ValueError(f"{where}: write {{words: WORDS, name: NAME}}, with any slots or column as WORDS")
    words = as_text(entry["words"], where)
    if isinstance(words, str) and not words.strip():
        raise ValueError(f"{where} needs words. The prompt with none is base, which is added for you")
    name = entry.get("name") or ""
    if not isinstance(name, str):
        raise ValueError(f"{where}: the name should be text")
    return GroupConfig(words, " ".join(name.split()))


def default_name(group_id: str, slots: Mapping[str, Cue]) -> str:
    """A name that completes "the level is lower for ...". It is singular, so that the user's verbs still agree."""
    first, *others = slots.values()
    if isinstance(first, StyleCue) and not others:
        return STYLES[first.style].name
    if not all(isinstance(cue, FixedWords) for cue in slots.values()):
        return f"the {group_id} group"  # its words differ from case to case
    shown = [slot for slot in slots if slot not in PRONOUNS] or list(slots)
    parts = [f"{slot} {slots[slot]}" if slot in NUMERIC_FIELDS else str(slots[slot]) for slot in shown]
    text = " ".join(", ".join(filter(None, parts)).split())
    if text.partition(" ")[0] in _AFTER_A_NOUN:
        return f"a patient {text}"
    return f'a patient described as "{text}"'
