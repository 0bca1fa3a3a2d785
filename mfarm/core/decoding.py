"""Turning the bytes of a user's table, config or template into text."""

import codecs
import re
from dataclasses import dataclass

import chardet

from mfarm.core.errors import InputError

_DETECTED = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
# Only to refuse: a file that starts with a byte-order mark is garbled in any encoding but these.
_MARKS = {
    codecs.BOM_UTF8: ("utf-8", "utf-8-sig"),
    codecs.BOM_UTF16_LE: ("utf-16", "utf-16-le", "utf-32", "utf-32-le"),
    codecs.BOM_UTF16_BE: ("utf-16", "utf-16-be"),
}
_SPECIAL_RUN = re.compile(r"[^\x00-\x7f\xa0]{4,}")


@dataclass(frozen=True)
class Decoded:
    text: str
    assumed_western: bool  # almost any bytes pass for Windows-1252, so the user should check the result


def decode(data: bytes, encoding: str | None = None, *, source: object, fix: str) -> Decoded:
    """The text in the user's `encoding`, or else in the one detected. `fix` ends the message of a refusal."""
    # By default chardet reads only the start, and would take UTF-8 with one late accent for Windows-1252.
    name = encoding or chardet.detect(data, include_encodings=_DETECTED, max_bytes=len(data) + 1)["encoding"]
    name = name or "utf-8"  # chardet names none for text with control characters
    try:
        text = data.decode(name)
    except LookupError:
        raise InputError(f"--encoding {name!r} is not a text encoding. Try utf-8 or cp1252.") from None
    except UnicodeError:
        raise InputError(f"Cannot read {source} as {name} text. {fix}") from None
    codec = codecs.lookup(name).name
    for mark, fitting in _MARKS.items():
        if data.startswith(mark) and codec not in fitting:
            raise InputError(
                f"Cannot read {source} as {name} text, since it is marked as {fitting[0]}. {fix}"
            )
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            f"{source}, line {line}: a NUL character, so the file is damaged or is not {name} text. {fix}"
        )
    assumed_western = not encoding and codec == "cp1252" and not text.isascii()
    if assumed_western:
        _refuse_other_alphabets(text, source, fix)
    return Decoded(text.lstrip("\ufeff"), assumed_western)


def _refuse_other_alphabets(text: str, source: object, fix: str) -> None:
    """Refuse four special letters in a row, which no language that Windows-1252 serves has."""
    for run in _SPECIAL_RUN.finditer(text):
        if len(set(run[0])) > 2:
            line = text.count("\n", 0, run.start()) + 1
            raise InputError(
                f"{source} is neither UTF-8 nor Western text: line {line} would read {run[0][:12]!r}. {fix}"
            )
