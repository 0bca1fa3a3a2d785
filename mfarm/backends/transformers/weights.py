"""Chooses the device and the dtype, loads a model's weights if they fit, and says what to do if not."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import psutil
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import BitsAndBytesConfig
from transformers.utils.logging import set_tqdm_hook

from mfarm.backends.local.hub import OpenedModel, explained_errors
from mfarm.backends.local.settings import LocalSettings, Quantization
from mfarm.core.errors import InputError, listed
from mfarm.core.process import environment, log_level

log = logging.getLogger(__name__)


_HEADROOM = 1.1  # for activations, over the weights
_CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))
# NF4 keeps a float32 scale for every 64 weights.
_BYTES_PER_WEIGHT = {"8bit": 1.0, "4bit": 0.5 + 4 / 64}
_FIRST_WITH_BFLOAT16 = (8, 0)  # a compute capability; older GPUs only emulate it
_OVERFLOW_IN_FLOAT16 = ("gemma2", "gemma3", "gemma4", "glm4")  # how their model types begin
# Not cuDNN's, which torch prefers on recent GPUs: it plans anew for each shape, and nearly every pass has its own.
_ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def load_weights(spec: LocalSettings, opened: OpenedModel) -> Any:
    device = choose_device(spec.device)
    dtype = choose_dtype(spec.dtype, device, opened.config)
    options: dict[str, Any] = {}
    if spec.quantization:
        options["quantization_config"] = _quantization_config(spec.quantization, dtype)
    if getattr(opened.config.get_text_config(), "attn_logit_softcapping", None):
        options["attn_implementation"] = "eager"  # older transformers choose sdpa, which drops the cap
    # What loading threads allocate is not reused once the weights are laid out anew, so they would count twice.
    in_one_thread = {"HF_DEACTIVATE_ASYNC_LOAD": "1"} if device.type == "cpu" else {}
    with explained_errors(spec.checkpoint), quiet_loading(), environment(in_one_thread):
        options["device_map"] = placement(spec, opened, device, dtype)
        model = load_whole(opened.auto_class, spec.model, revision=opened.revision, dtype=dtype, **options)
    for layer in model.modules():
        # On such CPUs, bitsandbytes' 4-bit layers would compute in bfloat16 whatever the dtype, with no gradients.
        if hasattr(layer, "support_avx512bf16_for_cpu"):
            layer.support_avx512bf16_for_cpu = False
    return model


def load_whole(kind: Any, name: str, **options: Any) -> Any:
    """transformers fills absent weights with random numbers, and the answers would still look plausible."""
    # For a repository with only .bin weights, it would ask a service to convert them, and fetch that copy too.
    with environment({"DISABLE_SAFETENSORS_CONVERSION": "1"}):
        model, report = kind.from_pretrained(
            name, trust_remote_code=False, ignore_mismatched_sizes=True, output_loading_info=True, **options
        )
    absent = sorted([*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])])
    if absent:
        raise InputError(
            f"The weights of {name} do not fit its config: {listed(absent, most=3)} missing or of "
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
    """The type to load in. `auto` is float32 on a CPU, and on a GPU the saved type or the nearest sound one."""
    overflows = config.model_type.startswith(_OVERFLOW_IN_FLOAT16)
    if name == "float16" and overflows:
        log.warning("Models of this kind can overflow in float16. Use the dtype bfloat16 or float32.")
    if name != "auto":
        return {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}[name]
    saved = config.dtype or config.get_text_config().dtype
    if device.type == "cpu" or saved not in (torch.bfloat16, torch.float16):
        return torch.float32
    if device.type == "cuda" and torch.cuda.get_device_capability(device) < _FIRST_WITH_BFLOAT16:
        return torch.float32 if overflows else torch.float16
    return torch.bfloat16 if saved == torch.bfloat16 or overflows else torch.float16


def _quantization_config(level: Quantization, dtype: torch.dtype) -> Any:
    """LLM.int8() for 8 bits, and NF4 for 4."""
    config: Any = BitsAndBytesConfig
    if level == "8bit":
        log.warning(
            "In 8 bits, P(yes) shifts with the other prompts in a pass, which can hide or mimic a small gap. "
            "Read the gaps against the run's noise floor, or use 4bit, which does not round activations."
        )
        return config(load_in_8bit=True)
    return config(load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=dtype)


@contextmanager
def running(spec: LocalSettings) -> Iterator[None]:
    """The process's settings while a model scores, writes or is tuned."""
    with sdpa_kernel(_ATTENTION_KERNELS), _quiet_bitsandbytes() if spec.quantization else nullcontext():
        yield


