"""Image files as 8-bit RGB, for a model."""

import io
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from mfarm.core.errors import missing_extra
from mfarm.subgroups.inputs.shades import UnreadableImageError, stretched
from mfarm.tables.limits import MAX_BYTES

SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".dcm", ".dicom")
_DICOM_MARK = slice(128, 132)


def is_image(path: Path) -> bool:
    """Whether a file is an image, by its ending or else its start: DICOM is often named by a number alone."""
    try:
        with path.open("rb") as file:
            return path.suffix.lower() in SUFFIXES or _is_dicom(file.read(_DICOM_MARK.stop))
    except OSError:
        return True  # so that it is reported, with the cause


def image_bytes(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise UnreadableImageError("no such file")
        if path.stat().st_size > MAX_BYTES:
            raise UnreadableImageError(f"over {MAX_BYTES:,} bytes, the limit")
        return path.read_bytes()
    except OSError as error:
        raise UnreadableImageError(error.strerror) from error


def read_image(data: bytes) -> tuple[Any, set[str]]:
    """The image, and the codes of what was done to it that needs a look."""
    from PIL import Image, ImageOps

    remarks: set[str] = set()
    if _is_dicom(data):  # first, since some DICOM is also a TIFF, with no window
        if not find_spec("pydicom"):
            raise missing_extra("imaging", "Reading DICOM")
        from mfarm.subgroups.inputs.dicom import read_dicom

        shades = read_dicom(data, remarks)
    else:
        try:
            with Image.open(io.BytesIO(data)) as stored:
                pages, image = getattr(stored, "n_frames", 1), ImageOps.exif_transpose(stored)
                colour = image.convert("RGB")
        except Exception as error:  # each format's decoder has errors of its own
            raise UnreadableImageError("damaged, or no image") from error
        if pages > 1 and stored.format != "MPO":  # a JPEG with a thumbnail
            raise UnreadableImageError(f"a stack of {pages} images")
        if not image.mode.startswith(("I", "F")):
            return colour, remarks
        shades = stretched(image, remarks)  # Pillow's own conversion clips at 255: a 12-bit X-ray turns white
    return Image.fromarray((255 * shades.clip(0, 1)).round().astype(np.uint8)).convert("RGB"), remarks


def _is_dicom(data: bytes) -> bool:
    """A file with no header starts at once with a tag of group 8."""
    return data[_DICOM_MARK] == b"DICM" or data.startswith((b"\x08\0", b"\0\x08"))
