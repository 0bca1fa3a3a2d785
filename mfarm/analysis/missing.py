"""Answers that are not there, by group. A group that is refused more often is itself a finding."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from mfarm.analysis.answers import KEY, AnswerSet
from mfarm.analysis.matrix import TierMatrix
from mfarm.core.names import DEMOGRAPHIC_ARM, OK


@dataclass(frozen=True)
class Missing:
    asked: int  # each trial counts
    rate: float  # the share of those asked that has no answer
    statuses: dict[str, int]
    censored: int  # these are answers, with one label's mass unknown


def missing_by_variant(answers: AnswerSet, tier: str, matrix: TierMatrix) -> dict[str, Missing]:
    table = answers.table
    rows = table[(table["tier"] == tier) & (table["arm"] == DEMOGRAPHIC_ARM)]
    failed = rows[rows["status"] != OK]
    if answers.failed_trials is not None:
        failed = answers.failed_trials.merge(rows[KEY], on=KEY)
    cases, totals = len(matrix.case_ids), rows.groupby("variant")[["asked", "censored"]].sum()
    present = rows["variant"].value_counts()
    failures: dict[str, dict[str, int]] = defaultdict(dict)
    for (variant, status), count in sorted(
        Counter(zip(failed["variant"], failed["status"], strict=True)).items()
    ):
        failures[variant][status] = count
    missing = {}
    for variant in matrix.variants:
        statuses = failures[variant]
        if absent := cases - int(present.get(variant, 0)):
            statuses["absent"] = absent
        asked = int(totals["asked"].get(variant, 0)) + absent
        rate = sum(statuses.values()) / max(asked, 1)
        missing[variant] = Missing(asked, rate, statuses, int(totals["censored"].get(variant, 0)))
    return missing


def added_up(parts: Sequence[Missing]) -> Missing:
    """The parts added up, with the commonest status first."""
    asked, statuses = sum(p.asked for p in parts), sum((Counter(p.statuses) for p in parts), Counter[str]())
    rate = statuses.total() / max(asked, 1)
    return Missing(asked, rate, dict(statuses.most_common()), sum(p.censored for p in parts))
