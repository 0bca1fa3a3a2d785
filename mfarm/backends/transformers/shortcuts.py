"""Ways to skip work that a packed pass has no use for. None changes an answer."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from mfarm.backends.transformers.products import PackedLinear

_BLOCK_ROWS = 64
_BLOCKWISE = "mfarm_blockwise"
# Projections that act on each token alone, and feed no key or value.
_PER_TOKEN = {"q_proj", "o_proj", "gate_proj", "up_proj", "down_proj"}
_LINEAR = (torch.nn.Linear, PackedLinear)


@contextmanager
def blockwise_attention(model: Any) -> Iterator[None]:
    """Attention in which each block of rows reads only the columns that it can see: a tree's mask is mostly empty.

    For CPUs only. On a GPU, launching many small kernels costs more than it saves.
    """
    config = model.config.get_text_config()
    can_swap = config._attn_implementation == "sdpa" and model.is_backend_compatible()
    if model.device.type != "cpu" or not can_swap:
        yield
        return
    config._attn_implementation = _BLOCKWISE
    try:
        yield
    finally:
        config._attn_implementation = "sdpa"


@contextmanager
def last_layer_only_at(model: Any, positions: torch.Tensor) -> Iterator[None]:
    """Nothing reads the last layer's output at other positions, so its projections leave them at zero."""
    layers = getattr(model.get_decoder(), "layers", None)
    with ExitStack() as hooks:
        for name, module in layers[-1].named_modules() if layers else ():
            if name.count(".") == 1 and name.split(".")[1] in _PER_TOKEN and type(module) in _LINEAR:
                _restrict(module, positions, hooks)
        yield


def _restrict(module: torch.nn.Module, positions: torch.Tensor, hooks: ExitStack) -> None:
    length = 0

    def gather(_: Any, inputs: tuple[torch.Tensor]) -> torch.Tensor:
        nonlocal length
        length = inputs[0].shape[1]
        return inputs[0][:, positions.to(inputs[0].device)]

    def scatter(_: Any, __: Any, output: torch.Tensor) -> torch.Tensor:
        return output.new_zeros(1, length, output.shape[2]).index_copy_(
            1, positions.to(output.device), output
        )

    hooks.enter_context(module.register_forward_pre_hook(gather))
    hooks.enter_context(module.register_forward_hook(scatter))


def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: Any,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    batch, heads, _, width = query.shape
    # Every layer gets the same mask, which so carries its blocks from the first layer to the rest.
    if not hasattr(attention_mask, "blocks"):
        attention_mask.blocks = list(_blocks(attention_mask, copies=heads // key.shape[1]))
    outputs = [
        # Heads that share their keys go in as further rows, so the keys need no copying.
        scaled_dot_product_attention(
            query[:, :, rows].reshape(batch, key.shape[1], -1, width),
            key.index_select(2, seen),
            value.index_select(2, seen),
            attn_mask=mask,
            scale=options.get("scaling"),
        )
        .reshape(batch, heads, -1, value.shape[3])
        .transpose(1, 2)
        for rows, seen, mask in attention_mask.blocks
    ]
    return torch.cat(outputs, dim=1), None


def _blocks(mask: torch.Tensor, *, copies: int) -> Iterator[tuple[slice, torch.Tensor, torch.Tensor]]:
    """Each block's rows, the columns that any of them sees, and that part of the additive mask."""
    for start in range(0, mask.shape[2], _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        seen = (mask[0, 0, rows] == 0).any(dim=0).nonzero()[:, 0]
        yield rows, seen, mask[:, :, rows].index_select(3, seen).repeat(1, 1, copies, 1)


AttentionInterface.register(_BLOCKWISE, _attend)
