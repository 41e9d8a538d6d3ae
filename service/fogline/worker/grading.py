"""The worker's one grader, on a thread between the mailbox and the outbox."""

import threading
import time
from dataclasses import replace

from fogline import pipeline
from fogline.pipeline import Message, Sample
from fogline.store.archive import StoredPicture
from fogline.tally import Tally
from fogline.watch.reports import Graded, Unchanged
from fogline.worker.mailbox import Mailbox
from fogline.worker.outbox import Outbox
from fogline_models.grader import Grader

_STUCK_AFTER_S = 120


class Grading(threading.Thread):
    def __init__(self, grader: Grader, mailbox: Mailbox, outbox: Outbox, tally: Tally) -> None:
        super().__init__(daemon=True)
        self._grader, self._mailbox, self._outbox, self._tally = grader, mailbox, outbox, tally
        self._last: dict[str, Graded] = {}
        self._busy_since: float | None = None

    def has_failed(self) -> bool:
        busy_since = self._busy_since
        return not self.is_alive() or (
            busy_since is not None and time.monotonic() - busy_since > _STUCK_AFTER_S
        )

    def run(self) -> None:
        while messages := self._mailbox.take(self._grader.max_batch):
            if samples := [message for message in messages if isinstance(message, Sample)]:
                self._busy_since = time.monotonic()
                self._last |= {report.camera: report for report in pipeline.grade(self._grader, samples)}
                self._tally.observe("batch", time.monotonic() - self._busy_since)
                self._busy_since = None
            for message in messages:
                self._pass_on(message)

    def _pass_on(self, message: Message) -> None:
        last = self._last.get(message.camera)
        if isinstance(message, Sample):
            picture = StoredPicture(message.jpeg, message.captured_at) if message.jpeg else None
            self._outbox.add(self._last[message.camera], picture)
        elif isinstance(message, Unchanged) and last and last.captured_at == message.captured_at:
            self._outbox.add(replace(message, graded=last))
        else:
            self._outbox.add(message)
