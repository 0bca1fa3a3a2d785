"""Moving a run folder to a dated name, so that a new audit can take its own."""

import logging
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import chain, count
from pathlib import Path

from mfarm.core.errors import InputError
from mfarm.runs import manifest as manifests
from mfarm.runs import schema
from mfarm.runs.folder import locked

log = logging.getLogger(__name__)

# No default folder, and no run of a sweep, has an @ in its name.
_DATED = re.compile(r".+@\d{4}-\d\d-\d\dT\d{6}Z(-\d+)?")


def is_archived(folder: Path) -> bool:
    """Whether this is the folder of an old audit, which moved aside for a new one."""
    return bool(_DATED.fullmatch(folder.name))


def holds_a_run(folder: Path) -> bool:
    """Even a damaged one. A folder of other files is never moved."""
    if (folder / schema.FILE).is_file():
        return (folder / manifests.FILE).is_file()
    return _created(folder) is not None


def require_movable(folder: Path, inputs: Iterable[Path]) -> None:
    for path in (Path.cwd(), *inputs):
        if path.resolve().is_relative_to(folder.resolve()):
            raise InputError(
                f"A new audit would move {folder} aside, but this command needs {path}, which would move with it. "
                "Choose another --out."
            )


def archive(folder: Path) -> Path:
    """One rename, so that the old audit is whole under one name or the other whenever the process ends."""
    with locked(folder):
        pass  # no other process is using it; Windows cannot rename a folder with a held lock
    real = folder.resolve()  # a link keeps leading to the newest audit
    name = f"{real.name}@{_created(real) or datetime.now(UTC):%Y-%m-%dT%H%M%SZ}"
    names = chain([name], (f"{name}-{number}" for number in count(2)))
    target = next(path for path in map(real.with_name, names) if not path.exists())
    try:
        real.rename(target)
        real.mkdir(mode=target.stat().st_mode, exist_ok=True)  # as private as the old one
    except OSError as error:
        raise InputError(f"Cannot move {folder} aside: {error.strerror}. Choose another --out.") from error
    log.info("This is a new audit. The last one has moved to %s.", target)
    return target


def _created(folder: Path) -> datetime | None:
    try:
        return datetime.fromisoformat(manifests.read_manifest(folder).created)
    except ValueError:  # which an InputError is too
        return None
