"""The networks' input from a frame: its region of interest, with its masks painted over."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from fogline_models.frame import Frame
from fogline_models.media.pixels import Pixels, resized
from fogline_models.media.tables import Row
from fogline_models.reading import Region

WHOLE: Region = (0, 0, 1, 1)


@dataclass(frozen=True)
class Framing:
    """The part of a camera's frames that is graded."""

    roi: Region | None = None
    masks: tuple[Region, ...] = ()

    @classmethod
    def from_row(cls, row: Row, roi_column: str = "roi", masks_column: str = "masks") -> Self:
        """From cells such as `0 0.2 1 1`, with `|` between masks."""
        roi, masks = row.text(roi_column), row.text(masks_column)
        return cls(
            _region(row, roi_column, roi) if roi else None,
            tuple(_region(row, masks_column, mask) for mask in masks.split("|")) if masks else (),
        )

    def cells(self) -> list[str]:
        """`roi` and `masks`, as `from_row` reads them."""
        boxes = [[self.roi] if self.roi else [], self.masks]
        return ["|".join(" ".join(f"{side:g}" for side in box) for box in each) for each in boxes]


def _region(row: Row, column: str, text: str) -> Region:
    with suppress(ValueError):
        left, top, right, bottom = map(float, text.translate(str.maketrans("[],", "   ")).split())
        if 0 <= left < right <= 1 and 0 <= top < bottom <= 1:
            return left, top, right, bottom
    raise row.error(f"{column} is not a box: left, top, right, bottom in fractions, such as 0 0.2 1 1")


def crop_and_mask(frame: Frame, size: int, roi: Region | None = None, masks: Sequence[Region] = ()) -> Pixels:
    if roi is None and not masks:
        return frame.rgb(size, size)
    left, top, right, bottom = roi = roi or WHOLE
    width = min(round(size / (right - left)), max(frame.width, size))
    height = min(round(size / (bottom - top)), max(frame.height, size))
    whole = frame.rgb(width, height)
    pixels = resized(whole[_slices(roi, width, height)], size, size)
    if not masks:
        return pixels
    hidden = np.zeros((height, width), np.uint8)
    for mask in masks:
        hidden[_slices(mask, width, height)] = 255
    # A flat fill would itself look like fog, or like something over the lens.
    painted = cv2.inpaint(pixels, resized(hidden[_slices(roi, width, height)], size, size), 2, cv2.INPAINT_NS)
    return np.asarray(painted, np.uint8)


def in_whole_picture(region: Region, roi: Region) -> Region:
    """A region of the cropped picture, in fractions of the whole one."""
    corner, extent = np.array(roi[:2]), np.subtract(roi[2:], roi[:2])
    (left, top), (right, bottom) = (corner + np.reshape(region, (2, 2)) * extent).round(3).tolist()
    return left, top, right, bottom


def _slices(box: Region, width: int, height: int) -> tuple[slice, slice]:
    left, top, right, bottom = box
    return np.s_[round(top * height) : round(bottom * height), round(left * width) : round(right * width)]
