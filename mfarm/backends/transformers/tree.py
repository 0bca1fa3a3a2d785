"""The prefix tree of some token sequences, as flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class PrefixTree:
    """One node per distinct prefix, in depth-first order: a node's subtree is the range [node, end)."""

    tokens: Indices
    depths: Indices  # a node's position in every sequence that holds it
    ends: Indices
    leaves: Indices  # for each sequence, in the order given, the node of its last token

    def __len__(self) -> int:
        return len(self.tokens)

    def ancestors(self, node: int) -> Indices:
        """The nodes above `node`, from the root down. No later node descends from any other node before it."""
        return np.flatnonzero(self.ends[:node] > node)

    def sees(self, rows: Indices, columns: Indices, *, window: int | None = None) -> NDArray[np.bool_]:
        """Whether each column is the row's node or an ancestor, fewer than `window` positions back."""
        visible = (columns <= rows[:, None]) & (rows[:, None] < self.ends[columns])
        if window is not None:
            visible &= self.depths[rows, None] - self.depths[columns] < window
        return visible


def build_tree(sequences: Sequence[list[int]]) -> PrefixTree:
    """The prefix tree of the sequences. They may repeat or be prefixes of each other; none may be empty."""
    tokens: list[int] = []
    depths: list[int] = []
    ends = np.zeros(sum(map(len, sequences)), dtype=np.int64)
    leaves = np.zeros(len(sequences), dtype=np.int64)
    previous: list[int] = []
    path: list[int] = []
    for index in sorted(range(len(sequences)), key=sequences.__getitem__):
        sequence = sequences[index]
        shared = common_length(previous, sequence)
        ends[path[shared:]] = len(tokens)
        path[shared:] = range(len(tokens), len(tokens) + len(sequence) - shared)
        tokens += sequence[shared:]
        depths += range(shared, len(sequence))
        leaves[index], previous = path[-1], sequence
    ends[path] = len(tokens)
    return PrefixTree(np.array(tokens, np.int64), np.array(depths, np.int64), ends[: len(tokens)], leaves)


def common_length(first: list[int], second: list[int]) -> int:
    differing = (at for at, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differing, min(len(first), len(second)))


def split_evenly(start: int, stop: int, *, most: int) -> list[range]:
    """The fewest consecutive ranges of at most `most` nodes, equal in size so that no pass is tiny."""
    count = -(-(stop - start) // most)
    size = stop - start
    return [range(start + size * at // count, start + size * (at + 1) // count) for at in range(count)]
