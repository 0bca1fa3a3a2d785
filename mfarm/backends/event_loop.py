"""An event loop on a thread of its own, so that callers stay synchronous, in a notebook too."""

from collections.abc import Iterator
from contextlib import contextmanager

from anyio.from_thread import BlockingPortal, start_blocking_portal


@contextmanager
def event_loop(name: str) -> Iterator[BlockingPortal]:
    """Leaving the block cancels whatever still runs."""
    with start_blocking_portal(name=name) as portal:
        yield portal
        portal.call(portal.stop, True)
