"""Rendered cameras, with the networks' part made up."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fogline.alerts.policy import AlertPolicy
from fogline.alerts.reports import Sample, Unchanged
from fogline.alerts.status import Status, expiry, fold
from fogline.views.evidence import weigh
from fogline.views.recognition import MAX_VIEWS, Views
from fogline.views.tracker import CameraTracker
from fogline_models.inference.signature import ViewSignature
from tests.support.reports import at
from tests.support.tracking import CLEAR, FUSION, believed, picture

HOUR_S = 3600


def doubtful(median_m):
    return believed(median_m, doubt=0.6)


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
            report = self.tracker.see(sample, networks, FUSION)
            self.status = fold(self.status, report, AlertPolicy(), time).status
            self.saved = report.attachments.views or self.saved
        return report

    @property
    def references(self):
        return [each for view in Views.load(self.saved).views for each in view.references]

    def weather(self, visibility_m, times=1, every_s=600, preset=1):
        return self.see(picture(visibility_m, preset), believed(visibility_m), times, every_s)


@pytest.fixture
def camera():
    camera = Camera()
    assert camera.weather(CLEAR, 3).insight.reference == "ready"
    return camera


def test_the_clear_view_tips_a_doubtful_estimate_either_way(camera):
    assert camera.see(picture(CLEAR), doubtful(470)).reading.visibility_m > 500
    assert camera.see(picture(200), doubtful(540)).reading.visibility_m < 500


def median_m(distribution):
    return FUSION.quantiles_m(distribution)[1]


def test_a_road_as_crisp_as_ever_under_low_cloud_counts_against_fog(camera):
    clouded = picture(CLEAR).copy()
    clouded[:30] = 190
    assert camera.see(clouded, doubtful(450)).reading.visibility_m > 500


@given(seen_m=st.sampled_from([30, 150, 400, 900, CLEAR]), read_m=st.floats(30, 3000), night=st.booleans())
def test_the_clear_view_cannot_overturn_sure_networks_and_never_talks_fog_down_at_night(
    seen_m, read_m, night
):
    now, clear = (replace(ViewSignature.of(picture(each)), night=night) for each in (seen_m, CLEAR))
    before = believed(read_m).distribution
    after = weigh(before, FUSION.centres_m, now, clear)
    assert after.sum() == pytest.approx(1)
    assert 0.5 < median_m(after) / median_m(before) <= (1.1 if night else 2)


def test_a_camera_that_is_misread_in_clear_air_learns_its_view_and_is_then_read_farther():
    camera = Camera()
    first = camera.see(picture(CLEAR), doubtful(650), 6)
    last = camera.see(picture(CLEAR), doubtful(650), 36)
    assert (first.insight.view, last.insight.view) == ("learning", "known")
    assert last.reading.visibility_m > 1.25 * first.reading.visibility_m


def test_long_haze_is_not_learnt_by_a_view_that_has_been_seen_clear(camera):
    (learnt,) = camera.references
    camera.weather(700, 144)
    assert np.allclose(camera.references[0].look.contrast, learnt.look.contrast, atol=1e-2)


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
    assert camera.see(moved(picture(CLEAR)), believed(CLEAR)).insight.reference == "learning"
    away = camera.see(moved(picture(CLEAR)), believed(CLEAR), 2).insight
    assert (away.reference, away.slot) == ("ready", 1)
    assert camera.weather(300).insight.slot == home.slot == 0


def test_night_has_a_view_of_its_own(camera):
    night = picture(CLEAR) // 8
    assert ViewSignature.of(night).night
    assert camera.see(night, believed(CLEAR), 3).insight.slot == 1
    assert {view.look.night for view in camera.references} == {False, True}


def test_panning_about_does_not_push_out_a_preset(camera):
    for seed in range(3 * MAX_VIEWS):
        camera.see(np.random.default_rng(seed).integers(0, 255, (128, 128, 3), np.uint8), believed(CLEAR))
    assert camera.weather(CLEAR).insight.reference == "ready"


def test_a_lens_that_dims_over_a_week_is_reported_until_it_is_cleaned(camera):
    days = [camera.see(veiled(picture(CLEAR), day / 10), believed(CLEAR), 72) for day in range(8)]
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
    camera.see(picture(CLEAR), believed(CLEAR), 3, every_s=10, late_s=90)
    last = camera.see(picture(60), believed(60), every_s=10, late_s=90)
    now = at(camera.now_s + 96)
    report = camera.tracker.standing(Unchanged("k1", now, last.captured_at, expiry(now, 10)))
    assert report.graded.reading.visibility_m == 2000


@pytest.mark.parametrize("every_s", [40, 600])
def test_a_frame_too_far_from_the_others_to_be_outvoted_gives_its_own_figure(camera, every_s):
    for metres in (CLEAR, 60, CLEAR):
        reading = camera.weather(metres, every_s=every_s).reading
        assert reading.visibility_m == reading.frame_visibility_m


def test_a_clear_foreground_does_not_talk_the_networks_out_of_a_bank_ahead(camera):
    bank = picture(CLEAR).copy()
    bank[:76] = picture(60)[:76]
    assert camera.see(bank, doubtful(450)).reading.visibility_m < 500
