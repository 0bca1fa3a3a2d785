"""The arguments that a vLLM engine is started with, and the options and adapters that it cannot take."""

import dataclasses
import math
import re
from typing import Any

from mfarm.backends.local.adapters import Adapter
from mfarm.backends.local.hub import OpenedModel
from mfarm.backends.local.settings import LocalSettings
from mfarm.backends.vllm import head
from mfarm.core.errors import InputError, unknown

# The window grows in steps, so that a later run with slightly longer prompts keeps the loaded engine.
_WINDOW_STEP = 1024
# Prompts share only whole blocks of the cache. vLLM's own are up to four times as long as its kernels need.
_SMALLEST_BLOCK = {"cuda": 16, "cpu": 32}

_REFUSALS = {
    "model model_weights hf_config_path model_class_overrides": "Choose the model with --model",
    "tokenizer": "The model's own tokenizer is used; to change it, save both in a folder",
    "revision tokenizer_revision code_revision": "Use --revision",
    "dtype": "Use --dtype",
    "tensor_parallel_size": "Use --tensor-parallel",
    "quantization quantization_config kv_cache_dtype": (
        "The run would record a precision that it did not use. Use --quantization, or give a quantized checkpoint"
    ),
    "enable_lora max_lora_rank lora_dtype lora_target_modules default_mm_loras": "Use --adapter",
    "logprobs_mode logits_processors masked_token_ids generation_config override_generation_config runner "
    "convert watermark_config speculative_config spec_method spec_model spec_tokens": (
        "An audit reads the model's raw probabilities. Leave the option out"
    ),
    "kv_events_config kv_transfer_config ec_events_config ec_transfer_config otlp_traces_endpoint "
    "collect_detailed_traces": "It sends the prompts' tokens, their cache or their traces away. Leave it out",
    "worker_cls worker_extension_cls scheduler_cls model_impl io_processor_plugin reasoning_parser_plugin "
    "weight_transfer_config model_share_config": (
        "It puts other code or weights in the place of those that the run reports. Leave it out"
    ),
    "trust_remote_code": "Code that comes with a model is never run. Choose one that vLLM supports itself",
    "hf_token": "A key does not belong in a run's settings. Set HF_TOKEN",
}
_REFUSED = {name: advice for names, advice in _REFUSALS.items() for name in names.split()}

_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)  # those that max_lora_rank may take
_FACTOR = re.compile(r"base_model\.model\.(.+)\.lora_[AB]\.weight")


