"""Rendered cameras through the real networks, and made-up estimates where their part must be fixed."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fogline.alerts.policy import AlertPolicy
from fogline.alerts.reports import Sample, Unchanged
from fogline.alerts.status import Status, expiry, fold
from fogline.views.evidence import weighed
from fogline.views.recognition import MAX_VIEWS, Views
from fogline.views.tracker import CameraTracker
from fogline_models.inference.grader import Grader
from fogline_models.inference.signature import Loss, ViewSignature
from fogline_models.media.pixels import resized
from fogline_training.synthetic.road_view import RoadView
from tests.support.reports import at

CLEAR, HOUR_S = 20_000, 3600
grader = cache(Grader)


@cache
def picture(visibility_m, preset=1):
    return resized(RoadView(preset, 320, 180).render(0, visibility_m), 128, 128)


@cache
def estimate(visibility_m):
    return grader().assess([picture(visibility_m)], [None])[0]


def doubtful(median_m):
    bins = np.exp(-(np.log(grader().fusion.centres_m / median_m) ** 2) / (2 * 0.6**2))
    return replace(estimate(CLEAR), distribution=bins / bins.sum())


def veiled(pixels, share):
    return (pixels * (1 - share) + 150 * share).astype(np.uint8)


class Camera:
    def __init__(self, saved=None):
        self.tracker, self.status, self.now_s, self.saved = CameraTracker(saved), Status(), 0, saved

    def see(self, pixels, networks, times=1, every_s=600, late_s=0):
        for _ in range(times):
            self.now_s += every_s
            time = at(self.now_s)
            sample = Sample(
                "k1", time, expiry(at(self.now_s + late_s), every_s), pixels, "keyframes", jpeg=b"jpeg"
            )
            report = self.tracker.see(sample, networks, grader().fusion)
            self.status = fold(self.status, report, AlertPolicy(), time).status
            self.saved = report.attachments.views or self.saved
        return report

    @property
    def references(self):
        return [each for view in Views.load(self.saved).views for each in view.references]

    def weather(self, visibility_m, times=1, every_s=600, preset=1):
        return self.see(picture(visibility_m, preset), estimate(visibility_m), times, every_s)


@pytest.fixture
def camera():
    camera = Camera()
    assert camera.weather(CLEAR, 3).insight.reference == "ready"
    return camera


def test_the_clear_view_tips_a_doubtful_estimate_either_way(camera):
    assert camera.see(picture(CLEAR), doubtful(470)).reading.visibility_m > 500
    assert camera.see(picture(200), doubtful(540)).reading.visibility_m < 500


def test_contrast_lost_near_and_far_alike_is_no_sign_of_fog(camera):
    alone_m = Camera().see(picture(CLEAR), doubtful(540)).reading.visibility_m
    assert camera.see(veiled(picture(CLEAR), 0.7), doubtful(540)).reading.visibility_m >= alone_m


@given(near=st.floats(-3, 5), far=st.floats(-3, 5), night=st.booleans(), median_m=st.floats(30, 3000))
def test_no_loss_moves_an_estimate_far_and_none_moves_it_up_at_night(near, far, night, median_m):
    fusion, before = grader().fusion, doubtful(median_m).distribution
    after = weighed(before, fusion.centres_m, Loss(near, far), night)
    change = fusion.quantiles_m(after)[1] / fusion.quantiles_m(before)[1]
    assert after.sum() == pytest.approx(1)
    assert 0.6 < change <= (1 if night else 1.6)


def test_a_camera_added_in_days_of_fog_learns_nothing_until_it_lifts():
    camera = Camera()
    last = camera.weather(150, times=3 * 144)
    assert (last.insight.reference, camera.references, camera.status.watch.alert.kind) == (
        "learning",
        [],
        "raised",
    )
    assert camera.weather(CLEAR, 3).insight.reference == "ready"


def test_days_of_fog_change_neither_the_clear_view_nor_the_reading(camera):
    (learnt,), first = camera.references, camera.weather(300)
    last = camera.weather(300, times=3 * 144)
    camera.weather(CLEAR)
    assert (last.reading.visibility_m, last.insight.lens_dirty) == (first.reading.visibility_m, False)
    assert np.allclose(camera.references[0].look.contrast, learnt.look.contrast, atol=1e-4)


@pytest.mark.parametrize(
    "moved", [lambda pixels: np.roll(pixels, 30, 0), lambda pixels: pixels[24:-24, 24:-24]]
)
def test_a_pan_or_zoom_starts_again_and_the_old_preset_is_recalled(camera, moved):
    home = camera.weather(CLEAR).insight
    assert camera.see(moved(picture(CLEAR)), estimate(CLEAR)).insight.reference == "learning"
    away = camera.see(moved(picture(CLEAR)), estimate(CLEAR), 2).insight
    assert (away.reference, away.slot) == ("ready", 1)
    assert camera.weather(300).insight.slot == home.slot == 0


def test_night_has_a_view_of_its_own(camera):
    night = picture(CLEAR) // 8
    assert ViewSignature.of(night).night
    assert camera.see(night, estimate(CLEAR), 3).insight.slot == 1
    assert {view.look.night for view in camera.references} == {False, True}


def test_panning_about_does_not_push_out_a_preset(camera):
    for seed in range(3 * MAX_VIEWS):
        camera.see(np.random.default_rng(seed).integers(0, 255, (128, 128, 3), np.uint8), estimate(CLEAR))
    assert camera.weather(CLEAR).insight.reference == "ready"


def test_a_lens_that_dims_over_a_week_is_reported_until_it_is_cleaned(camera):
    days = [camera.see(veiled(picture(CLEAR), day / 10), estimate(CLEAR), 72) for day in range(8)]
    dirty = [each.insight.lens_dirty for each in days]
    assert dirty == sorted(dirty)
    assert (dirty[2], dirty[-1]) == (False, True)
    assert not camera.weather(CLEAR, 2 * 6).insight.lens_dirty


def test_a_lorry_in_one_frame_changes_only_the_frames_own_figure(camera):
    camera.weather(CLEAR, 3, every_s=10)
    reading = camera.weather(60, every_s=10).reading
    assert (reading.visibility_m, reading.grade, camera.status.suspects_fog) == (2000, 6, True)
    assert reading.frame_visibility_m < 200
    camera.weather(CLEAR, every_s=2)
    assert (camera.status.watch.alert, camera.status.suspects_fog) == (None, False)


def test_fog_is_raised_by_the_hurried_frames_that_follow_the_first(camera):
    camera.weather(CLEAR, 3, every_s=10)
    camera.weather(60, every_s=10)
    camera.weather(60, 2, every_s=1.98)
    assert camera.status.watch.alert.severity_number >= 2


def test_lorries_do_not_keep_an_alert_from_clearing(camera):
    camera.weather(60, 3, every_s=10)
    for _ in range(3):
        camera.weather(CLEAR, 3, every_s=10)
        camera.weather(60, every_s=10)
    assert camera.status.watch.alert is None


def test_a_foggy_snapshot_that_stays_outlasts_the_clear_ones_before_it(camera):
    camera.weather(CLEAR, 3, every_s=10)
    last = camera.weather(60, every_s=10)
    for wait_s, is_raised in [(10, False), (70, True)]:
        now = at(camera.now_s + wait_s)
        report = camera.tracker.standing(Unchanged("k1", now, last.captured_at, expiry(now, 10)))
        camera.status = fold(camera.status, report, AlertPolicy(), now).status
        assert (camera.status.watch.alert is not None) == (camera.status.reading.grade < 4) == is_raised


@pytest.mark.parametrize("every_s", [30, 600, 1800])
def test_the_trend_follows_the_fog(every_s):
    camera = Camera()
    trends = [camera.weather(each, 2, every_s).insight.trend for each in (CLEAR, CLEAR)]
    trends.append(camera.weather(60, 1 + (every_s <= 30), every_s).insight.trend)
    camera.weather(60, HOUR_S // every_s, every_s)
    trends.append(camera.weather(CLEAR, 1 + (every_s <= 30), every_s).insight.trend)
    assert trends == ["steady", "steady", "thickening", "lifting"]


def test_fog_that_is_lifting_says_so_though_it_is_still_worse_than_before(camera):
    camera.weather(CLEAR, 10, every_s=10)
    camera.weather(60, 3, every_s=10)
    assert camera.weather(300, 2, every_s=10).insight.trend == "lifting"


def test_a_picture_that_arrives_late_is_still_outvoted(camera):
    camera.see(picture(CLEAR), estimate(CLEAR), 3, every_s=10, late_s=90)
    last = camera.see(picture(60), estimate(60), every_s=10, late_s=90)
    now = at(camera.now_s + 96)
    report = camera.tracker.standing(Unchanged("k1", now, last.captured_at, expiry(now, 10)))
    assert report.graded.reading.visibility_m == 2000


@pytest.mark.parametrize("every_s", [40, 600])
def test_a_frame_too_far_from_the_others_to_be_outvoted_gives_its_own_figure(camera, every_s):
    for metres in (CLEAR, 60, CLEAR):
        reading = camera.weather(metres, every_s=every_s).reading
        assert reading.visibility_m == reading.frame_visibility_m


def test_a_clear_foreground_does_not_talk_the_networks_out_of_a_bank_ahead():
    fusion, before = grader().fusion, doubtful(450).distribution
    assert fusion.quantiles_m(weighed(before, fusion.centres_m, Loss(0, 2.4), night=False))[1] < 500
