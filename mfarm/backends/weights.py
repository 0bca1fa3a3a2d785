"""Chooses the device and the dtype, and loads a model's weights if they fit."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
import torch
from transformers import AutoModelForCausalLM
from transformers.utils import logging as transformers_logging

from mfarm.backends.hub import OpenedModel, explained_errors
from mfarm.backends.models import ModelSpec
from mfarm.errors import InputError, listed

_CAUSAL_LM: Any = AutoModelForCausalLM  # its annotations leave out the loading report
_HEADROOM = 1.1  # for activations, over the weights
_CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


def load_weights(spec: ModelSpec, opened: OpenedModel) -> Any:
    device = choose_device(spec.device)
    dtype = choose_dtype(spec.dtype, device, opened.config)
    with explained_errors(spec), _quiet():
        placement = _placement(spec, opened.config, device, dtype)
        model, report = _CAUSAL_LM.from_pretrained(
            spec.model,
            revision=opened.revision,
            dtype=dtype,
            device_map=placement,
            trust_remote_code=False,
            ignore_mismatched_sizes=True,  # reported below
            output_loading_info=True,
        )
    # transformers fills these with random numbers, and the answers would still look plausible.
    if absent := sorted([*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])]):
        raise InputError(
            f"The weights of {spec.model} do not fit its config: {listed(absent, most=3)} missing or of "
            "another shape. Save or download the whole model again."
        )
    return model.eval()


def choose_device(name: str) -> torch.device:
    present = ["cpu"]
    if torch.backends.mps.is_available():
        present = ["mps", *present]
    if torch.cuda.is_available():
        present = ["cuda", *(f"cuda:{index}" for index in range(torch.cuda.device_count())), *present]
    if name != "auto" and name not in present:
        raise InputError(f"PyTorch finds no device {name!r} here. Choose from: auto, {', '.join(present)}.")
    return torch.device(present[0] if name == "auto" else name)


def choose_dtype(name: str, device: torch.device, config: Any) -> torch.dtype:
    """`auto` is float32 on a CPU, and the type that the model was saved in on a GPU."""
    if name != "auto":
        return {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}[name]
    own = config.dtype or config.get_text_config().dtype
    if device.type == "cpu" or own not in (torch.bfloat16, torch.float16):
        return torch.float32
    if device.type == "cuda" and not torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.float16
    return torch.bfloat16 if own == torch.bfloat16 else torch.float16


def is_out_of_memory(error: BaseException) -> bool:
    """Only CUDA has an exception type for it."""
    signs = ("out of memory", "can't allocate memory", "cannot allocate memory", "not enough memory")
    worded = isinstance(error, RuntimeError) and any(sign in str(error).lower() for sign in signs)
    return worded or isinstance(error, MemoryError | torch.OutOfMemoryError)


def memory_advice(*, halved: bool) -> str:
    halve = "" if halved else "use the dtype bfloat16 (half the memory, noisier answers), "
    return f"Close other programs, {halve}choose a smaller model, or move to a machine with more memory."


def _placement(spec: ModelSpec, config: Any, device: torch.device, dtype: torch.dtype) -> str:
    """The device, or `auto` to spread over several GPUs a model that none holds alone."""
    if getattr(config, "quantization_config", None):
        return str(device)  # its size does not follow from the config
    with torch.device("meta"):
        outline = _CAUSAL_LM.from_config(copy.deepcopy(config), trust_remote_code=False)
    needed, free = outline.num_parameters() * dtype.itemsize * _HEADROOM, _free_bytes(device)
    if needed <= free:
        return str(device)
    if device == torch.device("cuda"):
        free = sum(_free_bytes(torch.device("cuda", index)) for index in range(torch.cuda.device_count()))
        if needed <= free:
            return "auto"
    raise InputError(
        f"{spec.model} needs about {needed / 1e9:,.1f} GB in {str(dtype).removeprefix('torch.')}, and "
        f"{free / 1e9:,.1f} GB are free on {device}. {memory_advice(halved=dtype != torch.float32)}"
    )


def _free_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device.index or 0)[0]
    if device.type == "mps":
        return torch.mps.recommended_max_memory()
    free = psutil.virtual_memory().available
    for limit in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # no container, or no limit
            free = min(free, int(limit.read_text()))
    return free


@contextmanager
def _quiet() -> Iterator[None]:
    """Hides the bar and the report that transformers prints while loading. Downloads keep their bars."""
    library: Any = transformers_logging
    verbosity, bars = library.get_verbosity(), library._tqdm_active
    library.set_verbosity_error()
    library._tqdm_active = False  # the public switch also silences downloads
    try:
        yield
    finally:
        library.set_verbosity(verbosity)
        library._tqdm_active = bars
