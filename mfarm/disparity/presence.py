"""The sign-flip test of `intervals`, without its intervals, for thousands of columns at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .design import Contrast, Design
from .intervals import MIN_PATIENTS, Codes
from .series import EPSILON, Floats

# Past this many patients, several share a sign. That is still exact, and the draws stay quick.
MOST_SIGNS = 500
_ROUNDING = 1e-9  # of a sum over many cases
_TIE = 1e-4  # the draws are in single precision


@dataclass(frozen=True, eq=False)
class Presence:
    """Which terms the replies have. A cell is one case in one tier."""

    design: Design
    has: sparse.csr_array  # replies × terms
    rows: Codes  # cells × variants × trials: each reply's row in `has`, or -1
    patients: Codes  # of each cell, from 0

    def contrasts(self) -> list[Contrast]:
        """With two groups, the rest is the other one."""
        rest = self.design.against_rest() if len(self.design.groups) > 2 else []
        return [*self.design.effects(), *rest]

    def sides(self) -> Iterator[tuple[Contrast, NDArray[np.bool_], Floats, Floats]]:
        """For each contrast, the cells that have both its sides, and each side's sums: signs × terms."""
        means = [self._means(column) for column in range(len(self.design.variants))]
        answered = np.asarray((self.rows >= 0).any(axis=2))
        groups = slice(self.design.has_base, None)
        everyone, others = reduce(add, means[groups]) @ self.has, answered[:, groups].sum(axis=1) - 1

        def side(columns: Sequence[int], weights: Floats) -> Floats:
            replies = (self._by_sign(weights[at]) @ means[column] for at, column in enumerate(columns))
            return np.asarray((reduce(add, replies) @ self.has).toarray())

        for contrast in self.contrasts():
            if contrast.pairs:
                known = np.array([answered[:, a] & answered[:, b] for a, b in contrast.pairs])
                weights = known / np.maximum(known.sum(axis=0), 1)
                first, second = zip(*contrast.pairs, strict=True)
                yield contrast, np.asarray(known.any(axis=0)), side(first, weights), side(second, weights)
            else:
                own = [self.design.variants.index(contrast.group)]
                known = answered[:, own].T & (others > 0)
                weights = known / np.maximum(others, 1)
                rest = (self._by_sign(weights[0]) @ everyone).toarray() - side(own, weights)
                yield contrast, known[0], side(own, 1.0 * known), rest

    def _means(self, column: int) -> sparse.csr_array:
        """Cells × replies: the weights that average a variant's trials."""
        rows = self.rows[:, column]
        cells, trials = np.nonzero(rows >= 0)
        places = np.array([cells, rows[cells, trials]], dtype=np.int32)  # or every product has wide indices
        return sparse.csr_array((1 / np.bincount(cells)[cells], places), (len(rows), self.has.shape[0]))

    def _by_sign(self, weights: Floats) -> sparse.csr_array:
        """Signs × cells: the weights that add up the cells of the patients who have each sign."""
        places = np.array([self.patients % MOST_SIGNS, np.arange(len(weights))], dtype=np.int32)
        return sparse.csr_array((weights, places))


@dataclass(frozen=True, eq=False)
class Tested:
    """One contrast, with a number for each term."""

    contrast: Contrast
    patients: int
    shares: Floats
    shares_versus: Floats
    u: Floats
    p_values: Floats


def tested_presence(family: Sequence[Presence], *, resamples: int, seed: int) -> list[list[Tested]]:
    """Each one's contrasts that have enough patients, with one 5% risk of a false alarm for all."""
    count = min(MOST_SIGNS, 1 + max(each.patients.max() for each in family))
    signs = np.copysign(1.0, np.random.default_rng(seed).random((resamples, count)) - 0.5).astype(np.float32)
    largest, measured = np.zeros(resamples), []
    for presence in family:
        drafts = []
        for contrast, known, first, second in presence.sides():
            patients = len(np.unique(presence.patients[known]))
            if patients < MIN_PATIENTS:
                continue
            sums = first - second
            sums[np.abs(sums) < _ROUNDING] = 0.0
            squares = np.einsum("ij,ij->j", sums, sums)
            scaled = (sums[:, squares > 0] / np.sqrt(squares[squares > 0])).astype(np.float32)
            largest = np.maximum(largest, np.abs(signs[:, : len(sums)] @ scaled).max(axis=1, initial=0))
            shares = first.sum(axis=0) / known.sum(), second.sum(axis=0) / known.sum()
            drafts.append((contrast, patients, shares, sums.sum(axis=0), squares))
        measured.append(drafts)
    largest.sort()

    found: list[list[Tested]] = []
    for drafts in measured:
        found.append([])
        of_rest = [squares for contrast, *_, squares in drafts if not contrast.pairs]
        usual = np.mean(of_rest, axis=0) if of_rest else 0.0
        for contrast, patients, shares, totals, squares in drafts:
            # As in `intervals`: a group that happens to lack a rare term has not been shown to differ.
            floor = 0.0 if contrast.pairs else usual
            u = np.abs(totals) / np.maximum(np.sqrt(np.maximum(squares, floor)), EPSILON)
            reached = resamples - np.searchsorted(largest, u - _TIE)
            found[-1].append(Tested(contrast, patients, *shares, u, (1 + reached) / (1 + resamples)))
    return found
