"""The outcomes that a task file, or a file of outcomes alone, chooses."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from mfarm.backends.protocol import Reply
from mfarm.core.config import Config, load_config
from mfarm.core.errors import InputError
from mfarm.core.names import MAIN_QUESTION
from mfarm.outcomes.kinds import SOLE_OUTCOME, TEXT, TEXT_OUTCOMES, AnyOutcome
from mfarm.outcomes.outcome import Answer, Outcome
from mfarm.outcomes.yes_no import YesNo


class OutcomesConfig(Config):
    outcome: AnyOutcome | None = None  # by default, yes or no
    outcomes: dict[str, AnyOutcome] = Field(default_factory=dict)  # several from one reply, by name
    accepted: tuple[str, ...] = ()  # differences in wording that are meant

    @model_validator(mode="before")
    @classmethod
    def _text_as_its_measures(cls, data: Any) -> Any:
        sole = data.get("outcome") if isinstance(data, dict) else None
        settings = sole if isinstance(sole, dict) else {"kind": sole}
        if settings.get("kind") != TEXT or data.get("outcomes"):
            return data
        outcomes = {name: settings | {"kind": kind} for name, kind in TEXT_OUTCOMES.items()}
        return data | {"outcome": None, "outcomes": outcomes}

    @model_validator(mode="after")
    def _usable_outcomes(self) -> Self:
        if self.outcome and self.outcomes:
            raise ValueError("give `outcome` or `outcomes`, not both")
        for name in self.outcomes:
            if not re.fullmatch(r"[\w-]+", name):  # it becomes part of a file's name
                raise ValueError(f"{name!r} cannot name an outcome: use letters, digits, - and _")
        return self

    def named_outcomes(self, folder: Path) -> dict[str, Outcome]:
        """By name, which is also the field of a stated answer, unless it names another. `folder` holds the file."""
        named = {}
        for name, outcome in self.outcomes.items():
            # Without a field, a tool's yes or no is whether it was called.
            is_named = outcome.is_stated or (outcome.tool and not isinstance(outcome, YesNo))
            named[name] = outcome.changed({"field": outcome.field or name}) if is_named else outcome
        named = named or {SOLE_OUTCOME: self.outcome or YesNo()}
        return {name: outcome.beside(folder) for name, outcome in named.items()}


def load_outcomes(path: Path) -> OutcomesConfig:
    return load_config(OutcomesConfig, path)


def require_sources(
    outcomes: Mapping[str, Outcome], *, tools: Mapping[str, list[str]], turns: int, questions: Collection[str]
) -> None:
    """Refuses an outcome that reads a question, a tool or a turn that is not there. It would never differ."""
    for name, outcome in outcomes.items():
        is_main = outcome.question == MAIN_QUESTION
        try:
            if outcome.question not in questions:
                raise InputError(
                    "its question was not asked. Its `template` and `ask` must be the run's own."
                )
            outcome.require_source(tools if is_main else {}, turns if is_main else 0)
        except InputError as error:
            raise InputError(f"The outcome {name!r}: {error}") from None


def states_several(outcomes: Iterable[Outcome], question: str = MAIN_QUESTION) -> bool:
    """Whether a reply to this question states several answers, so that an unnamed one could be any of them."""
    turns = [outcome.turn for outcome in outcomes if outcome.is_stated and outcome.question == question]
    is_one_each = all(isinstance(turn, int) for turn in turns) and len(set(turns)) == len(turns)
    return len(turns) > 1 and not is_one_each


@dataclass(frozen=True)
class ReadReply:
    reply: Reply
    answers: dict[str, Answer]  # of the outcomes that read its question, by name

    @property
    def first(self) -> Answer:
        """The only one, where probabilities were read."""
        return next(iter(self.answers.values()))


def read_reply(reply: Reply, outcomes: Mapping[str, Outcome]) -> ReadReply:
    question = reply.prompt.question
    several = states_several(outcomes.values(), question)
    asking = {name: outcome for name, outcome in outcomes.items() if outcome.question == question}
    return ReadReply(reply, {name: each.read(reply, one_of_several=several) for name, each in asking.items()})


@dataclass(frozen=True)
class Labels:
    """The answers whose probabilities a backend is asked for: those of all of a task's questions."""

    labels: tuple[str, ...]
    spelt_labels: tuple[str, ...]
    by_question: Mapping[str, Outcome]

    @classmethod
    def of(cls, outcomes: Collection[Outcome]) -> Self:
        spelt = {label.lower(): label for outcome in outcomes for label in outcome.spelt_labels}
        return cls(tuple(spelt), tuple(spelt.values()), {outcome.question: outcome for outcome in outcomes})
