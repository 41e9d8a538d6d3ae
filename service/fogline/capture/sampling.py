"""What a camera's readers share from one connection to the next, and which of a stream's frames they take."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from fogline.cameras.camera import DEFAULT_INTERVAL_S, Camera
from fogline.capture.cadence import Cadence
from fogline.capture.decoder import Decode
from fogline.capture.freeze import FreezeDetector
from fogline.capture.freshness import Freshness
from fogline.capture.scene import Scene
from fogline.capture.source import CaptureError, Events, Picture
from fogline.runtime.clock import utc_now
from fogline.views.pipeline import prepare
from fogline_models.frame import Frame
from fogline_models.media.regions import WHOLE

_LOOK_AGAIN_S = 0.8  # After a picture that was not new. A sooner one may be the same exposure.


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
        record: bytes | None = None,
    ) -> None:
        """`record` is the camera's stored freshness, from whoever read it before."""
        self.camera, self.decode = camera, decode
        self.cadence = Cadence(camera.interval_s or DEFAULT_INTERVAL_S, first_share)
        self.scene, self.freshness = Scene(camera), Freshness.from_record(record)
        self.freeze = FreezeDetector(self.scene, self.freshness, input_size)
        self.facts = StreamFacts()
        self._input_size = input_size
        self._look_again_at = self._report_frozen_at = 0.0

    @property
    def graded_share(self) -> float:
        left, top, right, bottom = self.camera.roi or WHOLE
        return min(right - left, bottom - top)

    def make_picture(self, frame: Frame, captured_at: datetime) -> Picture:
        self.facts.size = f"{frame.width}x{frame.height}"
        return Picture(frame, prepare(frame, self.camera, self._input_size), captured_at)

    def is_due(self, now: float) -> bool:
        """A picture stays due until one comes that is new."""
        return now >= self._look_again_at and self.cadence.is_due(now)

    def offer(self, frame: Frame, now: float, is_keyframe: bool = True) -> Events:
        """Gives a stream's frame if it is new and due, and a frozen stream's trouble once an interval."""
        # The thumbnail and the grader's input then share one scaling.
        frame, time = Frame(frame.width, frame.height, lru_cache(1)(frame.rgb)), utc_now()
        if self.freeze.is_new(frame, time, is_keyframe, is_video=self.facts.codec != "mjpeg"):
            self._report_frozen_at = 0
            if self.cadence.is_due(now):
                self.cadence.taken(now)
                yield self.make_picture(frame, time)
            return
        self._look_again_at = now + _LOOK_AGAIN_S
        if self.freeze.is_frozen(time) and now >= self._report_frozen_at:
            self._report_frozen_at = now + self.cadence.interval_s
            yield CaptureError("stale", "the picture is frozen")
