"""The keyframe reader: drains every packet, and decodes only the keyframe that is due."""

import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import av
from av.container import InputContainer

from fogline.capture.decoder import Decoder, Packet
from fogline.capture.sampling import Sampling
from fogline.capture.source import CaptureError, Events, Idle, unreachable
from fogline_models.frame import Frame

_PATIENCE = 1.5  # Intervals to wait for a keyframe before decoding every frame.
_RARE_KEYFRAMES_S = 4.5  # Beyond it, suspected fog cannot wait for keyframes to confirm it.
_MAX_BACKLOG_BYTES = 16 * 2**20
_MAX_LAG_S = 10
_NO_PICTURE_S = 20
_FAILURES_TO_GIVE_UP = 2
_SLOWEST_FPS = 0.2
_ALIVE, _ALIVE_EVERY_S = Idle(), 0.2


class _Decoded(NamedTuple):
    frame: Frame
    is_keyframe: bool


class KeyframeReader:
    """Decodes every frame instead while keyframes are too rare, or are not whole pictures (intra refresh)."""

    def __init__(self, decoder: Decoder, sampling: Sampling) -> None:
        self._decoder = decoder
        self._sampling = sampling
        self._patience_s = _PATIENCE * sampling.cadence.interval_s
        self._keyframe_at: float | None = None
        self._opened_at = self._wanted_since = self._alive_at = time.monotonic()
        # Since the last keyframe, so that a fallback need not wait for another.
        self._backlog: list[Packet] = []
        self._backlog_bytes = 0
        self._failures = 0
        self._every_frame = False
        sampling.facts.codec = decoder.codec_name

    def read(self, packets: Iterable[Packet]) -> Events:
        for packet in packets:
            if not (size := packet.size):
                continue
            now = time.monotonic()
            self._sampling.facts.received_bytes += size
            if packet.is_keyframe:
                self._note_keyframe(now)
            found = self._from_sequence(packet) if self._every_frame else self._from_keyframe(packet, now)
            is_due = self._sampling.is_due(now)
            if found or not is_due:
                self._wanted_since = now
            if found and (is_due or found.is_keyframe):
                self._sampling.facts.reader = "every frame" if self._every_frame else "keyframes"
                yield from self._sampling.offer(found.frame, now, found.is_keyframe)
            elif now - self._wanted_since > self._patience_s + _NO_PICTURE_S:
                self._wanted_since = now
                yield CaptureError("unusable", "video arrives, but no whole picture can be decoded from it")
            if now - self._alive_at > _ALIVE_EVERY_S:
                self._alive_at = now
                yield _ALIVE

    def _note_keyframe(self, now: float) -> None:
        if self._keyframe_at is not None:
            gap_s = self._sampling.facts.keyframe_gap_s = now - self._keyframe_at
            if self._every_frame and gap_s <= self._patience_s and self._failures < _FAILURES_TO_GIVE_UP:
                self._every_frame = False
        self._keyframe_at = now
        self._backlog, self._backlog_bytes = [], 0

    def _from_keyframe(self, packet: Packet, now: float) -> _Decoded | None:
        self._backlog.append(packet)
        self._backlog_bytes += packet.size
        if not packet.is_keyframe:
            self._every_frame = self._failures >= _FAILURES_TO_GIVE_UP or self._keyframe_is_overdue(now)
            is_rare = (self._sampling.facts.keyframe_gap_s or 0) > _RARE_KEYFRAMES_S
            return self._from_backlog() if is_rare and self._sampling.cadence.is_urgent(now) else None
        if not self._sampling.is_due(now):
            return None
        frame = self._decoder.alone(packet)
        self._failures = 0 if frame else self._failures + 1
        return _Decoded(frame, is_keyframe=True) if frame else None

    def _keyframe_is_overdue(self, now: float) -> bool:
        """A busy machine reads late. The stream's own clock keeps that from bringing on more work still."""
        late_s = now - (self._keyframe_at or self._opened_at) - self._patience_s
        if late_s > _MAX_LAG_S or self._backlog_bytes > _MAX_BACKLOG_BYTES:
            return True
        if late_s <= 0:
            return False
        times = [packet.pts for packet in self._backlog if packet.pts is not None]
        return (
            not times
            or (times[-1] - times[0]) * float(self._decoder.stream.time_base or 1) > self._patience_s
        )

    def _from_sequence(self, packet: Packet) -> _Decoded | None:
        self._backlog.append(packet)
        return self._from_backlog()

    def _from_backlog(self) -> _Decoded | None:
        picture = self._decoder.in_sequence(self._backlog)
        self._backlog = []
        return _Decoded(Frame.from_video(picture), bool(picture.key_frame)) if picture else None


class FileSource:
    """A video file played as a camera, in real time and over and over, for trials."""

    def __init__(self, sampling: Sampling) -> None:
        self._sampling = sampling

    def read(self) -> Events:
        path = self._sampling.camera.url.removeprefix("file://")
        try:
            with av.open(f"file:{path}", "r", options={"protocol_whitelist": "file"}) as container:
                decoder = Decoder(container, graded_share=self._sampling.graded_share)
                yield from KeyframeReader(decoder, self._sampling).read(_play(container, decoder))
        except av.FFmpegError as error:
            raise unreachable(error) from None


def _play(container: InputContainer, decoder: Decoder) -> Iterator[Packet]:
    frame_s = 1 / max(float(decoder.stream.average_rate or 25), _SLOWEST_FPS)
    while True:
        for packet in container.demux(decoder.stream):
            yield packet
            time.sleep(frame_s)
        container.seek(0)
