"""A camera that pans and zooms. The networks are made to say the most misleading thing."""

import numpy as np
import pytest

from fogline.alerts.condition import condition
from fogline.alerts.events import Acknowledgement
from fogline.alerts.policy import AlertPolicy
from fogline.alerts.reports import Sample
from fogline.alerts.status import Status, expiry, fold, suspicion_confirmed
from fogline.cameras.camera import Camera
from fogline.views.recognition import MAX_VIEWS
from fogline.views.tracker import CameraTracker
from fogline_models.media.pixels import resized
from tests.support.clips import noisy, with_clock
from tests.support.reports import at
from tests.support.tracking import CLEAR, FUSION, believed, picture, zoomed

POLICY, CAMERA = AlertPolicy(), Camera(id="k1", url="rtsp://camera.example")
TARMAC = np.full((128, 128, 3), 60, np.uint8)


class Watched:
    def __init__(self):
        self.tracker, self.status, self.now_s, self.saved, self.events = (
            CameraTracker(),
            Status(),
            0,
            None,
            [],
        )

    def see(self, pixels, read_m, times=3, every_s=10, **belief):
        for _ in range(times):
            self.now_s += every_s
            now = at(self.now_s)
            sample = Sample("k1", now, expiry(now, every_s), noisy(pixels, abs(self.now_s)), "keyframes")
            report = self.tracker.see(sample, believed(read_m, **belief), FUSION)
            self.status, event, _ = fold(self.status, report, POLICY, now)
            self.saved = report.attachments.views or self.saved
            self.events += filter(None, [event])
        return condition(CAMERA, self.status, now, POLICY)

    def weather(self, visibility_m, times=3, preset=1, every_s=10):
        return self.see(picture(visibility_m, preset), visibility_m, times, every_s)

    def restart(self):
        self.tracker = CameraTracker(self.saved)


@pytest.fixture(params=["running", "restarted"])
def camera(request):
    camera = Watched()
    if request.param == "restarted":
        see = camera.see
        camera.see = lambda *arguments, **options: (see(*arguments, **options), camera.restart())[0]
    return camera


@pytest.mark.parametrize("down", [zoomed(150), TARMAC], ids=["markings", "bare"])
@pytest.mark.parametrize("clear_before", [0, 3])
def test_looking_down_in_fog_holds_the_alert_until_the_road_is_seen_again(camera, down, clear_before):
    if clear_before:
        camera.weather(CLEAR)
    camera.weather(150, 5)
    seen = camera.see(down, CLEAR, 30, every_s=60)
    assert (seen.alert.below_m, seen.alert.confirmed, seen.alert.reason) == (200, False, "camera moved")
    assert seen.reading.visibility_m is None
    assert camera.weather(150).alert.confirmed
    assert camera.weather(CLEAR, 10).sight == "clear"
    assert (camera.events[-1].kind, camera.events[-1].confirmed) == ("cleared", True)


@pytest.mark.parametrize("down", [zoomed(CLEAR), TARMAC], ids=["markings", "bare"])
def test_looking_down_in_clear_air_raises_nothing_and_shows_a_suspicion(camera, down):
    camera.weather(CLEAR, 1)
    seen = camera.see(down, 93, 30, every_s=60)
    assert (camera.events, seen.view, seen.sight) == ([], "moved", "suspect")
    assert seen.suspected_m == pytest.approx(93, rel=0.1)


def test_zooming_into_the_fog_does_not_worsen_the_alert(camera):
    camera.weather(300)
    seen = camera.see(np.full((128, 128, 3), 170, np.uint8), 42, 30)
    assert (seen.view, seen.alert.below_m, seen.alert.confirmed) == ("moved", 500, False)


@pytest.mark.parametrize("fog_m", [15, 30, 60, 150, 400])
def test_fog_at_a_stroke_is_not_a_move(camera, fog_m):
    camera.weather(CLEAR)
    seen = camera.weather(fog_m, 3, every_s=2)
    assert (seen.view, seen.alert.confirmed) == ("known", True)


def test_fog_that_closes_to_a_whiteout_and_lifts_is_followed_all_the_way():
    camera = Watched()
    for metres in (300, 150, 80, 50, 30, 15, 15, 30, 50, 150, CLEAR):
        assert camera.weather(metres, 10).view != "moved"
    assert all(event.confirmed for event in camera.events)
    assert (min(event.below_m for event in camera.events), camera.events[-1].kind) == (50, "cleared")


