"""The wording scan: the words and phrases that one group gets more often than another."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Term:
    term: str  # one word, or two in a row once the cue's words are deleted
    share: float  # of the group's replies that have it
    share_versus: float
    p_value: float
    accepted: bool
    example: (
        tuple[int, int] | None
    )  # rows of `Replies.table`: one case and tier, for the group and for the other


@dataclass(frozen=True)
class WordingGap:
    axis: str | None  # None for one group against the rest
    group: str
    versus: str
    terms: list[Term]  # the significant ones, the clearest first
