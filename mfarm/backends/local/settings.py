"""The settings of a model whose weights mfarm loads itself, and the choice of an engine for it."""

import hashlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, JsonValue, PositiveInt

from mfarm.backends.guard import Destination, Guard
from mfarm.backends.local import hub
from mfarm.backends.local.adapters import pinned_adapter, tokenizer_folder, tuning_record
from mfarm.backends.local.driver import warn_of_unusable_gpu
from mfarm.backends.protocol import Abilities, Backend, ModelSettings
from mfarm.core.config import read_text
from mfarm.core.errors import InputError, missing_extra, unknown
from mfarm.core.options import NameOrPath, option

Quantization = Literal["8bit", "4bit"]

_ENGINES = {  # by name, since importing one takes seconds
    "transformers": "mfarm.backends.transformers.backend:TransformersBackend",
    "vllm": "mfarm.backends.vllm.backend:VllmBackend",
}
# These change speed or memory but not the model, so a run may resume with other values.
_TUNING_OPTIONS = {
    "cpu_offload_gb",
    "distributed_executor_backend",
    "download_dir",
    "enforce_eager",
    "gpu_memory_utilization",
    "kv_cache_memory_bytes",
    "max_model_len",
    "max_num_batched_tokens",
    "max_num_seqs",
    "pipeline_parallel_size",
}
_NONE_BY_NAME = BeforeValidator(lambda value: None if value == "none" else value)


