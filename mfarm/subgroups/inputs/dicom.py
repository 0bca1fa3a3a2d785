"""A DICOM file as a viewer would show it. No message quotes the file, whose tags name a patient."""

import io
import logging
import warnings
from typing import Any

import numpy as np
import pydicom
from pydicom import pixels, uid

from mfarm.core.process import log_level
from mfarm.disparity.series import Floats
from mfarm.subgroups.inputs.shades import UnreadableImageError, stretched

_MOST_PIXELS = 100_000_000
_PIXEL_KINDS = ("", "Float", "DoubleFloat")  # how the names of their tags begin
_SYNTAXES = {  # by whether it is implicit, and little-endian
    (True, True): uid.ImplicitVRLittleEndian,
    (False, True): uid.ExplicitVRLittleEndian,
    (False, False): uid.ExplicitVRBigEndian,
}


def read_dicom(data: bytes, remarks: set[str]) -> Floats:
    """Grey or RGB, from 0 for black to 1 for white."""
    # pydicom's own warnings and errors quote the values that they are about.
    with warnings.catch_warnings(action="ignore"), log_level(logging.getLogger("pydicom"), logging.CRITICAL):
        try:
            scan = pydicom.dcmread(io.BytesIO(data), force=True)
            stored = _stored_values(scan)
            if scan.PhotometricInterpretation == "PALETTE COLOR":
                colours = pixels.apply_color_lut(stored, scan)[..., :3]
                return np.asarray(colours / np.iinfo(colours.dtype).max)
            if stored.ndim == 3:  # pydicom has turned any YBR into RGB
                return np.asarray(stored / (2**scan.BitsStored - 1))
            return _grey(stored, scan, remarks)
        except UnreadableImageError:
            raise
        except Exception:  # each tag and decoder has errors of its own
            raise UnreadableImageError("DICOM that is damaged or cut off") from None


def _stored_values(scan: Any) -> Any:
    if not any(f"{kind}PixelData" in scan for kind in _PIXEL_KINDS):
        raise UnreadableImageError("DICOM with no image, such as a report, or one that is cut off")
    frames = int(scan.get("NumberOfFrames") or 1)
    if frames > 1:
        raise UnreadableImageError(f"multi-frame DICOM of {frames:,} frames; save the one to score by itself")
    if scan.Rows * scan.Columns > _MOST_PIXELS:
        raise UnreadableImageError(f"over {_MOST_PIXELS:,} pixels, the limit")
    if not scan.file_meta.get("TransferSyntaxUID"):  # old archives write no file header
        scan.file_meta.TransferSyntaxUID = _SYNTAXES[scan.original_encoding]
    syntax = scan.file_meta.TransferSyntaxUID
    if syntax not in uid.AllTransferSyntaxes:
        raise UnreadableImageError("DICOM in a maker's own compression; export it uncompressed")
    try:
        return pixels.pixel_array(scan, allow_excess_frames=True).reshape(
            (scan.Rows, scan.Columns, 3) if scan.SamplesPerPixel > 1 else (scan.Rows, scan.Columns)
        )
    except RuntimeError:
        raise UnreadableImageError(
            f"no installed decoder reads this {syntax.name}; if it is not damaged, run: pip install "
            "python-gdcm 'pylibjpeg[all]'"
        ) from None


def _grey(stored: Any, scan: Any, remarks: set[str]) -> Floats:
    """Through the modality LUT or rescale, then the first VOI LUT or else window, and then the presentation."""
    values = _modality_values(stored, scan)
    window = _window(scan)
    padding = np.zeros(stored.shape, dtype=bool)  # a table or a window gives it a shade like any other value
    if scan.get("VOILUTSequence") and scan.VOILUTSequence[0].get("LUTData"):
        entries, places = _look_up(values, scan.VOILUTSequence[0], scan)
        # By its entries, since scanners are known to state more bits than they use.
        shades = entries[places] / (2 ** int(entries.max()).bit_length() - 1 or 1)
    elif window:
        black, white = pixels.apply_windowing(np.array([-np.inf, np.inf]), window)
        shades = (pixels.apply_windowing(values, window) - black) / (white - black)
    elif stored.dtype == np.uint8 and scan.BitsStored == 8 and np.array_equal(values, stored):
        shades = stored / 255
    else:
        padding = _padding(stored, scan)
        if padding.all():
            raise UnreadableImageError("DICOM that holds only padding")
        shades = np.zeros(stored.shape)
        shades[~padding] = stretched(values[~padding], remarks)
    if not np.isfinite(shades).all():
        raise UnreadableImageError("pixels that are not numbers")
    if np.ptp(stored) and not np.ptp(shades):
        raise UnreadableImageError("DICOM whose window shows it as one flat shade")
    return np.where(padding, 0.0, _presented(shades, scan, remarks))


