"""A video file played as a camera, in real time and over and over, for trials."""

import time
from collections.abc import Iterator

import av
from av.container import InputContainer

from fogline.capture.decoder import Decoder, Packet
from fogline.capture.keyframes import KeyframeReader
from fogline.capture.sampling import Sampling
from fogline.capture.source import Events, unreachable

_SLOWEST_FPS = 0.2


class FileSource:
    def __init__(self, sampling: Sampling) -> None:
        self._sampling = sampling

    def read(self) -> Events:
        path = self._sampling.camera.url.removeprefix("file://")
        try:
            with av.open(f"file:{path}", "r", options={"protocol_whitelist": "file"}) as container:
                decoder = Decoder(container, graded_share=self._sampling.graded_share)
                yield from KeyframeReader(decoder, self._sampling).read(_played(container, decoder))
        except av.FFmpegError as error:
            raise unreachable(error) from None


def _played(container: InputContainer, decoder: Decoder) -> Iterator[Packet]:
    frame_s = 1 / max(float(decoder.stream.average_rate or 25), _SLOWEST_FPS)
    while True:
        for packet in container.demux(decoder.stream):
            yield packet
            time.sleep(frame_s)
        container.seek(0)
