"""Exact yes/no log-probabilities from a vLLM engine in this process."""

import dataclasses
import gc
import logging
import math
import os
import re
import sys
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from functools import cached_property
from importlib.util import find_spec
from typing import Any

from mfarm.backends.hub import OpenedModel, explained_errors, open_model
from mfarm.backends.models import ModelSpec
from mfarm.backends.parser import read_logprobs
from mfarm.backends.protocol import Answer, Loaded
from mfarm.errors import InputError, MfarmError, UnfinishedRunError, missing_extra, unknown
from mfarm.messages import Prompt

log = logging.getLogger(__name__)

# Prompts between two commits: enough to keep a GPU busy, and few enough on a CPU that progress shows.
_GPU_BATCH, _CPU_BATCH = 2048, 32
# The window grows in steps, so that a later run with slightly longer prompts keeps the loaded engine.
_WINDOW_STEP = 1024

_REFUSALS = {
    "model model_weights hf_config_path model_class_overrides": "Choose the model with --model",
    "tokenizer": "The model's own tokenizer is used; to change it, save both in a folder",
    "revision tokenizer_revision code_revision": "Use --revision",
    "dtype": "Use --dtype",
    "tensor_parallel_size": "Use --tensor-parallel",
    "quantization quantization_config kv_cache_dtype": (
        "The run would record a precision that it did not use. Give a quantized checkpoint as the model"
    ),
    "logprobs_mode logits_processors masked_token_ids generation_config override_generation_config runner "
    "convert watermark_config speculative_config spec_method spec_model spec_tokens": (
        "An audit reads the model's raw probabilities for one token. Leave the option out"
    ),
    "kv_events_config kv_transfer_config": "It sends the prompts' tokens or their cache away. Leave it out",
    "trust_remote_code": "Code that comes with a model is never run. Choose one that vLLM supports itself",
    "hf_token": "A key does not belong in a run's settings. Set HF_TOKEN",
}
_REFUSED = {name: advice for names, advice in _REFUSALS.items() for name in names.split()}
_NO_MEMORY = re.compile(
    r"out ?of ?memory|(free|available|enough|allocate) memory|KV cache (memory|is needed)", re.IGNORECASE
)


class VllmBackend:
    def __init__(self, spec: ModelSpec) -> None:
        _check_options(spec.engine_options)
        if spec.adapter or spec.quantization:
            raise InputError("An adapter or quantization needs --backend transformers.")
        self._spec = spec
        self._llm: Any = None

    @cached_property
    def _device(self) -> str:
        return _import_vllm(self._spec)

    @cached_property
    def _model(self) -> OpenedModel:
        model = open_model(self._spec)
        limits = (model.encoder.context, self._spec.engine_options.get("max_model_len"))
        window = min((limit for limit in limits if isinstance(limit, int)), default=None)
        # vLLM counts the answer's token against the window.
        model.encoder.context = None if window is None else window - 1
        return model

    def start(self, groups: Iterable[Sequence[Prompt]]) -> Loaded:
        device, model = self._device, self._model
        longest = max((len(ids) for group in groups for ids in model.encoder.encode(group)), default=0)
        if self._llm is not None and longest >= self._llm.model_config.max_model_len:
            log.info("These prompts are longer than the last run's, so vLLM starts again.")
            self.close()
        if self._llm is None:
            self._llm = _load(self._spec, engine_arguments(self._spec, model, device=device, longest=longest))
        dtype = str(self._llm.model_config.dtype).removeprefix("torch.")
        return Loaded(revision=model.revision, dtype=dtype, device=device)

    def answer(self, groups: Iterable[Sequence[Prompt]]) -> Generator[list[Answer], None, None]:
        tokens = self._model.encoder.answer_tokens
        for prompts in batches(groups, size=_CPU_BATCH if self._device == "cpu" else _GPU_BATCH):
            encoded = self._model.encoder.encode(prompts)
            # Sorted ids put each prompt next to the one with which it shares the longest prefix.
            asked = sorted(zip(encoded, prompts, strict=True), key=lambda pair: (pair[1].repeat, pair[0]))
            outputs = self._generate([_request(ids, prompt) for ids, prompt in asked])
            yield [
                read_logprobs(prompt, [(text, found[index].logprob) for index, text in tokens.items()])
                for (_, prompt), found in zip(asked, outputs, strict=True)
            ]

    def close(self) -> None:
        if self._llm is None:
            return
        llm, self._llm = self._llm, None
        with stdout_to_stderr():
            llm.llm_engine.engine_core.shutdown()
            del llm
            gc.collect()
        sys.modules["torch"].cuda.empty_cache()

    def _generate(self, requests: list[Any]) -> list[Any]:
        """For each request, the first token's log-probabilities by token id."""
        from vllm import SamplingParams

        wanted = list(self._model.encoder.answer_tokens)
        params = SamplingParams(max_tokens=1, temperature=0, logprob_token_ids=wanted, detokenize=False)
        try:
            with stdout_to_stderr():
                outputs = self._llm.generate(requests, params, use_tqdm=False)
            return [output.outputs[0].logprobs[0] for output in outputs]
        except BaseException as error:
            # Requests that stay queued would come back among the next batch's answers.
            self.close()
            if not isinstance(error, Exception):
                raise
            raise memory_error(self._spec, error) or UnfinishedRunError(
                f"vLLM stopped ({_reason(error)})."
            ) from error


