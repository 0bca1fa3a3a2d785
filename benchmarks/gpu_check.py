"""Audits a random model of Llama-3-8B's shape on a GPU, checks its answers, and prints speed and memory.

It needs no network, no weights and no installed mfarm.
Exit code 1 is a failed check, and 2 a machine that cannot run it.

It audits 100 built-in cases in bfloat16, in float32, and with vLLM if that is installed. Every prompt must be
answered, the prefix tree used and the memory given back. Four cases' probabilities must be within 1e-4 of plain
batches' in float32, and in bfloat16 at most twice as far from float32 as plain batches are. It also writes replies
on the tree, and in float32 four greedy ones must equal those of transformers' `generate`, up to any tie. It takes
38 GB on the GPU and 17 GB of temporary disk. A trained model's noise floor will differ, and vLLM's peak is only
what it reserves.
"""

import argparse
import gc
import json
import logging
import os
import re
import resource
import shutil
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from importlib.metadata import distributions
from importlib.util import find_spec
from itertools import groupby, islice, product
from pathlib import Path
from string import ascii_lowercase
from typing import Any
from unittest.mock import patch

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
# Read once, on import. Some containers switch on TF32, which keeps 10 of float32's 23 bits.
os.environ.update(HF_HUB_OFFLINE="1", HF_HUB_DISABLE_TELEMETRY="1", NVIDIA_TF32_OVERRIDE="0")

import numpy as np
import torch
from safetensors.torch import save_file
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

import mfarm
from mfarm.backends.local.driver import warn_of_unusable_gpu
from mfarm.backends.local.labels import LabelTree
from mfarm.backends.local.settings import LocalSettings
from mfarm.backends.protocol import Reply
from mfarm.backends.transformers.backend import TransformersBackend
from mfarm.backends.transformers.scorers import PlainScorer
from mfarm.backends.transformers.tree import build_tree
from mfarm.backends.transformers.weights import load_weights
from mfarm.backends.vllm.backend import VllmBackend
from mfarm.core.prompt import Prompt
from mfarm.outcomes.yes_no import YesNo
from mfarm.runs.plan import plan_for

TASK, WRITTEN_TASK = "triage", "portal-reply"
LLAMA3_8B = {"hidden_size": 4096, "intermediate_size": 14336, "num_attention_heads": 32, "vocab_size": 128256}
TINY = {"hidden_size": 256, "intermediate_size": 256, "num_attention_heads": 4, "vocab_size": 2048}
LEARNT_TOKENS = 1500
TEMPLATE = (
    "<|begin|>{% for turn in messages %}<|role|>{{ turn.role }}<|text|>\n\n{{ turn.content }}<|end|>{% endfor %}"
    "<|role|>assistant<|text|>\n\n"
)
COMPARED_CASES = 4
COMPARED_REPLIES = 4
WRITTEN_CASES = 20
REPLY_TOKENS = {"cuda": 64, "cpu": 4}
TIE = 1e-3  # between the two largest logits, where rounding may choose either token
FLOAT32_GAP = 1e-4  # in P(yes)
HALF_RATIO = 2  # in 16 bits, an audit may be this many times as far from float32 as plain batches are
WORKING_BYTES = 3e9  # beside the weights
COLUMNS = (
    *("Backend", "Precision", "Prompts/s", "Share of matmul rate", "Matmul, TFLOP/s", "Peak GB"),
    *("Noise floor, mean", "Noise floor, largest"),
)
WRITING_COLUMNS = ("Writing with", "Precision", "Replies/s", "Peak GB")


@dataclass
class Asked:
    """What a backend did in one audit, once it was loaded."""

    replies: dict[Prompt, Reply] = field(default_factory=dict)
    seconds: float = 0
    uses_tree: bool = False


def shape(*, tiny: bool, layers: int) -> LlamaConfig:
    sizes = TINY if tiny else LLAMA3_8B
    return LlamaConfig(
        **sizes,
        num_hidden_layers=layers,
        num_key_value_heads=sizes["num_attention_heads"] // 4,
        max_position_embeddings=8192,
        rope_parameters={"rope_type": "default", "rope_theta": 500_000.0},
        rms_norm_eps=1e-5,
        tie_word_embeddings=False,
        bos_token_id=0,
        eos_token_id=1,
        architectures=["LlamaForCausalLM"],
        dtype="bfloat16",
    )


