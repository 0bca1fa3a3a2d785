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
            return _presented(_windowed(stored, scan, remarks), scan, remarks)
        except UnreadableImageError:
            raise
        except Exception:  # each tag and decoder has errors of its own
            raise UnreadableImageError("DICOM that is damaged or cut off") from None


def _stored_values(scan: Any) -> Any:
    if not any(tag in scan for tag in ("PixelData", "FloatPixelData", "DoubleFloatPixelData")):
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


def _windowed(stored: Any, scan: Any, remarks: set[str]) -> Floats:
    """Through the modality LUT or rescale, and then the first VOI LUT or else the first window."""
    values = pixels.apply_modality_lut(stored.astype(np.int64) if "PixelData" in scan else stored, scan)
    if scan.get("VOILUTSequence") and (lut := scan.VOILUTSequence[0]).get("LUTData"):
        size, first, _ = lut.LUTDescriptor
        lut.LUTDescriptor = [size, first, 16]  # pydicom would index a table of 8-bit entries with 8 bits
        table = pixels.apply_voi(np.arange(size or 2**16) + first, scan)
        # By its entries, since scanners are known to state more bits than they use.
        white = 2 ** int(table.max()).bit_length() - 1
        shades = table[np.clip(values.round() - first, 0, len(table) - 1).astype(np.intp)] / white
    elif scan.get("WindowWidth") and scan.get("WindowCenter") is not None:
        scan.VOILUTFunction = scan.get("VOILUTFunction") or "LINEAR"
        black, white = pixels.apply_windowing(np.array([-np.inf, np.inf]), scan)
        shades = (pixels.apply_windowing(values, scan) - black) / (white - black)
    elif stored.dtype == np.uint8 and scan.BitsStored == 8 and np.array_equal(values, stored):
        shades = stored / 255
    else:
        shades = stretched(values, remarks)
    if np.ptp(stored) and not np.ptp(shades):
        raise UnreadableImageError("DICOM whose window shows it as one flat shade")
    return np.asarray(shades)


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
