"""Fetching the open data sets, checked against their publisher's checksums."""

import logging
from pathlib import Path

from mfarm.core.config import SHIPPED, Config, read_yaml, validate
from mfarm.core.errors import InputError, unknown
from mfarm.core.process import log_level

log = logging.getLogger(__name__)

PHYSIONET = "https://physionet.org/files"


class Release(Config):
    name: str
    version: str
    credit: str
    files: dict[str, str]  # path → SHA-256


def releases(name: str) -> list[Release]:
    path = SHIPPED / "configs" / "downloads.yaml"
    sets = read_yaml(path)
    if name not in sets:
        raise unknown("data set", name, sets)
    return [validate(Release, entry, source=path) for entry in sets[name]]


def download(release: Release, *, cache: Path | None = None, mirror: str = PHYSIONET) -> Path:
    """The release's folder. A file that is already there, whole, is not fetched again."""
    import pooch

    folder = (cache or Path(pooch.os_cache("mfarm"))) / f"{release.name}-{release.version}"
    base = f"{mirror.rstrip('/')}/{release.name}/{release.version}/"
    store = pooch.create(folder, base_url=base, registry=release.files, retry_if_failed=1)
    for name, digest in release.files.items():
        # A download takes its name only once it is whole, so a file that differs is someone's work.
        if (folder / name).is_file() and pooch.file_hash(str(folder / name)) != digest:
            raise InputError(
                f"{folder / name} differs from the published file. Rename, move or delete it to fetch it again."
            )
    for name in release.files:
        if not (folder / name).exists():
            log.info("Fetching %s%s", base, name)
        try:
            with log_level(pooch.get_logger(), logging.WARNING):
                store.fetch(name)
        except OSError as error:
            raise InputError(
                f"Cannot fetch {base}{name} into {folder} ({_cause(error)}). Try again, or download it by hand from "
                f"https://physionet.org/content/{release.name}/{release.version}/"
            ) from error
        except ValueError as error:
            raise InputError(
                f"{base}{name} does not match its checksum, and was not kept. Try again."
            ) from error
    return folder


def _cause(error: OSError) -> str:
    response = getattr(error, "response", None)
    return f"HTTP {response.status_code}" if response is not None else error.strerror or type(error).__name__
