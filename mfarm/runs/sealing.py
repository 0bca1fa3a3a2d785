"""Unfinished conversations and rewrites must be stored, even in a folder that may hold no patient text.

So each is encrypted with the text that it came from, of which the folder holds only a hash. Only the case opens it.
"""

import hashlib
import secrets
from dataclasses import replace

from mfarm.core.prompt import Prompt
from mfarm.runs.chat_json import read_messages, write_messages

_SALT_BYTES = 16


def seal(request: Prompt) -> bytes:
    opening = request.opening
    return seal_text(write_messages(request.messages[len(opening.messages) :]), opening.content)


def unseal(opening: Prompt, sealed: bytes) -> Prompt:
    """The conversation's next request."""
    text = unseal_text(sealed, opening.content)
    return replace(opening, messages=(*opening.messages, *read_messages(text)))


def seal_text(text: str, secret: bytes) -> bytes:
    salt = secrets.token_bytes(_SALT_BYTES)
    return salt + _masked(text.encode(), salt + secret)


def unseal_text(sealed: bytes, secret: bytes) -> str:
    return _masked(sealed[_SALT_BYTES:], sealed[:_SALT_BYTES] + secret).decode()


def _masked(data: bytes, key: bytes) -> bytes:
    stream = hashlib.shake_256(key).digest(len(data))
    return (int.from_bytes(data) ^ int.from_bytes(stream)).to_bytes(len(data))
