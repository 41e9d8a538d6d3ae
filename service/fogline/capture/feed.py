"""Keeps one camera connected, on a thread of its own, and reports its pictures and its troubles."""

import logging
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import closing

from fogline.alerts.reports import CaptureMessage, Sample, Trouble, Unchanged
from fogline.alerts.status import expiry
from fogline.cameras.address import RTSP_SCHEMES, WEB_SCHEMES, check_no_hidden_login, scheme_of
from fogline.capture.cadence import Retries
from fogline.capture.http import HttpSource
from fogline.capture.keyframes import FileSource
from fogline.capture.opencv import OpenCvSource
from fogline.capture.rtsp import RtspSource
from fogline.capture.sampling import Sampling
from fogline.capture.source import (
    CaptureError,
    Idle,
    LoginRefusedError,
    Picture,
    SamePicture,
    Source,
    UntilDue,
    unreachable,
)
from fogline.runtime.clock import utc_now
from fogline_models.errors import FoglineError

logger = logging.getLogger(__name__)

STORED_PICTURE_SIDE = 640
STORED_PICTURE_EVERY_S = 30
_STUCK_AFTER_S = 180  # Far past every timeout: only a library that hangs gets here.


def source_for(sampling: Sampling) -> Source:
    scheme = scheme_of(sampling.camera.url)
    if sampling.camera.reader == "opencv":
        return OpenCvSource(sampling)
    if scheme in RTSP_SCHEMES:
        return RtspSource(sampling)
    return HttpSource(sampling) if scheme in WEB_SCHEMES else FileSource(sampling)


class Feed(threading.Thread):
    def __init__(
        self,
        sampling: Sampling,
        send: Callable[[CaptureMessage], None],
        send_record: Callable[[bytes], None] = lambda _: None,
    ) -> None:
        """`send_record` gets the camera's freshness when that has changed, before the message it backs."""
        super().__init__(daemon=True)
        self.sampling, camera = sampling, sampling.camera
        self._camera, self._send, self._send_record = camera, send, send_record
        self.record: bytes | None = None
        self._source = source_for(self.sampling)
        self._stopping, self._wake = threading.Event(), threading.Event()
        self._expected_at = self._next_jpeg_at = time.monotonic()
        self._retries = Retries()

    def stop(self) -> None:
        self._stopping.set()
        self._wake.set()

    def hurry(self) -> None:
        """The next picture comes soon, and whole, since an alert may have to show it."""
        self._next_jpeg_at = 0
        self.sampling.cadence.hurry()
        self._wake.set()

    def is_stuck(self) -> bool:
        return time.monotonic() > self._expected_at + _STUCK_AFTER_S

    def run(self) -> None:
        while not self._stopping.is_set():
            error = self._read_until_it_fails()
            self.sampling.freeze.disconnected()
            # One dropped connection is no news if the next works, and the last reading expires by itself.
            if not (self._retries.was_working and error.state == "offline") or error.wait_s:
                self._report(error)
            self._wait(error.wait_s + self._retries.delay_s(isinstance(error, LoginRefusedError)))

    def _read_until_it_fails(self) -> CaptureError:
        try:
            check_no_hidden_login(self._camera.url)  # Release 0.2.0 stored such URLs.
            with closing(self._source.read()) as events:
                for event in events:
                    if isinstance(event, Idle):
                        self._wait(event.seconds)
                    elif isinstance(event, UntilDue):
                        self._wait_until_due()
                    else:
                        self._report(event)
                    if self._stopping.is_set():
                        break
        except CaptureError as error:
            error.__context__ = None
            return error.with_traceback(None)  # Either would hold the decoder.
        except FoglineError as error:
            return CaptureError("offline", str(error))
        except OSError as error:
            return unreachable(error)
        except Exception as error:  # noqa: BLE001  Whatever a camera sends, its thread must go on.
            # The message may quote the URL, so only the kind and the place are logged.
            place = "".join(traceback.format_tb(error.__traceback__))
            logger.error("camera %s: unexpected %s\n%s", self._camera.id, type(error).__name__, place)
            return CaptureError("offline", f"the reader failed with {type(error).__name__}")
        return CaptureError("offline", "the stream ended")

    def _wait(self, seconds: float) -> None:
        self._expected_at = time.monotonic() + seconds
        if seconds:
            self._stopping.wait(seconds)

    def _wait_until_due(self) -> None:
        while not self._stopping.is_set() and (wait_s := self.sampling.cadence.wait_s(time.monotonic())):
            self._expected_at = time.monotonic() + wait_s
            self._wake.wait(wait_s)
            self._wake.clear()

    def _report(self, event: Picture | SamePicture | CaptureError) -> None:
        if self._stopping.is_set():
            return
        now = utc_now()
        if (record := self.sampling.freshness.to_record()) != self.record:
            self.record = record
            self._send_record(record)
        if isinstance(event, CaptureError):
            self._send(Trouble(self._camera.id, now, event.state, str(event)))
            return
        self._retries.worked()
        expires_at = expiry(now, self.sampling.cadence.interval_s)
        if isinstance(event, SamePicture):
            self._send(Unchanged(self._camera.id, now, event.captured_at, expires_at))
            return
        reader, roi = self.sampling.facts.reader, self._camera.roi
        stamp = (self._camera.id, event.captured_at, expires_at)
        self._send(Sample(*stamp, event.pixels, reader, roi, self._jpeg(event), refresh_s=event.refresh_s))

    def _jpeg(self, picture: Picture) -> bytes | None:
        # A snapshot can raise an alert alone, so there may be no second chance to get its picture.
        if time.monotonic() < self._next_jpeg_at and self.sampling.facts.reader != "snapshot":
            return None
        self._next_jpeg_at = time.monotonic() + STORED_PICTURE_EVERY_S
        return picture.frame.jpeg(STORED_PICTURE_SIDE)
