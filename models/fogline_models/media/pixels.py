"""Array types, and the one way pictures are resized."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Floats = NDArray[np.floating[Any]]


def resized(pixels: NDArray[Any], width: int, height: int) -> NDArray[Any]:
    """The whole picture stretched to this size by area averaging."""
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
