"""The OpenCV reader: decodes every frame of any stream that `VideoCapture` opens."""

import os
import time

import cv2
import numpy as np

from fogline.cameras.address import RTSP_SCHEMES, WEB_SCHEMES, scheme_of, with_login
from fogline.capture.rtsp import open_rtsp
from fogline.capture.sampling import Sampling
from fogline.capture.source import TIMEOUT_S, CaptureError, Events, Idle
from fogline.capture.web import Web
from fogline_models.frame import Frame

os.environ["OPENCV_FFMPEG_IS_THREAD_SAFE"] = "1"  # Or one dead camera blocks the opening of all others.
os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = "rtsp_transport;tcp"
os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"  # Both logs quote URLs.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)

_PARAMETERS = {
    cv2.CAP_PROP_OPEN_TIMEOUT_MSEC: round(TIMEOUT_S * 1000),
    cv2.CAP_PROP_READ_TIMEOUT_MSEC: round(TIMEOUT_S * 1000),
    cv2.CAP_PROP_N_THREADS: 1,  # More threads hand back old frames after a timeout.
}


class OpenCvSource:
    def __init__(self, sampling: Sampling) -> None:
        self._sampling = sampling

    def read(self) -> Events:
        self._sampling.facts.reader = "opencv"
        url = with_login(self._sampling.camera.url, self._sampling.camera.login())
        capture = cv2.VideoCapture(url, cv2.CAP_FFMPEG, [n for pair in _PARAMETERS.items() for n in pair])
        try:
            if capture.isOpened():
                yield from self._frames(capture)
                return
        finally:
            capture.release()
        self._find_the_cause()
        raise CaptureError("offline", "OpenCV cannot open the stream")

    def _frames(self, capture: cv2.VideoCapture) -> Events:
        sampling = self._sampling
        is_file = scheme_of(sampling.camera.url) == "file"
        pause = Idle(1 / (capture.get(cv2.CAP_PROP_FPS) or 25) if is_file else 0)
        while capture.grab():
            now = time.monotonic()
            is_due, is_still = sampling.is_due(now), sampling.freeze.is_still
            is_keyframe = (is_due or is_still) and capture.get(cv2.CAP_PROP_FRAME_TYPE) == ord("I")
            if (is_due or is_keyframe) and (frame := _retrieve(capture)):
                yield from sampling.offer(frame, now, is_keyframe)
            yield pause

    def _find_the_cause(self) -> None:
        """OpenCV gives none, and a refused login must not be retried every few seconds."""
        camera = self._sampling.camera
        if scheme_of(camera.url) in RTSP_SCHEMES:
            with open_rtsp(camera):
                pass
        elif scheme_of(camera.url) in WEB_SCHEMES:
            with Web(camera) as web, web.get(camera.url):
                pass


def _retrieve(capture: cv2.VideoCapture) -> Frame | None:
    has_frame, bgr = capture.retrieve()
    return Frame.from_bgr(np.asarray(bgr, np.uint8)) if has_frame else None
