"""From a camera's frame to a graded report, which `watch.status.fold` turns into events. No Redis here."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import cv2
import numpy as np

from fogline.alerts.reports import Graded, Sample
from fogline.cameras.camera import Box, CameraOptions
from fogline.views.tracker import CameraTracker
from fogline_models.media.frames import Frame
from fogline_models.media.pixels import Pixels, resized

if TYPE_CHECKING:  # Capture processes import this module, and must not load ONNX Runtime.
    from fogline_models.inference.grader import Grader

WHOLE: Box = (0, 0, 1, 1)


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


def grade(
    grader: Grader, samples: Sequence[Sample], memories: Mapping[str, CameraTracker] | None = None
) -> list[Graded]:
    """Each camera's samples come in order of time. A camera with no memory is judged by its frame alone."""
    pairs = [(sample, (memories or {}).get(sample.camera) or CameraTracker()) for sample in samples]
    estimates = grader.reassess(
        [sample.pixels for sample in samples],
        [sample.camera for sample in samples],
        [memory.recent_estimate(sample.captured_at) for sample, memory in pairs],
    )
    return [
        memory.see(sample, estimate, grader.fusion)
        for (sample, memory), estimate in zip(pairs, estimates, strict=True)
    ]


def _slices(box: Box, width: int, height: int) -> tuple[slice, slice]:
    left, top, right, bottom = box
    return np.s_[round(top * height) : round(bottom * height), round(left * width) : round(right * width)]
