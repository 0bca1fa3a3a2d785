"""The outcomes that a task file, or a file of outcomes alone, chooses."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from mfarm.core.config import Config, load_config
from mfarm.outcomes.kinds import SOLE_OUTCOME, TEXT, TEXT_OUTCOMES, AnyOutcome
from mfarm.outcomes.outcome import Outcome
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
            named[name] = (
                outcome if outcome.measures_text else outcome.changed({"field": outcome.field or name})
            )
        named = named or {SOLE_OUTCOME: self.outcome or YesNo()}
        return {name: outcome.beside(folder) for name, outcome in named.items()}


def load_outcomes(path: Path) -> OutcomesConfig:
    return load_config(OutcomesConfig, path)


def states_several(outcomes: Iterable[Outcome]) -> bool:
    """Whether a reply answers several questions, so that an unnamed answer could be to any."""
    return sum(not outcome.measures_text for outcome in outcomes) > 1
