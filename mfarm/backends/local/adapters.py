"""Finds a LoRA adapter in a folder or on the hub, and checks what can be checked without the model."""

import json
import logging
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from mfarm.backends.local import adapter_tokenizer
from mfarm.backends.local.hub import Checkpoint, causes, explained_errors
from mfarm.core.errors import InputError, listed, missing_extra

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

    def vocabulary_size(self, model: Any) -> int:
        """That of the embeddings that it was trained with. Refuses it if it has lost some that it needs."""
        layers = model.get_input_embeddings(), model.get_output_embeddings()
        size: int = layers[0].weight.shape[0]
        paths = [f"base_model.model.{path}" for path, layer in model.named_modules() if layer in layers]
        saved = [self._saved_rows(path) for path in paths]
        wanted = next(filter(None, saved), size)
        # Resizing leaves new rows random, unless the adapter replaces them.
        is_tied = layers[0].weight is layers[1].weight and not self.config.get("modules_to_save")
        is_whole = wanted == size or is_tied or saved == [wanted] * len(paths)
        adapted = {self.shapes.get(f"{path}.lora_embedding_A", (wanted,))[-1] for path in paths}
        adapted |= {self.shapes.get(f"{path}.lora_B.weight", (wanted,))[0] for path in paths}
        if (
            not is_whole
            or adapted != {wanted}
            or adapter_tokenizer.needs_tokens(self.folder, first_id=wanted)
        ):
            raise InputError(
                f"The adapter {self.name} was trained with {self.new_tokens(size)}, and lacks the resized embeddings. "
                "Save it again with save_embedding_layers=True, or give the resized model as the model."
            )
        return wanted

    def _saved_rows(self, path: str) -> int | None:
        keys = (f"{path}{inside}.weight" for inside in ("", ".base_layer", ".token_adapter.base_layer"))
        return next((self.shapes[key][0] for key in keys if key in self.shapes), None)

    def new_tokens(self, first_id: int) -> str:
        """In words, those that a model with so many embeddings does not have."""
        tokens = [repr(token["content"]) for token in adapter_tokenizer.added_tokens(self.folder, first_id)]
        return f"added tokens ({listed(tokens, most=5)})" if tokens else "a vocabulary of another size"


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
    return _fetch_if_there(name, RECORD)


def tokenizer_folder(name: str) -> Path | None:
    """The adapter's folder, if a tokenizer or a chat template was saved in it."""
    folder = Path(name)
    if not (folder.is_dir() or folder.is_absolute()):
        folder = _download_tokenizer(pinned_adapter(name))
    return folder if any((folder / file).is_file() for file in adapter_tokenizer.FILES) else None


@cache
def _download_tokenizer(pinned: str) -> Path:
    from huggingface_hub import try_to_load_from_cache

    repository, _, commit = pinned.partition("@")
    unknown = []
    for file in adapter_tokenizer.FILES:
        # The cache also remembers the files that a commit does not have.
        if try_to_load_from_cache(repository, file, revision=commit) is None:
            _fetch_if_there(pinned, file)
        if try_to_load_from_cache(repository, file, revision=commit) is None:
            unknown.append(file)
    if {"chat_template.jinja", "tokenizer_config.json"} <= set(unknown):
        log.warning(
            "The hub did not say whether the adapter %s has its own chat template, so the model's is used. If it has "
            "one, connect to the hub, or give a folder with all its files.",
            repository,
        )
    return _fetch(pinned, CONFIG).parent


def _fetch_if_there(name: str, file: str) -> Path | None:
    from huggingface_hub.errors import EntryNotFoundError

    try:
        return _fetch(name, file)
    except InputError as error:
        if any(isinstance(cause, EntryNotFoundError) for cause in causes(error)):
            return None
        raise


def _download(name: str) -> Path:
    pinned = pinned_adapter(name)
    _download_tokenizer(pinned)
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
