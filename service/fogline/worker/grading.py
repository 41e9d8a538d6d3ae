"""The worker's one grader, on a thread between the mailbox and the outbox."""

import threading
import time
from collections.abc import Collection, Iterable, Mapping

from fogline.alerts.reports import CaptureMessage, Graded, Report, Sample, Unchanged
from fogline.runtime.counters import Counters
from fogline.views import pipeline
from fogline.views.tracker import CameraTracker
from fogline.views.view import ClearView
from fogline.worker.mailbox import Mailbox
from fogline.worker.outbox import Outbox
from fogline_models.inference.grader import Grader

_STUCK_AFTER_S = 120


class Grading(threading.Thread):
    def __init__(self, grader: Grader, mailbox: Mailbox, outbox: Outbox, counters: Counters) -> None:
        super().__init__(daemon=True)
        self._grader, self._mailbox, self._outbox, self._counters = grader, mailbox, outbox, counters
        self._memories: dict[str, CameraTracker] = {}
        self._busy_since: float | None = None

    def strangers(self, cameras: Collection[str]) -> list[str]:
        return [camera for camera in cameras if camera not in self._memories]

    def remember_only(self, cameras: Collection[str], recalled: Mapping[str, Iterable[ClearView]]) -> None:
        self._memories = {each: self._memories.get(each) or CameraTracker(recalled[each]) for each in cameras}

    def has_failed(self) -> bool:
        busy_since = self._busy_since
        return not self.is_alive() or (
            busy_since is not None and time.monotonic() - busy_since > _STUCK_AFTER_S
        )

    def run(self) -> None:
        while messages := self._mailbox.take(self._grader.max_batch):
            memories, graded = self._memories, {}
            if samples := [message for message in messages if isinstance(message, Sample)]:
                self._busy_since = time.monotonic()
                graded = {report.camera: report for report in pipeline.grade(self._grader, samples, memories)}
                self._counters.observe("batch", time.monotonic() - self._busy_since)
                self._busy_since = None
            for message in messages:
                self._outbox.add(self._report(message, graded, memories))

    def _report(
        self, message: CaptureMessage, graded: Mapping[str, Graded], memories: Mapping[str, CameraTracker]
    ) -> Report:
        if isinstance(message, Sample):
            return graded[message.camera]
        memory = memories.get(message.camera)
        return memory.standing(message) if memory and isinstance(message, Unchanged) else message
