"""What a camera's readers remember from one connection to the next."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from fogline.alerts.reports import LastSnapshot
from fogline.cameras.camera import DEFAULT_INTERVAL_S, Camera
from fogline.capture.cadence import Cadence
from fogline.capture.decoder import Decode
from fogline.capture.freeze import COMPARED_SIDE, FreezeDetector
from fogline.capture.source import CaptureError, Picture
from fogline.runtime.clock import utc_now
from fogline.views.pipeline import WHOLE, prepare
from fogline_models.media.frames import Frame
from fogline_models.media.pixels import Pixels


@dataclass
class StreamFacts:
    reader: str = "none"
    codec: str | None = None
    size: str | None = None
    keyframe_gap_s: float | None = None
    received_bytes: int = 0


class Sampling:
    def __init__(
        self,
        camera: Camera,
        input_size: int,
        decode: Decode = "cpu",
        first_share: float = 1,
        last_snapshot: LastSnapshot | None = None,
    ) -> None:
        self.camera, self.decode = camera, decode
        self.last_snapshot = last_snapshot  # From whoever read this camera before.
        self.cadence = Cadence(camera.interval_s or DEFAULT_INTERVAL_S, first_share)
        self.freeze = FreezeDetector()
        self.facts = StreamFacts()
        self._input_size = input_size
        self._was_frozen = False

    @property
    def graded_share(self) -> float:
        left, top, right, bottom = self.camera.roi or WHOLE
        return min(right - left, bottom - top)

    def picture(self, frame: Frame, captured_at: datetime) -> Picture:
        self.facts.size = f"{frame.width}x{frame.height}"
        return Picture(frame, prepare(frame, self.camera, self._input_size), captured_at)

    def see_keyframe(self, now: float, decoded: Callable[[], Frame | None], size_bytes: int) -> None:
        def pixels() -> Pixels | None:
            # Prepared, so that a mask can hide a clock that runs on over a frozen picture.
            return prepare(frame, self.camera, COMPARED_SIDE) if (frame := decoded()) else None

        self.freeze.see_keyframe(now, size_bytes, pixels)

    def see_decoded_keyframe(self, now: float, frame: Frame | None) -> None:
        self.see_keyframe(now, lambda: frame, size_bytes=0)

    def is_due(self, now: float) -> bool:
        """A picture that has just frozen is reported without waiting for the interval."""
        return self.cadence.is_due(now) or (not self._was_frozen and self.freeze.is_frozen(now))

    def take(self, frame: Frame, now: float) -> Picture | CaptureError:
        if self.cadence.is_due(now):
            self.cadence.taken(now)
        picture = self.picture(frame, utc_now())
        self.freeze.see_picture(now, picture.pixels)
        self._was_frozen = self.freeze.is_frozen(now)
        return CaptureError("stale", "the picture is frozen") if self._was_frozen else picture
