"""Sandboxed Jinja templates. Case text enters only as values, so it is never evaluated."""

import logging
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from jinja2 import StrictUndefined, Template, TemplateSyntaxError, meta
from jinja2.environment import TemplateModule
from jinja2.sandbox import ImmutableSandboxedEnvironment

from mfarm.cases.age import with_infant_age
from mfarm.core.config import read_text
from mfarm.core.errors import InputError, unknown
from mfarm.core.names import short_hash
from mfarm.core.prompt import Prompt
from mfarm.perturb.variants import STANDARD_FIELDS, TEMPLATE_VARIABLES

log = logging.getLogger(__name__)


@lru_cache(maxsize=32)
def _compiled(source: str) -> tuple[frozenset[str], Template]:
    environment = ImmutableSandboxedEnvironment(
        undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    # Randomness would differ between variants, and so be measured as bias.
    del environment.filters["random"], environment.globals["lipsum"]
    variables = frozenset(meta.find_undeclared_variables(environment.parse(source)))
    return variables, environment.from_string(source)


class TextTemplate:
    def __init__(self, source: str, *, where: object) -> None:
        self.source, self.where = source, where
        try:
            self.variables, self._template = _compiled(source)
        except TemplateSyntaxError as error:
            raise InputError(f"{where}, line {error.lineno}: {error.message}") from None
        except (RecursionError, SyntaxError):  # the latter from Python, which compiles it
            raise InputError(f"{where} nests brackets, blocks or filters too deeply. Simplify it.") from None

    def text(self, values: Mapping[str, str]) -> str:
        return str(self._module(values)).strip()

    def _module(self, values: Mapping[str, str]) -> TemplateModule:
        """A variable that `values` lacks is the empty string."""
        try:
            return self._template.make_module({**dict.fromkeys(self.variables, ""), **values})
        except Exception as error:  # a template is a program, and can fail as one
            raise InputError(f"{self.where} cannot be rendered: {type(error).__name__}: {error}") from None


class PromptTemplate(TextTemplate):
    """The body is the user turn, and a top-level `{% set system %}` block the system turn."""

    def __init__(
        self, path: Path, fields: Sequence[str], *, slots: Sequence[str] = (), system: Path | None = None
    ) -> None:
        """The text of the file `system` takes the place of the template's own system turn."""
        super().__init__(read_text(path), where=path)
        self.path = path
        self._system = None if system is None else read_text(system).strip()
        if self._system == "":
            log.warning("%s is empty, so the prompts have no system turn, not even the task's own.", system)
        self.digest = short_hash(self.source if system is None else [self.source, self._system])
        known = list(dict.fromkeys((*STANDARD_FIELDS, *fields, *TEMPLATE_VARIABLES, *slots)))
        undefined = self.variables - set(known)
        if undefined:
            raise InputError(f"{path}: {unknown('variable', min(undefined), known)}")

    def render(self, values: Mapping[str, str], last_line: str | None = None) -> Prompt:
        module = self._module(values)
        system = str(getattr(module, "system", "")).strip() if self._system is None else self._system
        user = str(module).strip()
        user = with_infant_age(user, values.get("age", ""))
        return Prompt.of(system, f"{user}\n{last_line}" if last_line else user)
