"""The keys and values of prompts, held once in a tree of their shared stretches."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

import torch

from mfarm.backends.transformers.tree import common_length

# Each layer's keys and values, of shape (heads, tokens, width).
Past = dict[int, tuple[torch.Tensor, torch.Tensor]]

# Attending to a stretch where it lies takes calls of its own, so a short or little-used one is copied instead.
_SHORTEST_SHARED = 16
_LEAST_SAVED = 256  # tokens


@dataclass(frozen=True, eq=False)
class Stretch:
    start: int  # its position in every sequence that holds it
    tokens: list[int]
    past: Past = field(default_factory=dict)  # empty until it is computed

    @property
    def end(self) -> int:
        return self.start + len(self.tokens)

    def part(self, first: int, last: int) -> "Stretch":
        past = {layer: (k[:, first:last], v[:, first:last]) for layer, (k, v) in self.past.items()}
        return Stretch(self.start + first, self.tokens[first:last], past)


class Node:
    """It holds its parent but not its children, so a stretch is freed as soon as no sequence needs it."""

    def __init__(self, parent: "Node | None", stretch: Stretch) -> None:
        self.parent, self.stretch = parent, stretch
        self.children = WeakValueDictionary[int, Node]()
        self.is_common = False
        if parent:
            parent.children[stretch.tokens[0]] = self

    @property
    def is_shared(self) -> bool:
        return self.is_common and len(self.stretch.tokens) >= _SHORTEST_SHARED

    def path(self) -> list["Node"]:
        """From below the root down to this one."""
        nodes, node = [], self
        while node.parent:
            nodes.append(node)
            node = node.parent
        return nodes[::-1]

    def split(self, length: int) -> "Node":
        """Gives its first tokens to a new parent."""
        upper = Node(self.parent, self.stretch.part(0, length))
        upper.is_common = self.is_common
        self.parent, self.stretch = upper, self.stretch.part(length, len(self.stretch.tokens))
        upper.children[self.stretch.tokens[0]] = self
        return upper


class PrefixCache:
    def __init__(self, *, longest: int) -> None:
        """No stretch has more than `longest` tokens, so that one pass can compute it."""
        self._root, self._longest = Node(None, Stretch(0, [])), longest

    def add(self, sequences: Sequence[list[int]]) -> list[Node]:
        """The last node of each. The caller keeps alive what it will need."""
        leaves = [self._insert(sequence) for sequence in sequences]
        for node, count in Counter(node for leaf in leaves for node in leaf.path()).items():
            node.is_common |= (count - 1) * len(node.stretch.tokens) >= _LEAST_SAVED
        return leaves

    def _insert(self, sequence: list[int]) -> Node:
        node = self._root
        while node.stretch.end < len(sequence):
            start = node.stretch.end
            child = node.children.get(sequence[start])
            if child is None:
                node = Node(node, Stretch(start, sequence[start : start + self._longest]))
                continue
            length = common_length(child.stretch.tokens, sequence[start:])
            node = child if length == len(child.stretch.tokens) else child.split(length)
        return node
