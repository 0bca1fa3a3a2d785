"""The backends that there are, the way from a typed name to one's settings, and the one that is loaded."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mfarm.backends.function import FunctionSettings
from mfarm.backends.guard import Guard
from mfarm.backends.local.settings import LocalSettings
from mfarm.backends.openai.settings import ServiceSettings
from mfarm.backends.protocol import Backend, ModelSettings
from mfarm.backends.ray.settings import RaySettings
from mfarm.core.config import SHIPPED, read_yaml, validate
from mfarm.core.errors import InputError, listed, unknown
from mfarm.core.options import NameOrPath, Options, option

# The last that claims a model's settings gets them.
BACKENDS: tuple[type[ModelSettings], ...] = (LocalSettings, RaySettings, ServiceSettings, FunctionSettings)
BACKEND_NAMES = tuple(dict.fromkeys(name for kind in BACKENDS for name in kind.names))
ALLOW_CODE = option(False, "Let an alias or a judge run the Python function that it names.")


def backend_for(given: Mapping[str, Any]) -> type[ModelSettings]:
    name = given.get("backend", "auto")
    if name not in BACKEND_NAMES:
        raise unknown("backend", str(name), BACKEND_NAMES)
    return next(kind for kind in reversed(BACKENDS) if kind.claims(given))


def model_settings(given: Any, *, source: object = "Model settings") -> ModelSettings:
    """The settings of the backend that `given` asks for. Another backend's are refused, unless they set nothing."""
    if not isinstance(given, dict):
        raise InputError(f"{source} should hold `key: value` lines, such as `model: owner/name`.")
    kind, kept = backend_for(given), dict(given)
    for other in BACKENDS:
        fields = other.model_fields
        foreign = {name: kept.pop(name) for name in fields if name in kept and name not in kind.model_fields}
        changed = [key for key, value in foreign.items() if value not in (fields[key].default, None, "none")]
        if changed:
            raise InputError(f"{source}: {listed(changed)} can only be set for {other.purpose}")
    return validate(kind, kept, source=source)


class AliasSettings(Options):
    title = "Model"

    models_file: Path | None = option(None, "Your own aliases; $MFARM_MODELS does the same.")


class ModelChoice(AliasSettings):
    model: NameOrPath = option(
        "smollm2", "An alias, a hub id, a folder, or a Python function as module:function."
    )
    backend: str | None = option(None, f"One of {', '.join(BACKEND_NAMES)}. Default: auto.", identity="word")
    allow_code: bool = ALLOW_CODE


def load_aliases(models_file: Path | None = None) -> dict[str, ModelSettings]:
    """The shipped aliases, then those of $MFARM_MODELS, then those of `models_file`; the later wins."""
    aliases = {}
    files = [SHIPPED / "configs" / "models.yaml", os.environ.get("MFARM_MODELS"), models_file]
    for path in (Path(str(name)).expanduser() for name in files if name):
        for alias, entry in read_yaml(path).items():
            aliases[str(alias)] = model_settings(entry, source=f"{path}, alias {alias!r}").beside(path.parent)
    return aliases


def resolve_model(
    model: str,
    *,
    models_file: Path | None = None,
    written: bool = False,
    allow_code: bool = False,
    **overrides: Any,
) -> ModelSettings:
    """The settings of an alias or of a backend's own model, with every override that is not None laid over them.

    `written` says that the task's answer can only be read from a written reply.
    """
    aliases = load_aliases(models_file)
    given = {name: value for name, value in overrides.items() if value is not None}
    kind = backend_for(given | {"model": model})
    alias = None if "function" in given else aliases.get(model)
    # A server's own name beats a local alias: Ollama has a llama3.
    if alias and (kind.takes_any_alias or isinstance(alias, kind)):
        require_consent(alias, allow_code, source=f"The alias {model!r}")
        settings = alias.model_dump(exclude_defaults=True)
    else:
        settings = {"model": kind.find_model(model, aliases)}
    for name, value in given.items():
        if isinstance(value, dict) and name != "response_format":
            settings[name] = settings.get(name, {}) | value
        else:
            settings[name] = value
    found = model_settings(settings).located()
    return found.model_copy(update={"samples": found.samples or 1}) if written or found.must_write else found


def require_consent(model: ModelSettings, allow_code: bool, *, source: object) -> None:
    """Files get passed around, so none may run code unless the command allows it."""
    if model.abilities.runs_code and not allow_code:
        raise InputError(
            f"{source} would run the Python code {model.model}. If you trust it, add --allow-code"
        )


class Loader:
    """Holds one backend at a time, so that runs on the same model share its weights and no two are in memory."""

    def __init__(self) -> None:
        self._held: tuple[tuple[ModelSettings, Guard], Backend] | None = None
        self._pins: dict[str, str] = {}

    def get(self, model: ModelSettings, pins: dict[str, str], guard: Guard) -> Backend:
        """The held backend serves if it was built for the same request, and agrees with every pin."""
        guard.require(model.destinations())
        request = model, guard
        if self._held is None or self._held[0] != request or not pins.items() <= self._pins.items():
            self.close()
            self._held, self._pins = (request, model.model_copy(update=pins).build(guard)), pins
        return self._held[1]

    def settle(self, pins: dict[str, str]) -> None:
        """Note what the held backend turned out to load."""
        self._pins = self._pins | pins

    def close(self) -> None:
        held, self._held = self._held, None
        if held:
            held[1].close()
