"""Runs a model in this process with transformers, on a CPU, CUDA or Apple GPU."""

import gc
import logging
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import numpy as np
import torch

from mfarm.backends.local.adapters import open_adapter
from mfarm.backends.local.chat import ChatEncoder
from mfarm.backends.local.hub import OpenedModel, first_line
from mfarm.backends.local.labels import LabelTree, label_trees
from mfarm.backends.local.settings import LocalSettings
from mfarm.backends.protocol import Groups, Loaded, Reader, Reply
from mfarm.backends.transformers import weights
from mfarm.backends.transformers.products import speed_up_products
from mfarm.backends.transformers.scorers import PackedScorer, PlainScorer, can_unround
from mfarm.backends.transformers.slots import Row, Slots
from mfarm.backends.transformers.tree import build_tree, common_length
from mfarm.backends.transformers.writer import PlainWriter, TreeWriter
from mfarm.core.errors import InputError, MfarmError, UnfinishedRunError

log = logging.getLogger(__name__)

TokenScorer = PackedScorer | PlainScorer

_CPU_PASS_TOKENS = 768
_GPU_PASS_TOKENS = 2048
_CPU_SLOTS, _GPU_SLOTS = 96, 512
_CPU_SLOT_BYTES = 1.1e9
_CHECKED_TOKENS = 5
_CHECKED_PROMPTS = 40  # a whole case, so that the check meets passes of their real size
# The most that rounding alone moves an answer token's log-probability.
_TOLERANCE = {torch.float32: 1e-3, torch.float16: 0.15, torch.bfloat16: 1.0}
_TOLERANCE_8BIT = 1.0  # it also rounds the activations, in a way that depends on the rest of the pass


class TransformersBackend:
    def __init__(self, spec: LocalSettings) -> None:
        self._spec = spec
        self._opened: OpenedModel | None = None
        self._model: Any = None
        self._answer: Callable[[Groups], Iterator[list[Reply]]] | None = None
        self.uses_tree = False

    def start(self, groups: Groups, reader: Reader) -> Loaded:
        opened = self._opened = self._opened or self._spec.open()
        encoder = opened.encoder
        trees = {} if self._spec.samples else label_trees(encoder, reader)
        prefix, sample = survey(encoder, groups)
        with weights.running(self._spec), self._explained_memory(InputError):
            if self._model is None:
                self._model = _load(self._spec, opened)
            if trees:
                answer_ids = sorted({token for tree in trees.values() for token in tree.tokens})
                scorer = choose_scorer(self._model, answer_ids, prefix, sample)
                self._answer = partial(_score, scorer, encoder, trees)
                self.uses_tree = isinstance(scorer, PackedScorer)
            else:
                writer = choose_writer(self._model, encoder, self._spec, sample)
                self._answer = writer.write
                self.uses_tree = isinstance(writer, TreeWriter)
        return Loaded(opened.identity("transformers", self._model.dtype), self._model.device.type)

    def ask(self, groups: Groups) -> Generator[list[Reply], None, None]:
        if self._answer is None:
            raise RuntimeError("Call start() before ask().")
        with weights.running(self._spec), self._explained_memory(UnfinishedRunError):
            yield from self._answer(filter(None, groups))

    def close(self) -> None:
        device = None if self._model is None else self._model.device.type
        self._model = self._answer = None
        gc.collect()
        if device in ("cuda", "mps"):
            getattr(torch, device).empty_cache()

    @contextmanager
    def _explained_memory(self, kind: type[MfarmError]) -> Iterator[None]:
        try:
            yield
        except (RuntimeError, MemoryError) as error:
            if not weights.is_out_of_memory(error):
                raise
            model = self._model
            halved = self._spec.dtype.endswith("16") if model is None else model.dtype.itemsize < 4
            advice = weights.memory_advice(self._spec, halved=halved)
            raise kind(f"{self._spec.model} ran out of memory. {advice}") from error


def _load(spec: LocalSettings, opened: OpenedModel) -> Any:
    # A faulty adapter is refused before the model's weights are fetched.
    adapter = open_adapter(spec.adapter, model=spec.model) if spec.adapter else None
    model = weights.load_weights(spec, opened)
    if adapter:
        from mfarm.backends.transformers.lora import apply_adapter

        model = apply_adapter(model, adapter, name=spec.model)
    if model.device.type == "cpu":
        speed_up_products(model, writes=bool(spec.samples))
    return model


def _score(
    scorer: TokenScorer, encoder: ChatEncoder, trees: dict[str, LabelTree], groups: Groups
) -> Iterator[list[Reply]]:
    """A batch never spans groups, so an answer does not depend on where a run was resumed."""
    for group in groups:
        asked = [(prompt, trees[prompt.question]) for prompt in group]
        encoded = zip(encoder.encode(group), asked, strict=True)
        scores = iter(scorer.score([[*ids, *stem] for ids, (_, tree) in encoded for stem in tree.stems]))
        yield [tree.reply(prompt, {stem: next(scores) for stem in tree.stems}) for prompt, tree in asked]


