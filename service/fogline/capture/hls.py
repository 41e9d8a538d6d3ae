"""HLS: fetches only the newest segment when a picture is due. FFmpeg never sees a playlist or a URL."""

import io
import time
import zlib
from contextlib import suppress
from typing import Any

import av
import m3u8

from fogline.capture.decoder import Decoder
from fogline.capture.sampling import Sampling
from fogline.capture.source import CaptureError, Events, Idle, UntilDue
from fogline.capture.web import RefusedError, Web, join_url
from fogline.runtime.clock import utc_now
from fogline_models.frame import Frame

_MAX_PLAYLIST_BYTES = 2**22
_ENOUGH_LINES = 360
_STALLED_AFTER_SEGMENTS = 3
_NO_KEYFRAME_S = 30
_ADVANCES_TO_PROVE = 2  # One may be only a step from one cache to another.
_OPTIONS = {"format_whitelist": "mpegts,mov", "protocol_whitelist": "none"}


def is_playlist(body: bytes) -> bool:
    return body.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"#EXTM3U")


class Hls:
    """A dead stream's playlist and segments stay on the server, so only one that advances is believed."""

    def __init__(self, sampling: Sampling) -> None:
        self._sampling = sampling
        self._newest: tuple[int, str] | None = None
        self._sequence = 0
        self._unproven = 0 if sampling.freeze.has_changed_lately(utc_now()) else _ADVANCES_TO_PROVE
        self._advanced_at: float | None = None
        self._no_keyframe_since: float | None = None

    def read(self, web: Web, url: str, body: bytes) -> Events:
        """Returns when the server has ended this session, and the camera's own URL has to start another."""
        self._sampling.facts.reader = "hls"
        playlist = _parse(body)
        if playlist.is_variant:
            url, playlist = _fetch(web, join_url(url, _cheapest_variant(playlist)))
        yield from self._look_and_wait(web, url, playlist)
        with suppress(RefusedError):
            while True:
                url, playlist = _fetch(web, url)
                yield from self._look_and_wait(web, url, playlist)

    def _look_and_wait(self, web: Web, url: str, playlist: Any) -> Events:
        sampling, now = self._sampling, time.monotonic()
        segments = [segment for segment in playlist.segments if segment.uri and not segment.gap_tag]
        segment_s = min(max([1, *(segment.duration or 0 for segment in segments)]), 30)
        self._advanced_at = self._advanced_at or now
        if (
            segments
            and (newest := (segments[-1].media_sequence, segments[-1].uri.partition("?")[0])) != self._newest
        ):
            data = _fetch_segment(web, url, segments[-1])
            self._newest = newest
            yield from self._see_segment(newest[0] or 0, data, now)
        if now - self._advanced_at > _STALLED_AFTER_SEGMENTS * segment_s + 5:
            ended = "has ended" if playlist.is_endlist else "gets no new segments"
            yield CaptureError("stale", f"the playlist {ended}")
            yield Idle(min(sampling.cadence.interval_s, 2 * segment_s))
        else:
            yield UntilDue() if sampling.cadence.wait_s(time.monotonic()) else Idle(segment_s / 2)

    def _see_segment(self, sequence: int, data: bytes, now: float) -> Events:
        sampling = self._sampling
        sampling.facts.received_bytes += len(data)
        try:
            with av.open(io.BytesIO(data), "r", options=_OPTIONS) as container:
                decoder = Decoder(container, graded_share=sampling.graded_share)
                sampling.facts.codec = decoder.codec_name
                packets = [packet for packet in container.demux(decoder.stream) if packet.size]
                keyframe = next((packet for packet in reversed(packets) if packet.is_keyframe), None)
                # Known by its place and its video: its name and its wrapping may change with each session.
                digest = zlib.crc32(b"%d" % sequence + b"".join(map(bytes, packets[-1:])))
                if digest in sampling.freshness.digests:
                    return
                frame = decoder.alone(keyframe) if keyframe else None
        except av.FFmpegError:
            self._advanced_at = now
            yield CaptureError("unusable", "the newest segment is not video that can be decoded")
            return
        sampling.freshness.add_digests(digest)
        if sequence < self._sequence:  # An encoder that has restarted, or a cache that lags.
            self._unproven = _ADVANCES_TO_PROVE
        self._sequence, self._advanced_at = sequence, now
        yield from self._see_keyframe(frame, now)
        self._unproven = max(self._unproven - 1, 0)

    def _see_keyframe(self, frame: Frame | None, now: float) -> Events:
        if frame is None:  # Segments may be shorter than the keyframe gap. Then the next will do.
            self._no_keyframe_since = self._no_keyframe_since or now
            if now - self._no_keyframe_since > _NO_KEYFRAME_S:
                yield CaptureError("unusable", "the segments hold no keyframe that can be decoded")
            return
        self._no_keyframe_since = None
        if self._unproven:
            self._sampling.freeze.is_new(frame, utc_now())
        else:
            yield from self._sampling.offer(frame, now)


def _parse(body: bytes) -> Any:
    if len(body) > _MAX_PLAYLIST_BYTES or not is_playlist(body):
        raise CaptureError("offline", "the answer is not an HLS playlist of under 4 MiB")
    try:
        return m3u8.loads(body.decode("utf-8-sig", "replace"), custom_tags_parser=_is_unneeded)
    except ValueError, KeyError, TypeError, IndexError:
        raise CaptureError("offline", "the HLS playlist is malformed") from None


def _is_unneeded(line: str, *_: object) -> bool:
    """Tags that servers get wrong, such as a target duration of `2.0`, and that nothing here reads."""
    return line.startswith(("#EXT-X-TARGETDURATION", "#EXT-X-PROGRAM-DATE-TIME", "#EXT-X-VERSION"))


def _fetch(web: Web, url: str) -> tuple[str, Any]:
    with web.get(url) as answer:
        return answer.url, _parse(answer.read_body())


def _cheapest_variant(playlist: Any) -> str:
    def cost(variant: Any) -> tuple[bool, int]:
        bandwidth = variant.stream_info.bandwidth or 0
        too_small = (variant.stream_info.resolution or (0, 0))[1] < _ENOUGH_LINES
        return too_small, -bandwidth if too_small else bandwidth

    if not playlist.playlists:
        raise CaptureError("offline", "the HLS playlist lists no video")
    return str(min(playlist.playlists, key=cost).uri)


def _fetch_segment(web: Web, url: str, segment: Any) -> bytes:
    if segment.key and segment.key.method != "NONE":
        raise CaptureError("offline", "the HLS stream is encrypted, which only the opencv reader takes")
    if segment.byterange:
        raise CaptureError("offline", "the HLS stream uses byte ranges, which only the opencv reader takes")
    data = b""
    for part in filter(None, [segment.init_section, segment]):
        with web.get(join_url(url, part.uri)) as answer:
            data += answer.read_body()
    return data
