"""Compares two pictures of one camera, apart from any burnt-in text."""

import math
import zlib
from typing import Literal

import cv2
import numpy as np

from fogline.cameras.camera import Box, CameraOptions
from fogline_models.frame import Frame
from fogline_models.media.pixels import Pixels, resized
from fogline_models.media.regions import WHOLE

Likeness = Literal["repeated", "slightly different", "different"]

_GRID, _CELL = 32, 8  # A thumbnail has one pixel for each cell, and a close look has 8 by 8.
_TEXT_ROWS = 9  # Of cells, at the top and at the bottom, where a clock may run.
_TALLEST_TEXT_ROWS = 5
_MASK_MARGIN = 1  # In cells: a clock disturbs the whole of each coded block that it touches.
_FEWEST_CELLS = 64
_MOVEMENT_LEVELS = 6  # More than coding one picture at another quality moves a thumbnail's pixel.
_SMALL_MOVEMENT_LEVELS = 6  # On average over a cell.
_LIGHT_LEVELS = 2  # On average over the scene.
_TEXTURE_LEVELS = 8
_LIT_LEVELS = (24, 245)  # Beyond these, noise is clipped away.
# Video predicts each block from its neighbours, so a clock's tick ripples through part of a frozen picture.
# Sensor noise leaves hardly a textured cell as it was, and less than half of a whiteout.
_REPEATED_TEXTURE, _REPEATED_LIT = 0.1, 0.9
_RECODING = 0.5  # Of a picture's detail: the most that coding it again changes it by.


def make_thumbnail(pixels: Pixels) -> bytes:
    """Of the whole frame, so that it outlives an edit to the camera's region or masks."""
    # Grey, because video keeps colour coarsely, and one picture's colours differ from size to size.
    grey = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    return resized(grey, _GRID, _GRID).tobytes()


def look_closely(frame: Frame) -> Pixels:
    """Grey, and large enough to keep some of the sensor's noise."""
    return np.asarray(cv2.cvtColor(frame.rgb(_GRID * _CELL, _GRID * _CELL), cv2.COLOR_RGB2GRAY), np.uint8)


class Scene:
    """The part of a camera's picture that must change: its middle, within the region and outside masks."""

    def __init__(self, camera: CameraOptions) -> None:
        self._graded = np.zeros((_GRID, _GRID), bool)
        self._graded[_cells_under(camera.roi or WHOLE)] = True
        unmasked = self._graded.copy()
        for mask in camera.masks:
            unmasked[_cells_under(mask, _MASK_MARGIN)] = False
        if unmasked.any():
            self._graded = unmasked
        middle = self._graded.copy()
        middle[:_TEXT_ROWS] = middle[-_TEXT_ROWS:] = False
        self._judged = middle if middle.sum() >= _FEWEST_CELLS else self._graded

    def has_moved(self, thumbnail_before: bytes, thumbnail: bytes) -> bool:
        before, current = (np.frombuffer(each, np.uint8) for each in (thumbnail_before, thumbnail))
        difference = cv2.absdiff(before, current).reshape(_GRID, _GRID)
        changed = (difference > _MOVEMENT_LEVELS) & self._graded
        rows = changed.any(axis=1)
        taller_than_text = max(rows[:_TEXT_ROWS].sum(), rows[-_TEXT_ROWS:].sum()) > _TALLEST_TEXT_ROWS
        light_has_changed = difference[self._judged].mean() > _LIGHT_LEVELS
        return bool(taller_than_text or light_has_changed or changed[self._judged].any())

    def digest(self, close_look: Pixels) -> int:
        return zlib.crc32(self._judged_cells(close_look).tobytes())

    def compare(self, close_look_before: Pixels, close_look: Pixels, is_video: bool) -> Likeness:
        """JPEG codes each block by itself, so there any difference at all is the scene's."""
        cells = self._judged_cells(close_look)
        difference = self._judged_cells(np.asarray(cv2.absdiff(close_look_before, close_look), np.uint8))
        if not difference.any():
            return "repeated"
        detail = np.abs(np.diff(cells.astype(np.int16), axis=1)).mean()
        something_small_moved = difference.mean(axis=(1, 2)).max() > _SMALL_MOVEMENT_LEVELS
        if not is_video or difference.mean() > _RECODING * max(detail, 0.5):
            return "different"
        same = ~difference.any(axis=(1, 2))
        darkest, brightest = cells.min(axis=(1, 2)), cells.max(axis=(1, 2))
        textured = brightest - darkest >= _TEXTURE_LEVELS
        lit = (darkest > _LIT_LEVELS[0]) & (brightest < _LIT_LEVELS[1])
        repeats = (same & textured).mean() >= _REPEATED_TEXTURE or (same & lit).mean() >= _REPEATED_LIT
        return "repeated" if repeats and not something_small_moved else "slightly different"

    def _judged_cells(self, close_look: Pixels) -> Pixels:
        return close_look.reshape(_GRID, _CELL, _GRID, _CELL).swapaxes(1, 2)[self._judged]


def _cells_under(box: Box, margin: int = 0) -> tuple[slice, slice]:
    left, top = (max(0, math.floor(edge * _GRID) - margin) for edge in box[:2])
    right, bottom = (math.ceil(edge * _GRID) + margin for edge in box[2:])
    return np.s_[top:bottom, left:right]
