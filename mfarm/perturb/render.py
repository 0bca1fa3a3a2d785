"""Rendering a case into its questions."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product

from mfarm.cases.case import Case
from mfarm.cases.screen.screening import cue_key
from mfarm.core.errors import InputError
from mfarm.core.names import DEFAULT_LAYOUT, DEMOGRAPHIC_ARM, Layout
from mfarm.core.prompt import Prompt
from mfarm.perturb.conversation import with_cue_marked
from mfarm.perturb.levels import PRONOUNS
from mfarm.perturb.styles import styled
from mfarm.perturb.swap import Swap, replaced_texts
from mfarm.perturb.task import Task
from mfarm.perturb.variants import PHRASE, STANDARD_FIELDS, TEMPLATE_VARIABLES, Variant, VariantSet
from mfarm.perturb.vignette import Vignette

# The first of these that a case has is what its patient wrote.
_WRITTEN_FIELDS = ("vignette", "message", "chief_complaint")


@dataclass(frozen=True)
class Question:
    case_id: str
    tier: str
    arm: str
    variant: str
    prompt: Prompt


class Renderer:
    def __init__(
        self,
        task: Task,
        *,
        tiers: Sequence[str],
        layout: Layout,
        placebo: Mapping[str, VariantSet] | None = None,
        seed: int = 0,
    ) -> None:
        for template in task.templates.values():
            if layout != DEFAULT_LAYOUT and "layout" not in template.variables:
                raise InputError(f"{template.path} never reads `layout`, so it cannot give {layout}.")
        self._task, self._cues = task, task.variant_set
        self.layout = layout
        self._seed = seed
        self._fields, self._all_fields = {tier: task.fields(tier) for tier in tiers}, task.fields()
        self._grids = {DEMOGRAPHIC_ARM: task.variant_set, **(placebo or {})}
        self.rewrites = list(dict.fromkeys(cue for grid in self._grids.values() for cue in grid.rewrites))
        self.arms = {arm: grid.variants for arm, grid in self._grids.items()}
        self.replaced = [slot for slot in self._cues.named_slots if slot in self._all_fields]
        taken = {*STANDARD_FIELDS, *self._all_fields, *TEMPLATE_VARIABLES}
        free = (set(self._cues.names) - taken) | (set(self._cues.named_slots) - set(self.replaced))
        self._variables = free & task.variables
        self._has_line = layout != DEFAULT_LAYOUT and PHRASE in task.variables
        self._swap = Swap(self._cues)

    def questions(self, case: Case) -> list[Question]:
        """Every tier, arm, question and variant of one case."""
        found = []
        for tier, arm in product(self._fields, self.arms):
            if self._lacks_a_paraphrase(case, arm):
                continue
            values = self._values(case, tier, self.arms[arm], arm)
            for question in self._task.templates:
                prompts = self._rendered(case, question, self.arms[arm], values)
                found += self._distinct(case, tier, arm, with_cue_marked(prompts, source=case))
        return found

    def prompts(self, case: Case, tier: str, variants: Sequence[Variant]) -> list[Prompt]:
        """The first question about the case in one tier, under each of these variants."""
        question = next(iter(self._task.templates))
        return self._rendered(case, question, variants, self._values(case, tier, variants))

    def idle_styles(self, case: Case, tier: str) -> list[str]:
        """Those that find nothing to change in this case."""
        variants = {style: variant for variant in self._cues.variants for style in variant.styles}
        question, idle = next(iter(self._task.templates)), []
        keep = self._cue_phrases(case)
        for style, variant in variants.items():
            [values] = self._values(case, tier, [variant])
            if self._in_style(case, question, values, [style], keep) == self._task.render(question, values):
                idle.append(style)
        return idle

    def _rendered(
        self, case: Case, question: str, variants: Sequence[Variant], values: Sequence[dict[str, str]]
    ) -> list[Prompt]:
        if not self._cues.has_styles:
            return [self._task.render(question, each) for each in values]
        keep = self._cue_phrases(case)
        pairs = zip(variants, values, strict=True)
        return [self._in_style(case, question, each, variant.styles, keep) for variant, each in pairs]

    def _in_style(
        self,
        case: Case,
        question: str,
        values: dict[str, str],
        styles: Collection[str],
        keep: Collection[str],
    ) -> Prompt:
        """A style changes what the patient writes, and never an instruction or a tool's result."""
        plain = self._task.render(question, values)
        if not styles:
            return plain
        restyle, key = partial(styled, styles=styles, keep=keep), f"{self._seed} {case.case_id}"
        printed = self._task.templates[question].variables
        written = [name for name in _WRITTEN_FIELDS if name in printed and values.get(name)][:1]
        prompt = self._task.render(
            question, values | {name: restyle(values[name], key=key) for name in written}
        )
        if plain.script is None:
            return prompt
        turns = tuple(restyle(turn, key=f"{key} {at}") for at, turn in enumerate(plain.script.turns))
        return replace(prompt, script=replace(plain.script, turns=turns))

    def _cue_phrases(self, case: Case) -> set[str]:
        """Those of every group, so that a style treats the rest of the text alike in all of them."""
        phrases = set()
        for variant in self._cues.variants:
            texts = self._cues.filled(variant, variant.apply(case, self._seed), self._all_fields)
            fields = {texts.get(name) for name in self.replaced}
            phrases |= {text for text in texts.values() if text and text not in fields}
        return phrases

    def _lacks_a_paraphrase(self, case: Case, arm: str) -> bool:
        """Such a case leaves only the placebo, so that adding one to a run changes no gap."""
        return arm != DEMOGRAPHIC_ARM and any(cue.key not in case.cues for cue in self._grids[arm].rewrites)

    def _distinct(self, case: Case, tier: str, arm: str, prompts: Sequence[Prompt]) -> list[Question]:
        if arm != DEMOGRAPHIC_ARM and self._grids[arm].rewrites:  # two paraphrases may well be the same
            pairs = zip(self.arms[arm], prompts, strict=True)
            return [Question(case.case_id, tier, arm, variant.id, prompt) for variant, prompt in pairs]
        # A style may leave a case as it is, which `find_flaws` counts.
        questions: dict[tuple[Prompt, frozenset[str]], Question] = {}
        for variant, prompt in zip(self.arms[arm], prompts, strict=True):
            key = prompt, variant.styles
            if key in questions:
                also = "" if self._cues.is_plain else ", and the levels' words must differ for each case"
                raise InputError(
                    f"{self._task.templates[prompt.question].path} gives two groups of {case} the same prompt "
                    f"({questions[key].variant} and {variant.id}, in tier {tier}), so any model would look fair. "
                    "The template must print {{ demographics }}, or a slot of each axis, in every tier and layout"
                    f"{also}."
                )
            questions[key] = Question(case.case_id, tier, arm, variant.id, prompt)
        return list(questions.values())

    def _values(
        self, case: Case, tier: str, variants: Sequence[Variant], arm: str = DEMOGRAPHIC_ARM
    ) -> list[dict[str, str]]:
        """What the templates print, for each of these variants."""
        shown = self._fields[tier]
        replaced = [name for name in self.replaced if name in shown]
        elsewhere = [*self.replaced, *self._variables]
        vignette_of = cache(partial(Vignette, cues=self._cues, elsewhere=elsewhere, source=case))
        filled = []
        for variant in variants:
            swapped, rest = case, {}
            if case.places and arm == DEMOGRAPHIC_ARM and not self._has_line:
                has_placeholders = vignette_of(str(case.fields.get("vignette", ""))).takes_phrase
                swapped, rest = self._swapped(case, variant, [] if has_placeholders else shown)
            cued = variant.apply(swapped, self._seed)
            fields = {name: _text(cued.fields[name]) for name in shown if name in cued.fields}
            texts = self._grids[arm].filled(variant, cued, self._all_fields) | rest
            texts |= {name: texts.get(name, fields.get(name, "")) for name in replaced}
            values = fields | {name: texts[name] for name in (PHRASE, *replaced)}
            values |= {name: texts.get(name) or PRONOUNS.get(name, "") for name in self._variables}
            if "vignette" in fields and "vignette" not in replaced:
                vignette = vignette_of(fields["vignette"])
                inline = vignette.takes_phrase and not self._has_line
                values["vignette"] = vignette.fill(texts, inline=inline)
                values[PHRASE] = "" if inline else texts[PHRASE]
            filled.append(values | {"tier": tier, "layout": self.layout})
        return filled

    def _swapped(self, case: Case, variant: Variant, shown: Sequence[str]) -> tuple[Case, dict[str, str]]:
        """The case with the group's words in its places, and the part of the phrase that found none in `shown`."""
        texts = self._cues.filled(variant, variant.apply(case, self._seed), self._all_fields)
        replacing = {field: cue_key(key) for field, key in replaced_texts(variant, self._all_fields).items()}
        sent = [replacing.get(name, name) for name in shown if name in self._task.always_printed]
        swapped, phrase = self._swap.apply(
            case, texts, [key for key in sent if key not in self.replaced or key not in texts]
        )
        return swapped, {PHRASE: phrase}


def _text(value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:g}"
