"""Turns one video stream's packets into frames."""

from collections.abc import Iterable
from typing import Any

import av
from av.container import InputContainer

from fogline.capture.source import CaptureError
from fogline_models.frame import Frame
from fogline_models.picture_file import MAX_PIXELS

Packet = av.Packet[Any]


class Decoder:
    def __init__(self, container: InputContainer) -> None:
        if not container.streams.video or container.streams.video[0].codec_context is None:
            raise CaptureError("offline", "the stream has no video in a known codec")
        self.stream = container.streams.video[0]
        self._codec = self.stream.codec_context
        self._codec.thread_count = 1
        self.codec_name = self._codec.name
        # Otherwise a damaged JPEG decodes to a strip of picture over green, as a success.
        strictness = {"err_detect": "explode"} if self.codec_name == "mjpeg" else {}
        self._codec.options = {"max_pixels": str(MAX_PIXELS), **strictness}

    def alone(self, keyframe: Packet) -> Frame | None:
        """A keyframe's picture, decoded without its neighbours."""
        frames = self._decode([keyframe, None])
        self._codec.flush_buffers()
        return Frame.from_video(frames[-1]) if frames else None

    def in_sequence(self, packets: Iterable[Packet]) -> av.VideoFrame | None:
        """The newest picture after these packets, which follow the last ones given."""
        newest = None
        for packet in packets:
            if frames := self._decode([packet]):
                newest = frames[-1]
        return newest

    def _decode(self, packets: Iterable[Packet | None]) -> list[av.VideoFrame]:
        frames = []
        for packet in packets:
            try:
                frames += self._codec.decode(packet)
            except av.FFmpegError:  # A damaged packet costs one picture, not the connection.
                continue
        return [frame for frame in frames if not frame.is_corrupt and not frame.decode_error_flags]
