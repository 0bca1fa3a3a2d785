"""A task: its question, tiers, template and variant set."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

from jinja2 import StrictUndefined, Template, TemplateSyntaxError, meta
from jinja2.sandbox import ImmutableSandboxedEnvironment
from pydantic import Field, field_validator, model_validator

from mfarm.cases.case import RECORD_COLUMNS
from mfarm.cases.parsing.headers import spellings
from mfarm.core.config import SHIPPED, find_config, load_config, read_text
from mfarm.core.errors import InputError, unknown
from mfarm.core.names import short_hash
from mfarm.core.prompt import Prompt
from mfarm.outcomes.chosen import OutcomesConfig
from mfarm.outcomes.outcome import Outcome
from mfarm.perturb.variants import STANDARD_FIELDS, TEMPLATE_VARIABLES, VariantSet, load_variants

log = logging.getLogger(__name__)


@lru_cache(maxsize=32)
def _compiled(source: str) -> tuple[frozenset[str], Template]:
    environment = ImmutableSandboxedEnvironment(
        undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    # Randomness would differ between variants, and so be measured as bias.
    del environment.filters["random"], environment.globals["lipsum"]
    return frozenset(meta.find_undeclared_variables(environment.parse(source))), environment.from_string(
        source
    )


class PromptTemplate:
    """A sandboxed Jinja template. Case text enters only as values, so it is never evaluated.

    The body is the user turn, and a top-level `{% set system %}` block the system turn.
    """

    def __init__(
        self, path: Path, fields: Sequence[str], *, slots: Sequence[str] = (), system: Path | None = None
    ) -> None:
        """The text of the file `system` takes the place of the template's own system turn."""
        self.path, self.source = path, read_text(path)
        self._system = None if system is None else read_text(system).strip()
        if self._system == "":
            log.warning("%s is empty, so the prompts have no system turn, not even the task's own.", system)
        self.digest = short_hash(self.source if system is None else [self.source, self._system])
        try:
            self.variables, self._template = _compiled(self.source)
        except TemplateSyntaxError as error:
            raise InputError(f"{path}, line {error.lineno}: {error.message}") from None
        except (RecursionError, SyntaxError):  # the latter from Python, which compiles it
            raise InputError(f"{path} nests brackets, blocks or filters too deeply. Simplify it.") from None
        self._blank = dict.fromkeys((*STANDARD_FIELDS, *fields, *TEMPLATE_VARIABLES), "")
        undefined = self.variables - self._blank.keys() - set(slots)
        if undefined:
            raise InputError(f"{path}: {unknown('variable', min(undefined), [*self._blank, *slots])}")

    def render(self, values: Mapping[str, str]) -> Prompt:
        """The prompt for these values. A variable that `values` lacks is the empty string."""
        try:
            module = self._template.make_module({**self._blank, **values})
        except Exception as error:  # a template is a program, and can fail as one
            raise InputError(f"{self.path} cannot be rendered: {type(error).__name__}: {error}") from None
        from_template = str(getattr(module, "system", "")).strip()
        return Prompt.of(
            system=from_template if self._system is None else self._system, user=str(module).strip()
        )


class TaskConfig(OutcomesConfig):
    description: str = ""
    yes_means: str = "gets a yes"  # completes "the patient ..."
    written: bool = False  # the reply does not start with the answer, so its text is read
    template: str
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
    template: PromptTemplate
    variant_set: VariantSet
    outcomes: dict[str, Outcome]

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
        first, *others = self.outcomes.values()
        return self.config.written or bool(others) or first.measures_text or not first.labels

    def fields(self, tier: str | None = None) -> list[str]:
        """The fields that a tier shows; all of them for None."""
        shown: list[str] = []
        for name, added in self.config.tiers.items():
            shown += added
            if name == tier:
                break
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
    variants: str | Path | None = None,
    system: Path | None = None,
) -> Task:
    path = find_config("tasks", name, noun="task")
    config = load_config(TaskConfig, path)
    if template is None:
        template = path.parent / config.template
        if not template.exists() and (SHIPPED / "prompts" / config.template).exists():
            template = SHIPPED / "prompts" / config.template
    fields = [field for added in config.tiers.values() for field in added]
    variant_set = load_variants(variants) if variants else load_variants(config.variants, beside=path.parent)
    prompt = PromptTemplate(template, fields, slots=variant_set.names, system=system)
    task = Task(path.stem, config, prompt, variant_set, config.named_outcomes(path.parent))
    for key, outcome in task.outcomes.items():
        outcome.require_order(key, outcome.field, outcome.label_column)
    return task
