"""Whether a file is on a local disk, and writing one so that a crash never leaves half of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mfarm.core.errors import InputError

_MOUNTS = Path("/proc/self/mounts")
_LOCAL_DISKS = {"bcachefs", "btrfs", "ext2", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs"}


def is_on_local_disk(path: Path) -> bool:
    """Whether a path is on a local disk. False wherever the system does not say."""
    try:
        mounts = map(bytes.split, _MOUNTS.read_bytes().splitlines())
    except OSError:
        return False
    kinds = {Path(os.fsdecode(point).replace(r"\040", " ")): kind.decode() for _, point, kind, *_ in mounts}
    return next((kinds[folder] for folder in path.resolve().parents if folder in kinds), "") in _LOCAL_DISKS


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft path that takes the place of `path` only if the block succeeds."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")
