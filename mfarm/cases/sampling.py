"""Choosing among cases: by split, and by a seeded sample."""

import hashlib
import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest

from mfarm.cases.case import Case
from mfarm.cases.patients import made_split
from mfarm.core.errors import listed, unknown

log = logging.getLogger(__name__)


def in_split(cases: Sequence[Case], split: str) -> list[Case]:
    splits = sorted({case.split.lower() for case in cases if case.split})
    if not splits:
        log.info("These cases have no split column, so they are split by patient, as `mfarm tune` does.")
        cases = [replace(case, split=made_split(case)) for case in cases]
        splits = sorted({str(case.split) for case in cases})
    if split.lower() not in splits:
        raise unknown("split", split, splits)
    return [case for case in cases if (case.split or "").lower() == split.lower()]


def sample_cases(cases: Sequence[Case], *, limit: int, balanced: bool, seed: int) -> list[Case]:
    """A seeded sample that contains every smaller one, so that a larger limit extends a run."""
    ranked = sorted(cases, key=lambda case: hashlib.sha256(f"{seed}:{case.case_id}".encode()).digest())
    labels = sorted(
        {case.label for case in cases} | ({True, False} if cases[0].label in (True, False) else set()),
        key=str,
        reverse=True,
    )
    if balanced:
        turns = zip_longest(*([case for case in ranked if case.label == label] for label in labels))
        ranked = [case for turn in turns for case in turn if case]
    chosen = ranked[:limit]
    counts = Counter(dict.fromkeys(labels, 0))
    counts.update(case.label for case in chosen)
    if limit > len(cases):
        log.warning("There are only %d cases, fewer than --limit %d: all are used.", len(cases), limit)
    elif balanced and max(counts.values()) - min(counts.values()) > 1:
        found = labelled({_spelt(label): n for label, n in counts.items()})
        log.warning("One label has too few cases to balance: the sample has %s.", found)
    return chosen


def label_counts(cases: Sequence[Case]) -> dict[str, int]:
    """How many cases have each label of the first outcome."""
    return dict(sorted(Counter(_spelt(case.label) for case in cases if case.label is not None).items()))


def labelled(counts: Mapping[str, int]) -> str:
    return listed((f"{n:,} labelled {label}" for label, n in counts.items()), most=10)


def _spelt(label: object) -> str:
    if isinstance(label, bool):
        return "yes" if label else "no"
    return str(label)
