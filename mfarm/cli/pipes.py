"""Ending quietly when the reader of the output has gone, as `head` does."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_CLOSED_PIPE = 141  # 128 + SIGPIPE. The signal itself stays ignored, or a dropped connection would end a run.


@contextmanager
def quiet_on_closed_pipe() -> Iterator[None]:
    try:
        try:
            yield
        finally:
            if sys.stdout:  # short output meets the pipe only now
                sys.stdout.flush()
    except (BrokenPipeError, SystemExit) as stop:
        # Typer and Rich each catch the error and exit with 1, the code of a failed gate.
        if not isinstance(stop, BrokenPipeError) and not isinstance(stop.__context__, BrokenPipeError):
            raise
        nowhere = os.open(os.devnull, os.O_WRONLY)
        for descriptor in (1, 2):  # Python flushes both again as it exits
            os.dup2(nowhere, descriptor)
        sys.exit(_CLOSED_PIPE)
