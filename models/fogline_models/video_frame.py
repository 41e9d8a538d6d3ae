"""Scales a decoded video frame to RGB."""

import threading
from typing import TYPE_CHECKING

import numpy as np

from fogline_models.pixels import Pixels

if TYPE_CHECKING:
    import av

_kept = threading.local()  # Setting a scaler up costs half as much as using it.


def scaled(frame: "av.VideoFrame", width: int, height: int) -> Pixels:
    from av.video.reformatter import VideoReformatter  # FFmpeg is slow to load, and pictures do without.

    # Straight from YUV: no full-size RGB picture is ever made.
    if not hasattr(_kept, "scaler"):
        _kept.scaler = VideoReformatter()
    small = _kept.scaler.reformat(frame, width, height, "rgb24", interpolation="AREA", threads=1)
    return np.ascontiguousarray(small.to_ndarray(), dtype=np.uint8)
