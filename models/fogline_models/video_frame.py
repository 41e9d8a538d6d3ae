"""Scales a decoded video frame to RGB."""

from typing import TYPE_CHECKING

import numpy as np

from fogline_models.pixels import Pixels

if TYPE_CHECKING:
    import av


def scaled(frame: "av.VideoFrame", width: int, height: int) -> Pixels:
    # Straight from YUV: no full-size RGB picture is ever made.
    small = frame.reformat(width, height, "rgb24", interpolation="AREA", threads=1)
    return np.ascontiguousarray(small.to_ndarray(), dtype=np.uint8)