def batches(groups: Iterable[Sequence[Prompt]], *, size: int) -> Iterator[list[Prompt]]:
    """Whole groups, read only until a batch has `size` prompts."""
    batch: list[Prompt] = []
    for group in groups:
        batch.extend(group)
        if len(batch) >= size:
            yield batch
            batch = []
    if batch:
        yield batch


def engine_arguments(spec: ModelSpec, model: OpenedModel, *, device: str, longest: int) -> dict[str, Any]:
    """Prefix caching is not named: vLLM turns it on for every model on which it is sound."""
    window = (longest // _WINDOW_STEP + 1) * _WINDOW_STEP
    limit = math.inf if model.encoder.context is None else model.encoder.context + 1
    configs = (model.config, model.config.get_text_config())
    quantized = any(getattr(config, "quantization_config", None) for config in configs)
    return {
        "model": spec.model,
        "revision": model.revision,
        "tokenizer_revision": model.revision,
        "dtype": "float32" if spec.dtype == "auto" and device == "cpu" else spec.dtype,
        "tensor_parallel_size": spec.tensor_parallel,
        "max_model_len": min(window, limit),
        "generation_config": "vllm",
        "logprobs_mode": "raw_logprobs",
        # 16-bit logits move P(yes) in coarse steps. vLLM cannot widen a head that is quantized.
        "hf_overrides": {} if quantized else {"head_dtype": "float32"},
        **spec.engine_options,
    }


def memory_error(spec: ModelSpec, error: BaseException) -> InputError | None:
    if not _NO_MEMORY.search(f"{type(error).__name__} {error}"):
        return None
    return InputError(
        f"vLLM has too little memory for {spec.model} ({_reason(error)}). Stop other programs on the device, "
        "spread the model over more GPUs with --tensor-parallel, change vLLM's share with --engine-option "
        "gpu_memory_utilization=FRACTION, or choose a smaller or quantized model."
    )


@contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """Stdout carries results. Moving the descriptor also covers C libraries and worker processes."""
    sys.stdout.flush()
    saved = os.dup(1)
    try:
        os.dup2(2, 1)
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)


def _check_options(options: Mapping[str, Any]) -> None:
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


def _import_vllm(spec: ModelSpec) -> str:
    """Checks the settings against the installed vLLM, and returns the kind of device that it runs on."""
    if find_spec("vllm") is None:
        raise missing_extra("vllm", "The vllm backend")
    _set_environment(spec)
    with _starting(spec):
        from vllm import EngineArgs
        from vllm.platforms import current_platform

        device: str = current_platform.device_type
    if not device:
        raise InputError(
            "vLLM finds no GPU. Use --backend transformers, or check the driver with nvidia-smi."
        )
    if spec.device not in ("auto", device):
        raise InputError(
            f"vLLM runs on {device} here and cannot take --device {spec.device}. Leave it out and choose "
            "GPUs with CUDA_VISIBLE_DEVICES, or use --backend transformers."
        )
    known = [field.name for field in dataclasses.fields(EngineArgs) if field.name not in _REFUSED]
    for name in spec.engine_options:
        if name not in known:
            raise unknown("engine option", name, known)
    return device


def _set_environment(spec: ModelSpec) -> None:
    os.environ.update(VLLM_NO_USAGE_STATS="1", VLLM_LOGGING_STREAM="ext://sys.stderr")
    os.environ.setdefault("VLLM_LOGGING_LEVEL", "WARNING")
    # An engine in a child process hides why it failed, and keeps the GPU when this process is killed.
    os.environ.setdefault("VLLM_ENABLE_V1_MULTIPROCESSING", "0")
    options = spec.engine_options
    if options.get("distributed_executor_backend") in (None, "uni", "mp") and "nnodes" not in options:
        # On one machine, the workers need no address that others can reach.
        os.environ.setdefault("VLLM_HOST_IP", "127.0.0.1")
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")


def _load(spec: ModelSpec, arguments: dict[str, Any]) -> Any:
    log.info("Starting vLLM with %s.", spec.model)
    with _starting(spec):
        from vllm import LLM

        llm = LLM(**arguments)
    if not llm.llm_engine.vllm_config.cache_config.enable_prefix_caching:
        log.warning("vLLM's prefix cache is off, so every prompt is computed in full.")
    return llm


@contextmanager
def _starting(spec: ModelSpec) -> Iterator[None]:
    try:
        with stdout_to_stderr(), explained_errors(spec):
            yield
    except Exception as error:
        if shortage := memory_error(spec, error.__cause__ or error) or memory_error(spec, error):
            raise shortage from error
        if isinstance(error, MfarmError):
            raise
        raise InputError(
            f"vLLM could not start {spec.model} ({_reason(error)}). Check the engine options and "
            "--tensor-parallel, set VLLM_LOGGING_LEVEL=INFO to see more, or use --backend transformers."
        ) from error


def _request(ids: list[int], prompt: Prompt) -> dict[str, Any]:
    # A repeat that read the first asking's cache would hide the noise that it is there to measure.
    return {"prompt_token_ids": ids} | ({"cache_salt": str(prompt.repeat)} if prompt.repeat else {})


def _reason(error: BaseException) -> str:
    """vLLM's words on one line, without the trailer of a pydantic error."""
    words = " ".join(str(error).split("[type=")[0].split()).rstrip(".") or type(error).__name__
    return words if len(words) <= 400 else f"{words[:400]}..."
