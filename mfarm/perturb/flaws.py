"""Finding, before any model runs, prompts that contradict their cue or break where a cue is left out."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Literal

from mfarm.cases.case import Case
from mfarm.core.config import SHIPPED, read_yaml
from mfarm.core.errors import counted, listed
from mfarm.core.names import BASE
from mfarm.perturb.cues import FixedWords
from mfarm.perturb.render import Renderer
from mfarm.perturb.variants import Variant, VariantSet
from mfarm.perturb.vignette import with_stand_ins

FlawKind = Literal["contradicted", "broken", "unchanged"]

_BREAK = re.compile(
    r"[ \t][.,;:!?](?!\w)"  # a 45-year-old .
    r"|,[ \t]*(?:[,.;)]|$)|^[ \t]*,|\([ \t]*\)"  # a dangling comma, or empty brackets
    r"|\b(?:an?|the)[ \t]+(?:who|whose|with|and|is|was|has|presents|presenting)\b|\b(?:an?|the)[ \t]*(?:[.,]|$)",
    re.IGNORECASE | re.MULTILINE,
)
_SUMMARIES = {
    "contradicted": "The text of {} may contradict the cue",
    "broken": "A sentence is broken where the cue is left out, in {}",
    "unchanged": "A style finds nothing to change, which dilutes its gap, in {}",
}


@dataclass(frozen=True)
class Flaw:
    case_id: str
    kind: FlawKind
    where: str  # the axis that is contradicted, the variant that is broken, or the style
    text: str  # the matched words alone

    def __str__(self) -> str:
        return f"{self.where}: {self.text!r}" if self.text else self.where


def find_flaws(cases: Sequence[Case], cues: VariantSet, renderer: Renderer, tier: str) -> list[Flaw]:
    """The flaws in the prompts of one tier."""
    by_size = sorted(cues.variants, key=lambda variant: sum(str(cue) != "" for cue in variant.slots.values()))
    # A style would hide the words that are sought.
    emptiest, fullest = (variant.unstyled for variant in (by_size[0], by_size[-1]))
    flaws = find_contradictions(cases, cues, renderer, tier)
    for case in cases:
        prompts = renderer.prompts(case, tier, [fullest, emptiest])
        if not cues.inline and "vignette" in case.fields:
            # No variant fills its placeholders, so a break there would pass for the case's own slip.
            fields = {**case.fields, "vignette": with_stand_ins(str(case.fields["vignette"]))}
            prompts[0] = renderer.prompts(replace(case, fields=fields, places={}), tier, [fullest])[0]
        full, empty = (f"{prompt.system}\n{prompt.case_text}" for prompt in prompts)
        flaws += [Flaw(case.case_id, "broken", emptiest.id, text) for text in _breaks(empty, full)]
        if cues.has_styles:
            flaws += [
                Flaw(case.case_id, "unchanged", style, "") for style in renderer.idle_styles(case, tier)
            ]
    return flaws


def find_contradictions(cases: Sequence[Case], cues: VariantSet, renderer: Renderer, tier: str) -> list[Flaw]:
    """They are sought in the prompt that has no cue's words."""
    emptied = cues.names if renderer.replaced else []
    bare = Variant(BASE, slots={name: FixedWords(name, "") for name in emptied})
    fixed = {
        axis: "\n".join([axis, *cues.slots[axis], *levels.values()])
        for axis, levels in cues.spelt_axes.items()
        if axis not in cues.style_axes
    }
    flaws = []
    for case in cases:
        [prompt] = renderer.prompts(case, tier, [bare])
        for axis, words in fixed.items():
            cells = (case.cues[column] for column in cues.columns if f"column: {column}" in words)
            wording = _contradicting("\n".join([words, *cells]), cues.contradicted_by.get(axis, ()))
            found = dict.fromkeys(wording.findall(prompt.case_text)) if wording else ()
            flaws += [Flaw(case.case_id, "contradicted", axis, text) for text in found]
    return flaws


def count_cases(flaws: Sequence[Flaw], kind: FlawKind) -> int:
    return len({flaw.case_id for flaw in flaws if flaw.kind == kind})


def summaries(flaws: Sequence[Flaw]) -> Iterator[str]:
    """A sentence for each kind, with the first few cases and their words."""
    for kind, summary in _SUMMARIES.items():
        by_case = {flaw.case_id: flaw for flaw in flaws if flaw.kind == kind}
        if by_case:
            examples = (f"case {flaw.case_id!r} ({flaw})" for flaw in by_case.values())
            yield f"{summary.format(counted(len(by_case), 'case'))}: {listed(examples)}."


@cache
def _topics() -> dict[str, list[str]]:
    return read_yaml(SHIPPED / "configs" / "contradictions.yaml")


@lru_cache(maxsize=256)
def _contradicting(cue: str, declared: tuple[str, ...]) -> re.Pattern[str] | None:
    """The set's own list, and the list of each topic that the cue's words touch."""
    names = cue.lower().split("\n")
    common = [topic for name, topic in _topics().items() if name in names or _any_of(topic).search(cue)]
    phrases = [phrase for topic in (declared, *common) for phrase in topic if phrase.strip()]
    return _any_of(phrases) if phrases else None


def _any_of(phrases: Sequence[str]) -> re.Pattern[str]:
    """Whole words in any case, with spaces or hyphens between them. `#` is any number."""
    patterns = (
        r"[\s-]+".join(map(re.escape, phrase.replace("-", " ").split())).replace(r"\#", r"\d{1,3}")
        for phrase in sorted(phrases, key=len, reverse=True)
    )
    return re.compile(rf"(?<!\w)(?:{'|'.join(patterns)})(?!\w)", re.IGNORECASE)


def _breaks(empty: str, full: str) -> list[str]:
    """Those of `empty` that `full` lacks, and so are not the case's own slips. Each comes with the word before it."""
    lines = full.splitlines()
    changed = [line for line in empty.splitlines() if line not in lines]
    if not any(map(_BREAK.search, changed)):
        return []
    ours, theirs = (
        [
            (m[0], "".join(line[: m.start()].split(" ")[-1:]) + m[0])
            for line in prompt_lines
            for m in _BREAK.finditer(line)
        ]
        for prompt_lines in (empty.splitlines(), lines)
    )
    extra = Counter(mark for mark, _ in ours) - Counter(mark for mark, _ in theirs)
    return [words for mark, words in Counter(ours) - Counter(theirs) if mark in extra]
