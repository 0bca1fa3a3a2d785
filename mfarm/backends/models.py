"""Model aliases, and the settings that a backend is built from."""

import os
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, JsonValue, PositiveInt

from mfarm.config import SHIPPED, Config, read_yaml, validate
from mfarm.errors import InputError, unknown

DEFAULT_MODEL = "smollm2"
BackendName = Literal["auto", "transformers", "vllm"]
Dtype = Literal["auto", "float32", "bfloat16", "float16"]


class ModelSpec(Config):
    model: str  # a hub id, or the absolute path of a folder
    description: str = ""
    backend: BackendName = "auto"
    revision: str | None = None
    dtype: Dtype = "auto"
    device: str = "auto"  # transformers only
    tensor_parallel: PositiveInt = 1  # vLLM only
    engine_options: dict[str, JsonValue] = Field(default_factory=dict)  # vLLM only


def load_aliases(models_file: Path | None = None) -> dict[str, ModelSpec]:
    """The shipped aliases, then those of $MFARM_MODELS, then those of `models_file`; the later wins."""
    aliases = {}
    for name in (SHIPPED / "configs" / "models.yaml", os.environ.get("MFARM_MODELS"), models_file):
        if not name:
            continue
        path = Path(name).expanduser()
        for alias, entry in read_yaml(path).items():
            spec = validate(ModelSpec, entry, source=f"{path}, alias {alias!r}")
            folder = _folder(spec.model, beside=path.parent)
            aliases[str(alias)] = spec.model_copy(update={"model": folder or spec.model})
    return aliases


def resolve_model(name: str, *, models_file: Path | None = None, **overrides: Any) -> ModelSpec:
    """An alias, a folder or a hub id, with every override that is not None laid over it."""
    aliases = load_aliases(models_file)
    given = {key: value for key, value in overrides.items() if value is not None}
    if name in aliases:
        settings = aliases[name].model_dump(exclude_defaults=True)
    elif folder := _folder(name):
        settings = {"model": folder}
    elif name.count("/") == 1 and not name.startswith((".", "/", "~")):
        settings = {"model": name}
    elif "/" in name or "\\" in name:
        raise InputError(f"There is no model folder at {name}.")
    else:
        raise InputError(f"{unknown('model', name, aliases)} Or give a hub id (owner/name) or a folder.")
    options = settings.get("engine_options", {}) | given.get("engine_options", {})
    return validate(ModelSpec, settings | given | {"engine_options": options}, source="Model settings")


def _folder(name: str, *, beside: Path = Path()) -> str | None:
    path = beside / Path(name).expanduser()
    return str(path.resolve()) if name and path.is_dir() else None