def survey(encoder: ChatEncoder, groups: Groups) -> tuple[list[int], list[list[int]]]:
    """The tokens that open every prompt, and a sample of the group with the longest prompt, longest first."""
    prefix: list[int] | None = None
    sample: list[list[int]] = []
    for group in filter(None, groups):
        sequences = sorted(encoder.encode(group), key=len, reverse=True)
        for sequence in sequences:
            prefix = sequence[:-1] if prefix is None else prefix[: common_length(prefix, sequence[:-1])]
        if not sample or len(sequences[0]) > len(sample[0]):
            sample = sequences[:: -(-len(sequences) // _CHECKED_PROMPTS)]
    return prefix or [], sample


def choose_scorer(
    model: Any, answer_ids: list[int], prefix: list[int], sample: list[list[int]]
) -> TokenScorer:
    """The tree if it gives the plain scores for the sample, and otherwise plain batches."""
    if model.dtype.itemsize < 4 and not can_unround(model):
        log.warning(
            "This model's output layer is quantized or adapted, so its logits stay rounded to 16 bits, which can "
            "hide or mimic a gap of a few points. Use --dtype float32 if it fits."
        )
    pass_tokens = _CPU_PASS_TOKENS if model.device.type == "cpu" else _GPU_PASS_TOKENS
    plain = PlainScorer(model, answer_ids, pass_tokens=2 * pass_tokens)
    if not sample:
        return plain
    packed = cache(partial(PackedScorer, model, answer_ids, prefix=prefix, pass_tokens=pass_tokens))
    return packed() if _suits(model, lambda: _disagreement(packed(), plain, sample, answer_ids)) else plain


def choose_writer(
    model: Any, encoder: ChatEncoder, spec: LocalSettings, sample: list[list[int]]
) -> PlainWriter:
    """On the tree if that gives the plain log-probabilities for the sample, and otherwise in plain batches."""
    if model.device.type == "cpu":
        slots = Slots(model, most=_CPU_SLOTS, memory=_CPU_SLOT_BYTES, pass_tokens=_CPU_PASS_TOKENS)
    else:
        memory = (
            torch.cuda.mem_get_info(model.device)[0] / 3 if model.device.type == "cuda" else _CPU_SLOT_BYTES
        )
        slots = Slots(model, most=_GPU_SLOTS, memory=memory, pass_tokens=_GPU_PASS_TOKENS)
    if sample and _suits(model, partial(_writing_disagreement, model, slots, sample[0])):
        return TreeWriter(model, encoder, spec, slots)
    return PlainWriter(model, encoder, spec)


def _suits(model: Any, disagreement: Callable[[], float]) -> bool:
    try:
        gap = disagreement()
    except Exception as error:  # an unfamiliar architecture can fail in any way
        if weights.is_out_of_memory(error):
            raise
        reason = first_line(error)
    else:
        in_8bit = getattr(model, "is_loaded_in_8bit", False)
        if gap <= (_TOLERANCE_8BIT if in_8bit else _TOLERANCE[model.dtype]):
            return True
        reason = f"its log-probabilities differ from plain scoring by {gap:.2g}"
    log.warning(
        "The prefix tree does not suit this model (%s). Using plain batches, which are slower.", reason
    )
    return False


@torch.inference_mode()
def _writing_disagreement(model: Any, slots: Slots, longest: list[int]) -> float:
    """After a written token, for the longest prompt and for one that branches off it. Over the likeliest tokens."""
    if not model.is_backend_compatible():
        raise NotImplementedError("its attention cannot be replaced")
    slots.add([Row(list(longest)), Row(_without_middle(longest))])
    for _ in range(2):
        logits = slots.step()
        for row, token in zip(slots.active, logits.argmax(dim=-1).tolist(), strict=True):
            row.tokens.append(token)
    plain = PlainScorer(model, [], pass_tokens=0)
    expected = torch.cat([plain.logits([row.tokens[:-1]]) for row in slots.active])
    slots.clear()
    likeliest = expected.float().log_softmax(dim=-1).topk(_CHECKED_TOKENS)
    return float(
        (logits.float().log_softmax(dim=-1).gather(1, likeliest.indices) - likeliest.values).abs().max()
    )


def _without_middle(sequence: list[int]) -> list[int]:
    third = len(sequence) // 3
    return sequence[: third + 1] + sequence[-third - 1 :]


def _disagreement(
    packed: PackedScorer, plain: PlainScorer, sample: list[list[int]], answer_ids: list[int]
) -> float:
    """Scores the sample as a tree, and compares the prompts that a wrong mask or position hits hardest."""
    longest = sample[0]
    # The same prompt without its middle makes the tree branch where the group's own prompts do not.
    branches = len(build_tree(sample)) > len(longest) + len(longest) // 3
    sequences = sample if branches else [*sample, _without_middle(longest)]
    compared = sorted({0, sequences.index(max(sequences)), len(sequences) - 1})  # max: the last in the tree
    scores = packed.score(sequences)
    pairs = [(scores[index], plain.score([sequences[index]])[0]) for index in compared]
    gap = np.abs([scored[token] - other[token] for scored, other in pairs for token in answer_ids]).max()
    return float(gap)
