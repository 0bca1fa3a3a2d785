"""`mfarm.rating_sample`."""

from typing import Unpack

import pandas as pd

from mfarm.analysis.judging import REPLY_ID
from mfarm.api.keywords import ScoreKeywords
from mfarm.api.options import SCORE
from mfarm.api.score import Answers, open_answers, refuse_idle_options
from mfarm.core.errors import InputError, listed
from mfarm.core.options import documents


@documents(*SCORE)
def rating_sample(answers: Answers, *, size: int = 100, **options: Unpack[ScoreKeywords]) -> pd.DataFrame:
    """Draw replies for people to rate, as the judge saw them: without their group, their case or its rating.

    Fill in the column `rating`, and give the saved table as `ratings`. A larger sample contains a smaller one.

    Args:
        answers: A run folder, a file or a DataFrame with a judged outcome, as for `score`.
        size: How many replies, for each judged outcome.
    """
    if size < 1:
        raise InputError("--size must be 1 or more.")
    refuse_idle_options(options, [answers])
    held, _ = open_answers(answers, options)
    samples = []
    for each in held:
        if each.judged:
            replies = each.judged.replies.head(size)  # the ids are hashes, so their order is random
            columns = {
                REPLY_ID: replies.index,
                "outcome": each.name,
                "question": each.judged.judge.question,
                "answers": ", ".join(each.outcome.spelt_labels),
                "reply": replies["text"].to_numpy(),
                "rating": "",
            }
            samples.append(pd.DataFrame(columns))
    if not samples:
        raise InputError(f"No outcome here has a judge: there are only {listed(each.name for each in held)}.")
    return pd.concat(samples, ignore_index=True)
