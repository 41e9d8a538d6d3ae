"""Reports waiting for Redis. While it is down they pile up here, to a limit."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from itertools import count, islice

from fogline.alerts.reports import NOTHING, Attachments, Graded, Report
from fogline.runtime.counters import Counters


class Outbox:
    """When full, it drops the oldest report that shows no fog. Fog goes only when nothing else is left."""

    def __init__(self, limit: int, is_fog: Callable[[int], bool], counters: Counters) -> None:
        self._limit, self._is_fog, self._counters = limit, is_fog, counters
        self._numbers = count()
        # Unlike a dict, quick to take from the front.
        self._reports: OrderedDict[int, Report] = OrderedDict()
        self._expendable: OrderedDict[int, None] = OrderedDict()
        self._attachments: dict[str, Attachments] = {}
        self._changed = threading.Condition()

    def __len__(self) -> int:
        return len(self._reports)

    def add(self, report: Report) -> None:
        visibility_m, attachments = None, NOTHING
        if isinstance(report, Graded):
            visibility_m, attachments = report.reading.visibility_m, report.attachments
            report = replace(report, attachments=NOTHING)
        with self._changed:
            self._reports[number := next(self._numbers)] = report
            if visibility_m is None or not self._is_fog(visibility_m):
                self._expendable[number] = None
            if attachments != NOTHING:
                self._attachments[report.camera] = self._attachments.get(report.camera, NOTHING).followed_by(
                    attachments
                )
            if len(self._reports) > self._limit:
                self._drop([next(iter(self._expendable or self._reports))])
            self._changed.notify()

    def oldest(self, most: int, timeout_s: float) -> tuple[dict[int, Report], dict[str, Attachments]]:
        """They stay in the outbox until they are `published`."""
        with self._changed:
            self._changed.wait_for(lambda: self._reports, timeout_s)
            reports = dict(islice(self._reports.items(), most))
            cameras = {report.camera for report in reports.values()} & self._attachments.keys()
            return reports, {camera: self._attachments[camera] for camera in cameras}

    def published(self, numbers: Iterable[int], attachments: dict[str, Attachments]) -> None:
        with self._changed:
            self._remove(numbers)
            for camera, each in attachments.items():
                if self._attachments.get(camera) is each:
                    del self._attachments[camera]

    def keep_only(self, cameras: Collection[str]) -> None:
        with self._changed:
            self._drop([number for number, report in self._reports.items() if report.camera not in cameras])
            self._attachments = {
                camera: each for camera, each in self._attachments.items() if camera in cameras
            }

    def _drop(self, numbers: list[int]) -> None:
        self._counters.add("reports_dropped", len(numbers))
        self._remove(numbers)

    def _remove(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            self._reports.pop(number, None)
            self._expendable.pop(number, None)
