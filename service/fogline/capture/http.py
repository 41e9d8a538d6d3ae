"""An http(s) camera, which its answer shows to be a snapshot, an MJPEG stream or an HLS playlist."""

import time
from collections.abc import Iterator

import av

from fogline.capture.decoder import Decoder
from fogline.capture.hls import Hls, is_playlist
from fogline.capture.keyframes import KeyframeReader
from fogline.capture.sampling import Sampling
from fogline.capture.snapshots import Snapshots
from fogline.capture.source import CaptureError, Events, UntilDue
from fogline.capture.web import Web
from fogline.runtime.clock import utc_now
from fogline_models.media.pictures import MAX_BYTES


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
                with web.get(sampling.camera.url, self._snapshots.conditions) as answer:
                    if answer.headers.get("content-type", "").lower().startswith("multipart/"):
                        yield from _read_mjpeg(answer.chunks(), sampling)
                        return
                    body = answer.read_body()
                if is_playlist(body):
                    yield from self._hls.read(web, answer.url, body)
                    continue
                sampling.facts.reader = "snapshot"
                sampling.facts.received_bytes += len(body)
                sampling.cadence.taken(asked_at)
                yield self._snapshots.judge(None if answer.status == 304 else body, answer.headers, utc_now())
                yield UntilDue()


class _Body:
    """An answer as a file that cannot seek. An error ends it, to be raised once FFmpeg has let go."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._rest = b""
        self.part_bytes = 0
        self.error: Exception | None = None

    def read(self, size: int) -> bytes:
        if self.part_bytes > MAX_BYTES:
            self.error = CaptureError("offline", f"a picture is over the limit of {MAX_BYTES // 2**20} MiB")
            return b""
        try:
            self._rest = self._rest or next(self._chunks, b"")
        except TimeoutError:
            self.error = CaptureError("stale", "the camera has stopped sending pictures")
        except CaptureError as error:
            self.error = error
        data, self._rest = self._rest[:size], self._rest[size:]
        self.part_bytes += len(data)
        return data


def _read_mjpeg(chunks: Iterator[bytes], sampling: Sampling) -> Events:
    """FFmpeg finds each JPEG by its own markers, so the boundaries and headers between them can be wrong."""
    body, options = _Body(chunks), {"probesize": "32", "analyzeduration": "0", "raw_packet_size": "32768"}
    try:
        with av.open(body, "r", "mjpeg", options) as container:
            decoder = Decoder(container)
            for event in KeyframeReader(decoder, sampling).read(container.demux(decoder.stream)):
                body.part_bytes = 0
                yield event
    except av.FFmpegError:
        body.error = body.error or CaptureError("offline", "the multipart answer holds no JPEG pictures")
    if body.error:
        raise body.error
