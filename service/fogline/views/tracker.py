"""Turns a frame's estimate into the camera's reading, by what a worker remembers of that camera."""

from dataclasses import replace
from datetime import datetime

from fogline.alerts.reports import Attachments, Graded, Insight, Sample, StoredPicture, Unchanged, withhold
from fogline.views.recognition import Views
from fogline.views.view import View
from fogline_models.inference.fusion import Estimate, Fusion
from fogline_models.inference.signature import ViewSignature
from fogline_models.media.regions import in_whole_picture
from fogline_models.reading import Reading

_OPINIONS_STAND_S = 7.5  # So at the default interval, every network sees every ordinary frame.
_SAVE_EVERY_S, _SAVE_MOVES_EVERY_S = 600, 30
_CLEAR_PICTURE_EVERY_S = 3600
_SOON_S = 120  # A second picture that is due within this is worth waiting for.


class CameraTracker:
    def __init__(self, saved: bytes | None = None) -> None:
        self._views = Views.load(saved)
        self._last: tuple[Graded, View | None] | None = None
        self._assessed: tuple[datetime, Estimate] | None = None
        self._saved_at_s: float | None = None
        self._saved_facts: object = None
        self._saved_moved_to: View | None = None

    def recent_estimate(self, now: datetime) -> Estimate | None:
        """The last that every network had a part in, unless it is too old to be built on."""
        if self._assessed and 0 < (now - self._assessed[0]).total_seconds() < _OPINIONS_STAND_S:
            return self._assessed[1]
        return None

    def see(self, sample: Sample, estimate: Estimate, fusion: Fusion) -> Graded:
        if estimate.opinions:
            self._assessed = None if estimate.fault else (sample.captured_at, estimate)
        if sample.roi and estimate.region:
            estimate = replace(estimate, region=in_whole_picture(estimate.region, sample.roi))
        if estimate.fault:
            reading, view = fusion.reading(estimate), None
            insight = replace(self._last[0].insight, trend=None) if self._last else Insight()
            attachments = Attachments(_stored(sample, reading))
        else:
            reading, view, insight, attachments = self._judge(sample, estimate, fusion)
        stamp = (sample.camera, sample.captured_at, sample.expires_at)
        report = Graded(*stamp, reading, sample.reader, insight)
        self._last = report, view
        return replace(report, attachments=attachments)

    def standing(self, report: Unchanged) -> Unchanged:
        """With the reading that its picture now has: in time a picture outlasts those that outvoted it."""
        if self._last is None or self._last[0].captured_at != report.captured_at:
            return report
        last, view = self._last
        if view and last.reading.status == "ok":
            # Expiry counts from a picture's arrival, which may be long after its capture.
            stood_s = (report.expires_at - last.expires_at).total_seconds()
            last = replace(last, reading=view.smoothing.steady(stood_s))
        return replace(report, graded=last)

    def _judge(
        self, sample: Sample, estimate: Estimate, fusion: Fusion
    ) -> tuple[Reading, View, Insight, Attachments]:
        picture, now_s = ViewSignature.of(sample.pixels), sample.captured_at.timestamp()
        by_networks = fusion.reading(estimate)
        view, is_judged = self._views.recognise(picture, by_networks, now_s)
        frame = fusion.reading(view.correct(estimate, picture, fusion.centres_m))
        view.learn(picture, estimate, by_networks, self._views.free_slot(), now_s)
        if is_judged:
            view.smoothing.add(now_s, frame)
            reading = view.smoothing.steady()
        else:
            reading = frame = withhold(frame)
        stored = _stored(sample, frame)
        clear_pictures = _clear_pictures(view, picture, stored, now_s)
        reference = view.reference(picture)
        is_ready = reference is not None and reference.is_ready
        insight = Insight(
            trend=view.smoothing.trend(now_s, reading) if is_judged else None,
            reference="ready" if is_ready else "learning",
            slot=reference.slot if reference and is_ready and reference.pictured_at_s is not None else None,
            lens_dirty=any(each.lens_dirty for each in view.references),
            view=view.state(picture) if is_judged else "moved",
            view_id=view.id,
            judged_views=tuple(each.id for each in self._views.views if each.is_judged),
            awaits_until_s=self._awaits_until_s(sample),
        )
        return reading, view, insight, Attachments(stored, None, clear_pictures, self._to_save(view, now_s))

    def _awaits_until_s(self, sample: Sample) -> float:
        """Only a snapshot can stand alone. One of its changes may be missed."""
        if sample.reader != "snapshot":
            return 0
        gap_s = (sample.captured_at - self._last[0].captured_at).total_seconds() if self._last else None
        refresh_s = sample.refresh_s or gap_s
        return (
            sample.captured_at.timestamp() + 2 * refresh_s + 10 if refresh_s and refresh_s <= _SOON_S else 0
        )

    def _to_save(self, shown: View, now_s: float) -> bytes:
        """At once when a view begins to count, since an alert may rest on it. Otherwise now and then."""
        facts = [
            (view.id, sorted((each.is_ready, each.lens_dirty) for each in view.references))
            for view in self._views.views
            if view.is_judged
        ]
        moved_to = None if shown.is_judged else shown
        every_s = _SAVE_EVERY_S if moved_to is self._saved_moved_to else _SAVE_MOVES_EVERY_S
        if facts == self._saved_facts and not _is_over(self._saved_at_s, now_s, every_s):
            return b""
        self._saved_at_s, self._saved_facts, self._saved_moved_to = now_s, facts, moved_to
        return self._views.save()


def _clear_pictures(
    view: View, picture: ViewSignature, stored: StoredPicture | None, now_s: float
) -> dict[int, StoredPicture]:
    reference = view.reference(picture)
    if not (stored and reference and reference.learnt_at_s == now_s):
        return {}
    if not _is_over(reference.pictured_at_s, now_s, _CLEAR_PICTURE_EVERY_S):
        return {}
    view.keep(replace(reference, pictured_at_s=now_s))
    return {reference.slot: stored}


def _is_over(since_s: float | None, now_s: float, period_s: float) -> bool:
    return since_s is None or abs(now_s - since_s) >= period_s


def _stored(sample: Sample, frame: Reading) -> StoredPicture | None:
    if sample.jpeg is None:
        return None
    frame_m = frame.visibility_m or frame.frame_visibility_m
    stamp = {"camera": sample.camera, "time": sample.captured_at, "frame_visibility_m": frame_m}
    return StoredPicture(sample.jpeg, sample.captured_at, frame.model_copy(update=stamp))
