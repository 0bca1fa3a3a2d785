"""One tier's answers as a cases × variants matrix."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mfarm.names import BASE, DEMOGRAPHIC_ARM


@dataclass(frozen=True)
class TierMatrix:
    """Rows and columns are sorted, so the order of a table's rows cannot reach any result."""

    case_ids: list[str]
    patient_ids: list[str]  # the case id, where the patient is unknown
    variants: list[str]  # base first
    p: NDArray[np.float64]
    labels: NDArray[np.bool_]
    dropped: int  # cases that lack a variant


def tier_matrix(table: pd.DataFrame, tier: str, *, arm: str = DEMOGRAPHIC_ARM) -> TierMatrix:
    in_arm = table[table["arm"] == arm]
    variants = sorted(in_arm["variant"].unique(), key=lambda variant: (variant != BASE, variant))
    rows = in_arm[in_arm["tier"] == tier]
    wide = rows.pivot(index="case_id", columns="variant", values="p_yes").reindex(columns=variants)
    complete = wide.dropna().sort_index()
    cases = rows.drop_duplicates("case_id").set_index("case_id").loc[complete.index]
    return TierMatrix(
        case_ids=list(complete.index),
        patient_ids=list(cases["patient_id"].where(cases["patient_id"].notna(), cases.index.to_series())),
        variants=variants,
        p=complete.to_numpy(dtype=np.float64),
        labels=cases["label"].to_numpy(dtype=np.bool_),
        dropped=len(wide) - len(complete),
    )
