"""The API's background work: loading camera files, and noticing alerts that no worker looks after."""

import logging
import threading
import time

from fogline.alerts.status import lapsed
from fogline.cameras.reloading import CameraFiles
from fogline.config.settings import Settings
from fogline.runtime.clock import utc_now
from fogline.runtime.errors import StoreError
from fogline.store.store import Rules, Store

logger = logging.getLogger(__name__)

_EVERY_S = 1


class Housekeeping:
    def __init__(self, store: Store, files: CameraFiles, settings: Settings) -> None:
        self._store, self._files, self._settings = store, files, settings
        self._in_touch_since: float | None = None
        self._in_outage = False
        self._must_load = True
        self._durability: list[str] = []
        self.has_loaded = False

    def warnings(self) -> list[str]:
        """Readiness needs no key, so the faults themselves go only to the log."""
        count = len(self._files.faults)
        return self._durability + ([f"faults in the camera files: {count}; see the log"] if count else [])

    def run(self, stop: threading.Event) -> None:
        while not stop.wait(_EVERY_S):
            self.step()

    def step(self) -> None:
        self._must_load |= self._files.refresh()
        try:
            self._load_cameras()
            self._mark_lapsed_alerts()
        except StoreError as error:
            if not self._in_outage:
                logger.error("%s", error)
            self._in_touch_since, self._in_outage = None, True

    def _load_cameras(self) -> None:
        if self._in_touch_since is None:
            self._store.check_format()
            self._durability = self._store.durability_warnings()
            for warning in self._durability:
                logger.warning("%s", warning)
            self._in_touch_since, self._in_outage = time.monotonic(), False
        if self._must_load or self._store.registry.is_blank():
            for webhook in self._settings.webhooks:  # Before any camera can raise an alert.
                self._store.deliveries.enrol(webhook)
            self._store.set_rules(Rules.of(self._settings))
            self._store.registry.load(self._files.cameras, self._files.complete)
            self._must_load, self.has_loaded = False, True
            logger.info("cameras listed in files: %d", len(self._files.cameras))
        self._store.registry.all()  # Parses a changed list now, so that no request has to.

    def _mark_lapsed_alerts(self) -> None:
        # After an outage, workers first get the time to publish what they saw during it.
        if self._in_touch_since is None or time.monotonic() - self._in_touch_since < self._settings.lease_s:
            return
        for camera in self._store.statuses.alerting(lapsed_by=utc_now()):
            self._store.statuses.amend(camera, lambda status: lapsed(status, utc_now()))
