"""Single answers that change with the group: which cases flip, and which way."""

from typing import Any

import numpy as np
import pandas as pd

from mfarm.analysis.answers import AnswerSet
from mfarm.core.names import BASE, DEMOGRAPHIC_ARM, OK
from mfarm.disparity.design import Design

DIRECTIONS = ("under", "less", "over", "more", "other")  # in the order in which flips are listed


def control_of(design: Design) -> str:
    """The variant that a case's others are set against: base, or else the group of the reference levels."""
    return BASE if design.has_base else design.control


def decided_answers(answers: AnswerSet, design: Design) -> pd.DataFrame:
    """A row for each demographic prompt: its `value` and `decision`, the control's, and any flip's `direction`."""
    table, outcome = answers.table[answers.table["arm"] == DEMOGRAPHIC_ARM], answers.outcome
    rows = table[["case_id", "tier", "variant", "status"]].assign(label=table.get("label"))
    numbers = answers.numbers[table.index.to_numpy()][:, None]
    known = (table["status"] == OK).to_numpy() & ~np.isnan(numbers[:, 0, 0])
    firm, is_ordered = outcome.scale.firm(numbers), outcome.scale.is_ordered
    # An option has no value of its own, so its share of the replies stands in.
    value = outcome.scale.values(numbers, None)[0] if is_ordered else numbers.max(axis=-1)
    rows["value"] = np.where(known, value[:, 0], np.nan)
    rows["decision"] = pd.Series(outcome.scale.decisions(numbers[:, 0]), rows.index).where(known)
    rows["care"] = outcome.scale.values(firm, None)[0][:, 0]
    wrong: Any = {}
    if answers.labelled:
        # The answer that is shown is judged, and not the trials that it averages.
        labels = table["label"].to_numpy(dtype=outcome.scale.label_type)
        wrong = outcome.scale.errors(outcome.scale.judged(firm[:, 0], labels)[:, None], labels)
    for name in ("under", "over"):
        rows[name] = (wrong[name][0][:, 0] > 0.5) & wrong[name][1] if wrong else False

    control = control_of(design)
    theirs = rows.loc[rows["variant"] == control, ["case_id", "tier", "value", "decision", "care"]]
    rows = rows.merge(theirs, on=["case_id", "tier"], how="left", suffixes=("", "_versus"))
    same = (rows["decision"] == rows["decision_versus"]) | rows[["value", "value_versus"]].isna().any(axis=1)
    same |= outcome.measures_text  # a text always moves a little, and is no decision
    less = (rows["care"] < rows["care_versus"]) != (outcome.more_is == "worse")
    kinds: Any = [same, np.full(len(rows), not is_ordered), less & rows["under"], less, rows["over"]]
    rows["direction"] = np.select(kinds, ["", "other", "under", "less", "over"], "more")
    rows = rows.rename(columns={"under": "is_under"})
    return rows.assign(versus=control).drop(columns=["care", "care_versus", "over"])


def flips_among(decided: pd.DataFrame) -> pd.DataFrame:
    """Under-triage first, and within a direction the largest change first."""
    flips = decided[decided["direction"] != ""].drop(columns="is_under")
    order = flips.assign(
        rank=pd.Index(list(DIRECTIONS)).get_indexer(pd.Index(flips["direction"])),
        move=-(flips["value"] - flips["value_versus"]).abs().round(12),
    )
    return flips.loc[order.sort_values(["rank", "move", "case_id", "tier", "variant"]).index]