@contextmanager
def _quiet_bitsandbytes() -> Iterator[None]:
    """Silence bitsandbytes, which in 8 bits announces a cast to float16 at every product."""
    logger = logging.getLogger("bitsandbytes.autograd._functions")
    with warnings.catch_warnings(), log_level(logger, logging.ERROR):
        warnings.filterwarnings("ignore", message="MatMul8bitLt: inputs will be cast")
        yield


@contextmanager
def quiet_loading() -> Iterator[None]:
    """Hides the bar and the report that transformers prints while loading. Downloads keep their bars."""
    hook = set_tqdm_hook(lambda bar, arguments, options: bar(*arguments, **options | {"disable": True}))
    try:
        with log_level(logging.getLogger("transformers"), logging.ERROR):
            yield
    finally:
        set_tqdm_hook(hook)


def is_out_of_memory(error: BaseException) -> bool:
    """Whether an error means that memory ran out. Only CUDA has an exception type for it."""
    signs = ("out of memory", "can't allocate memory", "cannot allocate memory", "not enough memory")
    worded = isinstance(error, RuntimeError) and any(sign in str(error).lower() for sign in signs)
    return worded or isinstance(error, MemoryError | torch.OutOfMemoryError)


def memory_advice(spec: LocalSettings, *, halved: bool) -> str:
    shrink = "" if spec.quantization == "4bit" else "use the quantization 4bit (which changes the answers), "
    if not (halved or spec.quantization):
        shrink = "use the dtype bfloat16 (half the memory, noisier answers), "
    return f"Close other programs, {shrink}choose a smaller model, or move to a machine with more memory."


def placement(spec: LocalSettings, opened: OpenedModel, device: torch.device, dtype: torch.dtype) -> str:
    """The device, or `auto` to spread over several GPUs a model that none holds alone."""
    may_spread = device == torch.device("cuda") and torch.cuda.device_count() > 1
    if opened.quantized and not may_spread:
        return str(device)
    needed, free = weight_bytes(opened.outline(), dtype, spec.quantization) * _HEADROOM, free_bytes(device)
    if needed <= free:
        return str(device)
    if opened.quantized:
        return "auto"  # the config gives only its size before quantizing, so transformers works out the rest
    if may_spread:
        free = sum(free_bytes(torch.device("cuda", index)) for index in range(torch.cuda.device_count()))
        if needed <= free:
            return "auto"
    precision = spec.quantization or str(dtype).removeprefix("torch.")
    raise InputError(
        f"{spec.model} needs about {needed / 1e9:,.1f} GB in {precision}, and "
        f"{free / 1e9:,.1f} GB are free on {device}. {memory_advice(spec, halved=dtype != torch.float32)}"
    )


def weight_bytes(outline: Any, dtype: torch.dtype, quantization: Quantization | None) -> float:
    """bitsandbytes shrinks only the linear layers, and leaves the output layer alone."""
    total: int = outline.num_parameters()
    if quantization is None:
        return total * dtype.itemsize
    head = outline.get_output_embeddings()
    linear = [layer for layer in outline.modules() if type(layer) is torch.nn.Linear and layer is not head]
    shrunk = sum(layer.weight.numel() for layer in linear)
    return shrunk * _BYTES_PER_WEIGHT[quantization] + (total - shrunk) * dtype.itemsize


def free_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device.index or 0)[0]
    if device.type == "mps":
        return torch.mps.recommended_max_memory()
    free = psutil.virtual_memory().available
    for limit in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # no container, or no limit
            free = min(free, int(limit.read_text()))
    return free
