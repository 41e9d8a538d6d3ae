"""One picture from a file, an array or a video decoder, as RGB at any size on demand."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

import cv2
import numpy as np

from fogline_models.errors import PictureError
from fogline_models.media import pictures
from fogline_models.media.pixels import Pixels, resized

if TYPE_CHECKING:
    import av

# Colour matrices, by their H.273 numbers. FFmpeg refuses the rest, and brightness is much the same in all.
_CONVERTIBLE, _UNSPECIFIED = (0, 1, 2, 4, 5, 6, 7, 9), 2
_kept = threading.local()  # Setting a scaler up costs as much as using it.
_FIRST_DECODE_SIDE = 256  # Enough for the networks, and a quarter of 1080 lines.


@dataclass(frozen=True)
class Frame:
    width: int
    height: int
    _scale: Callable[[int, int], Pixels]

    @classmethod
    def from_rgb(cls, pixels: Pixels) -> Self:
        return cls(pixels.shape[1], pixels.shape[0], lambda width, height: resized(pixels, width, height))

    @classmethod
    def from_bgr(cls, pixels: Pixels) -> Self:
        def scale(width: int, height: int) -> Pixels:
            return np.ascontiguousarray(resized(pixels, width, height)[..., ::-1])

        return cls(pixels.shape[1], pixels.shape[0], scale)

    @classmethod
    def from_video(cls, frame: av.VideoFrame) -> Self:
        return cls(frame.width, frame.height, partial(_scaled, frame))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Raises a PictureError now, not later, if the picture is bad."""
        pixels, (full_width, full_height) = pictures.decode(data, _FIRST_DECODE_SIDE)

        def scale(width: int, height: int) -> Pixels:
            enough = pixels.shape[1] >= min(width, full_width) and pixels.shape[0] >= min(height, full_height)
            return resized(pixels if enough else pictures.decode(data, max(width, height))[0], width, height)

        return cls(full_width, full_height, scale)

    @classmethod
    def from_file(cls, path: Path) -> Self:
        return cls.from_bytes(pictures.read_limited(path))

    def rgb(self, width: int, height: int) -> Pixels:
        return self._scale(width, height)

    def fitted(self, max_side: int) -> Pixels:
        """RGB in the picture's own shape, never enlarged."""
        shrink = min(1.0, max_side / max(self.width, self.height))
        return self.rgb(max(1, round(self.width * shrink)), max(1, round(self.height * shrink)))

    def jpeg(self, max_side: int) -> bytes:
        bgr = cv2.cvtColor(self.fitted(max_side), cv2.COLOR_RGB2BGR)
        return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()


def _scaled(frame: av.VideoFrame, width: int, height: int) -> Pixels:
    """Shrinks first and converts after, which takes half as long as both at once."""
    from av import FFmpegError  # FFmpeg is slow to load, and pictures do without.
    from av.video.reformatter import VideoReformatter

    if frame.colorspace not in _CONVERTIBLE:
        frame.colorspace = _UNSPECIFIED
    if not hasattr(_kept, "scaler"):
        _kept.scaler, _kept.converter = VideoReformatter(), VideoReformatter()
    try:
        small = _kept.scaler.reformat(frame, width, height, "yuv422p", interpolation="AREA", threads=1)
        rgb = _kept.converter.reformat(small, format="rgb24", threads=1)
    except FFmpegError as error:
        raise PictureError(f"the frame cannot be converted to RGB: {error.strerror}") from error
    return np.ascontiguousarray(rgb.to_ndarray(), dtype=np.uint8)
