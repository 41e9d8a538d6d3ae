"""Array types, and the one way pictures are resized."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from fogline_models.errors import PictureError

Pixels = NDArray[np.uint8]
Floats = NDArray[np.floating[Any]]


def resized(pixels: NDArray[Any], width: int, height: int) -> NDArray[Any]:
    """The whole picture stretched to this size by area averaging."""
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)


def checked_rgb(array: object) -> Pixels:
    pixels = np.asarray(array)
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
        raise PictureError(
            f"an RGB array is uint8 of shape (height, width, 3), not {pixels.dtype} of {pixels.shape}"
        )
    return pixels