class LocalSettings(ModelSettings):
    """One class for both engines, since `auto` chooses between them only as the run starts."""

    title = "Local models"
    names = ("auto", *_ENGINES)
    purpose = "a local model, not a service"
    takes_any_alias = True

    revision: str | None = option(None, "A branch, tag or commit on the hub.", metavar="REF", identity="hash")
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = option(
        "auto", "The precision.", identity="word"
    )
    quantization: Annotated[Quantization | None, _NONE_BY_NAME] = option(
        None, "By bitsandbytes; none undoes an alias's.", identity="word"
    )
    adapter: Annotated[NameOrPath | None, _NONE_BY_NAME] = option(
        None, "A LoRA adapter for the model: a folder or a hub id.", identity="word and hash"
    )
    chat_template: NameOrPath | None = option(
        None, "A Jinja chat template to use in place of the model's.", metavar="FILE", identity="hash"
    )
    device: str = option("auto", "transformers: cpu, cuda or mps.")
    tensor_parallel: PositiveInt = option(1, "vLLM: spread the model over N GPUs.")
    # Some are part of the identity, but none is of the default folder's name, which users rely on to resume.
    engine_options: dict[str, JsonValue] = option(
        {}, "vLLM: an engine option; repeatable.", metavar="KEY=VALUE", flag="--engine-option"
    )

    def destinations(self) -> list[Destination]:
        return []

    def build(self, guard: Guard) -> Backend:
        engine = self.engine()
        if engine == "transformers":
            self.require_transformers(adapters=bool(self.adapter))
        backend: Backend = resolve_name(_ENGINES[engine])(self)
        if self.device != "cpu":
            warn_of_unusable_gpu()
        return backend

    @property
    def abilities(self) -> Abilities:
        return replace(super().abilities, escapes_control_tokens=True, fixed_weights=True, metered=False)

    @property
    def checkpoint(self) -> hub.Checkpoint:
        return hub.Checkpoint(self.model, self.revision)

    @property
    def sampling_temperature(self) -> float:
        return 1.0 if self.temperature is None else self.temperature

    def open(self) -> hub.OpenedModel:
        """Everything about the model but its weights."""
        max_tokens = self.max_tokens if self.samples else None
        folder = tokenizer_folder(self.adapter) if self.adapter else None
        return hub.open_model(
            self.checkpoint,
            quantize=bool(self.quantization),
            max_tokens=max_tokens,
            tokenizer_folder=folder,
            template=self._template_text(),
        )

    def _template_text(self) -> str | None:
        if self.chat_template is None:
            return None
        text = read_text(Path(self.chat_template))
        if "messages" not in text:
            raise InputError(f"{self.chat_template} is not a chat template: it never uses `messages`.")
        return text

    def _with_template_in(self, folder: Path) -> Self:
        if self.chat_template is None:
            return self
        path = folder / Path(self.chat_template).expanduser()
        return self.model_copy(update={"chat_template": str(path.resolve())})

    def engine(self) -> str:
        """vLLM where it is installed and has a GPU, unless a setting needs transformers."""
        if self.backend != "auto":
            return self.backend
        if self.device != "auto" or self.quantization or not find_spec("vllm"):
            return "transformers"
        import torch

        return "vllm" if torch.cuda.is_available() else "transformers"

    @classmethod
    def find_model(cls, name: str, aliases: Collection[str]) -> str:
        if name and (folder := Path(name).expanduser()).is_dir():
            return str(folder.resolve())
        if name.count("/") == 1 and not name.startswith((".", "/", "~")):
            return name
        if "/" in name or "\\" in name:
            raise InputError(f"There is no model folder at {name}.")
        raise InputError(
            f"{unknown('model', name, aliases)} Or give a hub id (owner/name), a folder, or module:function."
        )

    def beside(self, folder: Path) -> Self:
        path = folder / Path(self.model).expanduser()
        # A missing folder is made absolute too, so that using the alias names it and never asks the hub.
        is_folder = (self.model and path.is_dir()) or self.model.startswith((".", "~"))
        adapter = self.adapter and hub.hub_id_or_path(self.adapter, beside=folder)
        model = str(path.resolve()) if is_folder else self.model
        return self._with_template_in(folder).model_copy(update={"model": model, "adapter": adapter})

    def located(self) -> Self:
        if Path(self.model).is_absolute() and not Path(self.model).is_dir():
            raise InputError(f"There is no model folder at {self.model}.")
        located = self._with_template_in(Path())
        if self.adapter is None:
            return located
        adapter = hub.hub_id_or_path(self.adapter)
        if Path(adapter).is_absolute() and not (self.adapter and Path(adapter).is_dir()):
            raise InputError(
                f"There is no adapter folder at {adapter}. Give a folder or a hub id (owner/name)."
            )
        return located.model_copy(update={"adapter": adapter})

    def identity(self) -> dict[str, Any]:
        options = {key: value for key, value in self.engine_options.items() if key not in _TUNING_OPTIONS}
        still_open = {"model": None, "revision": None, "backend": None, "dtype": None}
        chosen = super().identity() | {"backend": None if self.backend == "auto" else self.backend}
        files = {"model": hub.folder_digest(self.model) or self.model}
        if template := self._template_text():
            files["chat_template"] = hashlib.sha256(template.encode()).hexdigest()[:16]
        if self.adapter:
            files["adapter"] = hub.folder_digest(self.adapter) or pinned_adapter(self.adapter)
            # Earlier releases asked such an adapter with the model's template, so their answers are another's.
            if tokenizer_folder(self.adapter):
                files["adapter_tokenizer"] = "used"
        return {**still_open, "engine_options": options, **chosen, **files}

    def pins(self, identity: Mapping[str, Any]) -> dict[str, str]:
        settled = {name: identity.get(name) for name in ("revision", "dtype")}
        settled["backend"] = identity.get("backend") or self.engine()
        if self.adapter and not Path(self.adapter).is_absolute():
            settled["adapter"] = identity["adapter"]  # the hub's commit
        return {name: value for name, value in settled.items() if value and value != getattr(self, name)}

    def tuning_record(self) -> Path | None:
        return tuning_record(self.adapter) if self.adapter else None

    def full_name(self, typed: str) -> str:
        if self.adapter:
            adapter = Path(self.adapter).name if Path(self.adapter).is_absolute() else self.adapter
            typed += f" with adapter {adapter}"
        return f"{typed} in {self.quantization}" if self.quantization else typed

    def announcement(self) -> str:
        return f"Loading {self.model} with {self.backend}."

    def tokenizer(self) -> Callable[[list[str]], int] | None:
        return hub.cached_tokenizer(self.model, self.revision)

    def require_transformers(self, *, adapters: bool) -> None:
        if self.engine_options or self.tensor_parallel > 1:
            raise InputError(
                "Engine options and tensor parallelism are for vLLM. Add --backend vllm, or drop them."
            )
        if not all(find_spec(name) for name in ("torch", "transformers", "accelerate", "psutil")):
            raise missing_extra("local", "Running a model on this machine")
        if adapters and not find_spec("peft"):
            raise missing_extra("local", "An adapter")
        if self.quantization and not find_spec("bitsandbytes"):
            raise missing_extra("quantize", "Quantization")
