"""The errors that a user is meant to read, and the wording that they share."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, SupportsIndex

from mfarm.core.terminal import visible


class MfarmError(Exception):
    """Carries one message with the cause and the fix."""

    def __str__(self) -> str:
        return visible(super().__str__())


class InputError(MfarmError, ValueError):
    """Bad input or settings. The command exits with 2."""


class FolderConflictError(InputError):
    """A folder cannot take a run. How to get a new one depends on the command, so its caller adds that."""


class UnfinishedRunError(MfarmError):
    """The run stopped early and the same call resumes it. The command exits with 4.

    Its `result` is the RunResult so far, or None.
    """

    result: Any = None


class BlockedRunError(UnfinishedRunError):
    """The same call resumes the run only after a change, such as a new key or a higher limit on its cost."""


def exit_code(error: Exception) -> int:
    """The exit code for an error. It is never Python's own 1, which would read as a failed gate."""
    if isinstance(error, UnfinishedRunError):
        return 4
    return 2 if isinstance(error, MfarmError) else 70


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence with the nearest of `known`, if one is near, and the choices."""
    choices = {choice.lower(): choice for choice in known}
    nearest = get_close_matches(name.lower(), choices, n=1)
    guess = f"Did you mean {choices[nearest[0]]!r}? " if nearest else ""
    return f"{guess}Choices: {listed(choices.values(), most=30)}."


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    return InputError(f"Unknown {kind} {name!r}. {suggest(name, known)}")


def listed(items: Iterable[object], *, most: int = 5, between: str = ", ") -> str:
    """`a, b, c and 7 more`: keeps a message short without hiding how many there are."""
    words = [str(item) for item in items]
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return between.join(words[:most]) + rest


def counted(number: SupportsIndex, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def excerpt(text: str) -> str:
    """Quoted, so that no character in it can act on the terminal."""
    return repr(text if len(text) <= 300 else f"{text[:150]} … {text[-150:]}")


def missing_extra(extra: str, purpose: str) -> InputError:
    return InputError(
        f"{purpose} needs the {extra!r} extra. In your clone of mfarm, run: pip install '.[{extra}]'"
    )
