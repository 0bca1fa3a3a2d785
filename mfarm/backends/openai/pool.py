"""The prompts that are being asked at once, and their replies in the order of arrival."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from mfarm.backends.openai.sender import Sender
from mfarm.backends.protocol import Reply
from mfarm.core.errors import UnfinishedRunError
from mfarm.core.prompt import Prompt

# With many in flight, a short wait lets one commit to the store serve many replies.
_MANY, _GATHERING = 64, 0.025  # requests, and seconds


class Pool:
    def __init__(self, sender: Sender, ask: Callable[[Prompt], Coroutine[Any, Any, Reply]]) -> None:
        self.is_stopped = False  # the sender has stopped, and the last replies were handed over
        self._sender, self._ask = sender, ask
        self._tasks: set[asyncio.Task[Reply]] = set()
        self._any_done = asyncio.Event()

    async def exchange(self, prompts: list[Prompt]) -> list[Reply]:
        """Starts these prompts, and waits for any replies. Each call crosses threads, so it takes many."""
        for prompt in prompts:
            task = asyncio.create_task(self._ask(prompt))
            task.add_done_callback(lambda _: self._any_done.set())
            self._tasks.add(task)
        await self._any_done.wait()
        if len(self._tasks) > _MANY:
            await asyncio.sleep(_GATHERING)
        if self._sender.stop:
            await self._sender.wait_for_replies()
            self.is_stopped = True
        self._any_done.clear()
        done = {task for task in self._tasks if task.done()}
        self._tasks -= done
        return [task.result() for task in done if not isinstance(task.exception(), UnfinishedRunError)]

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
