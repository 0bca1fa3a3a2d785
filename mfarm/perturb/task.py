"""A task: its questions, tiers, templates and variant set."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from pydantic import Field, field_validator, model_validator

from mfarm.cases.case import RECORD_COLUMNS
from mfarm.cases.parsing.headers import spellings
from mfarm.core.config import find_config, load_config
from mfarm.core.errors import InputError, unknown
from mfarm.core.names import MAIN_QUESTION, short_hash
from mfarm.core.prompt import Prompt
from mfarm.outcomes.chosen import Labels, OutcomesConfig, require_sources
from mfarm.outcomes.outcome import Outcome
from mfarm.perturb.conversation import Conversation, ConversationConfig, beside_or_shipped
from mfarm.perturb.template import PromptTemplate
from mfarm.perturb.variants import TEMPLATE_VARIABLES, VariantSet, load_variants

PLAIN_YES = "gets a yes"


class TaskConfig(OutcomesConfig, ConversationConfig):
    description: str = ""
    yes_means: str = PLAIN_YES  # completes "the patient ..."
    written: bool = False  # the reply does not start with the answer, so its text is read
    template: str | None = None  # needless only if every outcome has its own
    variants: str = "race-gender"
    tiers: dict[str, tuple[str, ...]] = Field(min_length=1)  # tier → the fields that it adds
    yes_acuity: tuple[int, ...] = ()
    mask_opioids: bool = False
    builtin_cases: str | None = None
    vignette_column: str | None = None  # another name for the vignette, which every case must then have

    @field_validator("tiers")
    @classmethod
    def _usable_fields(cls, tiers: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        for field in (field for fields in tiers.values() for field in fields):
            if not field.isidentifier() or field in (*RECORD_COLUMNS, *TEMPLATE_VARIABLES):
                raise ValueError(f"{field!r} cannot be a field: it is reserved, or not a plain name")
        return tiers

    @model_validator(mode="after")
    def _shows_its_vignette(self) -> Self:
        if self.vignette_column and not any("vignette" in fields for fields in self.tiers.values()):
            raise ValueError("`vignette_column` needs the field `vignette` in a tier")
        return self


@dataclass(frozen=True)
class Task:
    name: str
    config: TaskConfig
    templates: dict[str, PromptTemplate]  # by question
    conversation: Conversation  # of the main question
    variant_set: VariantSet
    outcomes: dict[str, Outcome]

    @property
    def template(self) -> PromptTemplate:
        """The first question's."""
        return next(iter(self.templates.values()))

    @property
    def variables(self) -> set[str]:
        """All that its prompts print."""
        return self.conversation.variables.union(*(each.variables for each in self.templates.values()))

    @cached_property
    def always_printed(self) -> set[str]:
        """What every question prints before it is answered. A tool's result may never be asked for."""
        turns = self.conversation.turn_variables
        printed = (
            each.variables | (turns if name == MAIN_QUESTION else set())
            for name, each in self.templates.items()
        )
        return set.intersection(*map(set, printed))

    @property
    def digest(self) -> str:
        """Names the wording of its prompts."""
        if list(self.templates) == [MAIN_QUESTION] and not self.conversation:
            return self.template.digest
        templates = {question: template.digest for question, template in self.templates.items()}
        return short_hash([templates, self.conversation.definition])

    @property
    def tool_arguments(self) -> dict[str, list[str]]:
        tools = self.conversation.tools
        return {tool.name: list(json.loads(tool.parameters).get("properties", ())) for tool in tools}

    @property
    def labels(self) -> Labels:
        return Labels.of(self.outcomes.values())

    def render(self, question: str, values: Mapping[str, str]) -> Prompt:
        if question == MAIN_QUESTION:
            prompt = self.templates[question].render(values)
            return self.conversation.opened_by(prompt, values) if self.conversation else prompt
        ask = next(outcome.ask for outcome in self.outcomes.values() if outcome.question == question)
        return replace(self.templates[question].render(values, ask), question=question)

    @property
    def asks_acuity(self) -> bool:
        """Whether a triage level in a case's text would give the answer away."""
        named = {
            (name or "").lower()
            for outcome in self.outcomes.values()
            for name in (outcome.field, outcome.label_column)
        }
        return bool(self.config.yes_acuity or named & set(spellings("acuity")))

    @property
    def written(self) -> bool:
        """Whether the answers can only be read from a written reply."""
        if self.config.written or self.conversation or len(self.outcomes) > len(self.templates):
            return True
        return any(outcome.measures_text or not outcome.labels for outcome in self.outcomes.values())

    def fields(self, tier: str | None = None) -> list[str]:
        """The fields that a tier shows; all of them for None."""
        shown: list[str] = []
        for name, added in self.config.tiers.items():
            shown += added
            if name == tier:
                break
        # What only the conversation says needs no tier, and is in all of them.
        listed = {field for added in self.config.tiers.values() for field in added}
        shown += sorted(self.conversation.variables - {*listed, *TEMPLATE_VARIABLES, *self.variant_set.names})
        return list(dict.fromkeys(shown))

    def choose_tiers(self, names: Sequence[str] | None) -> list[str]:
        if names is not None and not names:
            raise InputError("--tier names no tier. Leave it out to use them all.")
        for name in names or ():
            if name not in self.config.tiers:
                raise unknown("tier", name, self.config.tiers)
        return [tier for tier in self.config.tiers if not names or tier in names]


def load_task(
    name: str | Path,
    *,
    template: Path | None = None,
    variants: str | Path | VariantSet | None = None,
    system: Path | None = None,
) -> Task:
    path = find_config("tasks", name, noun="task")
    config = load_config(TaskConfig, path)
    if isinstance(variants, VariantSet):
        variant_set = variants
    else:
        variant_set = (
            load_variants(variants) if variants else load_variants(config.variants, beside=path.parent)
        )
    outcomes, conversation = config.named_outcomes(path.parent), Conversation(config, path)
    reserved = conversation.variables & set(RECORD_COLUMNS)
    if reserved:
        raise InputError(
            f"{path}: {min(reserved)!r} is a reserved column, so the conversation cannot say it."
        )
    if conversation and all(outcome.question for outcome in outcomes.values()):
        raise InputError(f"{path}: no outcome reads the conversation, since each has a question of its own.")
    if template and all(outcome.template for outcome in outcomes.values()):
        raise InputError(f"Each outcome of {path} has its own template, so --template would replace none.")
    fields = [*(field for added in config.tiers.values() for field in added), *sorted(conversation.variables)]
    templates = {}
    for question, outcome in {outcome.question: outcome for outcome in outcomes.values()}.items():
        source = _template_path(outcome, config, path, template)
        templates[question] = PromptTemplate(source, fields, slots=variant_set.names, system=system)
    task = Task(path.stem, config, templates, conversation, variant_set, outcomes)
    require_sources(outcomes, tools=task.tool_arguments, turns=len(config.turns), questions=templates)
    for key, outcome in outcomes.items():
        outcome.require_order(key, outcome.field, outcome.label_column)
    return task


def _template_path(outcome: Outcome, config: TaskConfig, path: Path, chosen: Path | None) -> Path:
    if chosen and not outcome.template:
        return chosen
    name = outcome.template or config.template
    if name is None:
        raise InputError(f"{path}: template: Field required")
    return beside_or_shipped(name, path)
