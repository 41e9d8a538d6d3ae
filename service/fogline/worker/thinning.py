"""Thins the history of a worker's cameras, a few at a time."""

import random
import time
from collections.abc import Collection

from fogline.clock import utc_now
from fogline.store.archive import Archive

_EVERY_S = 900
_MOST_AT_ONCE = 20


class Thinning:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._due_at: dict[str, float] = {}

    def catch_up(self, cameras: Collection[str]) -> None:
        now = time.monotonic()
        self._due_at = {each: self._due_at.get(each) or now + random.uniform(0, _EVERY_S) for each in cameras}
        for camera in [camera for camera, due_at in self._due_at.items() if due_at <= now][:_MOST_AT_ONCE]:
            self._archive.thin_history(camera, utc_now())
            self._due_at[camera] = now + _EVERY_S
