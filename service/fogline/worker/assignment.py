"""Which cameras are this worker's. Every worker works out its own share, and nothing schedules them."""

import time
from collections.abc import Collection

from fogline.store.fleet import Fleet


def fair_share(cameras: int, workers: Collection[str], worker: str) -> int:
    each, left_over = divmod(cameras, len(workers))
    return each + (sorted(workers).index(worker) < left_over)


class Assignment:
    def __init__(self, fleet: Fleet, worker: str, lease_s: float) -> None:
        self._fleet, self._worker, self._lease_s = fleet, worker, lease_s
        self._in_touch_since: float | None = None
        self.held: set[str] = set()

    def lost_touch(self) -> None:
        self._in_touch_since = None

    def renew(self, cameras: Collection[str]) -> None:
        """Also takes back leases that ran out while Redis was down."""
        self._fleet.release(self._worker, self.held.difference(cameras))
        self.held = self._fleet.hold(self._worker, self.held.intersection(cameras), self._lease_s)
        self._in_touch_since = self._in_touch_since or time.monotonic()

    def rebalance(self, cameras: Collection[str], may_release: bool) -> None:
        alive, silent = self._fleet.members()
        # After an outage everyone looks dead. The others need time to take back their cameras and publish
        # what they saw meanwhile.
        if self._in_touch_since and time.monotonic() - self._in_touch_since > self._lease_s:
            for member in silent:
                self._fleet.forget(member.id)
            silent = []
        workers = {self._worker, *(member.id for member in alive)}
        spare = fair_share(len(cameras), workers, self._worker) - len(self.held)
        if spare > 0 and not any(member.cameras for member in silent):
            free = self._fleet.unleased([camera for camera in cameras if camera not in self.held])
            self.held |= self._fleet.hold(self._worker, free[:spare], self._lease_s)
        elif spare < 0 and may_release and not silent:
            surplus = sorted(self.held)[spare:]
            self._fleet.release(self._worker, surplus)
            self.held.difference_update(surplus)

    def leave(self) -> None:
        self._fleet.release(self._worker, self.held)
        self._fleet.forget(self._worker)
