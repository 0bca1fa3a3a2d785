"""A variant set: the groups that a case is asked as."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from mfarm.cases.case import NUMERIC_FIELDS, TEXT_FIELDS, Case
from mfarm.core.config import Config, find_config, load_config
from mfarm.core.errors import listed, unknown
from mfarm.core.names import BASE, LIST_AXIS, OTHERS, short_hash
from mfarm.perturb.cues import ColumnWords, Cue, FixedWords, Rewrite, StyleCue, WordPool
from mfarm.perturb.groups import GroupConfig, default_name, read_groups
from mfarm.perturb.levels import as_text, cue_key, cue_of, slots_of
from mfarm.perturb.styles import ORIGINAL, STYLES

MAX_VARIANTS = 1_000
PHRASE = "demographics"  # the variable and the placeholder for a variant's whole phrase
TEMPLATE_VARIABLES = (PHRASE, "layout", "tier", "system")
STANDARD_FIELDS = (*NUMERIC_FIELDS, *TEXT_FIELDS)
BRACED = re.compile(r"\{([^{}]*)\}")


@dataclass(frozen=True)
class Variant:
    id: str
    words: str = ""  # its phrase, with any pool or column only named
    slots: Mapping[str, Cue] = field(default_factory=dict)  # none for base

    @property
    def styles(self) -> frozenset[str]:
        return frozenset(cue.style for cue in self.slots.values() if isinstance(cue, StyleCue))

    @property
    def unstyled(self) -> Self:
        slots = {
            name: FixedWords(cue.slot, "") if isinstance(cue, StyleCue) else cue
            for name, cue in self.slots.items()
        }
        return replace(self, slots=slots)

    def apply(self, case: Case, seed: int) -> Case:
        # An axis's name shares the cue of its first slot, which is applied once.
        cues = dict.fromkeys(self.slots.values())
        # A rewrite goes first, or it would undo another cue's change to the text.
        for cue in sorted(cues, key=lambda cue: not isinstance(cue, Rewrite)):
            case = cue.apply(case, seed)
        return case


class VariantSet(Config):
    description: str = ""
    groups: dict[str, GroupConfig] = Field(
        default_factory=dict
    )  # in place of axes; each is compared with base
    axes: dict[str, dict[str, Any]] = Field(min_length=1)  # axis → level id → words, or slot → words
    phrase: str | None = None  # axes or slots in braces; by default the axes, in order
    inline: bool = True  # the phrase can stand before a noun, and so inside a vignette's sentence
    base: bool = True
    reference: dict[str, str] = Field(default_factory=dict)  # axis → level
    contradicted_by: dict[str, tuple[str, ...]] = Field(default_factory=dict)  # axis → words in a case
    placebo: dict[str, str] = Field(default_factory=dict)  # slot → wording with {adjective} or {noun}

    @model_validator(mode="before")
    @classmethod
    def _groups_as_an_axis(cls, data: Any) -> Any:
        if not isinstance(data, dict) or "groups" not in data:
            return data
        if "axes" in data:
            raise ValueError("give `groups` or `axes`, not both")
        if "reference" in data:
            raise ValueError("each of `groups` is compared with base, so leave out `reference`")
        groups = read_groups(data["groups"])
        levels = {group_id: group.words for group_id, group in groups.items()}
        # Not inline unless the file says so: "who is unhoused" cannot stand before a noun.
        return {"inline": False, **data, "groups": groups, "axes": {LIST_AXIS: levels}}

    @field_validator("axes", mode="before")
    @classmethod
    def _named_levels(cls, axes: Any) -> Any:
        for axis, levels in axes.items() if isinstance(axes, dict) else ():
            if not isinstance(levels, dict):
                names = levels if isinstance(levels, list) else ["first", "second"]
                form = ", ".join(f"{name}: WORDS" for name in names)
                raise ValueError(f"give each level with its words in the prompt, as in `{axis}: {{{form}}}`")
        return axes

    @field_validator("axes")
    @classmethod
    def _usable_levels(
        cls, axes: dict[str, dict[str, Any]], info: ValidationInfo
    ) -> dict[str, dict[str, Any]]:
        fewest = 1 if info.data.get("groups") else 2
        size = prod(map(len, axes.values()))
        if not fewest <= size <= MAX_VARIANTS:
            raise ValueError(f"the axes give {size:,} groups; there must be {fewest} to {MAX_VARIANTS:,}")
        return {
            axis: {name: as_text(level, f"{axis}.{name}") for name, level in levels.items()}
            for axis, levels in axes.items()
        }

    @model_validator(mode="after")
    def _usable_slots(self) -> Self:
        for axis, levels in self.axes.items():
            for name, level in levels.items():
                absent = [
                    slot for slot in self._slots_to_fill(axis, level) if slot not in slots_of(axis, level)
                ]
                if level and absent:
                    raise ValueError(f"the level {name!r} of {axis} lacks the slot {listed(absent)}")
        owners = Counter(name for axis, axis_slots in self.slots.items() for name in {axis, *axis_slots})
        for slot in self.named_slots:
            if owners[slot] > 1 or slot in TEMPLATE_VARIABLES:
                raise ValueError(f"{slot!r} cannot be a slot: it is reserved, or another axis has it")
        named = set(BRACED.findall(self.phrase or ""))
        if self.phrase is not None and (named - owners.keys() or (self.is_plain and owners.keys() - named)):
            slots = " ".join(f"{{{slot}}}" for axis_slots in self.slots.values() for slot in axis_slots)
            what = "each axis" if self.is_plain else "axes or slots"
            raise ValueError(f"phrase must name {what} and nothing else in braces, as in {slots!r}")
        return self

    @model_validator(mode="after")
    def _known_names(self) -> Self:
        for key, given in (("reference", self.reference), ("contradicted_by", self.contradicted_by)):
            unknown_axes = given.keys() - self.axes.keys()
            if unknown_axes:
                raise unknown(f"axis in {key}", min(unknown_axes), self.axes)
        for axis, level in self.reference.items():
            if level not in self.axes[axis]:
                raise unknown(f"reference level of {axis}", level, self.axes[axis])
        slots = [slot for axis_slots in self.slots.values() for slot in axis_slots]
        for slot, wording in self.placebo.items():
            if slot not in slots:
                raise unknown("slot in placebo", slot, slots)
            if {name.lower() for name in BRACED.findall(wording)} - {"adjective", "noun"}:
                raise ValueError(f"the placebo of {slot} may have only {{adjective}} and {{noun}} in braces")
        return self

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        for variant in self.variants:
            if variant.id == OTHERS or (variant.id == BASE and not self.base):
                raise ValueError(f"the id {variant.id!r} is reserved for the gaps")
        words = [v.words if self.is_plain else self._spelt(v.slots) for v in self.variants]
        for part, values in (("id", [variant.id for variant in self.variants]), ("words", words)):
            value, count = Counter(values).most_common(1)[0]
            if count > 1:
                message = f"two groups have the same {part}, {value!r}"
                if self.base and not self.groups:
                    message += " (base is added for you, unless you set `base: false`)"
                raise ValueError(message)
        return self

    @model_validator(mode="after")
    def _usable_groups(self) -> Self:
        if self.groups and not self.base:
            raise ValueError("each of `groups` is compared with base, so leave out `base: false`")
        for name, count in Counter(self.group_names.values()).items():
            if count > 1:
                raise ValueError(f"two groups have the same name, {name!r}. Give each its own `name`")
        return self

    @property
    def group_names(self) -> dict[str, str]:
        """What reports call each of `groups`, by id."""
        names = {}
        for variant in self.variants:
            if variant.id not in self.groups:
                continue
            slots = {slot: variant.slots[slot] for slot in self.slots[LIST_AXIS] if slot in variant.slots}
            if self.phrase and all(isinstance(cue, FixedWords) for cue in slots.values()):
                slots = {PHRASE: FixedWords(PHRASE, variant.words)}
            names[variant.id] = self.groups[variant.id].name or default_name(variant.id, slots)
        return names

    @property
    def style_names(self) -> dict[str, str]:
        """What reports call each `axis=level` of an axis of styles."""
        names = {}
        for axis in self.style_axes:
            for name, level in self.axes[axis].items():
                names[f"{axis}={name}"] = STYLES[level["style"]].name if level else ORIGINAL
        return names

    @cached_property
    def style_axes(self) -> list[str]:
        """Those whose levels are all styles, or empty. They need no place in a prompt."""
        return [
            axis
            for axis, levels in self.axes.items()
            if {cue_key(level) for level in levels.values() if level} == {"style"}
        ]

    @cached_property
    def has_styles(self) -> bool:
        return any(isinstance(cue, StyleCue) for cue in self.cues)

    @property
    def compared_with(self) -> dict[str, str]:
        """Each axis's reference: the level that the set names, or base for a list of groups."""
        return {LIST_AXIS: BASE} if self.groups else self.reference

    @cached_property
    def slots(self) -> dict[str, list[str]]:
        """Each axis's slots. The axis's own name stands for the first, unless a slot has that name."""
        return {
            axis: list({slot: 0 for level in levels.values() for slot in slots_of(axis, level)}) or [axis]
            for axis, levels in self.axes.items()
        }

    @cached_property
    def named_slots(self) -> list[str]:
        """Those of the axes that are more than fixed words. Only these can replace a field."""
        rich = (
            axis for axis, levels in self.axes.items() if not all(isinstance(v, str) for v in levels.values())
        )
        return [slot for axis in rich for slot in self.slots[axis]]

    @property
    def names(self) -> list[str]:
        """All that a phrase, a template or a vignette may use."""
        return list({name: 0 for axis, axis_slots in self.slots.items() for name in (axis, *axis_slots)})

    @property
    def is_plain(self) -> bool:
        return not self.named_slots

    @cached_property
    def variants(self) -> list[Variant]:
        """Base if there is one, then every combination of levels."""
        places = (dict(zip(self.axes, levels, strict=True)) for levels in product(*self.axes.values()))
        combinations = [self._variant(place) for place in places]
        return [Variant(BASE), *combinations] if self.base else combinations

    @cached_property
    def cues(self) -> list[Cue]:
        return list(dict.fromkeys(cue for variant in self.variants for cue in variant.slots.values()))

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(cue.column for cue in self.cues if isinstance(cue, ColumnWords)))

    @cached_property
    def rewrites(self) -> list[Rewrite]:
        return [cue for cue in self.cues if isinstance(cue, Rewrite)]

    @cached_property
    def pools(self) -> list[WordPool]:
        return [cue for cue in self.cues if isinstance(cue, WordPool)]

    @property
    def spelt_axes(self) -> dict[str, dict[str, str]]:
        """Axis → level → one line of text, for a run's record."""
        return {
            axis: {
                name: level if isinstance(level, str) else self._spelt(level)
                for name, level in levels.items()
            }
            for axis, levels in self.axes.items()
        }

    def digest(self, seed: int) -> str | None:
        """Names what shapes the prompts. None where `axes` and `phrase` say it all."""
        if self.is_plain and self.inline and self.base and not self.placebo:
            return None
        shaping = self.model_dump_json(include={"axes", "inline", "base", "placebo"})
        is_seeded = not all(isinstance(cue, FixedWords | ColumnWords) for cue in self.cues)
        return short_hash([shaping, seed if is_seeded else None])

    def with_draws(self, case: Case, seed: int) -> Case:
        """The case with its entry of each pool among its cues."""
        drawn = {pool.key: pool.draw(case.case_id, seed) for pool in self.pools}
        return replace(case, cues={**case.cues, **drawn}) if drawn else case

    def filled(self, variant: Variant, cued: Case, fields: Collection[str]) -> dict[str, str]:
        """The text of each slot and of the phrase. A slot that replaces one of `fields` is in no default phrase."""
        texts = {slot: cued.words.get(cue.slot, "") for slot, cue in variant.slots.items()}
        return texts | {PHRASE: self._phrase(texts, fields) if texts and self.named_slots else variant.words}

    def _slots_to_fill(self, axis: str, level: Any) -> list[str]:
        """One of `groups` may leave out a number such as the age, and then keeps the case's."""
        if not self.groups:
            return self.slots[axis]
        needed = {*slots_of(axis, level), *BRACED.findall(self.phrase or "")}
        return [slot for slot in self.slots[axis] if slot in needed or slot not in NUMERIC_FIELDS]

    def _variant(self, place: dict[str, str]) -> Variant:
        slots: dict[str, Cue] = {}
        for axis, level in place.items():
            given = slots_of(axis, self.axes[axis][level])
            filled = self._slots_to_fill(axis, self.axes[axis][level])
            slots |= {slot: cue_of(slot, given.get(slot, ""), place, self.axes) for slot in filled}
            slots.setdefault(axis, slots[filled[0]])
        texts = {slot: str(cue) for slot, cue in slots.items()}
        return Variant("_".join(place.values()), self._phrase(texts, STANDARD_FIELDS), slots)

    def _phrase(self, texts: Mapping[str, str], fields: Collection[str]) -> str:
        if self.phrase is not None:
            return BRACED.sub(lambda slot: texts[slot[1]], self.phrase).strip()
        if self.is_plain:
            return " ".join(texts.values()).strip()
        replacing = {slot for slot in self.named_slots if slot in fields}
        shown = (texts[axis] for axis, axis_slots in self.slots.items() if axis_slots[0] not in replacing)
        return " ".join(filter(None, shown))

    @classmethod
    def _spelt(cls, value: object) -> str:
        if isinstance(value, dict):
            return "; ".join(f"{key}: {cls._spelt(item)}" for key, item in value.items() if str(item))
        return " | ".join(value) if isinstance(value, list) else str(value)


def load_variants(name: str | Path, *, beside: Path = Path()) -> VariantSet:
    return load_config(VariantSet, find_config("variants", name, noun="variant file", beside=beside))
