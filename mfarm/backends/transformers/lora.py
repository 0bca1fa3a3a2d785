"""Puts a LoRA adapter on a transformers model."""

import warnings
from typing import Any

import peft
import torch

from mfarm.backends.local.adapters import Adapter
from mfarm.backends.local.hub import first_line
from mfarm.backends.transformers.weights import is_out_of_memory
from mfarm.core.errors import listed

_PEFT: Any = peft
_WRAPPERS = (".modules_to_save", ".original_module", ".token_adapter")


def apply_adapter(model: Any, adapter: Adapter, *, name: str) -> Any:
    """Returns a plain transformers model, with the adapter merged in or inside its layers."""
    size = adapter.vocabulary_size(model)
    if size != model.get_input_embeddings().weight.shape[0]:
        model.resize_token_embeddings(size, mean_resizing=False)  # the adapter then replaces every row
    embeddings = _embeddings(model)
    wrapped = _wrap(model, adapter, name=name)
    # Merging would round the update away in fewer bits, and write it to both of two tied embeddings.
    exact = model.dtype == torch.float32 and not getattr(model, "is_quantized", False)
    if exact and _embeddings(model) == embeddings:
        return wrapped.merge_and_unload().eval()
    return wrapped.get_base_model().eval()


def _embeddings(model: Any) -> tuple[Any, Any]:
    return model.get_input_embeddings(), model.get_output_embeddings()


def _wrap(model: Any, adapter: Adapter, *, name: str) -> Any:
    try:
        config = _PEFT.LoraConfig.from_pretrained(str(adapter.folder))
        # The base is not looked up again: it may be a copy, or gated.
        config.inference_mode, config.base_model_name_or_path = True, None
        with warnings.catch_warnings(action="ignore"):  # what matters among them is raised below
            wrapped = _PEFT.PeftModel(model, config)
            report = wrapped.load_adapter(str(adapter.folder), "default", torch_device="cpu")
    except (KeyError, RuntimeError, TypeError, ValueError) as error:
        if is_out_of_memory(error):
            raise
        reason = "its weights have other shapes" if "size mismatch" in str(error) else first_line(error)
        raise adapter.misfit(name, reason) from error
    # With resized embeddings, peft saves a second copy of what these wrappers hold, and never loads it.
    wrappers = tuple(f"{path}." for path, _ in wrapped.named_modules() if path.endswith(_WRAPPERS))
    unexpected = [key for key in report.unexpected_keys if not key.startswith(wrappers)]
    # peft carries on without these, and the answers would be partly or wholly the base model's.
    if unexpected:
        raise adapter.misfit(name, f"there is no place for {listed(unexpected, most=1)}")
    if report.missing_keys:
        raise adapter.misfit(name, f"it lacks {listed(report.missing_keys, most=1)}")
    return wrapped
