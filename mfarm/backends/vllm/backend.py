"""Exact log-probabilities, or written replies, from a vLLM engine in this process."""

import logging
import os
import re
import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from functools import cached_property, partial
from importlib.util import find_spec
from itertools import chain
from typing import Any

from mfarm.backends.local.adapters import Adapter, open_adapter
from mfarm.backends.local.hub import OpenedModel, explained_errors
from mfarm.backends.local.labels import LabelTree, NextTokens, Tokens, label_trees
from mfarm.backends.local.settings import LocalSettings
from mfarm.backends.local.writing import FIRST_BATCH, FULL_GPU, encode_round, pieces, reply_seed
from mfarm.backends.protocol import Groups, Loaded, Reader, Reply
from mfarm.backends.vllm import head, memory, options, snapshot
from mfarm.backends.vllm.borrowing import model_class_restored
from mfarm.core.errors import InputError, MfarmError, UnfinishedRunError, missing_extra
from mfarm.core.process import environment
from mfarm.core.prompt import Prompt, Script

log = logging.getLogger(__name__)

# Prompts between two commits: enough to keep a GPU busy, and few enough on a CPU that progress shows.
_GPU_BATCH, _CPU_BATCH = 2048, 32
_MOST_TOKEN_IDS = 128  # whose log-probabilities one request may ask for
_LATER_ROUNDS = (
    8192  # tokens that the window keeps for a conversation, so that the engine seldom starts again
)
_NO_MEMORY = re.compile(
    r"out ?of ?memory|(free|available|enough|allocate) memory|KV cache (memory|is needed)", re.IGNORECASE
)


