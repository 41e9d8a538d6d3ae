"""HLS: fetches only the newest segment when a picture is due. FFmpeg never sees a playlist or a URL."""

import io
import time
from typing import Any
from urllib.parse import urljoin

import av
import m3u8

from fogline.capture.decoder import Decoder
from fogline.capture.sampling import Sampling
from fogline.capture.source import CaptureError, Events, Idle, UntilDue
from fogline.capture.web import Web, read_body
from fogline_models.media.frames import Frame

_MAX_PLAYLIST_BYTES = 2**22
_ENOUGH_LINES = 360
_STALLED_AFTER_SEGMENTS = 3
_OPTIONS = {"format_whitelist": "mpegts,mov", "protocol_whitelist": "none"}


def is_playlist(body: bytes) -> bool:
    return body.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"#EXTM3U")


class Hls:
    def __init__(self, sampling: Sampling) -> None:
        self._sampling = sampling
        self._newest: tuple[int, str] | None = None
        self._advanced_at = 0.0

    def read(self, web: Web, url: str, body: bytes) -> Events:
        sampling = self._sampling
        sampling.facts.reader = "hls"
        playlist = _parsed(body)
        if playlist.is_variant:
            url, playlist = _fetched(web, urljoin(url, _cheapest_variant(playlist)))
        while True:
            segment_s = min(max(playlist.target_duration or 1, 1), 30)
            yield from self._look(web, url, playlist, segment_s)
            now = time.monotonic()
            if not (wait_s := sampling.cadence.wait_s(now)):
                yield Idle(segment_s / 2)
            elif sampling.freeze.is_suspicious(now):
                yield Idle(min(wait_s, segment_s))  # Only successive segments tell frozen from looped.
            else:
                yield UntilDue()
            url, playlist = _fetched(web, url)

    def _look(self, web: Web, url: str, playlist: Any, segment_s: float) -> Events:
        sampling, now = self._sampling, time.monotonic()
        segments = [segment for segment in playlist.segments if segment.uri and not segment.gap_tag]
        newest = (
            (segments[-1].media_sequence, segments[-1].uri.partition("?")[0]) if segments else self._newest
        )
        if newest == self._newest:
            if now - self._advanced_at > _STALLED_AFTER_SEGMENTS * segment_s + 5:
                yield CaptureError("stale", "the playlist gets no new segments")
            return
        frame = self._last_keyframe(_segment_bytes(web, url, segments[-1]))
        self._newest, self._advanced_at = newest, now
        if frame is None:
            yield CaptureError("unusable", "the newest segment holds no keyframe that can be decoded")
            return
        sampling.see_decoded_keyframe(now, frame)
        if sampling.is_due(now):
            yield sampling.take(frame, now)

    def _last_keyframe(self, data: bytes) -> Frame | None:
        self._sampling.facts.received_bytes += len(data)
        try:
            with av.open(io.BytesIO(data), "r", options=_OPTIONS) as container:
                decoder = Decoder(container, graded_share=self._sampling.graded_share)
                self._sampling.facts.codec = decoder.codec_name
                keyframes = [packet for packet in container.demux(decoder.stream) if packet.is_keyframe]
                return decoder.alone(keyframes[-1]) if keyframes else None
        except av.FFmpegError:
            return None


def _parsed(body: bytes) -> Any:
    if len(body) > _MAX_PLAYLIST_BYTES or not is_playlist(body):
        raise CaptureError("offline", "the answer is not an HLS playlist of under 4 MiB")
    try:
        return m3u8.loads(body.decode("utf-8-sig"))
    except ValueError, KeyError, TypeError, IndexError:
        raise CaptureError("offline", "the HLS playlist is malformed") from None


def _fetched(web: Web, url: str) -> tuple[str, Any]:
    with web.get(url) as response:
        return str(response.url), _parsed(read_body(response))


def _cheapest_variant(playlist: Any) -> str:
    def cost(variant: Any) -> tuple[bool, int]:
        bandwidth = variant.stream_info.bandwidth or 0
        too_small = (variant.stream_info.resolution or (0, 0))[1] < _ENOUGH_LINES
        return too_small, -bandwidth if too_small else bandwidth

    if not playlist.playlists:
        raise CaptureError("offline", "the HLS playlist lists no video")
    return str(min(playlist.playlists, key=cost).uri)


def _segment_bytes(web: Web, url: str, segment: Any) -> bytes:
    if segment.key and segment.key.method != "NONE":
        raise CaptureError("offline", "the HLS stream is encrypted, which only the opencv reader takes")
    if segment.byterange:
        raise CaptureError("offline", "the HLS stream uses byte ranges, which only the opencv reader takes")
    data = b""
    for part in filter(None, [segment.init_section, segment]):
        with web.get(urljoin(url, part.uri)) as response:
            data += read_body(response)
    return data
