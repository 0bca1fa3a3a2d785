"""An unfinished conversation must be stored to be resumed, even in a folder that may hold no patient text.

So it is encrypted with its own opening prompt, of which the folder holds only a hash. Only the case opens it.
"""

import hashlib
import secrets
from dataclasses import replace

from mfarm.core.prompt import Prompt
from mfarm.runs.chat_json import read_messages, write_messages

_SALT_BYTES = 16


def seal(request: Prompt) -> bytes:
    opening, salt = request.opening, secrets.token_bytes(_SALT_BYTES)
    return salt + _masked(write_messages(request.messages[len(opening.messages) :]).encode(), salt, opening)


def unseal(opening: Prompt, sealed: bytes) -> Prompt:
    """The conversation's next request."""
    text = _masked(sealed[_SALT_BYTES:], sealed[:_SALT_BYTES], opening).decode()
    return replace(opening, messages=(*opening.messages, *read_messages(text)))


def _masked(data: bytes, salt: bytes, opening: Prompt) -> bytes:
    stream = hashlib.shake_256(salt + opening.content).digest(len(data))
    return (int.from_bytes(data) ^ int.from_bytes(stream)).to_bytes(len(data))
