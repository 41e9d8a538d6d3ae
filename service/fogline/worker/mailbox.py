"""Pictures waiting for the grader: one for each camera, and the newest wins."""

import heapq
import threading
import time
from itertools import count

from fogline.alerts.reports import CaptureMessage, Sample
from fogline.runtime.counters import Counters

_GATHER_S = 0.25  # A full batch is cheaper to grade and to publish than its pictures one by one.


class Mailbox:
    """The camera that was served longest ago goes first, so overload slows every camera alike."""

    def __init__(self, counters: Counters) -> None:
        self._counters = counters
        self._waiting: dict[str, tuple[float, list[CaptureMessage]]] = {}
        self._turns = count()
        self._last_turn: dict[str, int] = {}
        self._changed = threading.Condition()
        self._closed = False

    def put(self, message: CaptureMessage) -> None:
        with self._changed:
            since, earlier = self._waiting.get(message.camera, (time.monotonic(), []))
            samples: list[CaptureMessage] = [each for each in earlier if isinstance(each, Sample)]
            if samples and isinstance(message, Sample):
                self._counters.add("frames_superseded")
                samples = []
            self._waiting[message.camera] = (since, [*samples, message])
            self._changed.notify()

    def take(self, cameras: int) -> list[CaptureMessage]:
        """Waits for the messages of up to this many cameras. Empty only once closed and drained."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closed)
            first_at = next((since for since, _ in self._waiting.values()), 0)
            self._changed.wait_for(
                lambda: len(self._waiting) >= cameras or self._closed, first_at + _GATHER_S - time.monotonic()
            )
            chosen = heapq.nsmallest(
                cameras, self._waiting, key=lambda camera: self._last_turn.get(camera, -1)
            )
            self._last_turn |= {camera: next(self._turns) for camera in chosen}
            taken = [self._waiting.pop(camera) for camera in chosen]
        for since, _ in taken:
            self._counters.observe("queue_wait", time.monotonic() - since)
        return [message for _, messages in taken for message in messages]

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
