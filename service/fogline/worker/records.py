"""Each held camera's freshness record, on its way between the capture processes and the store."""

import threading
import time
from collections.abc import Collection

from fogline.alerts.status import Status
from fogline.capture.freshness import Freshness
from fogline.store.store import Store

_SAVE_ALL_EVERY_S = 600  # A dead camera's record never changes, and must not expire or stay lost.


class FreshnessRecords:
    def __init__(self, store: Store, worker: str) -> None:
        self._store, self._worker = store, worker
        self._records: dict[str, bytes | None] = {}
        self._unsaved: set[str] = set()
        self._save_all_at = time.monotonic() + _SAVE_ALL_EVERY_S
        self._lock = threading.Lock()

    def get(self, camera: str) -> bytes | None:
        return self._records.get(camera)

    def put(self, camera: str, record: bytes) -> None:
        with self._lock:
            if camera in self._records:
                self._records[camera] = record
                self._unsaved.add(camera)

    def recall(self, cameras: Collection[str]) -> None:
        """Holds just these cameras' records, and loads those that another worker left."""
        loaded = self._store.freshness.load([camera for camera in cameras if camera not in self._records])
        lacking = [camera for camera, record in loaded.items() if record is None]
        loaded |= zip(lacking, map(_record_from_status, self._store.statuses.read(lacking)), strict=True)
        with self._lock:
            self._records = {camera: self._records.get(camera) for camera in cameras} | loaded

    def save(self) -> None:
        """Call it between taking reports and publishing them: a record arrives before the report it backs."""
        with self._lock:
            if time.monotonic() >= self._save_all_at:
                self._save_all_at, self._unsaved = time.monotonic() + _SAVE_ALL_EVERY_S, set(self._records)
            unsaved = {camera: record for camera in self._unsaved if (record := self._records.get(camera))}
            self._unsaved = set()
        self._store.freshness.save(self._worker, unsaved)

    def mark_unsaved(self) -> None:
        """After a write has failed or been refused. A failover may have lost earlier ones too."""
        self._save_all_at = 0


def _record_from_status(status: Status) -> bytes | None:
    """Release 0.2.0 kept a snapshot's digest in the camera's status."""
    if not (status.digest and status.captured_at):
        return None
    is_stale = status.troubled and (status.detail or "").startswith("the picture has not changed")
    return Freshness(input_digest=status.digest, changed_at=status.captured_at, is_stale=is_stale).to_record()
