"""Resampling patients. Every metric is a function of sums over rows, so a resample is one sparse product."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy import sparse

from mfarm.core.progress import progress
from mfarm.disparity.intervals import Codes, resample_patients
from mfarm.disparity.series import Floats
from mfarm.subgroups.results import GroupResult
from mfarm.subgroups.stats.statistic import Statistic

Measures = Mapping[str, Floats]  # the last axis runs over resamples
_NUMBERS_AT_ONCE = 2**20
_SILENT_WORK = 10**8  # rows × resamples


class Tally:
    """Sums of `values`, or counts, over the rows in each of `size` slots."""

    def __init__(self, patients: Codes, slots: Codes | None, size: int, values: Floats | None = None) -> None:
        self._patients, self._size, self._values = patients, size, values
        self._slots = np.zeros(len(patients), dtype=np.intp) if slots is None else slots

    def __call__(self, counts: Floats | None) -> Floats:
        """Slots × resamples. `counts` is patients × resamples, or None for the sample itself."""
        if counts is None:
            return np.bincount(self._slots, self._values, self._size).astype(np.float64)[:, None]
        return np.asarray(self._by_patient @ counts[: self._by_patient.shape[1]])

    @cached_property
    def _by_patient(self) -> "sparse.csr_array[np.float64]":
        values = np.ones(len(self._slots)) if self._values is None else self._values
        shape = (self._size, int(self._patients.max()) + 1)
        return sparse.csr_array((values, (self._slots, self._patients)), shape=shape)


class Estimator(Protocol):
    """Measures some rows under each resample's counts, and then turns all that it measured into statistics."""

    def measure(self, counts: Floats | None) -> Measures: ...

    def statistics(self, sample: Measures, draws: Measures) -> dict[str, Statistic]: ...


class Subset:
    """The rows of one group, or of everyone, and how to measure them. `patients` has the patient of each row."""

    def __init__(
        self, patients: Codes, estimators: Sequence[Estimator] = (), skipped: str | None = None
    ) -> None:
        self.rows, self.patients = len(patients), count_patients(patients)
        self.estimators = list(estimators)
        self.skipped = skipped  # why it is in no gap
        self.positives: int | None = None
        self.metrics_in_no_gap: tuple[str, ...] = ()
        self.statistics: dict[str, Statistic] = {}

    def result(self) -> GroupResult:
        metrics = {name: statistic.figure() for name, statistic in self.statistics.items()}
        return GroupResult(
            n=self.rows,
            patients=self.patients,
            positives=self.positives,
            skipped=self.skipped,
            metrics=metrics,
        )


def bootstrap(subsets: Iterable[Subset], patients: Codes, *, resamples: int, seed: int) -> None:
    """Fills in the subsets' statistics. All share the resamples, so the statistics' draws line up."""
    jobs = [(subset, estimator, list[Measures]()) for subset in subsets for estimator in subset.estimators]
    everyone = int(patients.max()) + 1
    at_once, slow = max(8, _NUMBERS_AT_ONCE // len(patients)), resamples * len(patients) > _SILENT_WORK
    with (
        np.errstate(divide="ignore", invalid="ignore"),  # a resample can miss a small group
        progress(done=0, total=resamples, shown=slow, noun="resamples") as advance,
    ):
        for drawn in resample_patients(everyone, resamples, at_once, seed):
            counts = np.ascontiguousarray(drawn.T)
            for _, estimator, batches in jobs:
                batches.append(estimator.measure(counts))
            advance(len(drawn))
        for subset, estimator, batches in jobs:
            sample = estimator.measure(None)
            draws = {
                name: np.concatenate([observed[..., :0], *(batch[name] for batch in batches)], axis=-1)
                for name, observed in sample.items()
            }
            subset.statistics |= estimator.statistics(
                {name: observed[..., 0] for name, observed in sample.items()}, draws
            )


def count_patients(patients: Codes) -> int:
    return int(np.count_nonzero(np.bincount(patients)))


def effective_patients(patients: Codes) -> float:
    """Kish's count, (Σ images)² ÷ Σ images²: one patient with half of the images leaves little room for the others."""
    images = np.bincount(patients)
    return len(patients) ** 2 / float(images @ images)
