"""One picture from any source, at any size on demand."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

import cv2
import numpy as np

from fogline_models import picture_file, video_frame
from fogline_models.pixels import Pixels, resized

if TYPE_CHECKING:
    import av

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
    def from_video(cls, frame: "av.VideoFrame") -> Self:
        return cls(frame.width, frame.height, partial(video_frame.scaled, frame))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Raises a PictureError now, not later, if the picture is bad."""
        pixels, (full_width, full_height) = picture_file.decode(data, _FIRST_DECODE_SIDE)

        def scale(width: int, height: int) -> Pixels:
            enough = pixels.shape[1] >= min(width, full_width) and pixels.shape[0] >= min(height, full_height)
            return resized(
                pixels if enough else picture_file.decode(data, max(width, height))[0], width, height
            )

        return cls(full_width, full_height, scale)

    @classmethod
    def from_file(cls, path: Path) -> Self:
        return cls.from_bytes(picture_file.read_limited(path))

    def rgb(self, width: int, height: int) -> Pixels:
        return self._scale(width, height)

    def fitted(self, max_side: int) -> Pixels:
        """RGB in the picture's own shape, never enlarged."""
        shrink = min(1.0, max_side / max(self.width, self.height))
        return self.rgb(max(1, round(self.width * shrink)), max(1, round(self.height * shrink)))

    def jpeg(self, max_side: int) -> bytes:
        bgr = cv2.cvtColor(self.fitted(max_side), cv2.COLOR_RGB2BGR)
        return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
