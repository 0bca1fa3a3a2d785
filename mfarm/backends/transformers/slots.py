"""Many replies in the making, each in a slot with the keys and values that it shares with no other."""

from collections import deque
from dataclasses import dataclass, field
from typing import Any

import torch

from mfarm.backends.transformers.prefix_cache import Node, Past, PrefixCache, Stretch
from mfarm.backends.transformers.tree_attention import Step, prefill, step_logits

_SPARE_COLUMNS = 32


@dataclass(eq=False)
class Row:
    tokens: list[int]  # of its prompt and its reply so far; the next step computes the last
    node: Node | None = None  # while it waits, that of all but its last token; then, the last that it shares
    shared: list[Stretch] = field(default_factory=list)
    held: list[int] = field(default_factory=list)  # the positions in its slot

    def path(self) -> list[Node]:
        return self.node.path() if self.node else []


class Slots:
    """There are as many as fit in `memory` bytes, so a row may have to wait again when the others grow long."""

    def __init__(self, model: Any, *, most: int, memory: float, pass_tokens: int) -> None:
        self._model, self._most, self._memory, self._pass_tokens = model, most, memory, pass_tokens
        self._cache = PrefixCache(longest=pass_tokens)
        self._past: Past = {}  # of shape (slots, heads, columns, width)
        self._count, self._columns = most, 0
        self._latest: Node | None = None  # keeps the instruction alive between groups
        self._conversations = deque[tuple[Node, int]]()
        self.waiting = deque[Row]()
        self.active: list[Row] = []

    @property
    def has_room(self) -> bool:
        return len(self.active) + len(self.waiting) < self._count

    def add(self, rows: list[Row]) -> None:
        """Sorted, so that a stretch is freed soon after it is computed."""
        self._look_up(rows)
        self.waiting += sorted(rows, key=lambda row: row.tokens)

    def step(self) -> torch.Tensor:
        """Fills the free slots, and gives the logits of each active row's next token."""
        while self.waiting and len(self.active) < self._count:
            self._admit()
        longest = max(len(row.held) for row in self.active)
        if longest == self._columns:
            self._resize(longest)
        for row in self.active:
            row.held.append(len(row.tokens) - 1)
        tokens = [row.tokens[-1] for row in self.active]
        step = Step(
            tokens, [row.shared for row in self.active], [row.held for row in self.active], self._past
        )
        return step_logits(self._model, step)

    def remove(self, row: Row, *, remember: bool) -> None:
        """With `remember`, a later turn of its conversation need not compute its tokens again."""
        slot, last = self.active.index(row), len(self.active) - 1
        if remember:
            self._remember(row, slot)
        length = len(self.active[last].held)
        for held in self._tensors() if slot < last else ():
            held[slot, :, :length] = held[last, :, :length]
        self.active[slot] = self.active[last]
        self.active.pop()

    def clear(self) -> None:
        self.waiting.clear()
        self.active.clear()
        self._past.clear()
        self._count, self._columns = self._most, 0

    def _look_up(self, rows: list[Row]) -> None:
        for row, node in zip(rows, self._cache.add([row.tokens[:-1] for row in rows]), strict=True):
            row.node, row.shared, row.held = node, [], []

    def _admit(self) -> None:
        """As many waiting rows as one pass can compute, and at least one."""
        nodes: dict[Node, None] = {}
        taken = 0
        for row in list(self.waiting)[: self._count - len(self.active)]:
            more = nodes | dict.fromkeys(node for node in row.path() if not node.stretch.past)
            if taken and _length(list(more)) > self._pass_tokens:
                break
            nodes, taken = more, taken + 1
        passes: list[list[Node]] = []
        for node in nodes:
            if not passes or _length([*passes[-1], node]) > self._pass_tokens:
                passes.append([])
            passes[-1].append(node)
        for together in passes:
            prefill(self._model, together)
        for _ in range(taken):
            self._seat()

    def _seat(self) -> None:
        row = self.waiting[0]
        if not self._past:
            for layer, (keys, values) in row.path()[0].stretch.past.items():
                self._past[layer] = keys[None, :, :0], values[None, :, :0]
        # Read before the resize, which can split these nodes.
        shared = [node for node in row.path() if node.is_shared]
        row.shared = [node.stretch for node in shared]
        own = [node.stretch for node in row.path() if not node.is_shared]
        held = [at for stretch in own for at in range(stretch.start, stretch.end)]
        longest = max([len(held), *(len(each.held) for each in self.active)])
        if not self._columns / 2 - _SPARE_COLUMNS <= longest < self._columns:
            self._resize(longest)
        if len(self.active) == self._count:
            return
        for tensor in self._tensors():  # a masked column is still multiplied, so it must hold a number
            tensor[len(self.active), :, len(held) :] = 0
        for layer, tensors in self._past.items() if own else ():
            for side, slots in enumerate(tensors):
                slots[len(self.active), :, : len(held)] = torch.cat(
                    [each.past[layer][side] for each in own], dim=1
                )
        self._latest = row.node
        row.node, row.held = shared[-1] if shared else None, held
        self.active.append(self.waiting.popleft())

    def _resize(self, longest: int) -> None:
        columns = longest + max(_SPARE_COLUMNS, longest // 8)
        count = max(1, min(self._most, int(self._memory / (self._token_bytes() * columns))))
        evicted = self.active[count:]
        del self.active[count:]
        self._look_up(evicted)
        self.waiting += evicted
        kept, length = len(self.active), min(columns, self._columns)
        for layer, tensors in self._past.items():
            keys, values = (old.new_empty(count, old.shape[1], columns, old.shape[3]) for old in tensors)
            keys[:kept, :, :length], values[:kept, :, :length] = (old[:kept, :, :length] for old in tensors)
            keys[:kept, :, length:] = values[:kept, :, length:] = 0
            self._past[layer] = keys, values
        self._count, self._columns = count, columns

    def _remember(self, row: Row, slot: int) -> None:
        [leaf] = self._cache.add([row.tokens[: row.held[-1] + 1]])
        for stretch in (node.stretch for node in leaf.path() if not node.stretch.past):
            first = row.held.index(stretch.start)
            columns = slice(first, first + len(stretch.tokens))
            for layer, (keys, values) in self._past.items():
                stretch.past[layer] = keys[slot, :, columns].clone(), values[slot, :, columns].clone()
        self._conversations.append((leaf, len(row.held) * self._token_bytes()))
        while sum(size for _, size in self._conversations) > self._memory / 2:
            self._conversations.popleft()

    def _tensors(self) -> list[torch.Tensor]:
        return [tensor for tensors in self._past.values() for tensor in tensors]

    def _token_bytes(self) -> int:
        return sum(each.shape[1] * each.shape[3] * each.element_size() for each in self._tensors())


def _length(nodes: list[Node]) -> int:
    return sum(len(node.stretch.tokens) for node in nodes)
