"""Grades uploads, in batches of whatever is waiting, at a lower priority than the cameras."""

import asyncio
import os
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

from fogline_models.devices import usable_cores
from fogline_models.frame import Frame
from fogline_models.grader import Grader
from fogline_models.pixels import Pixels
from fogline_models.reading import Reading

_MOST_THREADS = 4
_NICENESS = 10


class GradingDesk:
    def __init__(self, grader: Grader) -> None:
        self.grader = grader
        self._waiting: deque[tuple[bytes, Future[Reading]]] = deque()
        threads = min(usable_cores(), _MOST_THREADS)
        self._threads = ThreadPoolExecutor(threads, "grade", initializer=os.nice, initargs=(_NICENESS,))

    async def grade(self, data: bytes) -> Reading:
        answer: Future[Reading] = Future()
        self._waiting.append((data, answer))
        self._threads.submit(self._grade_waiting)
        return await asyncio.wrap_future(answer)

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    def _grade_waiting(self) -> None:
        batch: dict[Future[Reading], Pixels] = {}
        while len(batch) < self.grader.max_batch and (job := self._next()):
            data, answer = job
            try:
                batch[answer] = self.grader.prepare(Frame.from_bytes(data))
            except Exception as error:  # noqa: BLE001  It is raised again in the request that sent this picture.
                answer.set_exception(error)
        try:
            for answer, reading in zip(batch, self.grader.grade(list(batch.values())), strict=True):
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