def test_a_camera_left_on_a_new_view_learns_it_and_then_alerts_from_it(camera):
    assert camera.weather(CLEAR).view == "known"
    moved = camera.weather(CLEAR, preset=2)
    assert (moved.view, moved.sight) == ("moved", "blind")
    learnt = camera.weather(CLEAR, 6, preset=2)
    assert (learnt.view, learnt.sight) == ("known", "clear")
    assert camera.weather(150, preset=2).alert.confirmed


def test_fog_that_thickens_in_a_new_view_counts():
    camera = Watched()
    camera.weather(CLEAR)
    assert camera.weather(450, 10, preset=2).alert is None
    assert camera.weather(100, 6, preset=2).alert.confirmed


def test_each_preset_of_a_tour_is_smoothed_by_itself():
    camera = Watched()
    for preset in [1, 2, 3] * 5:
        camera.weather(CLEAR, 1, preset)
    figures = [
        camera.weather(metres, 1, preset).reading.visibility_m
        for preset, metres in [(1, CLEAR), (2, 600), (3, CLEAR)] * 2
    ]
    assert figures[3::2] == [2000, 2000]
    assert figures[4] < 1000


def captioned(pixels):
    large = resized(pixels, 256, 256)
    return resized(with_clock(with_clock(large, 0, (20, 34)), 0, (20, 234)), 128, 128)


@pytest.mark.parametrize(
    ("to", "read_m"), [(zoomed(150), CLEAR), (TARMAC, CLEAR), (np.full((128, 128, 3), 170, np.uint8), 42)]
)
def test_captions_that_stay_do_not_hide_a_move(camera, to, read_m):
    camera.see(captioned(picture(300)), 300)
    seen = camera.see(captioned(to), read_m, 12)
    assert (seen.view, seen.alert.below_m, seen.alert.confirmed) == ("moved", 500, False)


def test_captions_do_not_make_a_whiteout_a_move(camera):
    camera.see(captioned(picture(CLEAR)), CLEAR)
    assert camera.see(captioned(picture(15)), 15).alert.confirmed


def test_a_slow_zoom_is_a_move_too():
    camera, whole = Watched(), picture(150)
    camera.weather(150)
    for margin in range(1, 44):
        part = np.ascontiguousarray(whole[2 * margin :, margin:-margin])
        seen = camera.see(part, CLEAR if margin > 20 else 150, 1, every_s=4)
    assert (seen.view, seen.alert.confirmed) == ("moved", False)


def test_a_view_is_as_long_as_it_was_in_clear_air_whatever_one_frame_says():
    camera = Watched()
    camera.see(picture(CLEAR), CLEAR, sees_to_m=200)
    seen = camera.see(picture(CLEAR), CLEAR, 2, sees_to_m=900)
    assert (seen.sight, seen.visibility_m, seen.reading.grade) == ("short", None, None)


def infrared(pixels):
    return np.repeat(pixels[..., :1], 3, axis=2)


def stranger(number):
    return resized(np.random.default_rng(number).integers(60, 200, (24, 24, 3), np.uint8), 128, 128)


@pytest.mark.parametrize("other", ["learnt since", "short"])
def test_a_tour_clears_its_alert_though_it_never_stays_a_minute_on_the_view_that_can(camera, other):
    def tour(weather_m, rounds):
        for _ in range(rounds):
            camera.weather(weather_m, 3)
            if other == "short":
                seen = camera.see(zoomed(CLEAR), CLEAR, 3, sees_to_m=40)
            else:
                seen = camera.weather(weather_m, 3, preset=2)
        return seen

    if other == "short":
        tour(CLEAR, 3)
    assert tour(150, 3).alert
    assert tour(CLEAR, 1).alert  # Time on the other view does not count.
    assert tour(CLEAR, 3).alert is None
    assert (camera.events[-1].kind, camera.events[-1].confirmed) == ("cleared", True)


