"""HTTP MJPEG. FFmpeg splits the parts, but the bytes come through our own connection."""

from collections.abc import Iterator

import av
import httpx

from fogline.capture.decoder import Decoder
from fogline.capture.keyframes import KeyframeReader
from fogline.capture.sampling import Sampling
from fogline.capture.source import CaptureError, Events, unreachable
from fogline_models.media.pictures import MAX_BYTES


class _Body:
    """A response as a file that cannot seek. An error ends it, to be raised once FFmpeg has let go."""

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
        except httpx.HTTPError as error:
            self.error = error
        data, self._rest = self._rest[:size], self._rest[size:]
        self.part_bytes += len(data)
        return data


def read_mjpeg(response: httpx.Response, sampling: Sampling) -> Events:
    body = _Body(response.iter_bytes())
    try:
        with av.open(body, "r", "mpjpeg", {"probesize": "32", "analyzeduration": "0"}) as container:
            decoder = Decoder(container)
            for event in KeyframeReader(decoder, sampling).read(container.demux(decoder.stream)):
                body.part_bytes = 0
                yield event
    except av.FFmpegError as error:
        body.error = body.error or unreachable(error)
    if isinstance(body.error, httpx.ReadTimeout):
        raise CaptureError("stale", "the camera has stopped sending pictures")
    if body.error:
        raise body.error
