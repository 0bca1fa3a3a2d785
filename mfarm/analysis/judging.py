"""Having a judge rate each reply, and checking it against people's ratings."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from mfarm.analysis.replies import Blinders, measure_replies
from mfarm.core.errors import InputError
from mfarm.core.names import OK, PENDING, short_hash
from mfarm.disparity.agreement import Agreement, scale_agreement, yes_no_agreement
from mfarm.disparity.series import Floats
from mfarm.outcomes.judge import Judge, judge_of
from mfarm.outcomes.outcome import Outcome
from mfarm.outcomes.text.measure import TextMeasure
from mfarm.outcomes.text.prose import prose_of
from mfarm.runs.rubrics import judge_rubric
from mfarm.runs.second_model import SecondModels
from mfarm.runs.usage import Usage
from mfarm.tables.table import Table

REPLY_ID = "reply_id"
UNRATED = "unrated"  # the status of a reply on which the judge gave no answer
_LEAST_SHARE = 0.2  # a judge that may show less of a gap than this clears nothing


@dataclass(frozen=True, eq=False, repr=False)
class Judged:
    judge: Judge
    usage: Usage
    replies: pd.DataFrame  # by reply id: the `text` that the judge saw, and its `value`
    agreement: Agreement | None = None  # with people, if they have rated any

    @property
    def margin_share(self) -> float | None:
        """The part of the margin that a gap may be cleared against. None if the judge can clear nothing."""
        if self.agreement is None or self.agreement.share_low < _LEAST_SHARE:
            return None
        return self.agreement.share_low

    def rated_by_people(self, table: Table, column: str, outcome: Outcome) -> Self:
        """A reply that several people rated has a row for each."""
        ids = table.find_columns([REPLY_ID], named={REPLY_ID: REPLY_ID})[REPLY_ID]
        numbers = outcome.scale.read_answers(table, column)
        ratings = pd.Series(outcome.scale.values(numbers, None)[0], index=table.cells.index)
        is_unknown = ratings.notna() & ~table.cells[ids].isin(self.replies.index)
        table.refuse(
            ids, is_unknown, "is no reply that the judge rated here. Are these ratings of another audit?"
        )
        people = ratings.groupby(table.cells[ids]).mean().dropna()
        if people.empty:
            raise InputError(f"{table.source} has no ratings in the column {column!r}. Fill it in first.")
        judge = self.replies.loc[people.index, "value"].to_numpy(dtype=np.float64)
        truth = np.asarray(people, dtype=np.float64)
        if outcome.width > 1:
            return replace(self, agreement=scale_agreement(judge, truth))
        table.refuse(ids, table.cells[ids].map(people) == 0.5, "has as many yeses as noes. Settle it")
        return replace(self, agreement=yes_no_agreement(judge, truth))


def read_prose(
    trials: pd.DataFrame, outcome: Outcome, blinders: Blinders, models: SecondModels
) -> tuple[Floats, Judged | None]:
    """Each row's numbers, for an outcome that measures text or has a judge. The `status` of `trials` is set."""
    if isinstance(outcome, TextMeasure):
        return measure_replies(trials, outcome, blinders), None
    judge = judge_of(outcome)
    assert judge is not None
    return _judge_replies(trials, outcome, judge, blinders, models)


def _judge_replies(
    trials: pd.DataFrame, outcome: Outcome, judge: Judge, blinders: Blinders, models: SecondModels
) -> tuple[Floats, Judged]:
    statuses = trials["status"].tolist()
    texts = trials["text"].tolist()
    shown = {}
    for place, (case_id, cut_off) in enumerate(zip(trials["case_id"], trials["cut_off"], strict=True)):
        if statuses[place] == OK:
            prose = prose_of(texts[place], cut_off=cut_off, field=outcome.field)
            statuses[place] = prose.status
            if prose.status == OK:
                shown[texts[place]] = blinders.of(case_id)(prose.text).strip()
    readings = (
        models.read(judge.model, judge_rubric(outcome, judge), dict(sorted(shown.items()))) if shown else {}
    )
    numbers = np.full((len(trials), outcome.width), np.nan)
    for place, text in enumerate(texts):
        if statuses[place] != OK:
            continue
        if text not in readings:
            statuses[place] = PENDING
        elif readings[text].numbers is None:
            statuses[place] = UNRATED
        else:
            numbers[place] = readings[text].numbers
    trials["status"] = statuses
    rated = {text: reading.numbers for text, reading in readings.items() if reading.numbers}
    values = outcome.scale.values(np.array(list(rated.values())).reshape(-1, outcome.width), None)[0]
    # The letter keeps a spreadsheet from taking an id for a number.
    ids = [f"r{short_hash(text)}" for text in rated]
    replies = pd.DataFrame({"text": [shown[text] for text in rated], "value": values}, index=ids)
    return numbers, Judged(judge, models.usage(judge.model, "judge"), replies.sort_index())
