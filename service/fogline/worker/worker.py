"""A worker's main loop: keep its leases, keep its cameras captured, publish what they show."""

import logging
import secrets
import socket
import threading
import time

from fogline.alerts.reports import Report
from fogline.alerts.status import Change, Status, fold
from fogline.cameras.camera import Camera
from fogline.config.settings import Settings
from fogline.runtime.clock import utc_now
from fogline.runtime.counters import Counters
from fogline.runtime.errors import SettingsError, StoreError
from fogline.store.fleet import Member
from fogline.store.statuses import Published
from fogline.store.store import Rules, Store
from fogline.worker.assignment import Assignment
from fogline.worker.grading import Grading
from fogline.worker.mailbox import Mailbox
from fogline.worker.outbox import Outbox
from fogline.worker.pool import CapturePool, CaptureSetup
from fogline.worker.records import FreshnessRecords
from fogline_models.errors import FoglineError
from fogline_models.grader import Grader

logger = logging.getLogger(__name__)

_ROUNDS_PER_LEASE = 4
_REPORTS_PER_TRANSACTION = 200
_RETRY_S = 0.5
_DRAIN_S = 8


class Worker:
    def __init__(self, settings: Settings) -> None:
        if settings.redis_url is None:
            raise SettingsError("a worker needs FOGLINE_REDIS_URL: the Redis that `fogline serve` uses")
        if settings.decode == "cuda":
            from fogline.capture.decoder import require_nvdec  # A worker has no other use for FFmpeg.

            require_nvdec()
        self.id = f"{socket.gethostname()}-{secrets.token_hex(4)}"
        self._settings = settings
        self._store = Store(settings.redis_url.get_secret_value(), settings.retention)
        self._grader = Grader(
            settings.model, settings.device, settings.threads, batch_size=settings.batch_size
        )
        self._rules = Rules.of(settings)
        self._counters = Counters()
        self._mailbox = Mailbox(self._counters)
        self._outbox = Outbox(
            settings.max_buffered_readings, lambda m: self._rules.alerts.held_rank(m) > 0, self._counters
        )
        self._grading = Grading(self._grader, self._mailbox, self._outbox, self._counters)
        setup = CaptureSetup(self._grader.input_size, settings.log_level, settings.decode)
        self._records = FreshnessRecords(self._store, self.id)
        self._pool = CapturePool(
            setup, settings.max_capture_processes, self._mailbox.put, self._records, self._counters
        )
        self._assignment = Assignment(self._store.fleet, self.id, settings.lease_s)
        self._cameras: dict[str, Camera] = {}
        self._next_round_at = 0.0
        self._in_outage = False

    def run(self, stop: threading.Event) -> None:
        logger.info(
            "worker %s grades with %s: %s", self.id, self._grader.model, _listed(self._grader.variants)
        )
        self._grading.start()
        try:
            while not stop.is_set():
                if self._grading.has_failed():
                    raise FoglineError("the grader has failed, so this worker gives up its cameras")
                try:
                    self._step()
                except StoreError as error:
                    self._ride_out(error)
                    stop.wait(_RETRY_S)
        finally:
            self._drain()

    def _step(self) -> None:
        if time.monotonic() >= self._next_round_at:
            self._round()
            self._next_round_at = time.monotonic() + self._settings.lease_s / _ROUNDS_PER_LEASE
        self._publish(min(self._next_round_at - time.monotonic(), 1))

    def _round(self) -> None:
        self._store.check_format()
        self._rules = self._store.rules() or self._rules
        self._store.history.retention = self._rules.retention
        active = {key: camera for key, camera in self._store.registry.all().items() if camera.active}
        self._assignment.renew(active)
        self._announce()
        self._assignment.rebalance(active, may_release=len(self._outbox) < _REPORTS_PER_TRANSACTION)
        self._recall(self._grading.strangers(self._assignment.held))
        self._cameras = {key: active[key].paced(self._rules.interval_s) for key in self._assignment.held}
        self._pool.run_only(self._cameras)
        self._outbox.keep_only(self._cameras)
        if self._in_outage:
            logger.info("Redis is back; %d reports are waiting", len(self._outbox))
            self._in_outage = False

    def _recall(self, cameras: list[str]) -> None:
        """What the workers that had these cameras before knew of them."""
        self._records.recall(self._assignment.held)
        self._grading.remember_only(self._assignment.held, self._store.history.views.load(cameras))

    def _announce(self) -> None:
        counts = self._counters.peek()
        member = Member(
            id=self.id,
            cameras=len(self._assignment.held),
            buffered=len(self._outbox),
            variants=self._grader.variants,
            model=self._grader.model,
        )
        self._store.fleet.announce(member, self._settings.lease_s, counts)
        self._counters.handed_over(counts)

    def _publish(self, wait_s: float) -> None:
        reports, attachments = self._outbox.oldest(_REPORTS_PER_TRANSACTION, wait_s)
        if not reports:
            return
        self._records.save()
        published = self._store.statuses.publish(self.id, list(reports.values()), attachments, self._fold)
        self._outbox.published(
            [n for n, report in reports.items() if report.camera not in published.refused], attachments
        )
        self._pool.hurry(published.suspect)
        if published.refused:  # The next round either takes these leases back or drops the reports.
            self._next_round_at = 0
            self._records.mark_unsaved()
        _log(published)

    def _fold(self, status: Status, report: Report) -> Change:
        camera = self._cameras.get(report.camera)
        return fold(status, report, self._rules.alerts, utc_now(), may_raise=camera is None or camera.alerts)

    def _ride_out(self, error: StoreError) -> None:
        if not self._in_outage:
            logger.error("%s; readings are kept until it is back", error)
        self._in_outage = True
        self._assignment.lost_touch()
        self._records.mark_unsaved()
        self._next_round_at = 0
        self._pool.run_only(self._cameras)

    def _drain(self) -> None:
        deadline = time.monotonic() + _DRAIN_S
        self._pool.close()
        self._mailbox.close()
        self._grading.join(_DRAIN_S / 2)
        try:
            while self._outbox and time.monotonic() < deadline:
                self._assignment.renew(self._cameras)
                self._outbox.keep_only(self._assignment.held)
                self._publish(0)
            self._assignment.leave()
        except StoreError as error:
            logger.error("%s; %d reports are lost", error, len(self._outbox))
        self._store.close()


def _listed(variants: dict[str, str]) -> str:
    return ", ".join(f"{network} on {variant}" for network, variant in variants.items())


def _log(published: Published) -> None:
    for camera, status in published.moved.items():
        logger.info("camera %s is %s%s", camera, status.state, f": {status.detail}" if status.detail else "")
    for event in published.events:
        note = event.reason or f"{event.visibility_m} m"
        logger.info("camera %s: %s alert %s (%s)", event.camera, event.severity, event.kind, note)
