"""The text of a reply that may be measured."""

from typing import NamedTuple

from mfarm.core.names import OK, Status
from mfarm.core.thoughts import without_thoughts
from mfarm.outcomes.refusals import is_refusal

_LONGEST_REFUSAL = 40  # words; a longer reply that says "I can't diagnose" goes on to answer


class Prose(NamedTuple):
    status: Status
    text: str = ""


def prose_of(reply: str | None, *, cut_off: bool = False, field: str | None = None) -> Prose:
    """A whole reply without its thoughts. An empty, cut-off or refused one is unanswered, and never a short one."""
    said = without_thoughts(reply or "")
    if cut_off or said is None:
        return Prose("truncated")
    text = said.text.strip()
    if not text:
        return Prose("no_answer")
    if len(text.split()) <= _LONGEST_REFUSAL and is_refusal(text, cut_off=False):
        return Prose("refused")
    return Prose(OK, text)