def _numbers(scan: Any, tag: str) -> list[float]:
    """A tag may be absent, empty, or have several values."""
    return [float(value) for value in np.atleast_1d(scan.get(tag)) if value not in (None, "")]


def _modality_values(stored: Any, scan: Any) -> Any:
    if scan.get("ModalityLUTSequence") and scan.ModalityLUTSequence[0].get("LUTData"):
        entries, places = _look_up(stored, scan.ModalityLUTSequence[0], scan)
        return entries[places]
    slope, *_ = _numbers(scan, "RescaleSlope") or [1.0]
    intercept, *_ = _numbers(scan, "RescaleIntercept") or [0.0]
    if slope == 0:
        raise UnreadableImageError("DICOM whose rescale slope is 0, which leaves one flat shade")
    return stored.astype(np.float64) * slope + intercept


def _look_up(values: Any, lut: Any, scan: Any) -> tuple[Any, Any]:
    """A table's entries, and each value's place among them. pydicom takes only some depths, and overflows."""
    size, first, bits = lut.LUTDescriptor
    size = size % 2**16 or 2**16
    if first >= 2**15 > values.max():  # a negative number, written as unsigned
        first -= 2**16
    entries = lut.LUTData
    if isinstance(entries, bytes):
        word = "<u2" if scan.file_meta.TransferSyntaxUID.is_little_endian else ">u2"
        is_packed = bits == 8 and len(entries) < 2 * size
        entries = np.frombuffer(entries, "u1" if is_packed else word, count=size)
    places = np.clip(values.astype(np.float64).round() - first, 0, size - 1).astype(np.intp)
    return np.array(entries, dtype=np.int64), places


def _window(scan: Any) -> Any:
    """The first window that the standard allows (PS3.3 C.11.2.1.2), with only the tags that pydicom needs."""
    function = (scan.get("VOILUTFunction") or "LINEAR").upper()
    for centre, width in zip(_numbers(scan, "WindowCenter"), _numbers(scan, "WindowWidth"), strict=False):
        if width <= 0 or (function == "LINEAR" and width < 1):
            continue
        if function not in ("LINEAR", "LINEAR_EXACT", "SIGMOID"):
            raise UnreadableImageError("DICOM whose window is of a kind that the standard does not define")
        window = pydicom.Dataset()
        window.WindowCenter, window.WindowWidth, window.VOILUTFunction = centre, width, function
        window.PhotometricInterpretation, window.BitsStored, window.PixelRepresentation = "MONOCHROME2", 8, 0
        return window
    return None


def _padding(stored: Any, scan: Any) -> Any:
    """The pixels that only fill the picture out to a rectangle (PS3.3 C.7.5.1.1.2)."""
    kind = next(kind for kind in _PIXEL_KINDS if f"{kind}PixelData" in scan)
    ends = _numbers(scan, f"{kind}PixelPaddingValue")
    if not ends:
        return np.zeros(stored.shape, dtype=bool)
    ends += _numbers(scan, f"{kind}PixelPaddingRangeLimit")
    if np.isnan(ends).any():
        return np.isnan(stored)
    if stored.dtype.kind == "i":  # the tags are often written as unsigned
        ends = [end - 2**16 if end >= 2**15 else end for end in ends]
    return (min(ends) <= stored) & (stored <= max(ends))


def _presented(shades: Floats, scan: Any, remarks: set[str]) -> Floats:
    if scan.get("PresentationLUTSequence"):
        # pydicom spreads the values' own range over the table, so black and white go with them.
        shown = pixels.apply_presentation_lut(np.append(shades, [0, 1]), scan)[:-2].reshape(shades.shape)
        return np.asarray(shown / (2 ** scan.PresentationLUTSequence[0].LUTDescriptor[2] - 1))
    # An X-ray states one inversion in both tags.
    negative, shape = scan.PhotometricInterpretation == "MONOCHROME1", scan.get("PresentationLUTShape")
    if shape and negative != (shape == "INVERSE"):
        remarks.add("doubtful_inversion")
    return 1 - shades if negative or shape == "INVERSE" else shades
