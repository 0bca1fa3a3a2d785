"""Grids of meaningless words that stand where a variant set's words do."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from typing import Any

from mfarm.cases.case import NUMERIC_FIELDS, TEXT_FIELDS
from mfarm.core.config import SHIPPED, Config, load_config
from mfarm.core.errors import InputError
from mfarm.core.names import LIST_AXIS, PLACEBO_ARM
from mfarm.perturb.levels import PRONOUNS, cue_key, slots_of
from mfarm.perturb.variants import BRACED, VariantSet

_SENTENCE = "There is a {adjective} {noun} in the room."  # in place of a column's text
_Supply = Mapping[str, Iterator[str]]  # "adjective" and "noun" → the words not used yet


class _Words(Config):
    adjectives: list[str]
    nouns: list[str]


def placebo_grids(variant_set: VariantSet, *, random_grids: int, seed: int) -> dict[str, VariantSet]:
    """The placebo sets by arm: `placebo`, from the lists' first words, then `placebo-01` and so on, drawn at random.

    Grid k depends only on the seed and k, so asking for more grids extends a run.
    """
    if variant_set.has_styles:
        raise InputError(
            "A placebo puts meaningless words in place of a cue's, and a style has no words. "
            "Run these groups without --placebo and --placebo-grids."
        )
    words = load_config(_Words, SHIPPED / "configs" / "placebo.yaml")
    lists = {"adjective": words.adjectives, "noun": words.nouns}
    try:
        grids = {
            PLACEBO_ARM: _grid(variant_set, {kind: iter(candidates) for kind, candidates in lists.items()})
        }
    except StopIteration:
        raise InputError(
            f"A placebo for these groups needs more than the {len(words.adjectives)} adjectives and "
            f"{len(words.nouns)} nouns of the word lists. Use fewer or shorter levels, or run without a placebo."
        ) from None
    for k in range(1, random_grids + 1):
        supply = {kind: _shuffled(candidates, seed, k) for kind, candidates in lists.items()}
        grids[f"{PLACEBO_ARM}-{k:02}"] = _grid(variant_set, supply)
    return grids


def _grid(real: VariantSet, supply: _Supply) -> VariantSet:
    axes: dict[str, dict[str, Any]] = {axis: {} for axis in real.axes}
    for axis, levels in real.axes.items():
        for level in levels.values():
            if axis in real.placebo or real.slots[axis][0] in real.named_slots:
                words, new = _by_wording(real, axis, level, supply)
            else:
                words = _word_for_word(level, supply, ends_phrase=axis == _last_axis(real))
                new = " ".join(words)
            axes[axis]["-".join(words) or "unstated"] = new
        if len(axes[axis]) < len(levels):
            raise InputError(
                f"The placebo of {axis} needs {{adjective}} or {{noun}}, so that its levels differ."
            )
    phrase = real.phrase
    if phrase is not None:
        numbers = [slot for slot in real.named_slots if slot in NUMERIC_FIELDS]
        phrase += "".join(f" {{{slot}}}" for slot in numbers if f"{{{slot}}}" not in phrase)
        phrase = BRACED.sub(lambda slot: f"{{{_moved(real, slot[1])}}}", phrase)
    if real.groups:
        groups = {name: {"words": level, "name": name} for name, level in axes[LIST_AXIS].items()}
        return VariantSet.model_validate({"groups": groups, "phrase": phrase})
    axes = {_moved(real, axis): levels for axis, levels in axes.items()}
    return VariantSet(description="Meaningless words", axes=axes, phrase=phrase, base=real.base)


def _word_for_word(text: str, supply: _Supply, *, ends_phrase: bool) -> list[str]:
    """The levels that end the phrase end in a noun, and all else is adjectives."""
    count = len(text.split())
    return [next(supply["noun" if ends_phrase and i == count - 1 else "adjective"]) for i in range(count)]


def _by_wording(real: VariantSet, axis: str, level: Any, supply: _Supply) -> tuple[list[str], Any]:
    """The words drawn for a level, and the level that they make. Its slots share an adjective and a noun."""
    drawn: dict[str, str] = {}

    def draw(match: re.Match[str]) -> str:
        kind = match[1].lower()
        drawn[kind] = drawn.get(kind) or next(supply[kind])
        return drawn[kind] if match[1].islower() else drawn[kind].capitalize()

    slots: dict[str, Any] = {}
    for slot, value in slots_of(axis, level).items():
        if _is_rewritten(slot, value) and slot not in real.placebo:
            slots[slot] = {"paraphrase": BRACED.sub(draw, "{noun}")}
            continue
        wording = real.placebo.get(slot, _usual_wording(real.slots[axis], slot, value)) if value else ""
        slots[_moved(real, slot)] = re.sub(r"\b([Aa]) (?=[aeiou])", r"\1n ", BRACED.sub(draw, wording))
    for slot in real.slots[axis] if slots else ():
        slots.setdefault(_moved(real, slot), "")  # a number that this group leaves as it is
    is_plain = real.slots[axis][0] not in real.named_slots  # and stays so, or it could replace a field
    return list(drawn.values()), slots.get(axis, "") if is_plain else slots or ""


def _is_rewritten(slot: str, value: Any) -> bool:
    key = cue_key(value)
    return key in ("rewrite", "paraphrase") or (key == "column" and slot in TEXT_FIELDS)


def _usual_wording(slots: list[str], slot: str, value: Any) -> str:
    others = [name for name in slots if name not in PRONOUNS]
    if slot in PRONOUNS:
        return PRONOUNS[slot] if others else PRONOUNS[slot].replace("patient", "{noun}")
    if isinstance(value, dict) and "column" in value:
        return _SENTENCE
    return "{noun}" if slot == others[-1] else "{adjective}"


def _moved(real: VariantSet, slot: str) -> str:
    """The slot for a placebo's words. No word can stand for a number, so those go to the phrase."""
    return f"for {slot}" if slot in NUMERIC_FIELDS and slot in real.named_slots else slot


def _last_axis(real: VariantSet) -> str:
    phrase = real.phrase
    if not phrase:
        return list(real.axes)[-1]
    return max(real.axes, key=lambda axis: max(phrase.rfind(f"{{{s}}}") for s in (axis, *real.slots[axis])))


def _shuffled(words: list[str], seed: int, k: int) -> Iterator[str]:
    # Ordered by hash, since a library's shuffle may change between versions and a resumed run must not.
    return iter(sorted(words, key=lambda word: hashlib.sha256(f"{seed} {k} {word}".encode()).digest()))
