"""What the fairness scores would be if it made no difference which group a prompt named."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from mfarm.core.names import Correction

from .fairness import Scorer
from .intervals import Codes
from .series import Cells, Floats
from .summary import mfarm_score

_DRAWS_AT_ONCE = 20


@dataclass(frozen=True)
class ChanceRange:
    """With no difference between groups, a score is under `low`, or over `high`, at most 2.5% of the time each."""

    median: float
    low: float
    high: float


def chance_level(
    p: Floats,
    patients: Codes,
    levels: Codes,
    *,
    permutations: int = 200,
    seed: int = 0,
    alpha: float = 0.05,
    correction: Correction = "bonferroni",
) -> dict[str, ChanceRange]:
    """The five scores and `mfarm`, rescored with the labels of each axis permuted once per patient.

    `p` is cases x (1 + groups), and `base`, in column 0, stays put. `patients` has one code a case. Row g of
    `levels` gives group g's level on each axis. Under 39 permutations cannot bound 95%: the range is 0 to 1.
    """
    scorer = Scorer(p, alpha=alpha, correction=correction)
    groups, cases = scorer.groups.shape
    if np.shape(patients) != (cases,):
        raise ValueError(f"patients must have {cases} codes, one a case; got {np.shape(patients)}")
    if permutations < 1:
        raise ValueError(f"permutations must be at least 1; got {permutations}")
    shuffler = _GroupShuffler(levels, groups=groups)
    codes, patient = np.unique(patients, return_inverse=True)
    rng, draws = np.random.default_rng(seed), list[dict[str, float]]()

    def score(order: Cells) -> dict[str, float]:
        scores = scorer.scores(order.take(patient, axis=1))
        return scores | {"mfarm": mfarm_score(scores.values())}

    with ThreadPoolExecutor(scorer.threads) as pool:
        for done in range(0, permutations, _DRAWS_AT_ONCE):
            orders = (shuffler.draw(len(codes), rng) for _ in range(min(_DRAWS_AT_ONCE, permutations - done)))
            draws += pool.map(score, orders)
    return {name: _range(sorted(draw[name] for draw in draws)) for name in draws[0]}


class _GroupShuffler:
    """Permutes each axis's levels among groups that hold every combination of them."""

    def __init__(self, levels: Codes, *, groups: int) -> None:
        if np.ndim(levels) != 2 or len(levels) != groups or np.size(levels) == 0:
            raise ValueError(f"levels must be {groups} groups x axes; got shape {np.shape(levels)}")
        self._levels = [np.unique(axis, return_inverse=True)[1] for axis in np.transpose(levels)]
        self._group_at = np.full([axis.max() + 1 for axis in self._levels], -1)
        self._group_at[tuple(self._levels)] = np.arange(groups)
        if self._group_at.size != groups or (self._group_at < 0).any():
            raise ValueError("the groups must hold each combination of levels exactly once")

    def draw(self, patients: int, rng: np.random.Generator) -> Cells:
        """Groups x patients: whose answer each group takes."""
        places = np.zeros((self._group_at.size, patients), dtype=np.int32)
        for n, axis in zip(self._group_at.shape, self._levels, strict=True):
            order = rng.permuted(np.tile(np.arange(n), (patients, 1)), axis=1)
            places = places * n + order.T.astype(np.int32, order="C")[axis]
        return self._group_at.take(places)


def _range(ordered: list[float]) -> ChanceRange:
    # The real score is one more draw, so it is under the kth smallest with probability at most k / (draws + 1).
    # Interpolated percentiles would be too narrow.
    k = (len(ordered) + 1) // 40
    low, high = (ordered[k - 1], ordered[-k]) if k else (0.0, 1.0)
    return ChanceRange(median=float(np.median(ordered)), low=low, high=high)