def test_clear_air_before_a_long_look_elsewhere_does_not_count_toward_clearing():
    camera = Watched()
    camera.weather(150)
    camera.weather(CLEAR, 6)
    camera.see(TARMAC, CLEAR, 40, every_s=60)
    assert camera.weather(CLEAR, 4).alert


@pytest.mark.parametrize(("night_m", "pictures"), [(CLEAR, 6), (1200, 14)])
def test_fog_counts_in_a_night_view_that_is_nothing_like_the_day_though_its_lamps_keep_their_contrast(
    camera, night_m, pictures
):
    lamps = infrared(stranger(1))
    camera.see(picture(CLEAR), CLEAR, every_s=300)
    camera.see(lamps, night_m, pictures, every_s=300)
    assert camera.see(lamps, 150, every_s=300).alert.confirmed


def test_fog_counts_on_a_shorter_preset_when_it_comes_with_a_dull_sky(camera):
    camera.weather(CLEAR)
    camera.see(picture(CLEAR, 2), CLEAR, 9, sees_to_m=800)
    assert camera.see((picture(100, 2) * 0.7).astype(np.uint8), 100).alert.confirmed


def test_a_new_tour_is_learnt_by_a_camera_that_is_full_of_old_zooms():
    camera = Watched()
    for number in range(MAX_VIEWS):
        camera.see(stranger(number), CLEAR, every_s=40)
    views = [camera.see(stranger(number), CLEAR, 1, every_s=40).view for number in [100, 101, 102] * 3]
    assert views[-3:] == ["known"] * 3


def test_a_clock_put_back_neither_disowns_the_view_that_raised_an_alert_nor_vouches_for_a_later_one(camera):
    camera.weather(CLEAR)
    camera.weather(CLEAR, 9, preset=2)
    camera.now_s -= 3600
    assert camera.weather(150, preset=2).alert
    camera.now_s -= 3600
    held = camera.weather(CLEAR, 20, preset=3, every_s=60)
    assert (held.alert.confirmed, held.view) == (False, "moved")
    assert camera.weather(CLEAR, 10, preset=2).sight == "clear"


def test_a_clock_put_back_holds_up_neither_raising_nor_clearing():
    camera = Watched()
    camera.weather(150, 1)
    camera.now_s -= 3600
    assert camera.weather(150).alert
    camera.weather(CLEAR, 4)
    camera.now_s -= 3600
    assert camera.weather(CLEAR, 8).alert is None


def test_the_view_whose_fog_an_operator_confirmed_can_show_it_to_have_gone(camera):
    camera.weather(CLEAR)
    camera.weather(150, preset=2)
    camera.status = suspicion_confirmed(camera.status, Acknowledgement(time=at(camera.now_s)), POLICY).status
    assert camera.weather(150, preset=2).alert
    assert camera.weather(CLEAR, 12, preset=2).sight == "clear"


def test_a_close_up_does_not_make_the_next_zoom_into_the_fog_a_bank(camera):
    camera.weather(CLEAR)
    camera.see(zoomed(CLEAR), CLEAR, 9, sees_to_m=40)
    camera.weather(300, 4)
    camera.see(zoomed(CLEAR), CLEAR, sees_to_m=40)
    assert camera.see(np.full((128, 128, 3), 170, np.uint8), 42, 6).alert.below_m == 500


def test_a_restart_remembers_that_the_camera_is_back_on_an_earlier_zoom_into_the_fog():
    camera, far = Watched(), np.full((128, 128, 3), 170, np.uint8)
    for pictures in (3, 40):
        camera.weather(300, pictures)
        camera.see(far, 42, 1)
    camera.weather(300, 40)
    camera.see(far, 42, 4)
    camera.restart()
    assert camera.see(far, 42).alert.below_m == 500


def test_a_whiteout_is_not_taken_for_an_earlier_zoom_that_showed_the_same_specks_on_the_lens():
    def specked(pixels):
        return (pixels + (stranger(1)[..., :1] - 130.0) / 25).clip(0, 255).astype(np.uint8)

    camera, white = Watched(), np.full((128, 128, 3), 170, np.uint8)
    camera.weather(300)
    assert camera.see(specked(white), 42).view == "moved"
    for metres in (300, 150, 80):
        camera.weather(metres)
    alert = camera.see(specked(white), 30).alert
    assert (alert.below_m, alert.confirmed) == (50, True)
