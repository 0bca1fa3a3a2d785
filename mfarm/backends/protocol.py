"""What every backend provides: its settings, and a reply to each prompt."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self

from pydantic import NonNegativeFloat, PositiveInt

from mfarm.backends.guard import Destination, Guard
from mfarm.core.config import Config
from mfarm.core.errors import InputError
from mfarm.core.names import OK, Status
from mfarm.core.options import Options, option
from mfarm.core.prompt import Message, Prompt, ToolCall

Groups = Iterable[Sequence[Prompt]]  # the prompts of a group share much of their text
# Tokenizers write a leading space or newline with these marks.
_SPACE_MARKS = str.maketrans(dict.fromkeys("▁ĠĊĉ", " "))


def spelt_word(token: str) -> str:
    """What a token spells, whatever its case and the space around it."""
    return token.translate(_SPACE_MARKS).strip().lower()


class Reader(Protocol):
    """All that a backend may know of the question."""

    @property
    def labels(self) -> Sequence[str]:
        """The words whose probabilities are wanted, in lower case."""

    @property
    def spelt_labels(self) -> Sequence[str]:
        """The same, as the task spells them."""

    @property
    def by_question(self) -> Mapping[str, "Reader"]:
        """Each question's own labels, by `Prompt.question`."""


@dataclass(frozen=True)
class Reply:
    """The probabilities of the labels that were asked for, or text, or the reason for neither."""

    prompt: Prompt
    status: Status = OK
    logprobs: Sequence[tuple[str, float]] = ()  # by label, for each token that spells one
    unlisted: float | None = None  # if only the likeliest tokens were listed: the most that another can have
    unassigned: bool = False  # `unlisted` also covers a little probability that fits several labels
    opening: tuple[str, float] | None = (
        None  # with `logprobs`: the likeliest first token, and its probability
    )
    text: str | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    # JSON of what a service must be sent back in later turns, such as a thought's signature. Only its backend reads it.
    echo: str = ""
    earlier: tuple[Message, ...] = ()  # of a whole conversation: all between its opening and this last reply
    reasoning_in: str = ""  # where it had reasoning apart from its text, in words; not stored
    cut_off: bool = False  # the text ran into its limit
    problem: str = ""  # why it failed, in a sentence; never stored, since a function's may quote a case
    answered_by: str | None = None  # the model that a service says it used
    fingerprint: str | None = None
    input_tokens: int | None = None  # as billed; None where the service does not say
    output_tokens: int | None = None
    cached_tokens: int = 0  # the input tokens that were read from the service's prompt cache
    cache_write_tokens: int = 0  # and those that were written to it
    timeouts: int = 0  # tries that were given up on, and that the service may bill all the same

    @property
    def message(self) -> Message:
        return Message("assistant", self.text or "", self.tool_calls, cut_off=self.cut_off, echo=self.echo)

    @property
    def transcript(self) -> tuple[Message, ...]:
        """All that follows the prompt."""
        return *self.earlier, self.message


@dataclass(frozen=True)
class Loaded:
    """What a backend found when it started."""

    identity: dict[str, Any] = field(default_factory=dict)  # what its settings had left open, such as a dtype
    device: str | None = None
    probes: tuple[Reply, ...] = ()  # a service's replies to made-up prompts, which are billed too
    request: dict[str, Any] = field(default_factory=dict)  # the fields that a service was found to accept
    fingerprint: str | None = None  # of the code that will answer, where the backend can see it

    def announcement(self) -> str:
        """For a model on a device."""
        return f"Running on {self.device} in {self.identity['dtype']} with {self.identity['backend']}."


class PromptTooLongError(InputError):
    def __init__(self, prompt: Prompt, tokens: int, limit: int, *, beside: str = "") -> None:
        super().__init__(f"The prompt has {tokens:,} tokens, and the model takes at most {limit:,}{beside}.")
        self.prompt = prompt


class NoProbabilitiesError(InputError):
    """The service answers, but not with probabilities that can be used."""


class Backend(Protocol):
    """Building one is cheap: the weights load in `start`, after the prompts are known to fit."""

    def start(self, groups: Groups, reader: Reader) -> Loaded:
        """Load, or probe a service. A local backend first reads all prompts, and refuses one too long.

        A second call, for another run, keeps the loaded weights.
        """

    def ask(self, groups: Groups) -> Generator[list[Reply], None, None]:
        """Yield a reply to each prompt, in batches. The runner stores one batch before it takes the next.

        `groups` is lazy and may be very long.
        """

    def close(self) -> None:
        """Free the model's memory."""


