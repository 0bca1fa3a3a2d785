"""What the local engines share when a model writes its replies."""

import hashlib
from collections.abc import Iterable, Iterator
from itertools import islice

from mfarm.backends.local.chat import ChatEncoder
from mfarm.backends.protocol import PromptTooLongError, Reply
from mfarm.core.errors import InputError
from mfarm.core.prompt import Prompt

FIRST_BATCH = 48  # enough replies to show that none can be read, and few enough to waste little
FULL_GPU = 256  # replies at once; with fewer, a GPU mostly waits for the weights to be read


def reply_seed(prompt: Prompt) -> int:
    """Its own for each text and repeat, whatever else is asked and in whichever order."""
    return int.from_bytes(hashlib.sha256(f"{prompt.digest}:{prompt.repeat}".encode()).digest()[:7])


def encode_round(
    encoder: ChatEncoder, prompts: Iterable[Prompt]
) -> tuple[dict[Prompt, list[int]], list[Reply]]:
    """The ids of the prompts that can be asked, and replies for the conversations that cannot go on."""
    ids, ended = {}, []
    for prompt in prompts:
        try:
            [ids[prompt]] = encoder.encode([prompt])
        except PromptTooLongError as error:
            ended.append(Reply(prompt, "too_long", problem=str(error)))
        except InputError as error:
            # Some templates, such as Llama 3's, cannot show a reply with several calls.
            if not any(len(message.tool_calls) > 1 for message in prompt.messages):
                raise
            ended.append(Reply(prompt, "bad_call", problem=str(error)))
    return ids, ended


def pieces(prompts: Iterable[Prompt], *, size: int, first: int = FIRST_BATCH) -> Iterator[list[Prompt]]:
    """At most `size` prompts at a time, and the first time at most `first`."""
    remaining, limit = iter(prompts), min(size, first)
    while piece := list(islice(remaining, limit)):
        yield piece
        limit = size