def engine_arguments(spec: LocalSettings, model: OpenedModel, *, device: str, longest: int) -> dict[str, Any]:
    """vLLM's arguments. Prefix caching is not among them: vLLM turns it on wherever it is sound."""
    window = (longest // _WINDOW_STEP + 1) * _WINDOW_STEP
    limit = math.inf if model.encoder.context is None else model.encoder.context + 1
    block = _SMALLEST_BLOCK.get(device)
    # The kernels for latent attention, as in DeepSeek, each have a block size of their own.
    latent = any(hasattr(model.config.get_text_config(), name) for name in ("kv_lora_rank", "q_lora_rank"))
    slides = getattr(model.config.get_text_config(), "sliding_window", None)
    return {
        "model": spec.model,
        "revision": model.revision,
        "tokenizer_revision": model.revision,
        "dtype": "float32" if spec.dtype == "auto" and device == "cpu" else spec.dtype,
        "tensor_parallel_size": spec.tensor_parallel,
        "max_model_len": min(window, limit),
        "generation_config": "vllm",
        "logprobs_mode": "raw_logprobs",
        "language_model_only": True,  # no memory goes to a part that reads images
        # By default, a layer with a sliding window keeps few of the places at which prompts may part.
        **({"prefix_cache_retention_interval": None} if slides else {}),
        **({"block_size": block} if block and not latent else {}),
        **({"quantization": "bitsandbytes"} if spec.quantization else {}),
        **spec.engine_options,
        "hf_overrides": head.overrides(spec, model),
    }


def check_settings(spec: LocalSettings) -> None:
    """What can be refused without importing vLLM."""
    options = spec.engine_options
    for name in options:
        if advice := _REFUSED.get(name.replace("-", "_")):
            raise InputError(f"The engine option {name!r} is not allowed. {advice}.")
    if str(options.get("load_format")).lower() == "dummy":
        raise InputError("The engine option load_format=dummy would audit random weights. Leave it out.")
    overrides = options.get("hf_overrides", {})
    if not isinstance(overrides, dict) or overrides.keys() - {"head_dtype"}:
        raise InputError(
            "The engine option 'hf_overrides' may set only head_dtype, since any other key makes another "
            "model. Edit config.json in a copy of the model's folder, and give that folder as the model."
        )
    window = options.get("max_model_len", _WINDOW_STEP)
    if not isinstance(window, int) or window < 2:
        raise InputError(
            f"The engine option 'max_model_len' is {window!r}. Give a whole number of tokens, such as 4096, "
            "or leave it out to have it fitted to the prompts."
        )
    # Its own 8-bit formats are other models, which must not pass under the same name.
    if spec.quantization == "8bit":
        raise InputError(
            "vLLM cannot quantize to bitsandbytes' 8 bits. Use --backend transformers, or give a quantized "
            "checkpoint as the model."
        )


def check_installed(spec: LocalSettings, *, device: str) -> None:
    """What depends on the installed vLLM and its device."""
    from vllm import EngineArgs

    known = [field.name for field in dataclasses.fields(EngineArgs) if field.name not in _REFUSED]
    for name in spec.engine_options:
        if name not in known:
            raise unknown("engine option", name, known)
    if spec.quantization and not _has_bitsandbytes():
        raise InputError(
            "vLLM needs a plug-in for 4 bits. Run: pip install vllm-bnb-plugin. Or use --backend transformers."
        )
    if spec.adapter and spec.dtype == "float32" and device != "cpu":
        raise InputError(
            "On a GPU, vLLM applies adapters only in 16 bits. Drop --dtype, or use --backend transformers."
        )


def _has_bitsandbytes() -> bool:
    from vllm.model_executor.layers.quantization import QUANTIZATION_METHODS
    from vllm.plugins import load_general_plugins

    load_general_plugins()
    return "bitsandbytes" in QUANTIZATION_METHODS


def lora_arguments(adapter: Adapter) -> dict[str, Any]:
    rank = max([adapter.config.get("r", 0), *(adapter.config.get("rank_pattern") or {}).values()])
    if rank > _RANKS[-1]:
        raise unsupported(adapter, f"its rank is {rank}, and vLLM takes at most {_RANKS[-1]}")
    return {"enable_lora": True, "max_lora_rank": min(size for size in _RANKS if size >= rank)}


def check_fit(adapter: Adapter, outline: Any, *, model: str) -> None:
    """vLLM skips a tensor for which it has no layer, and pads one that is too small."""
    size = outline.get_input_embeddings().weight.shape[0]
    if adapter.vocabulary_size(outline) != size:
        raise unsupported(adapter, f"it was trained with {adapter.new_tokens(size)}")
    layers = dict(outline.named_modules())
    for key in adapter.shapes:
        match = _FACTOR.fullmatch(key)
        if match and match[1] not in layers:
            raise adapter.misfit(model, f"there is no place for {key}")
        if not match or not hasattr(layer := layers[match[1]], "in_features"):
            raise unsupported(adapter, f"{key} is not the LoRA of a linear layer")
        down, up = (adapter.shapes.get(f"base_model.model.{match[1]}.lora_{side}.weight") for side in "AB")
        if not (down and up):
            raise adapter.misfit(model, f"it lacks the other half of {key}")
        if (down, up) != ((down[0], layer.in_features), (layer.out_features, down[0])):
            raise adapter.misfit(model, "its weights have other shapes")


def unsupported(adapter: Adapter, reason: str) -> InputError:
    return InputError(f"vLLM cannot apply the adapter {adapter.name}: {reason}. Use --backend transformers.")
