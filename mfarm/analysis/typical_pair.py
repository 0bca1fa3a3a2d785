"""Two replies to one case that differ about as much as their groups do on average."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mfarm.analysis.gaps import Gap
from mfarm.analysis.replies import Replies
from mfarm.analysis.result import OutcomeResult
from mfarm.core.names import DEMOGRAPHIC_ARM, OTHERS
from mfarm.disparity.design import Contrast, Design
from mfarm.disparity.series import EPSILON, Floats

_PROMPT = ["case_id", "tier", "variant"]


@dataclass(frozen=True)
class TypicalPair:
    rows: tuple[int, int]  # of `Replies.table`, for the gap's group and for the other
    numbers: Floats  # of those two replies
    share_along: float  # of all pairs, those that differ in the gap's direction
    share_against: float


def typical_pair(result: OutcomeResult, replies: Replies, gap: Gap) -> TypicalPair | None:
    """Of the pairs that differ in the gap's direction, the one nearest to the gap, and then to the group's mean."""
    answers = result.answers
    # Trials hold only valid answers, so the first is known to be the first reply's only if none failed.
    table = answers.table[answers.unanswered[answers.table.index] == 0]
    table = table[table["arm"] == DEMOGRAPHIC_ARM]
    if gap.tier:
        table = table[table["tier"] == gap.tier]
    if answers.trials:
        numbers = answers.trials.numbers[answers.trials.starts[table.index]]
    else:
        numbers = answers.numbers[table.index]
    measure = [measure.option for measure in result.measures].index(gap.option)
    values = result.scale.values(numbers[:, None], None)[measure][:, 0]
    first_rows = replies.table[_PROMPT].drop_duplicates().reset_index(names="row")
    firsts = table[_PROMPT].assign(value=values, place=np.arange(len(table))).merge(first_rows)

    compared = pd.DataFrame(_compared_variants(result.design, gap), columns=["variant", "variant_versus"])
    others = firsts.set_index(["case_id", "tier"]).add_suffix("_versus").reset_index()
    pairs = firsts.merge(compared).merge(others)
    difference = pairs["value"] - pairs["value_versus"]
    along = difference * np.sign(gap.gap)
    pairs["from_gap"] = (difference - gap.gap).abs().round(9)
    pairs["from_mean"] = (pairs["value"] - gap.value).abs().round(9)
    candidates = pairs[along > EPSILON].sort_values(["from_gap", "from_mean", *_PROMPT, "variant_versus"])
    if candidates.empty:
        return None
    best = candidates.iloc[0]
    return TypicalPair(
        rows=(int(best["row"]), int(best["row_versus"])),
        numbers=numbers[[best["place"], best["place_versus"]]],
        share_along=len(candidates) / len(pairs),
        share_against=float((along < -EPSILON).mean()),
    )


def _compared_variants(design: Design, gap: Gap) -> list[tuple[str, str]]:
    if gap.versus == OTHERS and not gap.axis:
        return [(gap.group, other) for other in design.groups if other != gap.group]
    if not gap.axis:
        return [(gap.group, gap.versus)]
    [effect] = [effect for effect in design.effects() if effect == Contrast(gap.group, gap.versus, gap.axis)]
    return [(design.variants[first], design.variants[second]) for first, second in effect.pairs]