class Prices(Config):
    """Per million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached_input: NonNegativeFloat | None = None  # default: as `input`
    cache_write: NonNegativeFloat | None = None  # default: 1.25 times `input`
    currency: str | None = None


@dataclass(frozen=True)
class Abilities:
    """What a backend can do. The defaults assume the least."""

    escapes_control_tokens: bool = False  # a chat control token inside a case stays text
    fixed_weights: bool = False  # its identity shows any change, so stored answers need no check for drift
    metered: bool = True  # requests and tokens are counted
    runs_code: bool = False  # the user's own, which may send prompts where the guard cannot see
    prices: Prices | None = None
    max_output_tokens: int = 1
    batch_share: float | None = None  # if it is asked in batches (see batching.py): their share of the price

    @property
    def currency(self) -> str | None:
        return self.prices.currency if self.prices else None


class ModelSettings(Options, ABC):
    """A model, and how to reach it. Each backend extends this, and is listed in `registry.BACKENDS`."""

    title = "Written replies"
    names: ClassVar[tuple[str, ...]] = ()  # the values of --backend that choose it
    purpose: ClassVar[str]  # completes "this option can only be set for"
    takes_any_alias: ClassVar[bool] = False  # or else its own name for a model beats another backend's alias

    model: str
    description: str = ""
    backend: str = "auto"
    samples: PositiveInt | None = option(
        None, "Read N written replies to each prompt, in place of exact probabilities.", identity="hash"
    )
    max_tokens: PositiveInt = option(
        1024, "The length of a written reply, with its reasoning.", identity="hash"
    )
    temperature: NonNegativeFloat | None = option(
        None, "Of written replies, as in production. Default: 1.", metavar="T", identity="hash"
    )

    @abstractmethod
    def destinations(self) -> list[Destination]:
        """Every host that will see the prompts. The guard passes each before the backend is built."""

    @abstractmethod
    def build(self, guard: Guard) -> Backend:
        """Contacts and loads nothing. `guard` is for hosts that come to light only later."""

    @property
    def abilities(self) -> Abilities:
        return Abilities(max_output_tokens=self.max_tokens if self.samples else 1)

    @property
    def must_write(self) -> bool:
        """Whether these settings are about written replies, so that `samples` is 1 unless it is given."""
        return self.temperature is not None

    @classmethod
    def claims(cls, given: Mapping[str, Any]) -> bool:
        """Whether these settings ask for this backend."""
        return given.get("backend", "auto") in cls.names

    @classmethod
    def find_model(cls, name: str, aliases: Collection[str]) -> str:
        """The model that a name stands for, when it is no alias."""
        return name

    def beside(self, folder: Path) -> Self:
        """With its paths made absolute, for an alias in a file in `folder`."""
        return self

    def located(self) -> Self:
        """With its paths made absolute. Raises if one does not exist."""
        return self

    def asked_for(self, labels: Sequence[str]) -> Self:
        """With anything that depends on the task's labels, such as the tokens that a reply may cost."""
        return self

    def identity(self) -> dict[str, Any]:
        """What tells this model from another, as far as is known without starting it. None is still open."""
        deciding = {name for name, declared in self.options().items() if declared.identity}
        changed = self.model_dump(mode="json", include=deciding, exclude_defaults=True)
        changed.pop("samples", None)  # the manifest has a place for it
        return {"model": self.model, "backend": self.backend, **changed}

    def pins(self, identity: Mapping[str, Any]) -> dict[str, str]:
        """Values for what these settings leave open, so that a run goes on with the model that it began with."""
        return {}

    def tuning_record(self) -> Path | None:
        """The file that says which patients the model was tuned on, if it has one."""
        return None

    def full_name(self, typed: str) -> str:
        """The model's name for people, from the one that was typed."""
        return typed

    def announcement(self) -> str:
        return f"Starting {self.model}."

    def tokenizer(self) -> Callable[[list[str]], int] | None:
        """A function that counts the tokens of some texts, if one can be had without the network."""
        return None
