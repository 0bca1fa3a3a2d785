"""Settings of the whole process. A library call changes them only for a while, and puts them back."""

import ctypes
import gc
import logging
import os
import platform
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from logging.handlers import BufferingHandler

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


@contextmanager
def environment(variables: Mapping[str, str | None]) -> Iterator[None]:
    """Sets these environment variables inside the block. None unsets one."""
    before = {name: os.environ.get(name) for name in variables}
    try:
        _set_variables(variables)
        yield
    finally:
        _set_variables(before)


@contextmanager
def log_level(logger: logging.Logger, level: int) -> Iterator[None]:
    """Sets the level of another library's logger inside the block."""
    before = logger.level
    logger.setLevel(level)
    try:
        yield
    finally:
        logger.setLevel(before)


@contextmanager
def fewer_collections() -> Iterator[None]:
    """Requests in flight are many young objects, which the default threshold would walk again and again."""
    before = gc.get_threshold()
    gc.set_threshold(max(before[0], 50_000), *before[1:])
    try:
        yield
    finally:
        gc.set_threshold(*before)


def keep_freed_memory() -> None:
    """Speeds up a model on a CPU. It cannot be undone, so only a process that is mfarm's own may call it.

    glibc otherwise hands each layer's activations back to the system, and the next layer faults them in again.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 256 << 20)


def _set_variables(variables: Mapping[str, str | None]) -> None:
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


@contextmanager
def held_notices() -> Iterator[list[logging.LogRecord]]:
    """Collects what mfarm logs, in place of printing it."""
    log, held = logging.getLogger("mfarm"), BufferingHandler(capacity=10**6)
    usual, log.handlers = log.handlers, [held]
    try:
        yield held.buffer
    finally:
        log.handlers = usual