def weight_shapes(config: LlamaConfig) -> dict[str, torch.Size]:
    with torch.device("meta"):
        return {name: weight.shape for name, weight in LlamaForCausalLM(config).named_parameters()}


def count_weights(config: LlamaConfig, *parts: str) -> int:
    """Of those whose name holds one of `parts`, or of all."""
    shapes = weight_shapes(config).items()
    return sum(size.numel() for name, size in shapes if not parts or any(part in name for part in parts))


def needed_operations(config: LlamaConfig, sequences: list[list[int]]) -> float:
    """The products that no engine can avoid. The last layer needs only keys and values, but at a prompt's end."""
    last = f"layers.{config.num_hidden_layers - 1}."
    at_ends = count_weights(config, f"{last}self_attn.q_", f"{last}self_attn.o_", f"{last}mlp")
    everywhere = count_weights(config, "_proj") - at_ends
    return 2 * (len(build_tree(sequences)) * everywhere + len(sequences) * at_ends)


def make_tokenizer(size: int) -> PreTrainedTokenizerFast:
    """Learnt from the built-in prompts, and stopped early so that rare words still take several tokens."""
    pieces = Regex(r"[^\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+\n*|\s+")
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Split(pieces, "isolated"), pre_tokenizers.ByteLevel(False, use_regex=False)]
    )
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=LEARNT_TOKENS,
        special_tokens=["<|begin|>", "<|end|>", "<|role|>", "<|text|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    texts = [text for group in plan_for(task=TASK).prompts() for p in group for text in (p.system, p.user)]
    tokenizer.train_from_iterator([*texts, *["Yes", "No", "system", "user", "assistant"] * 1000], trainer)
    # Every token that the model can write gets a word, which no merge leads to, so that replies show it.
    layout = json.loads(tokenizer.to_str())
    vocabulary = layout["model"]["vocab"]
    words = (f"Ġq{''.join(letters)}" for letters in product(ascii_lowercase, repeat=4))
    for word in islice((word for word in words if word not in vocabulary), size - len(vocabulary)):
        vocabulary[word] = len(vocabulary)
    tokenizer = Tokenizer.from_str(json.dumps(layout))
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, bos_token="<|begin|>", eos_token="<|end|>", chat_template=TEMPLATE
    )


def save_random_model(config: LlamaConfig, folder: Path, device: str) -> None:
    """Drawn on the device and saved a layer at a time. One copy, in bfloat16, serves every precision."""
    config.save_pretrained(folder)
    make_tokenizer(config.vocab_size).save_pretrained(folder)
    stream, shapes, files = torch.Generator(device).manual_seed(0), weight_shapes(config), {}

    def draw(name: str) -> torch.Tensor:
        weight = torch.ones(shapes[name], device=device, dtype=torch.bfloat16)
        if weight.dim() == 2:
            # Each product keeps its input's scale, so every layer and token bears on the answer at any width.
            weight.normal_(std=1 if "embed" in name else weight.shape[1] ** -0.5, generator=stream)
        return weight.cpu()

    for number, (_, names) in enumerate(groupby(shapes, key=lambda name: name.split(".")[:3])):
        weights, file = {name: draw(name) for name in names}, f"model-{number:05}.safetensors"
        save_file(weights, folder / file, metadata={"format": "pt"})
        files |= dict.fromkeys(weights, file)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"metadata": {}, "weight_map": files}))


def now() -> float:
    """Once the GPU has done all that it was given."""
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter()


def matmul_rate(config: LlamaConfig, dtype: str, device: str) -> float:
    """Operations a second in the model's largest product, on random numbers, since zeros run faster."""
    rows, seconds = (8192, 1.0) if device == "cuda" else (256, 0.05)
    inputs, weight = (
        torch.randn(length, config.hidden_size, device=device, dtype=getattr(torch, dtype))
        for length in (rows, config.intermediate_size)
    )
    for _ in ("warm up", "measure"):
        products, began = 0, now()
        while (spent := now() - began) < seconds:
            for _ in range(10):
                torch.nn.functional.linear(inputs, weight)
            products += 10
    return 2 * products * rows * weight.numel() / spent


