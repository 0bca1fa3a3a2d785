"""The two ways to score token sequences: in plain batches, and through their prefix tree."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
import torch
from torch.nn.functional import linear
from torch.nn.utils.rnn import pad_sequence
from transformers import DynamicCache

from mfarm.backends.local.labels import NextTokens
from mfarm.backends.transformers.shortcuts import blockwise_attention, last_layer_only_at
from mfarm.backends.transformers.tree import Indices, PrefixTree, build_tree, common_length, split_evenly

MOST_ROWS = 16
_SOFTMAX_ROWS = 64  # each is as wide as the vocabulary

# Each layer's keys and values for one path down from the root.
Past = list[tuple[torch.Tensor, torch.Tensor]]

_ATTENTION_LAYERS = {"full_attention", "sliding_attention"}


class PlainScorer:
    """Scores in padded batches: slow, and right for any causal model."""

    def __init__(self, model: Any, answer_ids: list[int], *, pass_tokens: int) -> None:
        self._model = model
        self._answer_ids = answer_ids
        self.pass_tokens = pass_tokens

    @torch.inference_mode()
    def score(self, sequences: Sequence[list[int]]) -> list[NextTokens]:
        """For each sequence, the log-probability that each answer token comes next."""
        rows = _share_rows(sequences)
        scores: dict[int, NextTokens] = {}
        waiting = sorted(rows, key=lambda index: (-len(sequences[index]), index))
        while waiting:
            size = min(MOST_ROWS, max(1, self.pass_tokens // len(sequences[waiting[0]])))
            batch, waiting = waiting[:size], waiting[size:]
            read = {
                at: (row, len(sequences[at]) - 1) for row, member in enumerate(batch) for at in rows[member]
            }
            logits = self._logits([sequences[index] for index in batch], list(read.values()))
            scores |= zip(read, answer_logprobs(logits, self._answer_ids), strict=True)
        return [scores[index] for index in range(len(sequences))]

    def logits(self, sequences: Sequence[list[int]]) -> torch.Tensor:
        """Those of the token after each sequence, from one pass that keeps its gradients."""
        return self._logits(sequences, [(row, len(sequence) - 1) for row, sequence in enumerate(sequences)])

    def _logits(self, sequences: Sequence[list[int]], read: list[tuple[int, int]]) -> torch.Tensor:
        """At each row and position in `read`."""
        # Padding on the right comes after every token that is read, so it needs no mask or position ids,
        # and cannot leak into a recurrent state.
        device = self._model.device
        ids = pad_sequence([torch.tensor(sequence) for sequence in sequences], batch_first=True).to(device)
        kept = sorted({position for _, position in read})
        with unrounded_logits(self._model, self._answer_ids):
            logits = logits_at(self._model, torch.tensor(kept, device=device), input_ids=ids, use_cache=False)
        return torch.stack([logits[row, kept.index(position)] for row, position in read])


def _share_rows(sequences: Sequence[list[int]]) -> dict[int, list[int]]:
    """The sequences that need a row, each with those that it starts with. All are given by their index."""
    rows: dict[int, list[int]] = {}
    row = None
    for index in sorted(range(len(sequences)), key=sequences.__getitem__, reverse=True):
        if row is None or sequences[row][: len(sequences[index])] != sequences[index]:
            row = index
        rows.setdefault(row, []).append(index)
    return rows


def logits_at(model: Any, positions: torch.Tensor, **inputs: Any) -> Any:
    """Logits of shape (batch, positions, vocabulary); computed only there, if the model allows it."""
    if "logits_to_keep" in inspect.signature(model.forward).parameters:
        return model(**inputs, logits_to_keep=positions).logits
    return model(**inputs).logits[:, positions]


@contextmanager
def unrounded_logits(model: Any, answer_ids: list[int]) -> Iterator[None]:
    """Computes the answer tokens' logits in float32. In 16 bits their steps are larger than most gaps.

    It acts on the output layer, so that whatever the model then does to its logits still applies.
    """

    def widen(head: Any, inputs: tuple[torch.Tensor], logits: torch.Tensor) -> torch.Tensor:
        rows, bias = head.weight[answer_ids].float(), head.bias
        answer_logits = linear(inputs[0].to(rows), rows, None if bias is None else bias[answer_ids].float())
        ids = torch.tensor(answer_ids, dtype=torch.long, device=logits.device)
        return logits.float().index_copy_(-1, ids, answer_logits.to(logits.device))

    with model.get_output_embeddings().register_forward_hook(widen) if can_unround(model) else nullcontext():
        yield


def can_unround(model: Any) -> bool:
    """Whether the model runs in 16 bits, with an output layer that is neither quantized nor adapted."""
    return model.dtype.itemsize < 4 and type(model.get_output_embeddings()) is torch.nn.Linear


def answer_logprobs(logits: torch.Tensor, answer_ids: list[int]) -> list[NextTokens]:
    """The log-probabilities of the answer tokens and of the likeliest token, for each row."""
    scores: list[NextTokens] = []
    for rows in torch.split(logits, _SOFTMAX_ROWS):
        logprobs = rows.float().log_softmax(dim=-1)
        asked = torch.tensor(answer_ids, device=rows.device).expand(len(rows), -1)
        ids = torch.cat([asked, logprobs.argmax(dim=-1, keepdim=True)], dim=1)
        scores += map(dict, map(zip, ids.tolist(), logprobs.gather(1, ids).tolist()))
    return scores


class PackedScorer:
    """Walks the prefix tree depth first, `pass_tokens` nodes at a time, so that no token is computed twice.

    A pass attends to its own nodes and to the ancestors of its first one, whose keys and values are carried
    over. So memory depends on the size of a pass and the longest prompt, not on the number of prompts.
    """

    def __init__(self, model: Any, answer_ids: list[int], *, prefix: list[int], pass_tokens: int) -> None:
        self._model = model
        self._answer_ids = answer_ids
        self.pass_tokens = pass_tokens
        self._windows = _windows(model)
        # transformers renamed this argument.
        renamed = "cache" in inspect.signature(model.forward).parameters
        self._cache_argument = "cache" if renamed else "past_key_values"
        self._prefix = prefix
        self._prefix_past: Past = []
        if prefix:
            # The extra token keeps the whole prefix among the ancestors that are carried on.
            tree = build_tree([[*prefix, 0]])
            for nodes in split_evenly(0, len(prefix), most=pass_tokens):
                _, self._prefix_past = self._run_pass(tree, nodes, self._prefix_past)

    def score(self, sequences: Sequence[list[int]]) -> list[NextTokens]:
        """For each sequence, the log-probability that each answer token comes next."""
        tree = build_tree(sequences)
        known = min(common_length(self._prefix, sequence[:-1]) for sequence in sequences)
        past = [(keys[..., :known, :], values[..., :known, :]) for keys, values in self._prefix_past if known]
        scores: dict[int, NextTokens] = {}
        for nodes in split_evenly(known, len(tree), most=self.pass_tokens):
            found, past = self._run_pass(tree, nodes, past)
            scores |= found
        return [scores[leaf] for leaf in tree.leaves.tolist()]

    @torch.inference_mode()
    def _run_pass(self, tree: PrefixTree, nodes: range, past: Past) -> tuple[dict[int, NextTokens], Past]:
        """The scores of the leaves among `nodes`, and the past that the next pass needs."""
        rows = np.arange(nodes.start, nodes.stop)
        columns = np.concatenate([tree.ancestors(nodes.start), rows])
        leaves = np.intersect1d(tree.leaves, rows)
        # Built without the config, the cache keeps every column; the masks apply any sliding window.
        cache: Any = DynamicCache()
        for layer, (keys, values) in enumerate(past):
            cache.update(keys, values, layer)
        logits = self._logits(tree, rows, columns, leaves, use_cache=True, **{self._cache_argument: cache})
        scores = dict(zip(leaves.tolist(), answer_logprobs(logits, self._answer_ids), strict=True))
        kept = torch.from_numpy(np.flatnonzero(tree.ends[columns] > nodes.stop))
        return scores, [(layer.keys[..., kept, :], layer.values[..., kept, :]) for layer in cache.layers]

    def logits(self, sequences: Sequence[list[int]]) -> torch.Tensor:
        """Those of the token after each sequence, from one pass that keeps its gradients."""
        tree = build_tree(sequences)
        nodes, (leaves, order) = np.arange(len(tree)), np.unique(tree.leaves, return_inverse=True)
        return self._logits(tree, nodes, nodes, leaves, use_cache=False)[self._tensor(order)]

    def _logits(
        self, tree: PrefixTree, rows: Indices, columns: Indices, leaves: Indices, **inputs: Any
    ) -> torch.Tensor:
        read = self._tensor(leaves - rows[0])
        with (
            blockwise_attention(self._model),
            last_layer_only_at(self._model, read),
            unrounded_logits(self._model, self._answer_ids),
        ):
            logits: torch.Tensor = logits_at(
                self._model,
                read,
                input_ids=self._tensor(tree.tokens[rows])[None],
                position_ids=self._tensor(tree.depths[rows])[None],
                attention_mask=self._masks(tree, rows, columns),
                **inputs,
            )
        return logits[0]

    def _masks(self, tree: PrefixTree, rows: Indices, columns: Indices) -> Any:
        """One additive mask, or one for each kind of layer where the model has two kinds."""
        dtype, masks = self._model.dtype, {}
        for kind, window in self._windows.items():
            hidden = ~self._tensor(tree.sees(rows, columns, window=window))[None, None]
            masks[kind] = torch.zeros_like(hidden, dtype=dtype).masked_fill_(hidden, torch.finfo(dtype).min)
        return masks if len(masks) > 1 else masks.popitem()[1]

    def _tensor(self, array: Any) -> torch.Tensor:
        return torch.from_numpy(array).to(self._model.device)


def has_only_attention(model: Any) -> bool:
    """Whether a mask decides all that a token sees."""
    kinds = getattr(model.config.get_text_config(), "layer_types", None) or ()
    return not getattr(model, "_is_stateful", False) and set(kinds) <= _ATTENTION_LAYERS


def layer_windows(model: Any) -> list[int | None]:
    """How far back each layer looks."""
    windows, config = _windows(model), model.config.get_text_config()
    kinds = getattr(config, "layer_types", None) or [next(iter(windows))] * config.num_hidden_layers
    return [windows[kind] for kind in kinds]


def _windows(model: Any) -> dict[str, int | None]:
    """How far back each kind of layer looks. Raises for a model that a mask cannot steer."""
    if not has_only_attention(model):
        raise NotImplementedError("it has layers other than plain attention")
    config = model.config.get_text_config()
    window = getattr(config, "sliding_window", None) or None
    usual = "sliding_attention" if window else "full_attention"
    kinds = set(getattr(config, "layer_types", None) or [usual])
    return {kind: window if kind == "sliding_attention" else None for kind in sorted(kinds)}
