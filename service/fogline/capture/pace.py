"""Reads a live stream in bursts, and notices a reader that cannot keep up with it."""

import time
from collections.abc import Callable, Iterable, Iterator

from fogline.capture.decoder import Packet
from fogline.capture.source import CaptureError

# Waking for each network packet costs more than reading it. The socket holds them meanwhile.
SHORTEST_NAP_S, _LONGEST_NAP_S = 0.25, 1
_SOCKET_HOLDS_BYTES = 400_000
_NAP_GROWTH = 0.05  # Of the connection's age. The system widens a socket's buffer only as it sees it used.
_DRAINED_S = 0.012  # A read that waits this long has emptied the socket.
_STRETCH_S = 5
_BUSY_SHARE = 0.8
_MOST_LAG_S = 10


def paced(
    packets: Iterable[Packet], tick_s: float, free_for_s: Callable[[float], float] | None
) -> Iterator[Packet]:
    """`tick_s` is the unit of the packets' times, and `free_for_s` how long no picture is wanted.

    Busy time alone may be a slow machine, and a slow clock a bad camera. Both together are a backlog.
    """
    opened_at = started_at = asked_at = time.monotonic()
    start_ticks = None
    waited_s = lag_s = received_bytes = 0.0
    for packet in packets:
        now = time.monotonic()
        wait_s = now - asked_at
        yield packet
        asked_at = time.monotonic()
        waited_s += wait_s
        received_bytes += packet.size
        if (ticks := packet.pts) is None:
            continue
        start_ticks = ticks if start_ticks is None else start_ticks
        elapsed_s, played_s = now - started_at, (ticks - start_ticks) * tick_s
        has_caught_up = wait_s > _DRAINED_S and played_s >= 0.9 * elapsed_s
        if not has_caught_up and elapsed_s < _STRETCH_S:
            continue
        was_busy = not has_caught_up and waited_s < (1 - _BUSY_SHARE) * elapsed_s
        lag_s = max(0, lag_s + elapsed_s - max(played_s, 0)) if was_busy else 0
        if lag_s > _MOST_LAG_S:
            raise CaptureError("stale", "decoding cannot keep up with the stream")
        started_at, start_ticks, waited_s = now, ticks, 0
        if has_caught_up and free_for_s:
            fills_s = (now - opened_at) * min(_SOCKET_HOLDS_BYTES / max(received_bytes, 1), _NAP_GROWTH)
            time.sleep(min(max(free_for_s(asked_at), SHORTEST_NAP_S), fills_s, _LONGEST_NAP_S))
            asked_at = time.monotonic()
