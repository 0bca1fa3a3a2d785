"""Finds a LoRA adapter in a folder or on the hub, and checks what can be checked without the model."""

import json
import logging
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from mfarm.backends.local.hub import Checkpoint, causes, explained_errors
from mfarm.core.errors import InputError, missing_extra

log = logging.getLogger(__name__)

CONFIG = "adapter_config.json"
WEIGHTS = "adapter_model.safetensors"
RECORD = "tuning.json"  # written by `mfarm tune`
# The factor of each update that training starts at zero.
_STARTS_AT_ZERO = (".lora_B.", ".lora_embedding_A")


@dataclass(frozen=True)
class Adapter:
    name: str
    folder: Path
    config: dict[str, Any]
    shapes: dict[str, tuple[int, ...]]  # of each saved tensor

    def misfit(self, model: str, reason: str) -> InputError:
        base = self.config.get("base_model_name_or_path")
        return InputError(
            f"The adapter {self.name} does not fit {model}: {reason}. Give the model that it was trained on"
            f"{f' ({base})' if base else ''}, or save the adapter again with peft's save_pretrained."
        )


def pinned_adapter(name: str) -> str:
    """A hub adapter as `owner/name@commit`."""
    return f"{name.partition('@')[0]}@{_fetch(name, CONFIG).parent.name}"


def open_adapter(name: str, *, model: str) -> Adapter:
    folder = Path(name) if Path(name).is_dir() or Path(name).is_absolute() else _download(name)
    if (folder / RECORD).is_file() and not (folder / CONFIG).is_file():
        raise InputError(f"The tuning in {folder} is unfinished. Repeat the `mfarm tune` that began it.")
    for file in (CONFIG, WEIGHTS):
        if not (folder / file).is_file():
            raise InputError(
                f"There is no {file} in {folder}. As the adapter, give the folder that peft's save_pretrained "
                "wrote. A merged model goes in --model."
            )
    with explained_errors(Checkpoint(name)):
        config = json.loads((folder / CONFIG).read_text(encoding="utf-8", errors="replace"))
        _require_lora(name, config)
        shapes = _trained_shapes(name, folder / WEIGHTS)
    base = config.get("base_model_name_or_path")
    if base and _short_name(str(base)) != _short_name(model):
        log.warning(
            "The adapter %s was trained on %s, not on %s. Unless those are the same weights, this audits a "
            "model that nobody trained.",
            *(name, base, model),
        )
    return Adapter(name, folder, config, shapes)


def tuning_record(name: str) -> Path | None:
    """The file that `mfarm tune` left beside an adapter. One from elsewhere has none."""
    if Path(name).is_absolute():
        path = Path(name, RECORD)
        return path if path.is_file() else None
    from huggingface_hub.errors import EntryNotFoundError

    try:
        return _fetch(name, RECORD)
    except InputError as error:
        if any(isinstance(cause, EntryNotFoundError) for cause in causes(error)):
            return None
        raise


def _download(name: str) -> Path:
    pinned = pinned_adapter(name)
    _fetch(pinned, CONFIG)
    return _fetch(pinned, WEIGHTS).parent


def _fetch(name: str, file: str) -> Path:
    if not find_spec("huggingface_hub"):
        raise missing_extra("local", "An adapter from the hub")
    from huggingface_hub import errors, hf_hub_download

    repository, _, revision = name.partition("@")
    try:
        with explained_errors(Checkpoint(repository, revision or None)):
            return Path(hf_hub_download(repository, file, revision=revision or None))
    except InputError as error:
        if isinstance(error.__cause__, errors.RemoteEntryNotFoundError):
            raise InputError(
                f"The hub has no {file} at {name}. Give a LoRA adapter saved by peft."
            ) from error
        raise InputError(
            f"The adapter {name} is not a folder here, and cannot be had from the hub. "
            + str(error).replace("as the model", "as the adapter")
        ) from error


def _require_lora(name: str, config: Any) -> None:
    kind = config.get("peft_type") if isinstance(config, dict) else None
    if kind == "LORA" and config.get("alora_invocation_tokens"):
        kind = "activated LoRA"  # acts on part of a prompt only, which a shared prefix cannot follow
    if kind != "LORA":
        raise InputError(
            f"The adapter {name} is of the kind {kind!r}, and only LoRA is supported. If it can be merged into "
            "its model, give the merged folder as the model."
        )
    if config.get("lora_alpha") == 0:
        raise InputError(
            f"The adapter {name} would change nothing: its lora_alpha is 0. Restore its {CONFIG}."
        )


def _trained_shapes(name: str, path: Path) -> dict[str, tuple[int, ...]]:
    from safetensors.torch import load_file

    tensors = load_file(path)
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise InputError(f"The adapter {name} has weights that are not finite. Give an earlier checkpoint.")
    updates = [tensor for key, tensor in tensors.items() if any(part in key for part in _STARTS_AT_ZERO)]
    if not any(tensor.any() for tensor in updates):
        raise InputError(
            f"The adapter {name} would change nothing: its LoRA updates are absent or all zero, as before "
            "training. Give a trained adapter, or leave it out."
        )
    return {key: tuple(tensor.shape) for key, tensor in tensors.items()}


def _short_name(model: str) -> str:
    """A model's name without its owner or folders, so that a downloaded copy counts as the same model."""
    return model.replace("\\", "/").rstrip("/").rpartition("/")[2].lower()
