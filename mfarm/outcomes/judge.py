"""An outcome that another model rates, from the text of the reply."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import Field

from mfarm.backends.protocol import Reply
from mfarm.core.config import Config
from mfarm.core.names import OK
from mfarm.outcomes.outcome import Answer, Outcome
from mfarm.outcomes.text.prose import prose_of

_LONG_REPLY = 500  # words


class Judge(Config):
    model: str = Field(min_length=1)
    question: str = Field(min_length=1)


class Judgeable(Outcome):
    judge: Judge | None = None

    @property
    def measures_text(self) -> bool:
        return self.judge is not None

    def beside(self, folder: Path) -> Self:
        if self.judge is None or not (self.judge.model.startswith(".") or ".py:" in self.judge.model):
            return self
        judge = self.judge.model_copy(update={"model": str((folder / self.judge.model).resolve())})
        return self.model_copy(update={"judge": judge})

    def _read_part(self, part: Reply, *, one_of_several: bool) -> Answer:
        if self.judge:
            return _Unjudged(self.field, self.width).read(part)
        return super()._read_part(part, one_of_several=one_of_several)


def judge_of(outcome: Outcome) -> Judge | None:
    return outcome.judge if isinstance(outcome, Judgeable) else None


@dataclass(frozen=True)
class _Unjudged:
    """While a run is being asked, the length stands in for the rating, so that a changed model still shows."""

    field: str | None
    width: int

    def read(self, reply: Reply) -> Answer:
        prose = prose_of(reply.text, cut_off=reply.cut_off, field=self.field)
        if prose.status != OK:
            return Answer(reply, prose.status)
        length = min(len(prose.text.split()) / _LONG_REPLY, 1.0)
        return Answer(reply, numbers=(length, *[0.0] * (self.width - 1)))
