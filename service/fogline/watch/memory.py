"""What a worker remembers of one camera, and how that turns a frame's estimate into the camera's reading."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

import numpy as np

from fogline.watch.clear_view import ClearView
from fogline.watch.evidence import weighed
from fogline.watch.keepsakes import Keepsakes, StoredPicture
from fogline.watch.looks import Look
from fogline.watch.reference import Reference
from fogline.watch.reports import Graded, Insight, Sample, Trend, Unchanged
from fogline.watch.smoothing import Smoothing
from fogline_models.fusion import Estimate, Fusion
from fogline_models.reading import Reading, Region

_OPINIONS_STAND_S = 7.5  # So at the default interval, every network sees every ordinary frame.
_SAVE_EVERY_S = 600
_CLEAR_PICTURE_EVERY_S = 3600


class Memory:
    def __init__(self, views: Iterable[ClearView] = ()) -> None:
        self._reference = Reference(views)
        self._smoothing = Smoothing()
        self._last: Graded | None = None
        self._saved_at_s: float | None = None
        self._assessed: tuple[datetime, Estimate] | None = None

    def recent_estimate(self, now: datetime) -> Estimate | None:
        """The last that every network had a part in, unless it is too old to be built on."""
        if self._assessed and 0 < (now - self._assessed[0]).total_seconds() < _OPINIONS_STAND_S:
            return self._assessed[1]
        return None

    def see(self, sample: Sample, estimate: Estimate, fusion: Fusion) -> Graded:
        if estimate.opinions:
            self._assessed = None if estimate.fault else (sample.captured_at, estimate)
        if sample.roi and estimate.region:
            estimate = replace(estimate, region=_in_whole_picture(estimate.region, sample.roi))
        reading = fusion.reading(estimate)
        if estimate.fault:
            insight = replace(self._last.insight, trend=None) if self._last else Insight()
            keepsakes = Keepsakes(_picture(sample, reading))
        else:
            now_s = sample.captured_at.timestamp()
            frame, view, keepsakes = self._compared(sample, estimate, reading, fusion)
            self._smoothing.add(now_s, frame)
            reading = self._smoothing.steady()
            insight = self._insight(view, frame, self._smoothing.trend(now_s, reading))
        stamp = (sample.camera, sample.captured_at, sample.expires_at)
        self._last = Graded(*stamp, reading, sample.reader, insight, sample.digest)
        return replace(self._last, keepsakes=keepsakes)

    def standing(self, report: Unchanged) -> Unchanged:
        """With the reading that its picture now has: in time a picture outlasts those that outvoted it."""
        if (last := self._last) is None or last.captured_at != report.captured_at:
            return report
        if last.reading.status == "ok":
            # Expiry counts from a picture's arrival, which may be long after its capture.
            stood_s = (report.expires_at - last.expires_at).total_seconds()
            last = replace(last, reading=self._smoothing.steady(stood_s))
        return replace(report, graded=last)

    def _compared(
        self, sample: Sample, estimate: Estimate, frame: Reading, fusion: Fusion
    ) -> tuple[Reading, ClearView | None, Keepsakes]:
        look, now_s = Look.of(sample.pixels), sample.captured_at.timestamp()
        before = self._reference.recall(look)
        loss = look.loss(before.look) if before else None
        view = self._reference.learn(before, look, loss, frame, now_s)
        # A sensor's correction has taken the camera's contrast into account already.
        if before and before.is_ready and loss and not estimate.calibrated:
            distribution = weighed(estimate.distribution, fusion.centres_m, loss, look.night)
            frame = fusion.reading(replace(estimate, distribution=distribution))
        keepsakes = Keepsakes(_picture(sample, frame))
        if view and view is not before:
            view, keepsakes = self._kept(view, before, keepsakes, now_s)
        return frame, view, keepsakes

    def _kept(
        self, view: ClearView, before: ClearView | None, keepsakes: Keepsakes, now_s: float
    ) -> tuple[ClearView, Keepsakes]:
        is_news = view.is_ready and not (before and before.is_ready and before.lens_dirty == view.lens_dirty)
        was_learnt = view.learnt_at_s == now_s
        if keepsakes.picture and was_learnt and _is_over(view.pictured_at_s, now_s, _CLEAR_PICTURE_EVERY_S):
            view = self._reference.keep(replace(view, pictured_at_s=now_s))
            keepsakes = replace(keepsakes, clear_pictures={view.slot: keepsakes.picture})
        if is_news or (view.is_ready and _is_over(self._saved_at_s, now_s, _SAVE_EVERY_S)):
            self._saved_at_s = now_s
            keepsakes = replace(
                keepsakes, views=tuple(each for each in self._reference.views if each.is_ready)
            )
        return view, keepsakes

    def _insight(self, view: ClearView | None, frame: Reading, trend: Trend | None) -> Insight:
        views = self._reference.views
        if view is None and views and frame.level == "poor":
            view = views[0]  # Dense fog hides which preset this is, and the last is the best guess.
        by_day = next((each for each in views if each.is_ready and not each.look.night), None)
        return Insight(
            trend=trend,
            reference="ready" if view and view.is_ready else "learning",
            slot=view.slot if view and view.is_ready and view.pictured_at_s is not None else None,
            lens_dirty=by_day is not None and by_day.lens_dirty,
        )


def _is_over(since_s: float | None, now_s: float, period_s: float) -> bool:
    return since_s is None or abs(now_s - since_s) >= period_s


def _picture(sample: Sample, frame: Reading) -> StoredPicture | None:
    if sample.jpeg is None:
        return None
    stamp = {"camera": sample.camera, "time": sample.captured_at, "frame_visibility_m": frame.visibility_m}
    return StoredPicture(sample.jpeg, sample.captured_at, frame.model_copy(update=stamp))


def _in_whole_picture(region: Region, roi: Region) -> Region:
    corner, extent = np.array(roi[:2]), np.subtract(roi[2:], roi[:2])
    (left, top), (right, bottom) = (corner + np.reshape(region, (2, 2)) * extent).round(3).tolist()
    return left, top, right, bottom
