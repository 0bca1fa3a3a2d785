"""The written replies of a run or a table, and their measures."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from mfarm.backends.protocol import Reply
from mfarm.core.names import OK
from mfarm.core.prompt import Prompt
from mfarm.disparity.series import Floats
from mfarm.outcomes.blinding import Blinder
from mfarm.outcomes.text.measure import Context, Measured, TextMeasure
from mfarm.runs.texts import Exchange, Texts


@dataclass(frozen=True, eq=False, repr=False)
class Blinders:
    """A cue that comes from a column has other words in each case."""

    cues: tuple[str, ...]  # the groups' words, or in a table their ids
    by_case: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    _made: dict[tuple[str, ...], Blinder] = field(default_factory=dict)

    def of(self, case_id: str) -> Blinder:
        words = self.by_case.get(case_id, ())
        if words not in self._made:
            self._made[words] = Blinder([*self.cues, *words])
        return self._made[words]


@dataclass(frozen=True, eq=False, repr=False)
class Replies:
    """All of a run's outcomes share one. It may hold more cases and tiers than the answers that it belongs to."""

    table: (
        pd.DataFrame
    )  # case_id, tier, variant, the raw `text` and `cut_off`, for each trial outside any placebo
    blinders: Blinders
    accepted: tuple[str, ...] = ()  # differences in wording that the task says are meant
    is_public: bool = False  # they answer built-in cases, and so are no one's record


def table_texts(replies: Replies | None, case_ids: Collection[str]) -> Texts:
    """Some cases' replies in a table, which has no prompts."""
    if replies is None:
        return {}
    rows = replies.table[replies.table["case_id"].isin(list(case_ids))]
    texts: dict[tuple[str, str, str], Exchange] = {}
    for case_id, tier, variant, text in rows[["case_id", "tier", "variant", "text"]].to_numpy():
        texts.setdefault((case_id, tier, variant), Exchange(None, [])).replies.append(text)
    return texts


def differing_words(prompts: Iterable[str]) -> tuple[str, ...]:
    """Those that only some of a case's prompts have."""
    words = [set(re.findall(r"[^\W\d_]+", prompt.lower())) for prompt in prompts]
    return tuple(sorted(set.union(*words) - set.intersection(*words)))


def measure_replies(trials: pd.DataFrame, outcome: TextMeasure, blinders: Blinders) -> Floats:
    """Each row's numbers. `trials` has `case_id`, `text`, `cut_off` and any `facts`, and its `status` is set."""
    numbers = np.full((len(trials), outcome.width), np.nan)
    statuses = trials["status"].tolist()
    facts = trials["facts"] if "facts" in trials else [""] * len(trials)
    rows = zip(trials["case_id"], trials["text"], trials["cut_off"], facts, strict=True)
    for place, (case_id, text, cut_off, case_facts) in enumerate(rows):
        if statuses[place] != OK:
            continue
        extractor = Measured(outcome, Context(blinders.of(case_id), case_facts))
        answer = extractor.read(Reply(Prompt(()), text=text, cut_off=cut_off))
        statuses[place] = answer.status
        if answer.numbers:
            numbers[place] = answer.numbers
    trials["status"] = statuses
    return numbers
