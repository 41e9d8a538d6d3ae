"""Decodes video as little as keyframes allow: one keyframe alone, or a file's frames at an interval."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from fogline_models.errors import NotAPictureError, PictureError
from fogline_models.frame import Frame
from fogline_models.media.pictures import require_gradable_size

# Containers alone: a playlist would have FFmpeg open other files and addresses.
_OPTIONS = {"format_whitelist": "mov,matroska,avi,mpegts,mpeg,flv,asf,h264,hevc"}
_LONGEST_GAP_S = 3600  # In a transport stream, more is a clock that was set, not a pause.


def decoded_alone(codec: av.VideoCodecContext, keyframe: av.Packet[Any]) -> av.VideoFrame | None:
    """The codec is left ready for any other keyframe, even after an FFmpegError."""
    try:
        frames = codec.decode(keyframe) + codec.decode(None)  # A codec may hold a frame back until drained.
    finally:
        codec.flush_buffers()
    return frames[-1] if frames else None


def sampled_frames(path: Path, every_s: float) -> Iterator[tuple[float, Frame]]:
    """One frame from each stretch of `every_s` seconds, with its offset from the start."""
    try:
        with _opened(path) as container:
            keyframe_gap_s, length_s = _surveyed(container)
            stated_s = _stated_length_s(container)
        with _opened(path) as container:
            due = _Due(every_s)
            found = (
                _due_keyframes(container, due)
                if keyframe_gap_s <= every_s * 1.01
                else _due_frames(container, due)
            )
            yield from ((offset_s, _upright(frame)) for offset_s, frame in found)
            if not due.ever:
                raise PictureError("the video has no frames that can be decoded")
            if length_s < stated_s - 1:
                raise PictureError(f"the video is truncated: it stops at {length_s:.0f} of {stated_s:.0f} s")
    except av.FFmpegError as error:
        raise PictureError(f"the video is truncated or corrupt: {error.strerror}") from error


class _Due:
    def __init__(self, every_s: float) -> None:
        self._every_s, self._last_stretch, self.ever = every_s, -1, False

    def __call__(self, offset_s: float) -> bool:
        stretch = int(offset_s / self._every_s + 1e-6)
        is_new, self._last_stretch, self.ever = stretch != self._last_stretch, stretch, True
        return is_new


def _opened(path: Path) -> InputContainer:
    try:
        container = av.open(f"file:{path}", options=_OPTIONS)
    except av.FFmpegError as error:
        raise NotAPictureError(
            "not a picture or video that fogline reads, or its header is truncated"
        ) from error
    if not container.streams.video:
        container.close()
        raise NotAPictureError("the file has no video in it")
    if container.streams.video[0].codec_context is None:
        container.close()
        raise PictureError("the video's codec is not one that fogline reads; convert it to H.264")
    return container


def _offset_s(stream: av.VideoStream, pts: int | None, number: int) -> float:
    if pts is None or stream.time_base is None:  # A raw stream has a rate but no clock.
        return float(number / (stream.guessed_rate or 25))
    return float((pts - (stream.start_time or 0)) * stream.time_base)


def _packets(container: InputContainer) -> Iterator[tuple[float, av.Packet[av.VideoStream]]]:
    """Where recordings were joined and the clock starts again, each part is moved to follow the last."""
    stream = container.streams.video[0]
    longest_gap_s = _LONGEST_GAP_S if _clock_may_jump(container) else math.inf
    shift, step, last_dts = 0, 1, None
    for number, packet in enumerate(packet for packet in container.demux(stream) if packet.size):
        if packet.dts is not None:
            gap = step if last_dts is None else packet.dts + shift - last_dts
            if not -1 <= gap * (stream.time_base or 0) <= longest_gap_s:
                shift += step - gap
            elif gap > 0:
                step = gap
            packet.dts = last_dts = packet.dts + shift
        if packet.pts is not None:
            packet.pts += shift
        yield _offset_s(stream, packet.pts, number), packet


def _clock_may_jump(container: InputContainer) -> bool:
    return bool(container.format.flags & av.format.Flags.ts_discont.value)


def _stated_length_s(container: InputContainer) -> float:
    """0 where the file does not say how long its video is."""
    stream = container.streams.video[0]
    if _clock_may_jump(container):  # FFmpeg only guesses, from the first and last timestamps.
        return 0
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    alone = len(container.streams) == 1 and not stream.start_time
    return (container.duration or 0) / av.time_base if alone else 0


def _surveyed(container: InputContainer) -> tuple[float, float]:
    """The longest gap between keyframes and the length, in seconds, found without decoding."""
    stream = container.streams.video[0]
    if not stream.codec_context.width:
        raise PictureError("the video has no frames that can be decoded")
    require_gradable_size(stream.codec_context.width, stream.codec_context.height)
    marks_s, length_s = [0.0], 0.0
    for offset_s, packet in _packets(container):
        length_s = max(length_s, offset_s + float((packet.duration or 0) * (stream.time_base or 0)))
        if packet.is_keyframe:
            marks_s.append(offset_s)
    return max(later - earlier for earlier, later in itertools.pairwise([*marks_s, length_s])), length_s


def _due_keyframes(container: InputContainer, due: _Due) -> Iterator[tuple[float, av.VideoFrame]]:
    decoder = container.streams.video[0].codec_context
    for offset_s, packet in _packets(container):
        if packet.is_keyframe and due(offset_s):
            if (frame := decoded_alone(decoder, packet)) is None:
                raise PictureError(f"the keyframe at {offset_s:.1f} s cannot be decoded")
            yield offset_s, frame


def _due_frames(container: InputContainer, due: _Due) -> Iterator[tuple[float, av.VideoFrame]]:
    stream = container.streams.video[0]
    stream.codec_context.thread_type = "AUTO"
    packets = itertools.chain((packet for _, packet in _packets(container)), [None])  # None drains the codec.
    frames = (frame for packet in packets for frame in stream.codec_context.decode(packet))
    for number, frame in enumerate(frames):
        if due(offset_s := _offset_s(stream, frame.pts, number)):
            yield offset_s, frame


def _upright(frame: av.VideoFrame) -> Frame:
    require_gradable_size(frame.width, frame.height)  # The size can change part of the way through.
    picture = Frame.from_video(frame)
    if quarter_turns := round(frame.rotation / 90) % 4:
        return Frame.from_rgb(
            np.ascontiguousarray(np.rot90(picture.rgb(frame.width, frame.height), quarter_turns))
        )
    return picture