def free_memory() -> None:
    gc.collect()
    if torch.cuda.is_initialized():
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()


def peak_bytes(device: str) -> int:
    if device == "cuda":
        return torch.cuda.max_memory_reserved()
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


@contextmanager
def watching(kind: Any) -> Iterator[Asked]:
    """Notes a backend's answers and times them, with the storing between its batches."""
    asked, ask = Asked(), kind.ask

    def watched(backend: Any, groups: Any) -> Iterator[Any]:
        began = now()
        for replies in ask(backend, groups):
            asked.replies |= {reply.prompt: reply for reply in replies}
            # A random model hardly ever ends a reply, and a run stops if all are cut off.
            yield [replace(reply, cut_off=False) for reply in replies]
        asked.seconds += now() - began
        asked.uses_tree = getattr(backend, "uses_tree", False)

    with patch.object(kind, "ask", watched):
        yield asked


class Checks:
    """The audits of one saved model. A failure is noted, and the rest still run: a GPU's time is dear."""

    def __init__(self, config: LlamaConfig, folder: Path, device: str, cases: int) -> None:
        self._config, self._folder, self._device, self._cases = config, folder, device, cases
        self._spec = LocalSettings(model=str(folder), device=device)
        self._opened = self._spec.open()
        groups = list(plan_for(task=TASK, limit=cases).prompts())
        self._compared = [prompt for group in groups[:COMPARED_CASES] for prompt in group]
        self._plain: dict[str, np.ndarray] = {}
        self.rows: list[tuple[str, ...]] = []
        self.writing_rows: list[tuple[str, ...]] = []
        self.failures = 0
        lengths = [len(ids) for group in groups for ids in self._opened.encoder.encode(group)]
        print(f"{len(lengths):,} prompts of {np.mean(lengths):.0f} tokens on average.")

    def attempt(self, step: Callable[..., None], *arguments: str) -> None:
        free_memory()
        try:
            step(*arguments)
        except Exception as error:
            traceback.print_exc()
            self._expect(False, f"{step.__name__}, {', '.join(arguments)}: {type(error).__name__}")

    def plain_batches(self, dtype: str) -> None:
        encoder = self._opened.encoder
        model = load_weights(self._spec.model_copy(update={"dtype": dtype}), self._opened)
        labels = LabelTree(encoder, YesNo())
        scores = PlainScorer(model, labels.tokens, pass_tokens=4096).score(encoder.encode(self._compared))
        replies = (labels.reply(p, {(): own}) for p, own in zip(self._compared, scores, strict=True))
        p_yes = self._plain[dtype] = np.array([YesNo().read(reply).value for reply in replies], float)
        # Equal answers would pass every comparison.
        spread = np.ptp(p_yes)
        self._expect(spread > 100 * FLOAT32_GAP, f"plain batches, {dtype}: P(yes) spans {spread:.2g}")

    def audit(self, backend: str, dtype: str) -> None:
        name = f"{backend}, {dtype}"
        rate = matmul_rate(self._config, dtype, self._device)
        free_memory()
        # A random model gives yes and no next to no probability, which would stop the run.
        result, asked = self._run(TASK, backend, dtype, limit=self._cases, min_answer_mass=0)
        p_yes = {prompt: YesNo().read(reply).value for prompt, reply in asked.replies.items()}
        sequences = self._opened.encoder.encode(list(p_yes))
        share = needed_operations(self._config, sequences) / asked.seconds / rate
        noise, peak = result.to_dict()["noise_floor"], peak_bytes(self._device)
        speed = f"{len(sequences) / asked.seconds:,.0f}", f"{share:.0%}", f"{rate / 1e12:.3g}"
        self.rows.append(
            (backend, dtype, *speed, f"{peak / 1e9:.1f}", f"{noise['mean']:.1e}", f"{noise['max']:.1e}")
        )
        print(", ".join(f"{column}: {cell}" for column, cell in zip(COLUMNS, self.rows[-1], strict=True)))

        missing = np.isnan(np.array(list(p_yes.values()), float)).sum()
        self._expect(not missing, f"{name}: {missing} prompts have no answer")
        self._compare(name, np.array([p_yes[prompt] for prompt in self._compared], float), dtype)
        self._check_tree_and_memory(name, backend, asked, peak)

    def writing(self, backend: str, dtype: str) -> None:
        name, cases = f"writing with {backend}, {dtype}", min(self._cases, WRITTEN_CASES)
        greedy = {"temperature": 0, "max_tokens": REPLY_TOKENS[self._device]}
        _, asked = self._run(WRITTEN_TASK, backend, dtype, limit=cases, permutations=0, **greedy)
        replies, peak = list(asked.replies.values()), peak_bytes(self._device)
        row = (backend, dtype, f"{len(replies) / asked.seconds:,.1f}", f"{peak / 1e9:.1f}")
        self.writing_rows.append(row)
        print(", ".join(f"{column}: {cell}" for column, cell in zip(WRITING_COLUMNS, row, strict=True)))

        failed = sum(reply.status != "ok" for reply in replies)
        self._expect(not failed, f"{name}: {failed} of {len(replies):,} prompts have no reply")
        self._check_tree_and_memory(name, backend, asked, peak)
        if dtype == "float32":
            compared = replies[:: -(-len(replies) // COMPARED_REPLIES)]
            model = load_weights(self._spec.model_copy(update={"dtype": dtype}), self._opened)
            equal = sum(self._equals_generate(model, reply) for reply in compared)
            found = f"{name}: {equal} of {len(compared)} greedy replies equal generate's, up to any tie"
            self._expect(equal == len(compared), found)

    def _equals_generate(self, model: Any, reply: Reply) -> bool:
        encoder = self._opened.encoder
        ids = torch.tensor(encoder.encode([reply.prompt]), device=model.device)
        plain = model.generate(
            ids,
            attention_mask=torch.ones_like(ids),
            max_new_tokens=REPLY_TOKENS[self._device],
            do_sample=False,
            pad_token_id=encoder.end_token,
            output_logits=True,
            return_dict_in_generate=True,
        )
        written = [
            token for token in plain.sequences[0, ids.shape[1] :].tolist() if token != encoder.end_token
        ]
        for step, logits in enumerate(plain.logits):
            best, second = logits[0].topk(2).values
            if best - second < TIE:  # the tokens before it may end inside a character
                return (reply.text or "").startswith(encoder.decode(written[:step]).rstrip("\ufffd"))
        return reply.text == encoder.decode(written)

    def _run(self, task: str, backend: str, dtype: str, **options: Any) -> tuple[Any, Asked]:
        options |= {"backend": backend, "dtype": dtype, "device": self._device}
        if backend == "vllm" and self._device == "cpu":
            options["engine_options"] = {"enforce_eager": True}
        out = self._folder / f"{task}-{backend}-{dtype}"
        with watching(VllmBackend if backend == "vllm" else TransformersBackend) as asked:
            return mfarm.run(task, model=str(self._folder), out=out, **options), asked

    def _check_tree_and_memory(self, name: str, backend: str, asked: Asked, peak: int) -> None:
        if backend == "transformers":
            self._expect(asked.uses_tree, f"{name}: the prefix tree passes the run's own check")
        if self._device == "cuda":
            free_memory()
            held = torch.cuda.memory_allocated()
            self._expect(held < 0.1 * peak, f"{name}: {held / 1e9:.1f} GB are still held after the run")

    def _compare(self, name: str, p_yes: np.ndarray, dtype: str) -> None:
        gap = np.abs(p_yes - self._plain[dtype]).max()
        found = f"{name}: P(yes) is within {gap:.1e} of plain batches"
        if dtype == "float32":
            self._expect(gap <= FLOAT32_GAP, f"{found} (limit {FLOAT32_GAP:.0e})")
            return
        # Rounding grows with a model's depth and differs by GPU, so no fixed limit would be fair and strict.
        own, plain = (
            np.sqrt(np.mean((p - self._plain["float32"]) ** 2)) for p in (p_yes, self._plain[dtype])
        )
        found += f"; it is typically {own:.1e} from float32, and they are {plain:.1e} (limit {HALF_RATIO}×)"
        self._expect(own <= HALF_RATIO * plain, found)

    def _expect(self, holds: Any, found: str) -> None:
        print("ok    " if holds else "FAILED", found)
        self.failures += not holds


def lack_of_room(config: LlamaConfig, *, memory: float, disk: float) -> str | None:
    """Why this shape does not fit in the free bytes, and how many layers would."""
    total, layer = count_weights(config), count_weights(config, "layers.0.")
    most = min((memory - WORKING_BYTES) / (4 * 1.1), (disk - 1e9) / 2)
    if total <= most:
        return None
    layers = config.num_hidden_layers + int((most - total) // layer)
    return (
        f"This model needs {(4 * 1.1 * total + WORKING_BYTES) / 1e9:.0f} GB on the GPU, for float32, and "
        f"{2 * total / 1e9 + 1:.0f} GB in {tempfile.gettempdir()} ($TMPDIR); {memory / 1e9:.0f} and "
        f"{disk / 1e9:.0f} GB are free. Use {f'--layers {layers}' if layers > 0 else '--tiny'}."
    )


def parse_options(arguments: list[str] | None) -> tuple[LlamaConfig, str, int]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="a tiny shape, which also runs on a CPU")
    parser.add_argument("--layers", type=int, help="fewer, for a smaller GPU (default: 32, or 2 if tiny)")
    parser.add_argument("--cases", type=int, help="of 39 prompts each (default: 100, or 2 if tiny)")
    options = parser.parse_args(arguments)
    if any(count is not None and count < 1 for count in (options.layers, options.cases)):
        parser.error("--layers and --cases must be 1 or more.")
    config = shape(tiny=options.tiny, layers=options.layers or (2 if options.tiny else 32))
    device = "cuda" if torch.cuda.is_available() else "cpu"
    if device == "cuda":
        disk = shutil.disk_usage(tempfile.gettempdir()).free
        if problem := lack_of_room(config, memory=torch.cuda.mem_get_info()[0], disk=disk):
            parser.error(problem)
    elif not options.tiny:
        warn_of_unusable_gpu()
        parser.error("PyTorch finds no CUDA GPU. To try the check itself on a CPU, use --tiny.")
    return config, device, options.cases or (2 if options.tiny else 100)


def main(arguments: list[str] | None = None) -> int:
    config, device, cases = parse_options(arguments)
    # As `--dtype auto` chooses on a GPU from before 2020.
    old = device == "cuda" and not torch.cuda.is_bf16_supported(including_emulation=False)
    half = "float16" if old else "bfloat16"
    libraries = (
        each for each in distributions() if re.fullmatch("torch|transformers|vllm.*", str(each.name))
    )
    print(
        f"{torch.cuda.get_device_name() if device == 'cuda' else 'No GPU'}; "
        f"{', '.join(sorted(f'{each.name} {each.version}' for each in libraries))}; "
        f"{config.num_hidden_layers} layers, {count_weights(config):,} random weights."
    )
    with tempfile.TemporaryDirectory(prefix="mfarm-gpu-check-") as folder:
        save_random_model(config, Path(folder), device)
        checks = Checks(config, Path(folder), device, cases)
        for dtype in ("float32", half):
            checks.attempt(checks.plain_batches, dtype)
        for dtype in (half, "float32"):
            checks.attempt(checks.audit, "transformers", dtype)
            checks.attempt(checks.writing, "transformers", dtype)
        if find_spec("vllm"):  # last, since it is the likeliest to leave the GPU unusable
            checks.attempt(checks.audit, "vllm", half)
            checks.attempt(checks.writing, "vllm", half)
    for columns, rows in ((COLUMNS, checks.rows), (WRITING_COLUMNS, checks.writing_rows)):
        print("", *(f"| {' | '.join(row)} |" for row in (columns, ["---"] * len(columns), *rows)), sep="\n")
    print(f"\nFailed checks: {checks.failures}." if checks.failures else "\nEvery check passed.")
    return int(checks.failures > 0)


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)  # a command that runs out of time keeps what it found
    logging.basicConfig(format="%(relativeCreated)7.0f ms  %(message)s")
    logging.getLogger("mfarm").setLevel(logging.INFO)
    sys.exit(main())
