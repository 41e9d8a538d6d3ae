"""A process that runs some cameras' feeds, so that a decoder's crash or hang takes only those with it."""

import logging
import os
import random
import threading
import time
from dataclasses import dataclass

from fogline.cameras.camera import Camera
from fogline.capture.feed import Feed
from fogline.capture.sampling import Sampling
from fogline.runtime.logs import configure_logging
from fogline.runtime.processes import Parent
from fogline.worker.pool import PULSE_S, CaptureSetup, Hurry, NewRecord, Orders

logger = logging.getLogger(__name__)


@dataclass
class _Feeds:
    setup: CaptureSetup
    parent: Parent
    running: dict[str, Feed]

    def follow(self, orders: Orders | Hurry) -> None:
        if isinstance(orders, frozenset):
            for camera_id in orders & self.running.keys():
                self.running[camera_id].hurry()
            return
        for camera_id, order in orders.items():
            if old := self.running.pop(camera_id, None):
                old.stop()
            if order:
                camera, record = order
                self._start(camera, (old and old.record) or record)  # The order may have crossed a newer one.

    def _start(self, camera: Camera, record: bytes | None) -> None:
        sampling = Sampling(camera, self.setup.input_size, self.setup.decode, random.random(), record)
        feed = Feed(sampling, self.parent.send, lambda new: self.parent.send(NewRecord(camera.id, new)))
        self.running[camera.id] = feed
        feed.start()

    def pulse(self) -> None:
        while not (stuck := [camera for camera, feed in self.running.copy().items() if feed.is_stuck()]):
            self.parent.send(None)
            time.sleep(PULSE_S)
        logger.error("reading camera %s hangs, so its capture process ends", stuck[0])
        os._exit(1)


def main() -> None:
    parent = Parent()
    if setup := parent.receive():
        configure_logging(setup.log_level)
        feeds = _Feeds(setup, parent, {})
        threading.Thread(target=feeds.pulse, daemon=True).start()
        while (orders := parent.receive()) is not None:
            feeds.follow(orders)
        for feed in feeds.running.values():
            feed.stop()
        deadline = time.monotonic() + 1  # Long enough to hang up on cameras that are alive.
        for feed in feeds.running.values():
            feed.join(max(0, deadline - time.monotonic()))
    os._exit(0)  # A normal exit would free FFmpeg's state under threads that still use it.


if __name__ == "__main__":
    main()
