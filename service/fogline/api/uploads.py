"""Grades uploads, in batches of whatever is waiting, at a lower priority than the cameras."""

import asyncio
import os
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

from fogline_models.frame import Frame
from fogline_models.grader import Grader
from fogline_models.inference.devices import usable_cores
from fogline_models.media.pixels import Pixels
from fogline_models.reading import Reading

_MOST_THREADS = 4
_NICENESS = 10


class UploadGrader:
    def __init__(self, grader: Grader) -> None:
        self.grader = grader
        self._waiting: deque[tuple[bytes, Future[Reading]]] = deque()
        threads = min(usable_cores(), _MOST_THREADS)
        self._threads = ThreadPoolExecutor(threads, "grade", initializer=os.nice, initargs=(_NICENESS,))
        self._spare = ThreadPoolExecutor(1, "spare", initializer=os.nice, initargs=(_NICENESS,))
        self._unanswered = 0

    async def grade(self, data: bytes) -> Reading:
        answer: Future[Reading] = Future()
        self._unanswered += 1
        try:
            self._waiting.append((data, answer))
            self._threads.submit(self._grade_waiting)
            return await asyncio.wrap_future(answer)
        finally:
            self._unanswered -= 1

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        self._spare.shutdown()

    def _grade_waiting(self) -> None:
        batch: dict[Future[Reading], Pixels] = {}
        while len(batch) < self.grader.max_batch and (job := self._next()):
            data, answer = job
            try:
                batch[answer] = self.grader.prepare(Frame.from_bytes(data))
            except Exception as error:  # noqa: BLE001  It is raised again in the request that sent this picture.
                answer.set_exception(error)
        # A lone upload would leave a core idle, so its networks run side by side.
        spare = self._spare if self._unanswered == 1 and usable_cores() > 1 else None
        try:
            readings = self.grader.grade(list(batch.values()), spare=spare)
            for answer, reading in zip(batch, readings, strict=True):
                answer.set_result(reading)
        except Exception as error:  # noqa: BLE001  Likewise, or those requests would wait for ever.
            for answer in batch:
                answer.set_exception(error)

    def _next(self) -> tuple[bytes, Future[Reading]] | None:
        try:
            while not (job := self._waiting.popleft())[1].set_running_or_notify_cancel():
                continue
        except IndexError:
            return None
        return job
