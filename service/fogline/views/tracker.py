"""What a worker remembers of one camera, and how that turns a frame's estimate into the camera's reading."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from itertools import count

import numpy as np

from fogline.alerts.reports import Attachments, Graded, Insight, Sample, StoredPicture, Trend, Unchanged
from fogline.views.evidence import weighed
from fogline.views.smoothing import Smoothing
from fogline.views.view import ClearView
from fogline_models.inference.fusion import Estimate, Fusion
from fogline_models.inference.signature import Loss, ViewSignature
from fogline_models.reading import CEILING_M, Reading, Region

MAX_VIEWS = 16
_SAME_VIEW = 0.35  # Pictures from different cameras are less alike than this.
_SURELY_ABOVE_M = 700
_LENS_SHOWS_FROM_M = 500


class Reference:
    def __init__(self, views: Iterable[ClearView] = ()) -> None:
        self.views = list(views)  # The one seen last comes first.

    def recall(self, look: ViewSignature) -> ClearView | None:
        """None after a pan or zoom to somewhere new, and in fog that hides everything."""
        view = next((view for view in self.views if look.likeness(view.look) >= _SAME_VIEW), None)
        return view and self.keep(view)

    def learn(
        self,
        view: ClearView | None,
        look: ViewSignature,
        loss: Loss | None,
        by_networks: Reading,
        now_s: float,
    ) -> ClearView | None:
        """Only the networks' own verdict admits a picture, so fog cannot become normal by lasting."""
        visibility_m, (low_m, _) = by_networks.visibility_m or 0, by_networks.interval_m or (0, 0)
        if view and view.is_ready and loss and visibility_m >= _LENS_SHOWS_FROM_M:
            view = view.watching_lens(loss, now_s)
        if visibility_m >= CEILING_M and low_m >= _SURELY_ABOVE_M:
            view = view.learning(look, loss, now_s) if view else ClearView(self._free_slot(), look, now_s)
        return view and self.keep(view)

    def keep(self, view: ClearView) -> ClearView:
        self.views = [view, *(other for other in self.views if other.slot != view.slot)]
        return view

    def _free_slot(self) -> int:
        if len(self.views) < MAX_VIEWS:
            return next(slot for slot in count() if all(view.slot != slot for view in self.views))
        # An operator who pans about leaves views of one frame each, which must not push out the presets.
        return min(reversed(self.views), key=lambda view: view.is_ready).slot


_OPINIONS_STAND_S = 7.5  # So at the default interval, every network sees every ordinary frame.
_SAVE_EVERY_S = 600
_CLEAR_PICTURE_EVERY_S = 3600


class CameraTracker:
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
            attachments = Attachments(_picture(sample, reading))
        else:
            now_s = sample.captured_at.timestamp()
            frame, view, attachments = self._compared(sample, estimate, reading, fusion)
            self._smoothing.add(now_s, frame)
            reading = self._smoothing.steady()
            insight = self._insight(view, frame, self._smoothing.trend(now_s, reading))
        stamp = (sample.camera, sample.captured_at, sample.expires_at)
        self._last = Graded(*stamp, reading, sample.reader, insight, sample.digest)
        return replace(self._last, attachments=attachments)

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
    ) -> tuple[Reading, ClearView | None, Attachments]:
        look, now_s = ViewSignature.of(sample.pixels), sample.captured_at.timestamp()
        before = self._reference.recall(look)
        loss = look.loss(before.look) if before else None
        view = self._reference.learn(before, look, loss, frame, now_s)
        # A sensor's correction has taken the camera's contrast into account already.
        if before and before.is_ready and loss and not estimate.calibrated:
            distribution = weighed(estimate.distribution, fusion.centres_m, loss, look.night)
            frame = fusion.reading(replace(estimate, distribution=distribution))
        attachments = Attachments(_picture(sample, frame))
        if view and view is not before:
            view, attachments = self._kept(view, before, attachments, now_s)
        return frame, view, attachments

    def _kept(
        self, view: ClearView, before: ClearView | None, attachments: Attachments, now_s: float
    ) -> tuple[ClearView, Attachments]:
        is_news = view.is_ready and not (before and before.is_ready and before.lens_dirty == view.lens_dirty)
        was_learnt = view.learnt_at_s == now_s
        if attachments.picture and was_learnt and _is_over(view.pictured_at_s, now_s, _CLEAR_PICTURE_EVERY_S):
            view = self._reference.keep(replace(view, pictured_at_s=now_s))
            attachments = replace(attachments, clear_pictures={view.slot: attachments.picture})
        if is_news or (view.is_ready and _is_over(self._saved_at_s, now_s, _SAVE_EVERY_S)):
            self._saved_at_s = now_s
            attachments = replace(
                attachments, views=tuple(each for each in self._reference.views if each.is_ready)
            )
        return view, attachments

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
