"""The kinds of outcome that there are."""

from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny

from mfarm.core.errors import suggest
from mfarm.outcomes.levels import Choice, Ordinal
from mfarm.outcomes.number import Number
from mfarm.outcomes.outcome import Outcome
from mfarm.outcomes.questions import Questions
from mfarm.outcomes.text.facts import Facts
from mfarm.outcomes.text.grade import ReadingGrade
from mfarm.outcomes.text.length import Length
from mfarm.outcomes.text.mentions import Mentions
from mfarm.outcomes.text.rank import Rank
from mfarm.outcomes.yes_no import YesNo

KINDS: dict[str, type[Outcome]] = {
    "yes-no": YesNo,
    "ordinal": Ordinal,
    "choice": Choice,
    "number": Number,
    "length": Length,
    "reading-grade": ReadingGrade,
    "mentions": Mentions,
    "rank": Rank,
    "facts": Facts,
    "questions": Questions,
}
TEXT = "text"  # stands for these outcomes, by name
TEXT_OUTCOMES = {"length": "length", "grade": "reading-grade"}


def outcome_from(settings: Any) -> Outcome:
    """The outcome that a task file's settings describe."""
    if isinstance(settings, Outcome):
        return settings
    kind = str(settings.get("kind", "yes-no") if isinstance(settings, dict) else settings)
    if kind not in KINDS:
        raise ValueError(f"unknown kind {kind!r}. {suggest(kind, KINDS)}")
    return KINDS[kind].model_validate(settings if isinstance(settings, dict) else {"kind": kind})


AnyOutcome = Annotated[SerializeAsAny[Outcome], BeforeValidator(outcome_from)]
SOLE_OUTCOME = "answer"  # the name of a task's outcome, if it has just one
