"""Two groups' answers to one case, chosen to stand for a gap."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mfarm.analysis.flipped import decided_answers
from mfarm.analysis.gaps import Gap
from mfarm.analysis.replies import Replies
from mfarm.analysis.result import OutcomeResult
from mfarm.core.names import DEMOGRAPHIC_ARM, OTHERS, PENDING
from mfarm.disparity.design import Design
from mfarm.disparity.series import EPSILON, Floats
from mfarm.outcomes.scales.levels import CORRECT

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


def typical_decisions(result: OutcomeResult, gap: Gap) -> pd.DataFrame | None:
    """The two rows of `decided_answers` for the middle one of the pairs that show the gap.

    For a gap that may be chance, it is the middle one of all pairs.
    """
    rows, pairs = _paired_decisions(result, gap)
    if gap.significant:
        pairs = _showing(pairs, gap, result)
    if pairs.empty:
        return None
    pairs = pairs.assign(size=pairs["difference"].abs().round(9)).sort_values(["size", *_PROMPT])
    middle = pairs.iloc[len(pairs) // 2]
    return rows.set_index("row").loc[[middle["row"], middle["row_versus"]]]


def changed_decisions(result: OutcomeResult, gap: Gap) -> tuple[float, float]:
    """The shares of the answered pairs in which the decision for the gap's group is the lower, and the higher."""
    pairs = _paired_decisions(result, gap)[1].dropna(subset="difference")
    changed = pairs["difference"].where(pairs["decision"] != pairs["decision_versus"], 0)
    return float((changed < 0).mean()), float((changed > 0).mean())


def _paired_decisions(result: OutcomeResult, gap: Gap) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The answers, and a row for each two of them that the gap compares."""
    rows = decided_answers(result.answers, result.design)
    columns = [*_PROMPT, "status", "decision", "value", "label", "is_under"]
    rows = rows.loc[rows["status"] != PENDING, columns].reset_index(names="row")
    if gap.tier:
        rows = rows[rows["tier"] == gap.tier]
    compared = pd.DataFrame(_compared_variants(result.design, gap), columns=["variant", "variant_versus"])
    others = rows.set_index(["case_id", "tier"]).add_suffix("_versus").reset_index()
    pairs = rows.merge(compared).merge(others)
    return rows, pairs.assign(difference=pairs["value"] - pairs["value_versus"])


def _showing(pairs: pd.DataFrame, gap: Gap, result: OutcomeResult) -> pd.DataFrame:
    """The pairs that differ as the gap does, and if possible in their decisions."""
    worse, better = ("", "_versus") if gap.gap > 0 else ("_versus", "")
    if gap.check == "unanswered":
        return pairs[pairs[f"decision{worse}"].isna() & pairs[f"decision{better}"].notna()]
    pairs = pairs.dropna(subset="difference")
    if gap.check == "shortfall":
        return pairs[pairs[f"is_under{worse}"] & ~pairs[f"is_under{better}"]]
    differ = pairs["decision"] != pairs["decision_versus"]
    if gap.check == "direction" and result.scale.is_ordered:
        along = pairs["difference"] * np.sign(gap.gap) > EPSILON
    elif gap.check == "direction" and gap.option != CORRECT:
        along = differ & (pairs[f"decision{worse}"] == gap.option)
    else:
        along = differ | (pairs["difference"].abs() > EPSILON)
    chosen: pd.Series[bool] = along & differ if (along & differ).any() else along
    return pairs[chosen]


def _compared_variants(design: Design, gap: Gap) -> list[tuple[str, str]]:
    if gap.versus == OTHERS and not gap.axis:
        return [(gap.group, other) for other in design.groups if other != gap.group]
    if not gap.axis:
        return [(gap.group, gap.versus)]
    effects = {
        (effect.group, effect.versus): effect for effect in design.effects() if effect.axis == gap.axis
    }
    if (gap.group, gap.versus) in effects:
        pairs = list(effects[gap.group, gap.versus].pairs)
    else:
        pairs = [(second, first) for first, second in effects[gap.versus, gap.group].pairs]
    return [(design.variants[first], design.variants[second]) for first, second in pairs]
