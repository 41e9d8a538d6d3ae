"""An archive's pictures through the camera pipeline, as if each camera were a snapshot URL."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median
from typing import NamedTuple

from fogline.alerts.events import AlertEvent
from fogline.alerts.policy import AlertPolicy
from fogline.alerts.reports import Report, Sample, Trouble, Unchanged
from fogline.alerts.status import Status, expiry, fold, lapsed
from fogline.cameras.camera import CameraOptions
from fogline.views.pipeline import prepare
from fogline.views.smoothing import WINDOW_S
from fogline.views.tracker import CameraTracker
from fogline_models.inference.files import grade_files
from fogline_models.inference.grader import Grader
from fogline_models.media.frames import Frame
from fogline_models.media.pixels import Pixels
from fogline_models.reading import Reading

_UNNAMED = "camera"
_PLAIN = CameraOptions()


class Archived(NamedTuple):
    """All that the pipeline is told about a picture."""

    path: Path
    camera: str | None
    time: datetime


class Replayed(NamedTuple):
    """A reading, or else the fault that prevented one, and the alert in force while that picture stood."""

    reading: Reading | None
    fault: str | None
    alert: AlertEvent | None


def replay_archive(
    pictures: Sequence[Archived],
    grader: Grader,
    options: Mapping[str, CameraOptions],
    policy: AlertPolicy,
    interval_s: float,
) -> Iterator[Replayed]:
    """One for each picture. They come in order of time, and no camera has two at one time."""
    times = defaultdict(list)
    for picture in pictures:
        times[picture.camera].append(picture.time)
    cameras = {name: _Camera(own_times, policy, interval_s) for name, own_times in times.items()}

    def prepared(frame: Frame, name: str | None) -> Pixels:
        return prepare(frame, options.get(name or "", _PLAIN), grader.input_size)

    paths, names = [each.path for each in pictures], [each.camera for each in pictures]
    outcomes = grade_files(paths, grader, cameras=names, prepare=prepared)
    for (_, name, time), outcome in zip(pictures, outcomes, strict=True):
        camera, roi = cameras[name], options.get(name or "", _PLAIN).roi
        if outcome.estimate is None or outcome.pixels is None:
            camera.show(Trouble(name or _UNNAMED, time, "unusable", outcome.fault or ""), time)
            yield Replayed(None, f"{outcome.source}: {outcome.fault}", camera.status.watch.alert)
            continue
        sample = Sample(name or _UNNAMED, time, camera.expiry(time), outcome.pixels, "snapshot", roi)
        reading = camera.show(camera.memory.see(sample, outcome.estimate, grader.fusion), time)
        reading = reading and reading.model_copy(update={"source": outcome.source, "camera": name})
        yield Replayed(reading, None, camera.status.watch.alert)


class _Camera:
    def __init__(self, times: Sequence[datetime], policy: AlertPolicy, interval_s: float) -> None:
        gaps_s = [(later - earlier).total_seconds() for earlier, later in itertools.pairwise(times)]
        self._usual_gap_s = max(median(gaps_s or [0]), interval_s)
        self._gaps_s = iter([*gaps_s, self._usual_gap_s])
        self._policy = policy
        self.memory, self.status = CameraTracker(), Status()

    def expiry(self, time: datetime) -> datetime:
        return expiry(time, self._usual_gap_s)

    def show(self, report: Report, time: datetime) -> Reading | None:
        """Until the next picture, the service would go on asking, and hear that this one has not changed."""
        status, _, reading = fold(lapsed(self.status, time).status, report, self._policy, time)
        stands_s = next(self._gaps_s)
        for wait_s in sorted([self._policy.raise_after_s, WINDOW_S + 1]):  # When that could change anything.
            if status.suspects_fog and wait_s < stands_s:
                now = time + timedelta(seconds=wait_s)
                unchanged = self.memory.standing(Unchanged(report.camera, now, time, self.expiry(now)))
                status = fold(status, unchanged, self._policy, now).status
        self.status = status
        return reading
