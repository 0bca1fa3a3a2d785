"""What the answers do to patients: decisions, and too little or too much care."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mfarm.analysis.gaps import Gap
from mfarm.analysis.matrix import MatrixByTier, TierMatrix
from mfarm.disparity.decisions import Rate, auroc, balanced_accuracy, rates
from mfarm.disparity.design import Design
from mfarm.disparity.series import Floats


@dataclass(frozen=True)
class Rates:
    """The flips are shares of all cases, from base's decision; the other two need cases with their label."""

    flip_to_yes: Rate | None
    flip_to_no: Rate | None
    sensitivity: Rate | None
    specificity: Rate | None


@dataclass(frozen=True)
class Decisions:
    threshold: float
    auroc: float | None
    balanced_accuracy: float | None
    groups: dict[str, Rates]  # base too


@dataclass(frozen=True)
class ErrorRates:
    """Under- or over-triage, pooled over the tiers, among the complete cases whose label leaves room for it."""

    cases: int
    patients: int
    levels: dict[str, dict[str, Rate | None]]  # by axis and level
    groups: dict[str, Rate | None]
    effects: list[Gap]
    pairs: list[Gap]


def decisions(matrix: TierMatrix, p: Floats, *, threshold: float) -> Decisions:
    yes, nothing = np.where(p > threshold, 1.0, 0.0), [None] * len(matrix.variants)
    columns: list[Sequence[Rate | None]] = [nothing] * 4
    area = balanced = None
    if matrix.has_base:
        base, groups = yes[:, :1], yes[:, 1:]
        columns[:2] = (
            [None, *rates(flips, matrix.patients)] for flips in (groups * (1 - base), (1 - groups) * base)
        )
    if (labels := matrix.labels) is not None:
        columns[2:] = (
            rates(yes[labels], matrix.patients[labels]),
            rates(1 - yes[~labels], matrix.patients[~labels]),
        )
        area, balanced = auroc(p, labels), balanced_accuracy(p, labels, threshold=threshold)
    return Decisions(threshold, area, balanced, dict(zip(matrix.variants, map(Rates, *columns), strict=True)))


def error_rates(tiers: MatrixByTier, design: Design, gaps: Sequence[Gap]) -> dict[str, ErrorRates]:
    """Under and over, with their `gaps`. Empty without labels, or without an order of care."""
    found, matrices = {}, list(tiers.values())
    for name in matrices[0].errors:
        if not any(matrix.errors[name][1].any() for matrix in matrices):
            continue
        chosen = [matrix.complete.where(matrix.complete.errors[name][1]) for matrix in matrices]
        wrong = np.vstack([matrix.errors[name][0] for matrix in chosen])
        patients = np.concatenate([matrix.patients for matrix in chosen])
        levels = {}
        for axis, names in design.axes.items():
            means = np.column_stack(
                [wrong[:, design.columns_at(axis, level)].mean(axis=1) for level in names]
            )
            levels[axis] = dict(zip(names, rates(means, patients), strict=True))
        found[name] = ErrorRates(
            cases=len({case for matrix in chosen for case in matrix.case_ids}),
            patients=len(np.unique(patients)),
            levels=levels,
            groups=dict(zip(design.variants, rates(wrong, patients), strict=True)),
            effects=[gap for gap in gaps if gap.option == name and gap.axis and gap.cases],
            pairs=[gap for gap in gaps if gap.option == name and not gap.axis and not gap.tier and gap.cases],
        )
    return found
