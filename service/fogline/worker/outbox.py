"""Reports waiting for Redis. While it is down they pile up here, to a limit."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from itertools import count, islice

from fogline.tally import Tally
from fogline.watch.keepsakes import NOTHING, Keepsakes
from fogline.watch.reports import Graded, Report


class Outbox:
    """When full, it drops the oldest report that shows no fog. Fog goes only when nothing else is left."""

    def __init__(self, limit: int, is_fog: Callable[[int], bool], tally: Tally) -> None:
        self._limit, self._is_fog, self._tally = limit, is_fog, tally
        self._numbers = count()
        # Unlike a dict, quick to take from the front.
        self._reports: OrderedDict[int, Report] = OrderedDict()
        self._expendable: OrderedDict[int, None] = OrderedDict()
        self._keepsakes: dict[str, Keepsakes] = {}
        self._changed = threading.Condition()

    def __len__(self) -> int:
        return len(self._reports)

    def add(self, report: Report) -> None:
        visibility_m, keepsakes = None, NOTHING
        if isinstance(report, Graded):
            visibility_m, keepsakes = report.reading.visibility_m, report.keepsakes
            report = replace(report, keepsakes=NOTHING)
        with self._changed:
            self._reports[number := next(self._numbers)] = report
            if visibility_m is None or not self._is_fog(visibility_m):
                self._expendable[number] = None
            if keepsakes != NOTHING:
                self._keepsakes[report.camera] = self._keepsakes.get(report.camera, NOTHING).followed_by(
                    keepsakes
                )
            if len(self._reports) > self._limit:
                self._drop([next(iter(self._expendable or self._reports))])
            self._changed.notify()

    def oldest(self, most: int, timeout_s: float) -> tuple[dict[int, Report], dict[str, Keepsakes]]:
        """They stay in the outbox until they are `published`."""
        with self._changed:
            self._changed.wait_for(lambda: self._reports, timeout_s)
            reports = dict(islice(self._reports.items(), most))
            cameras = {report.camera for report in reports.values()} & self._keepsakes.keys()
            return reports, {camera: self._keepsakes[camera] for camera in cameras}

    def published(self, numbers: Iterable[int], keepsakes: dict[str, Keepsakes]) -> None:
        with self._changed:
            self._remove(numbers)
            for camera, each in keepsakes.items():
                if self._keepsakes.get(camera) is each:
                    del self._keepsakes[camera]

    def keep_only(self, cameras: Collection[str]) -> None:
        with self._changed:
            self._drop([number for number, report in self._reports.items() if report.camera not in cameras])
            self._keepsakes = {camera: each for camera, each in self._keepsakes.items() if camera in cameras}

    def _drop(self, numbers: list[int]) -> None:
        self._tally.add("reports_dropped", len(numbers))
        self._remove(numbers)

    def _remove(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            self._reports.pop(number, None)
            self._expendable.pop(number, None)
