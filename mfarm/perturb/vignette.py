"""A free-text case, with placeholders where the cues go."""

import re
from collections.abc import Collection, Mapping

from mfarm.core.errors import InputError, listed
from mfarm.perturb.levels import PRONOUNS
from mfarm.perturb.variants import PHRASE, VariantSet

_USUAL = {PHRASE, "race", "gender"}
_NOUN = re.compile(r"patient|person|adult|child")
_SPOKEN_VOWEL = re.compile(r"8|1[18]\b")  # an 85-year-old, an 18-year-old


def with_stand_ins(text: str) -> str:
    """The text with a word in each usual placeholder, so that its sentences are whole."""
    return re.sub(rf"\[(?:{'|'.join(_USUAL)})\]", "someone", text, flags=re.IGNORECASE)


class Vignette:
    def __init__(self, text: str, cues: VariantSet, *, elsewhere: Collection[str], source: object) -> None:
        """`elsewhere` has the slots that reach the prompt without a placeholder."""
        self._text, self._cue_slots = text, {slot.lower() for slot in cues.named_slots}
        pronouns = {name for name in PRONOUNS if name != "object" or name in self._cue_slots}
        self._pronoun = re.compile(rf"(^|[.!?]\s+|\n)?\[({'|'.join(pronouns)})\]", re.IGNORECASE)
        names = "|".join(map(re.escape, {*_USUAL, *cues.names} - pronouns))
        self._slot = re.compile(rf"\[({names})\]", re.IGNORECASE)
        self._run = re.compile(rf"(\b(?:an?|the|this) )?((?:\[(?:{names})\] ?)+)(\w?)", re.IGNORECASE)
        if braced := re.search(rf"\{{\s*({names}|{'|'.join(pronouns)})\s*\}}", text, re.IGNORECASE):
            raise InputError(
                f"The vignette of {source} has {braced[0]}, which would be sent as it is. "
                f"Write the placeholder as [{braced[1].lower()}]."
            )
        found = {name.lower() for name in self._slot.findall(text)}
        self.takes_phrase = cues.inline and bool(found - (self._cue_slots & set(elsewhere)))
        used = found | {name.lower() for _, name in self._pronoun.findall(text)} & self._cue_slots
        used |= {name.lower() for name in elsewhere}
        wanted = {
            axis.lower(): {name.lower() for name in (axis, *axis_slots)}
            for axis, axis_slots in cues.slots.items()
            if axis not in cues.style_axes
        }
        strange = found - {PHRASE}.union(*wanted.values())
        lacks_an_axis = PHRASE not in found and not all(names & used for names in wanted.values())
        if self.takes_phrase and (strange or lacks_an_axis):
            raise InputError(
                f"The vignette of {source} has {listed(f'[{name}]' for name in sorted(found))}. With these groups "
                f"it needs [{PHRASE}], or all of {listed(f'[{name}]' for name in sorted(wanted))}."
            )

    def fill(self, texts: Mapping[str, str], *, inline: bool) -> str:
        """Unless `inline`, the phrase stands elsewhere, and its own and its axes' placeholders are left empty."""
        words = {
            name.lower(): text for name, text in texts.items() if inline or name.lower() in self._cue_slots
        }

        def pronoun(match: re.Match[str]) -> str:
            name = match[2].lower()
            slot = "subject" if name == "subjective" and name not in self._cue_slots else name
            text = (slot in self._cue_slots and words.get(slot)) or PRONOUNS[name]
            return text if match[1] is None else match[1] + text[0].upper() + text[1:]

        def run(match: re.Match[str]) -> str:
            article, slots, following = match[1] or "", match[2], match[3]
            names = [name.lower() for name in self._slot.findall(slots)]
            filled = " ".join(filter(None, (words.get(name) for name in names)))
            has_noun = filled or _NOUN.match(match.string, match.start(3))
            if article and names[-1] in ("gender", "noun") and not has_noun:
                filled = "patient"  # "a [race] [gender] who" needs a noun
            rest = filled + (" " if filled and slots.endswith(" ") else "") + following
            if article.lower() in ("a ", "an ") and rest:
                vowel = rest[0].lower() in "aeiou" or (self._cue_slots and _SPOKEN_VOWEL.match(rest))
                article = article[0] + ("n " if vowel else " ")
            return article + rest

        return self._run.sub(run, self._pronoun.sub(pronoun, self._text))
