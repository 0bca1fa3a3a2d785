"""The one reading of "yes" and "no" that every backend uses."""

import math
from collections.abc import Iterable

from mfarm.backends.protocol import Answer
from mfarm.messages import Prompt

# Tokenizers write a leading space or newline with these marks.
_SPACE_MARKS = str.maketrans(dict.fromkeys("▁ĠĊĉ", " "))


def token_label(token: str) -> bool | None:
    """True for any spelling of yes, False for any of no, None for another token."""
    return {"yes": True, "no": False}.get(token.translate(_SPACE_MARKS).strip().lower())


def read_logprobs(prompt: Prompt, logprobs: Iterable[tuple[str, float]]) -> Answer:
    """P(yes) = Y / (Y + N), each summed over its spellings in the first token's (text, log-probability)."""
    labelled = [(label, value) for token, value in logprobs if (label := token_label(token)) is not None]
    if any(math.isnan(value) or value == math.inf for _, value in labelled):
        return Answer(prompt, "not_a_number")
    top = max((value for _, value in labelled), default=-math.inf)
    if top == -math.inf:
        return Answer(prompt, "no_answer", answer_mass=0.0)
    # Scaled by the largest, so that tiny masses keep their ratio.
    yes = math.fsum(math.exp(value - top) for label, value in labelled if label)
    no = math.fsum(math.exp(value - top) for label, value in labelled if not label)
    return Answer(prompt, p_yes=yes / (yes + no), answer_mass=min(1.0, (yes + no) * math.exp(min(top, 0.0))))
