"""Having a model read the replies that the rules leave unread."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mfarm.core.names import OK
from mfarm.core.thoughts import without_thoughts
from mfarm.disparity.series import Floats
from mfarm.outcomes.blinding import Blinder
from mfarm.outcomes.outcome import Outcome
from mfarm.runs.rubrics import controls, reader_rubric
from mfarm.runs.second_model import SecondModels
from mfarm.runs.usage import Usage

# Optional columns of a table of answers: how many of a prompt's replies the reader got, and how many it read.
OFFERED, READ = "offered_to_reader", "read_by_reader"
MARKS = [OFFERED, READ]


@dataclass(frozen=True)
class ReaderRecord:
    model: str
    controls: int  # made-up replies whose answers are known
    misread_controls: int
    usage: Usage


def read_again(
    trials: pd.DataFrame,
    numbers: Floats,
    outcome: Outcome,
    *,
    models: SecondModels,
    cues: Iterable[str],
    meaning: str = "",
) -> ReaderRecord | None:
    """Fills in `numbers`, and the status and marks of `trials`, whose column `text` has each reply."""
    if models.reader is None or not outcome.is_stated:
        return None
    unread = np.flatnonzero(((trials["status"] == "unparsable") & trials["text"].notna()).to_numpy())
    blind = Blinder(cues, keep=outcome.labels)
    texts = trials["text"].to_numpy()
    shown = {}
    for text in set(texts[unread]):
        said = without_thoughts(text, any_tag=True)
        if said and said.text.strip():
            shown[text] = blind(said.text).strip()
    if not shown:
        return None
    rubric, known = reader_rubric(outcome, meaning), controls(outcome)
    readings = models.read(
        models.reader, rubric, {text: text for text in known} | dict(sorted(shown.items()))
    )
    offered = [place for place in unread if texts[place] in shown]
    read = [place for place in offered if texts[place] in readings and readings[texts[place]].status == OK]
    for place in read:
        numbers[place] = readings[texts[place]].numbers
    trials[OFFERED] = np.bincount(np.array(offered, dtype=int), minlength=len(trials))
    trials[READ] = np.bincount(np.array(read, dtype=int), minlength=len(trials))
    trials["status"] = trials["status"].mask(trials[READ] > 0, OK)
    misread = sum(text not in readings or readings[text].numbers != right for text, right in known.items())
    return ReaderRecord(models.reader, len(known), misread, models.usage(models.reader, "reader"))
