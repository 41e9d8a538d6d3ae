"""The API's background work: loading the camera files, marking lapsed alerts, and logging what is wrong."""

import logging
import threading
import time

from fogline.alerts.status import lapsed
from fogline.api.warnings import Notice, find_warnings
from fogline.cameras.reloading import CameraFiles
from fogline.config.settings import Settings
from fogline.runtime.clock import utc_now
from fogline.runtime.errors import StoreError
from fogline.store.embedded import disk_trouble
from fogline.store.store import Rules, Store
from fogline_models.grader import Grader

logger = logging.getLogger(__name__)

_EVERY_S = 1


class Housekeeping:
    def __init__(self, store: Store, files: CameraFiles, settings: Settings, grader: Grader) -> None:
        self._store, self._files, self._settings, self._grader = store, files, settings, grader
        self._in_touch_since: float | None = None
        self._outage: str | None = None
        self._must_load = True
        self._durability: list[str] = []
        self._logged: set[str] = set()
        self._worker_models: list[str] = []
        self.has_loaded = False

    def warnings(self) -> list[str]:
        return [notice.text for notice in self._notices()]

    def _disk_trouble(self) -> str | None:
        return None if self._settings.redis_url else disk_trouble(self._settings.data_dir)

    def explain(self, error: Exception) -> str:
        """Why Redis has failed, as far as can be told from here."""
        return "; ".join(filter(None, [str(error), self._disk_trouble()]))

    def run(self, stop: threading.Event) -> None:
        while not stop.wait(_EVERY_S):
            self.step()

    def step(self) -> None:
        self._must_load |= self._files.refresh()
        try:
            self._check_store()
            self._load_cameras()
            self._record_worker_models()
            self._mark_lapsed_alerts()
            self._log_new_warnings()
        except StoreError as error:
            if (outage := self.explain(error)) != self._outage:
                logger.error("%s", outage)
            self._in_touch_since, self._outage = None, outage
        else:
            if self._outage:
                logger.info("Redis is back")
            self._outage = None

    def _check_store(self) -> None:
        self._store.check_format()
        if self._in_touch_since is None:
            self._durability = self._store.durability_warnings()
            self._in_touch_since = time.monotonic()

    def _load_cameras(self) -> None:
        if self._store.rules() is None:
            if self.has_loaded:
                self._store.record_data_loss(utc_now())
            self._must_load = True
        if self._must_load:
            for webhook in self._settings.webhooks:  # Before any camera can raise an alert.
                self._store.deliveries.enrol(webhook)
            rules = Rules.of(self._settings)
            self._store.audit.record_settings(rules.model_dump(mode="json") | {"model": self._grader.model})
            self._store.set_rules(rules)
            self._store.registry.load(self._files.cameras, self._files.complete)
            self._must_load, self.has_loaded = False, True
            logger.info("cameras listed in files: %d", len(self._files.cameras))
        self._store.registry.finish_leaving()
        self._store.registry.all()  # Parses a changed list now, so that no request has to.

    def _record_worker_models(self) -> None:
        models = sorted({member.model for member in self._store.fleet.members()[0] if member.model})
        if models and models != self._worker_models:
            self._store.audit.record_settings({"worker_models": models})
            self._worker_models = models

    def _mark_lapsed_alerts(self) -> None:
        # After an outage, workers first get the time to publish what they saw during it.
        if self._in_touch_since is None or time.monotonic() - self._in_touch_since < self._settings.lease_s:
            return
        for camera in self._store.statuses.alerting(lapsed_by=utc_now()):
            self._store.statuses.amend(camera, lambda status: lapsed(status, utc_now()))

    def _notices(self) -> list[Notice]:
        count = len(self._files.faults)
        faults = f"faults in the camera files: {count}; see the log" if count else None
        own = [Notice(text) for text in (*self._durability, self._disk_trouble(), faults) if text]
        return [*own, *find_warnings(self._store, self._settings, self._grader)]

    def _log_new_warnings(self) -> None:
        lines = {notice.with_names for notice in self._notices()}
        for line in sorted(lines - self._logged):
            logger.warning("%s", line)
        self._logged = lines
