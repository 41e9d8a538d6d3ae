"""Tells a frozen picture from a still scene."""

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import cv2

from fogline_models.media.pixels import Pixels, resized

FROZEN_AFTER_S = 16.0
COMPARED_SIDE = 448
_SPACING_S = 0.8  # Closer pictures may be one exposure sent twice.
_MOVEMENT_LEVELS = 6  # More than coding one picture at another quality moves a thumbnail's pixel.
_SAME_SIZE_BYTES = 8  # Identical keyframes still differ in their headers.
# An encoder codes one detailed picture a little differently each time. These allow for that, and are less
# than what the faintest sensor noise does. A bland picture, such as a whiteout, gets no allowance.
_RECODED_SIZE = 0.01
_RECODED_DETAIL = 0.07
_BLAND_DETAIL = 1.0


class _Keyframe(NamedTuple):
    at: float
    size_bytes: int
    pixels: Callable[[], Pixels | None]


class FreezeDetector:
    """Frozen means that nothing has moved for a while, and that successive keyframes have repeated.

    Sensor noise makes every keyframe of a quiet road or a whiteout differ. Frames between keyframes prove
    nothing, since an encoder may copy them.
    """

    def __init__(self) -> None:
        self._scene: Pixels | None = None
        self._still_since = self._still_until = 0.0
        self._is_bland, self._is_close = True, False
        self._last: _Keyframe | None = None
        self._repeats_at: deque[float] = deque(maxlen=2)

    @property
    def is_still(self) -> bool:
        return self._still_until > self._still_since

    def is_suspicious(self, now: float) -> bool:
        return bool(self._repeats_at) and now - self._repeats_at[-1] < 2 * FROZEN_AFTER_S

    def is_frozen(self, now: float) -> bool:
        long_still = self._still_until - self._still_since >= FROZEN_AFTER_S
        return long_still and len(self._repeats_at) == 2 and self._repeats_at[0] > now - 4 * FROZEN_AFTER_S

    def see_picture(self, now: float, pixels: Pixels) -> None:
        # Grey, because video keeps colour coarsely, and one picture's colours differ from size to size.
        thumbnail = resized(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), 32, 32)
        if self._scene is None or cv2.absdiff(self._scene, thumbnail).max() > _MOVEMENT_LEVELS:
            self._scene, self._still_since = thumbnail, now
            self._repeats_at.clear()
        elif not self.is_still:
            self._is_bland = _detail(resized(pixels, 112, 112)) < 2 * _BLAND_DETAIL
        self._still_until = now

    def see_keyframe(self, now: float, size_bytes: int, pixels: Callable[[], Pixels | None]) -> None:
        """`pixels` is called only in a still scene, and only if the coded size gives cause."""
        last = self._last
        if last and now - last.at < _SPACING_S:
            return
        self._last = _Keyframe(now, size_bytes, pixels)
        slack_bytes = _SAME_SIZE_BYTES + (0 if self._is_bland else _RECODED_SIZE * size_bytes)
        step_bytes = abs(size_bytes - last.size_bytes) if last else math.inf
        # On a live road, two keyframes in a row are often about the same size by chance, and three seldom.
        was_close, self._is_close = self._is_close, step_bytes <= slack_bytes
        gives_cause = step_bytes <= _SAME_SIZE_BYTES or (was_close and self._is_close)
        if last and self.is_still and (gives_cause or self.is_suspicious(now)):
            before, current = last.pixels(), pixels()
            self._last = _Keyframe(now, size_bytes, lambda: current)
            if before is not None and current is not None:
                if _is_one_picture(before, current):
                    self._repeats_at.append(now)
                self.see_picture(now, current)

    def disconnected(self) -> None:
        """The last keyframe's decoder is gone."""
        self._last = None


def _is_one_picture(before: Pixels, current: Pixels) -> bool:
    difference = cv2.absdiff(before, current)
    something_small_moved = resized(difference, 112, 112).max() > 2 * _MOVEMENT_LEVELS
    allowed = _RECODED_DETAIL * max(0, _detail(current) - _BLAND_DETAIL)
    return bool(difference.mean() <= allowed and not something_small_moved)


def _detail(pixels: Pixels) -> float:
    """The mean step between a pixel and the one below, in levels."""
    return float(cv2.absdiff(pixels[1:], pixels[:-1]).mean())