class VllmBackend:
    def __init__(self, spec: LocalSettings) -> None:
        options.check_settings(spec)
        if find_spec("vllm") is None:
            raise missing_extra("vllm", "The vllm backend")
        self._spec = spec
        self._llm: Any = None
        self._trees: dict[str, LabelTree] = {}  # by question; none for written replies
        self._batch = 0  # prompts that the engine gets at once
        self._has_written = False  # since `start`
        self._while_open = ExitStack()

    @cached_property
    def _device(self) -> str:
        return _import_vllm(self._spec)

    @cached_property
    def _model(self) -> OpenedModel:
        model = self._spec.open()
        limits = (model.encoder.context, self._spec.engine_options.get("max_model_len"))
        window = min((limit for limit in limits if isinstance(limit, int)), default=None)
        # vLLM counts the answer's token against the window.
        model.encoder.context = None if window is None else window - 1
        return model

    @cached_property
    def _adapter(self) -> Adapter | None:
        if self._spec.adapter is None:
            return None
        adapter = open_adapter(self._spec.adapter, model=self._spec.model)
        with _starting(self._spec):
            options.check_fit(adapter, self._model.outline(), model=self._spec.model)
        return adapter

    def start(self, groups: Groups, reader: Reader) -> Loaded:
        self._while_open.enter_context(environment(_variables(self._spec)))
        device, model = self._device, self._model
        encoder = model.encoder
        if not self._spec.samples:
            self._trees = label_trees(encoder, reader)
        longest, rounds = 0, 0
        for group in groups:
            longest = max([longest, *map(len, encoder.encode(group))])
            rounds = max([rounds, *(_rounds(prompt.script) for prompt in group if prompt.script)])
        self._fit_engine(longest + encoder.room, spare=_LATER_ROUNDS if rounds else 0)
        self._batch = _CPU_BATCH if device == "cpu" else _GPU_BATCH
        if rounds > 1 and self._batch > FULL_GPU:
            # Any more conversations would push each other out of the cache before their next round.
            cached = self._llm.llm_engine.vllm_config.cache_config.kv_cache_size_tokens or 0
            self._batch = min(self._batch, max(FULL_GPU, cached // (longest + rounds * encoder.room)))
        self._has_written = False
        return Loaded(model.identity("vllm", self._llm.model_config.dtype), device)

    def _fit_engine(self, longest: int, *, spare: int) -> None:
        """Starts one whose window holds `longest` tokens, and `spare` more if the model allows it."""
        model = self._model
        if self._llm is not None and longest >= self._llm.model_config.max_model_len:
            log.info("These prompts are longer than the earlier ones, so vLLM starts again.")
            self._stop_engine()
        if self._llm is None:
            arguments = options.engine_arguments(
                self._spec, model, device=self._device, longest=longest + spare
            )
            lora = options.lora_arguments(self._adapter) if self._adapter else {}
            self._while_open.enter_context(model_class_restored(model.config))
            self._llm = _load(self._spec, arguments | lora)
            if self._adapter:
                self._require_effect(self._adapter)

    def ask(self, groups: Groups) -> Generator[list[Reply], None, None]:
        if self._spec.samples:
            # A run needs only one small trial, though its last rounds and a replica's tasks each ask anew.
            first = self._batch if self._has_written else FIRST_BATCH
            self._has_written = True
            yield from map(self._write, pieces(chain.from_iterable(groups), size=self._batch, first=first))
        else:
            yield from map(self._score, batches(groups, size=self._batch))

    def close(self) -> None:
        with self._while_open:
            self._stop_engine()

    def _stop_engine(self) -> None:
        if self._llm is None:
            return
        llm, self._llm = self._llm, None
        with stdout_to_stderr():
            llm.llm_engine.engine_core.shutdown()
            del llm
            memory.free_leftovers()

    def _score(self, prompts: list[Prompt]) -> list[Reply]:
        """A request for each unfinished spelling. They share the prompt through the prefix cache."""
        steps = {question: _steps(tree) for question, tree in self._trees.items()}
        asked = self._by_prefix(zip(prompts, self._model.encoder.encode(prompts), strict=True))
        requests = [
            (self._request([*ids, *stem], p), params)
            for p, ids in asked
            for stem, params in steps[p.question]
        ]
        outputs = iter(self._generate(requests, self._adapter))
        replies = []
        for prompt, _ in asked:
            after: dict[Tokens, NextTokens] = {}
            for stem, _params in steps[prompt.question]:
                after.setdefault(stem, {}).update(_next_tokens(next(outputs)))
            replies.append(self._trees[prompt.question].reply(prompt, after))
        return replies

    def _write(self, prompts: list[Prompt]) -> list[Reply]:
        from vllm import SamplingParams

        spec, encoder = self._spec, self._model.encoder
        encoded, replies = encode_round(encoder, prompts)
        if not encoded:
            return replies
        self._fit_engine(max(map(len, encoded.values())) + encoder.room, spare=_LATER_ROUNDS)
        asked = self._by_prefix(encoded.items())
        end = encoder.end_token  # an adapter's may be another than the one that vLLM knows
        sampling = partial(
            SamplingParams,
            max_tokens=spec.max_tokens,
            temperature=spec.sampling_temperature,
            stop_token_ids=[] if end is None else [end],
            detokenize=False,
        )
        requests = [(self._request(ids, prompt), sampling(seed=reply_seed(prompt))) for prompt, ids in asked]
        for (prompt, _), output in zip(asked, self._generate(requests, self._adapter), strict=True):
            ended = output.finish_reason == "stop"
            written = output.token_ids[:-1] if ended else output.token_ids
            replies.append(encoder.reply(prompt, written, cut_off=not ended))
        return replies

    def _by_prefix(self, pairs: Iterable[tuple[Prompt, list[int]]]) -> list[tuple[Prompt, list[int]]]:
        """Sorted ids put each prompt next to its samples, and to the one that shares its longest prefix."""
        return sorted(pairs, key=lambda pair: (self._asking(pair[0]), pair[1]))

    def _asking(self, prompt: Prompt) -> int:
        return prompt.repeat // (self._spec.samples or 1)

    def _request(self, ids: list[int], prompt: Prompt) -> dict[str, Any]:
        # A second asking that read the first one's cache would hide the noise that it is there to measure.
        asking = self._asking(prompt)
        return {"prompt_token_ids": ids} | ({"cache_salt": str(asking)} if asking else {})

    def _require_effect(self, adapter: Adapter) -> None:
        """vLLM reads an adapter only with its first request, and passes over layers that it cannot adapt."""
        ids = self._model.encoder.tokenize("Is it urgent? Yes or no.")
        probe = [({"prompt_token_ids": ids}, _scoring(sorted(set(ids))))]
        try:
            base, adapted = (_next_tokens(self._generate(probe, each)[0]) for each in (None, adapter))
        except UnfinishedRunError as error:
            raise options.unsupported(adapter, _reason(error.__cause__ or error)) from error
        if base == adapted:
            self.close()
            raise options.unsupported(adapter, "the answers are the same with it and without")

    def _generate(self, requests: list[tuple[dict[str, Any], Any]], adapter: Adapter | None) -> list[Any]:
        """The completion of each prompt, under the sampling parameters beside it."""
        from vllm.lora.request import LoRARequest

        prompts, params = map(list, zip(*requests, strict=True))
        # vLLM tells adapters apart by this id alone. An engine never holds a second one.
        lora = LoRARequest("adapter", 1, str(adapter.folder)) if adapter else None
        try:
            with stdout_to_stderr():
                outputs = self._llm.generate(prompts, params, lora_request=lora, use_tqdm=False)
            return [output.outputs[0] for output in outputs]
        except BaseException as error:
            # Requests that stay queued would come back among the next batch's answers.
            self.close()
            if not isinstance(error, Exception):
                raise
            stopped = UnfinishedRunError(f"vLLM stopped ({_reason(error)}).")
            raise memory_error(self._spec, error) or stopped from error


def batches(groups: Groups, *, size: int) -> Iterator[list[Prompt]]:
    """Whole groups, read only until a batch has `size` prompts."""
    batch: list[Prompt] = []
    for group in groups:
        batch.extend(group)
        if len(batch) >= size:
            yield batch
            batch = []
    if batch:
        yield batch


def _rounds(script: Script) -> int:
    """The replies in a conversation that makes each look-up once."""
    return 1 + len(script.turns) + len(script.results)


def memory_error(spec: LocalSettings, error: BaseException) -> InputError | None:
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


def _import_vllm(spec: LocalSettings) -> str:
    """Checks the settings against the installed vLLM, and returns the kind of device that it runs on."""
    with _starting(spec):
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
    with _starting(spec):
        options.check_installed(spec, device=device)
    return device


def _variables(spec: LocalSettings) -> dict[str, str]:
    """The environment variables that vLLM runs with. The user's own value wins over a default."""
    # An engine in a child process hides why it failed, and keeps the GPU when this process is killed.
    defaults = {"VLLM_LOGGING_LEVEL": "WARNING", "VLLM_ENABLE_V1_MULTIPROCESSING": "0"}
    # Choosing the backend, or an earlier run, has started CUDA. vLLM may not notice, and a forked worker crashes.
    defaults["VLLM_WORKER_MULTIPROC_METHOD"] = "spawn"
    given = spec.engine_options
    if given.get("distributed_executor_backend") in (None, "uni", "mp") and "nnodes" not in given:
        # On one machine, the workers need no address that others can reach.
        defaults["VLLM_HOST_IP"] = "127.0.0.1"
        defaults["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    unset = {name: value for name, value in defaults.items() if name not in os.environ}
    return unset | {"VLLM_NO_USAGE_STATS": "1", "VLLM_LOGGING_STREAM": "ext://sys.stderr"}


def _load(spec: LocalSettings, arguments: dict[str, Any]) -> Any:
    log.info("Starting vLLM with %s.", spec.model)
    with _starting(spec):
        from vllm import LLM

        location = snapshot.model_location(spec, arguments["revision"])
        try:
            llm = LLM(**arguments | {"model": location})
        except BaseException as error:
            memory.forget_frames(error)
            memory.free_leftovers()
            raise
        head.settle(spec, llm)
    if not llm.llm_engine.vllm_config.cache_config.enable_prefix_caching:
        log.warning("vLLM's prefix cache is off, so every prompt is computed in full.")
    return llm


@contextmanager
def _starting(spec: LocalSettings) -> Iterator[None]:
    try:
        with stdout_to_stderr(), explained_errors(spec.checkpoint):
            yield
    except Exception as error:
        shortage = memory_error(spec, error.__cause__ or error) or memory_error(spec, error)
        if shortage:
            raise shortage from error
        if isinstance(error, MfarmError):
            raise
        raise InputError(
            f"vLLM could not start {spec.model} ({_reason(error)}). Check the engine options and "
            "--tensor-parallel, set VLLM_LOGGING_LEVEL=INFO to see more, or use --backend transformers."
        ) from error


def _steps(tree: LabelTree) -> list[tuple[Tokens, Any]]:
    return [
        (stem, _scoring(tokens[at : at + _MOST_TOKEN_IDS]))
        for stem, tokens in tree.stems.items()
        for at in range(0, len(tokens), _MOST_TOKEN_IDS)
    ]


def _scoring(tokens: list[int]) -> Any:
    from vllm import SamplingParams

    return SamplingParams(max_tokens=1, temperature=0, logprob_token_ids=tokens, detokenize=False)


def _next_tokens(completion: Any) -> NextTokens:
    """vLLM lists the token that it chose, which is the likeliest, beside those that were asked for."""
    return {token: entry.logprob for token, entry in completion.logprobs[0].items()}


def _reason(error: BaseException) -> str:
    """vLLM's words on one line, without the trailer of a pydantic error."""
    words = " ".join(str(error).split("[type=")[0].split()).rstrip(".") or type(error).__name__
    return words if len(words) <= 400 else f"{words[:400]}..."
