"""From a camera's frame to a graded report, which `alerts.status.fold` turns into events. No Redis here."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from fogline.alerts.reports import Graded, Sample
from fogline.cameras.camera import CameraOptions
from fogline.views.tracker import CameraTracker
from fogline_models.frame import Frame
from fogline_models.media.pixels import Pixels
from fogline_models.media.regions import crop_and_mask

if TYPE_CHECKING:  # Capture processes import this module, and must not load ONNX Runtime.
    from fogline_models.grader import Grader


def prepare(frame: Frame, camera: CameraOptions, size: int) -> Pixels:
    return crop_and_mask(frame, size, camera.roi, camera.masks)


def grade(
    grader: Grader, samples: Sequence[Sample], trackers: Mapping[str, CameraTracker] | None = None
) -> list[Graded]:
    """Each camera's samples come in order of time. A camera with no tracker is judged by its frame alone."""
    pairs = [(sample, (trackers or {}).get(sample.camera) or CameraTracker()) for sample in samples]
    estimates = grader.assess(
        [sample.pixels for sample in samples],
        [sample.camera for sample in samples],
        [tracker.recent_estimate(sample.captured_at) for sample, tracker in pairs],
    )
    return [
        tracker.see(sample, estimate, grader.fusion)
        for (sample, tracker), estimate in zip(pairs, estimates, strict=True)
    ]
