"""Scales a decoded video frame to RGB."""

import threading
from typing import TYPE_CHECKING

import numpy as np

from fogline_models.pixels import Pixels

if TYPE_CHECKING:
    import av

# Colour matrices, by their H.273 numbers. FFmpeg refuses the rest, and brightness is much the same in all.
_CONVERTIBLE, _UNSPECIFIED = (0, 1, 2, 4, 5, 6, 7, 9), 2
_kept = threading.local()  # Setting a scaler up costs as much as using it.


def scaled(frame: "av.VideoFrame", width: int, height: int) -> Pixels:
    """Shrinks first and converts after, which takes half as long as both at once."""
    from av.video.reformatter import VideoReformatter  # FFmpeg is slow to load, and pictures do without.

    if frame.colorspace not in _CONVERTIBLE:
        frame.colorspace = _UNSPECIFIED
    if not hasattr(_kept, "scaler"):
        _kept.scaler, _kept.converter = VideoReformatter(), VideoReformatter()
    small = _kept.scaler.reformat(frame, width, height, "yuv422p", interpolation="AREA", threads=1)
    rgb = _kept.converter.reformat(small, format="rgb24", threads=1)
    return np.ascontiguousarray(rgb.to_ndarray(), dtype=np.uint8)
