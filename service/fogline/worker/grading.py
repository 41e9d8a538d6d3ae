"""The worker's one grader, on a thread between the mailbox and the outbox."""

import threading
import time
from collections.abc import Collection, Mapping

from fogline.alerts.reports import CaptureMessage, Graded, Report, Sample, Unchanged
from fogline.runtime.counters import Counters
from fogline.views import pipeline
from fogline.views.tracker import CameraTracker
from fogline.worker.mailbox import Mailbox
from fogline.worker.outbox import Outbox
from fogline_models.grader import Grader

_STUCK_AFTER_S = 120


class Grading(threading.Thread):
    def __init__(self, grader: Grader, mailbox: Mailbox, outbox: Outbox, counters: Counters) -> None:
        super().__init__(daemon=True)
        self._grader, self._mailbox, self._outbox, self._counters = grader, mailbox, outbox, counters
        self._trackers: dict[str, CameraTracker] = {}
        self._busy_since: float | None = None

    def strangers(self, cameras: Collection[str]) -> list[str]:
        return [camera for camera in cameras if camera not in self._trackers]

    def remember_only(self, cameras: Collection[str], recalled: Mapping[str, bytes | None]) -> None:
        self._trackers = {each: self._trackers.get(each) or CameraTracker(recalled[each]) for each in cameras}

    def has_failed(self) -> bool:
        busy_since = self._busy_since
        return not self.is_alive() or (
            busy_since is not None and time.monotonic() - busy_since > _STUCK_AFTER_S
        )

    def run(self) -> None:
        while messages := self._mailbox.take(self._grader.max_batch):
            trackers, graded = self._trackers, {}
            if samples := [message for message in messages if isinstance(message, Sample)]:
                self._busy_since = time.monotonic()
                graded = {report.camera: report for report in pipeline.grade(self._grader, samples, trackers)}
                self._counters.observe("batch", time.monotonic() - self._busy_since)
                self._busy_since = None
            for message in messages:
                self._outbox.add(self._report(message, graded, trackers))

    def _report(
        self, message: CaptureMessage, graded: Mapping[str, Graded], trackers: Mapping[str, CameraTracker]
    ) -> Report:
        if isinstance(message, Sample):
            return graded[message.camera]
        tracker = trackers.get(message.camera)
        return tracker.standing(message) if tracker and isinstance(message, Unchanged) else message
