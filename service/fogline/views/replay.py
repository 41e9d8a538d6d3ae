"""An archive's pictures through the camera pipeline, as if each camera were a snapshot URL."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median
from typing import NamedTuple

from fogline.alerts.events import AlertEvent
from fogline.alerts.policy import AlertPolicy
from fogline.alerts.reports import Report, Sample, Trouble, Unchanged
from fogline.alerts.status import Status, expiry, fold, lapsed
from fogline.cameras.camera import CameraOptions
from fogline.views import pipeline
from fogline.views.smoothing import WINDOW_S
from fogline.views.tracker import CameraTracker
from fogline_models.errors import PictureError
from fogline_models.frame import Frame
from fogline_models.grader import Grader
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


type _Loaded = tuple[Archived, Sample | Trouble]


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
        times[picture.camera or _UNNAMED].append(picture.time)
    cameras = {
        name: _Camera(name, options.get(name, _PLAIN), own_times, policy, interval_s)
        for name, own_times in times.items()
    }
    trackers = {name: camera.tracker for name, camera in cameras.items()}

    def load(picture: Archived) -> Sample | Trouble:
        return cameras[picture.camera or _UNNAMED].load(picture, grader.input_size)

    with ThreadPoolExecutor(2) as pool:
        loaded = zip(pictures, pool.map(load, pictures, buffersize=4 * grader.max_batch), strict=True)
        for batch in _batches(loaded, grader.max_batch):
            samples = [each for _, each in batch if isinstance(each, Sample)]
            reports = iter(pipeline.grade(grader, samples, trackers))
            for picture, message in batch:
                camera = cameras[message.camera]
                if isinstance(message, Trouble):
                    camera.show(message, picture.time)
                    yield Replayed(None, f"{picture.path}: {message.detail}", camera.status.watch.alert)
                    continue
                reading = camera.show(next(reports), picture.time)
                names = {"source": str(picture.path), "camera": picture.camera}
                yield Replayed(reading and reading.model_copy(update=names), None, camera.status.watch.alert)


def _batches(loaded: Iterable[_Loaded], size: int) -> Iterator[list[_Loaded]]:
    """As in a worker, a batch has one picture of a camera at most."""
    batch: list[_Loaded] = []
    for picture, message in loaded:
        if len(batch) == size or any(each.camera == picture.camera for each, _ in batch):
            yield batch
            batch = []
        batch.append((picture, message))
    yield batch


class _Camera:
    def __init__(
        self,
        name: str,
        options: CameraOptions,
        times: Sequence[datetime],
        policy: AlertPolicy,
        interval_s: float,
    ) -> None:
        self._name, self._options = name, options
        gaps_s = [(later - earlier).total_seconds() for earlier, later in itertools.pairwise(times)]
        self._usual_gap_s = max(median(gaps_s or [0]), interval_s)
        self._gaps_s = iter([*gaps_s, self._usual_gap_s])
        self._policy = policy
        self.tracker, self.status = CameraTracker(), Status()

    def expiry(self, time: datetime) -> datetime:
        return expiry(time, self._usual_gap_s)

    def load(self, picture: Archived, size: int) -> Sample | Trouble:
        try:
            pixels = pipeline.prepare(Frame.from_file(picture.path), self._options, size)
        except PictureError as error:
            return Trouble(self._name, picture.time, "unusable", str(error))
        stamp = (self._name, picture.time, self.expiry(picture.time))
        return Sample(*stamp, pixels, "snapshot", self._options.roi, refresh_s=self._usual_gap_s)

    def show(self, report: Report, time: datetime) -> Reading | None:
        """Until the next picture, the service would go on asking, and hear that this one has not changed."""
        may_raise = self._options.alerts
        status, _, reading = fold(lapsed(self.status, time).status, report, self._policy, time, may_raise)
        stands_s = next(self._gaps_s)
        awaits_s = status.insight.awaits_until_s - time.timestamp()
        for wait_s in sorted([self._policy.raise_after_s, WINDOW_S + 1, awaits_s]):  # When that could matter.
            if status.suspects_fog and 0 <= wait_s < stands_s:
                now = time + timedelta(seconds=wait_s)
                unchanged = self.tracker.standing(Unchanged(report.camera, now, time, self.expiry(now)))
                status = fold(status, unchanged, self._policy, now, may_raise).status
        self.status = status
        return reading
