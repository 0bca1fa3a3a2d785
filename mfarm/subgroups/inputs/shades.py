"""What the readers of DICOM and of other images share."""

from typing import Any

import numpy as np

from mfarm.disparity.series import Floats

REMARKS = {
    "stretched_images": "of over 8 bits and with no usable window: each one's own range was scaled to 0 to 255",
    "doubtful_inversion": "inverted, though only one of two DICOM tags says so: viewers differ on such files",
}


class UnreadableImageError(Exception):
    """Carries the reason."""


def stretched(values: Any, remarks: set[str]) -> Floats:
    """The values rescaled, from 0 for the lowest to 1 for the highest."""
    values = np.asarray(values, dtype=np.float64)
    if not np.isfinite(values).all():
        raise UnreadableImageError("pixels that are not numbers")
    remarks.add("stretched_images")
    return np.asarray((values - values.min()) / (np.ptp(values) or 1))
