"""The fastest exact float32 matrix products that this CPU has."""

import logging
import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import torch

log = logging.getLogger(__name__)

_ROWS = 768  # of a typical pass; oneDNN lays the weights out for it
_WRITING_ROWS = 48  # with so few, weights that are laid out once gain the most
_NARROWEST = 128  # in a narrower layer, the call costs more than the product
_TRIALS = 7


class PackedLinear(torch.nn.Module):
    """A linear layer that oneDNN computes, with its weights held only in oneDNN's layout. It has no gradient.

    PyTorch's public way to oneDNN, `to_mkldnn`, copies every input and output, which takes a sixth longer.
    """

    def __init__(self, layer: torch.nn.Linear, *, shared: bool = False, rows: int = _ROWS) -> None:
        """`shared` weights keep their layout, since another layer holds them too."""
        super().__init__()
        self.in_features, self.out_features, self.bias = layer.in_features, layer.out_features, layer.bias
        weight = layer.weight.detach()
        self._packed = weight if shared else torch.ops.mkldnn._reorder_linear_weight(weight, rows)

    @property
    def weight(self) -> Any:
        """A copy, for the few architectures that read a layer's weights themselves."""
        return self._packed.to_dense()

    def forward(self, inputs: torch.Tensor) -> Any:
        return torch.ops.mkldnn._linear_pointwise(inputs, self._packed, self.bias, "none", [], "")


class _FrozenProduct(torch.autograd.Function):
    """A linear layer by oneDNN, with a gradient for its inputs alone."""

    @staticmethod
    def forward(context: Any, inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None) -> Any:
        context.weight = weight
        return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> Any:
        return (
            torch.ops.mkldnn._linear_pointwise(gradients[0], context.weight.t(), None, "none", [], ""),
            None,
            None,
        )


def speed_up_frozen_products(model: Any) -> None:
    """Speed up frozen layers for tuning. The weights keep their layout, which the backward pass reads the other way."""
    for layer in model.modules():
        if _is_plain(layer) and not layer.weight.requires_grad and _is_worth_packing(layer):
            layer.forward = partial(_frozen_product, layer.weight, layer.bias)


def _frozen_product(weight: torch.Tensor, bias: torch.Tensor | None, inputs: torch.Tensor) -> Any:
    return _FrozenProduct.apply(inputs, weight, bias)  # type: ignore[no-untyped-call]


def speed_up_products(model: Any, *, writes: bool = False) -> None:
    """One layer at a time, so that the weights are never held twice. Only a writer's output layer may be."""
    head, rows = model.get_output_embeddings(), _WRITING_ROWS if writes else _ROWS
    for parent in [each for each in model.get_decoder().modules() if type(each) is not torch.nn.Linear]:
        for name, layer in parent.named_children():
            if layer is head or not _is_plain(layer):
                continue
            if _is_worth_packing(layer, rows):
                setattr(parent, name, PackedLinear(layer, rows=rows))
            else:
                _lay_out_by_column(layer)
    if _is_plain(head) and _is_worth_packing(head, rows):
        model.set_output_embeddings(PackedLinear(head, shared=not writes, rows=rows))


def _is_plain(layer: Any) -> bool:
    return type(layer) is torch.nn.Linear and layer.weight.dtype == torch.float32


def _is_worth_packing(layer: Any, rows: int = _ROWS) -> bool:
    return min(layer.weight.shape) >= _NARROWEST and onednn_is_faster(rows)


@cache
def onednn_is_faster(rows: int = _ROWS) -> bool:
    """Tried on a layer of middling size. It is over twice as fast on some AMD processors, and absent on some ARM."""
    with torch.inference_mode(), torch.random.fork_rng(devices=[]):
        layer, inputs = torch.nn.Linear(1024, 1024), torch.randn(rows, 1024)
        try:
            packed = PackedLinear(layer, rows=rows)
            torch.testing.assert_close(packed(inputs), layer(inputs), atol=2e-5, rtol=0)
        except (AssertionError, AttributeError, RuntimeError) as error:
            log.debug("oneDNN is not used: %s", error)
            return False
        _lay_out_by_column(layer)
        trials = [(_seconds(packed, inputs), _seconds(layer, inputs)) for _ in range(_TRIALS)]
    replacement, default = map(min, zip(*trials, strict=True))
    return bool(replacement < default)


def _lay_out_by_column(layer: torch.nn.Linear) -> None:
    """The same numbers, in the order that PyTorch's default product reads faster."""
    layer.weight.data = layer.weight.data.t().contiguous().t()


def _seconds(product: Callable[[torch.Tensor], Any], inputs: torch.Tensor) -> float:
    began = time.perf_counter()
    product(inputs)
    return time.perf_counter() - began
