"""From a camera's frame to a graded report, which `watch.status.fold` turns into events. No Redis here."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

import cv2
import numpy as np

from fogline.camera import Box, CameraOptions
from fogline.watch.reports import Graded, Trouble, Unchanged
from fogline_models.frame import Frame
from fogline_models.pixels import Pixels, resized

if TYPE_CHECKING:  # Capture processes import this module, and must not load ONNX Runtime.
    from fogline_models.grader import Grader

WHOLE: Box = (0, 0, 1, 1)


@dataclass(frozen=True)
class Sample:
    """A picture on its way to the grader."""

    camera: str
    captured_at: datetime
    expires_at: datetime
    pixels: Pixels
    reader: str
    roi: Box | None = None
    jpeg: bytes | None = None


Message = Sample | Unchanged | Trouble


def prepare(frame: Frame, camera: CameraOptions, size: int) -> Pixels:
    """The grader's input: the camera's region of interest, with its masks painted over from their edges."""
    if camera.roi is None and not camera.masks:
        return frame.rgb(size, size)
    left, top, right, bottom = roi = camera.roi or WHOLE
    width = min(round(size / (right - left)), max(frame.width, size))
    height = min(round(size / (bottom - top)), max(frame.height, size))
    whole = frame.rgb(width, height)
    pixels = resized(whole[_slices(roi, width, height)], size, size)
    if not camera.masks:
        return pixels
    hidden = np.zeros((height, width), np.uint8)
    for mask in camera.masks:
        hidden[_slices(mask, width, height)] = 255
    # A flat fill would itself look like fog, or like something over the lens.
    painted = cv2.inpaint(pixels, resized(hidden[_slices(roi, width, height)], size, size), 2, cv2.INPAINT_NS)
    return np.asarray(painted, np.uint8)


def grade(grader: "Grader", samples: Sequence[Sample]) -> list[Graded]:
    reports = []
    readings = grader.grade([sample.pixels for sample in samples], [sample.camera for sample in samples])
    for sample, reading in zip(samples, readings, strict=True):
        if sample.roi and reading.region:
            reading = reading.model_copy(update={"region": _in_whole_picture(reading.region, sample.roi)})
        reports.append(Graded(sample.camera, sample.captured_at, sample.expires_at, reading, sample.reader))
    return reports


def _slices(box: Box, width: int, height: int) -> tuple[slice, slice]:
    left, top, right, bottom = box
    return np.s_[round(top * height) : round(bottom * height), round(left * width) : round(right * width)]


def _in_whole_picture(region: Box, roi: Box) -> tuple[float, ...]:
    corner, extent = np.array(roi[:2]), np.subtract(roi[2:], roi[:2])
    return tuple((corner + np.reshape(region, (2, 2)) * extent).round(3).ravel().tolist())
