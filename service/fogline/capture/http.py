"""An http(s) camera, which its answer shows to be a snapshot, an MJPEG stream or an HLS playlist."""

import time

from fogline.capture.hls import Hls, is_playlist
from fogline.capture.mjpeg import read_mjpeg
from fogline.capture.sampling import Sampling
from fogline.capture.snapshots import Snapshots
from fogline.capture.source import Events, UntilDue
from fogline.capture.web import Web, read_body
from fogline.runtime.clock import utc_now


class HttpSource:
    def __init__(self, sampling: Sampling) -> None:
        self._sampling = sampling
        self._snapshots = Snapshots(sampling)
        self._hls = Hls(sampling)

    def read(self) -> Events:
        sampling = self._sampling
        with Web(sampling.camera) as web:
            while True:
                asked_at = time.monotonic()
                with web.get(sampling.camera.url, self._snapshots.conditions) as response:
                    if response.headers.get("Content-Type", "").lower().startswith("multipart/"):
                        yield from read_mjpeg(response, sampling)
                        return
                    body = read_body(response)
                if is_playlist(body):
                    yield from self._hls.read(web, str(response.url), body)
                sampling.facts.reader = "snapshot"
                sampling.facts.received_bytes += len(body)
                sampling.cadence.taken(asked_at)
                yield self._snapshots.judge(response, body, utc_now())
                yield UntilDue()
