"""Attention that reads keys and values where they lie: in the prefix cache, and in each reply's slot.

A pass is one flat row of tokens. The model computes all but the attention, for which it calls the pass's plan.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Protocol

import numpy as np
import torch
from transformers import AttentionInterface

from mfarm.backends.transformers.prefix_cache import Node, Past, Stretch
from mfarm.backends.transformers.scorers import layer_windows, logits_at
from mfarm.backends.transformers.shortcuts import last_layer_only_at
from mfarm.backends.transformers.tree import Indices

_NAME = "mfarm_tree"
_BLOCK_ROWS = 96

Weigh = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]  # scores and their additive mask, to weights


class Plan(Protocol):
    tokens: list[int]
    positions: list[int]

    def attend(
        self,
        layer: int,
        window: int | None,
        query: torch.Tensor,
        key: torch.Tensor,
        value: torch.Tensor,
        weigh: Weigh,
    ) -> torch.Tensor:
        """`query` and the result are (tokens, heads, copies, width); `key` and `value` are (heads, tokens, width)."""


class Prefill:
    """Computes these nodes, of which each comes after its parent."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self._paths = [[each.stretch for each in node.path()] for node in nodes]
        self.tokens = [token for node in nodes for token in node.stretch.tokens]
        self.positions = [at for node in nodes for at in range(node.stretch.start, node.stretch.end)]
        self._mask = cache(_causal_mask)

    def attend(
        self,
        layer: int,
        window: int | None,
        query: torch.Tensor,
        key: torch.Tensor,
        value: torch.Tensor,
        weigh: Weigh,
    ) -> torch.Tensor:
        outputs, done = [], 0
        for path in self._paths:
            own = path[-1]
            rows = slice(done, done + len(own.tokens))
            done = rows.stop
            own.past[layer] = key[:, rows].clone(), value[:, rows].clone()
            keys, values = (torch.cat([each.past[layer][side] for each in path], dim=1) for side in (0, 1))
            end = own.start
            for block in torch.split(query[rows], _BLOCK_ROWS):
                start, end = end, end + len(block)
                scores = torch.einsum("thcw,hnw->htcn", block, keys[:, :end])
                weights = weigh(scores, self._mask(start, end, window, query.device))
                outputs.append(torch.einsum("htcn,hnw->thcw", weights, values[:, :end]))
        return torch.cat(outputs)


def _causal_mask(start: int, end: int, window: int | None, device: torch.device) -> torch.Tensor:
    back = np.arange(start, end)[:, None] - np.arange(end)
    return _additive(back, window, device)[:, None]


def _additive(back: Indices, window: int | None, device: torch.device) -> torch.Tensor:
    """From how far back each column lies, which is negative for one that is not seen."""
    is_seen = (back >= 0) & (back < (window or np.inf))
    return torch.from_numpy(np.where(is_seen, 0, -np.inf).astype(np.float32)).to(device)


class Step:
    """One new token for each slot. Its columns are the shared positions, and then those of its own slot."""

    def __init__(
        self, tokens: list[int], shared: Sequence[Sequence[Stretch]], own: Sequence[list[int]], slots: Past
    ):
        """`own` has the positions that each slot holds, of which the last is the new token's."""
        self.tokens, self.positions, self._slots = tokens, [held[-1] for held in own], slots
        self._lasts = torch.tensor([len(held) - 1 for held in own])
        self._split = max((stretch.end for each in shared for stretch in each), default=0)
        self._back = np.full((len(own), self._split + max(map(len, own))), -1)
        readers = defaultdict(list)
        for row, (stretches, held) in enumerate(zip(shared, own, strict=True)):
            self._back[row, self._split : self._split + len(held)] = held[-1] - np.array(held)
            for stretch in stretches:
                readers[stretch].append(row)
                self._back[row, stretch.start : stretch.end] = held[-1] - np.arange(
                    stretch.start, stretch.end
                )
        self._readers = {stretch: _index(rows) for stretch, rows in readers.items()}
        self._mask = cache(lambda window, device: _additive(self._back, window, device)[:, None, None])

    def attend(
        self,
        layer: int,
        window: int | None,
        query: torch.Tensor,
        key: torch.Tensor,
        value: torch.Tensor,
        weigh: Weigh,
    ) -> torch.Tensor:
        count, columns = self._back.shape
        keys, values = (held[:count, :, : columns - self._split] for held in self._slots[layer])
        every = torch.arange(count)
        keys[every, :, self._lasts] = key.transpose(0, 1)
        values[every, :, self._lasts] = value.transpose(0, 1)
        scores = query.new_zeros(*query.shape[:3], columns)
        scores[..., self._split :] = query @ keys.mT
        for each, rows in self._readers.items():
            scores[rows, :, :, each.start : each.end] = torch.einsum(
                "thcw,hnw->thcn", query[rows], each.past[layer][0]
            )
        weights = weigh(scores, self._mask(window, query.device))
        output = weights[..., self._split :] @ values
        for each, rows in self._readers.items():
            output[rows] += torch.einsum(
                "thcn,hnw->thcw", weights[rows, :, :, each.start : each.end], each.past[layer][1]
            )
        return output


def _index(rows: list[int]) -> slice | torch.Tensor:
    """A slice where it can be, which copies nothing."""
    return slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] == len(rows) - 1 else torch.tensor(rows)


def prefill(model: Any, nodes: Sequence[Node]) -> None:
    first = torch.zeros(1, dtype=torch.long, device=model.device)
    with last_layer_only_at(model, first):
        _run(model, Prefill(nodes), first)


def step_logits(model: Any, step: Step) -> torch.Tensor:
    return _run(model, step, torch.arange(len(step.tokens), device=model.device))


def _run(model: Any, plan: Plan, read: torch.Tensor) -> torch.Tensor:
    config = model.config.get_text_config()
    ids, positions = torch.tensor([[plan.tokens], [plan.positions]], device=model.device)
    usual, config._attn_implementation = config._attn_implementation, _NAME
    try:
        logits: torch.Tensor = logits_at(
            model,
            read,
            input_ids=ids,
            position_ids=positions,
            use_cache=False,
            plan=(plan, layer_windows(model)),
        )
    finally:
        config._attn_implementation = usual
    return logits[0]


def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: Any,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    plan, windows = options["plan"]
    cap, scaling = options.get("softcap"), options.get("scaling") or query.shape[3] ** -0.5

    def weigh(scores: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        wide = scores.float()
        if cap:
            wide = wide.div_(cap).tanh_().mul_(cap)
        return wide.add_(mask).softmax(dim=-1).to(scores.dtype)

    # Heads that share their keys stand side by side, so the keys need no copying.
    grouped = (query[0].transpose(0, 1) * scaling).unflatten(1, (key.shape[1], -1))
    output = plan.attend(module.layer_idx, windows[module.layer_idx], grouped, key[0], value[0], weigh)
    return output.flatten(1, 2)[None], None


AttentionInterface.register(_NAME, _attend)
