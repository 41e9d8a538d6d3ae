"""Turns one video stream's packets into frames."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer

from fogline.capture.source import CaptureError
from fogline_models.errors import DeviceError
from fogline_models.frame import Frame
from fogline_models.media.pictures import MAX_PIXELS
from fogline_models.media.videos import decoded_alone

Packet = av.Packet[Any]
Decode = Literal["cpu", "cuda"]

_BLOCKS_VANISH_FROM_HEIGHT = 720  # From here, scaling to the networks' size hides the coded blocks' edges.


class Decoder:
    """A damaged packet costs one picture, not the connection."""

    def __init__(self, container: InputContainer, decode: Decode = "cpu", graded_share: float = 1) -> None:
        """`graded_share` is how much of the picture's side is graded."""
        if not container.streams.video or container.streams.video[0].codec_context is None:
            raise CaptureError("offline", "the stream has no video in a known codec")
        self.stream = container.streams.video[0]
        self.codec_name = self.stream.codec_context.name
        self._decode, self._graded_share = decode, graded_share
        self._for_keyframes: av.VideoCodecContext | None = None
        self._is_large = False

    def alone(self, keyframe: Packet) -> Frame | None:
        """A keyframe's picture, decoded without its neighbours."""
        # No later frame builds on this one, so the deblocking filter, a fifth of the work, can be left out.
        self._for_keyframes = self._for_keyframes or self._codec(deblock=not self._is_large)
        with suppress(av.FFmpegError):
            if (frame := decoded_alone(self._for_keyframes, keyframe)) and _is_whole(frame):
                if self._is_large != (frame.height * self._graded_share >= _BLOCKS_VANISH_FROM_HEIGHT):
                    self._is_large, self._for_keyframes = not self._is_large, None
                return Frame.from_video(frame)
        return None

    def in_sequence(self, packets: Iterable[Packet]) -> av.VideoFrame | None:
        """The newest picture after these packets, which follow the last ones given."""
        newest = None
        for packet in packets:
            with suppress(av.FFmpegError):
                newest = next(filter(_is_whole, reversed(self._for_sequence.decode(packet))), newest)
        return newest

    @cached_property
    def _for_sequence(self) -> av.VideoCodecContext:
        return self._codec(deblock=True)

    def _codec(self, deblock: bool) -> av.VideoCodecContext:
        described = self.stream.codec_context
        codec = av.CodecContext.create(described.codec, "r", _nvdec() if self._decode == "cuda" else None)
        assert isinstance(codec, av.VideoCodecContext)
        codec.extradata, codec.thread_count = described.extradata, 1
        codec.width, codec.height = described.width, described.height
        codec.options = {"max_pixels": str(MAX_PIXELS), "skip_loop_filter": "default" if deblock else "all"}
        if self.codec_name == "mjpeg":  # Or a damaged JPEG decodes to a strip over green, as a success.
            codec.options["err_detect"] = "explode"
        return codec


def require_nvdec() -> None:
    try:
        av.CodecContext.create("h264", "r", _nvdec())
    except av.FFmpegError as error:
        raise DeviceError(f"decode = cuda needs an NVIDIA GPU and its driver: {error.strerror}") from None


def _nvdec() -> HWAccel:
    """With one CUDA context for the process: one for each camera would fill the GPU's memory."""
    return HWAccel("cuda", options={"primary_ctx": "1"})


def _is_whole(frame: av.VideoFrame) -> bool:
    return not frame.is_corrupt and not frame.decode_error_flags
