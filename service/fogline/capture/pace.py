"""Reads a live stream in bursts, and notices a reader that cannot keep up with it."""

import time
from collections.abc import Iterable, Iterator

from fogline.capture.decoder import Packet
from fogline.capture.source import CaptureError

# Waking for each network packet costs more than reading it. The socket holds them meanwhile.
NAP_S = 0.25
_DRAINED_S = 0.012  # A read that waits this long has emptied the socket.
_STRETCH_S = 5
_BUSY_SHARE = 0.8
_MOST_LAG_S = 10


def paced(packets: Iterable[Packet], nap_s: float) -> Iterator[Packet]:
    """Busy time alone may be a slow machine, and a slow clock a bad camera. Both together are a backlog."""
    started_at = asked_at = time.monotonic()
    start_s = None
    waited_s = lag_s = 0.0
    for packet in packets:
        now = time.monotonic()
        wait_s = now - asked_at
        yield packet
        asked_at = time.monotonic()
        if packet.pts is None or packet.time_base is None:
            continue
        stream_s = packet.pts * packet.time_base.numerator / packet.time_base.denominator
        start_s = stream_s if start_s is None else start_s
        waited_s += wait_s
        elapsed_s, played_s = now - started_at, stream_s - start_s
        has_caught_up = wait_s > _DRAINED_S and played_s >= 0.9 * elapsed_s
        if not has_caught_up and elapsed_s < _STRETCH_S:
            continue
        was_busy = not has_caught_up and waited_s < (1 - _BUSY_SHARE) * elapsed_s
        lag_s = max(0, lag_s + elapsed_s - max(played_s, 0)) if was_busy else 0
        if lag_s > _MOST_LAG_S:
            raise CaptureError("stale", "decoding cannot keep up with the stream")
        started_at, start_s, waited_s = now, stream_s, 0
        if has_caught_up and nap_s:
            time.sleep(nap_s)
            asked_at = time.monotonic()
