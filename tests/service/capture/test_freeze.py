from functools import cache

import av
import pytest

from fogline.cameras.camera import CameraOptions
from fogline.capture.freeze import FreezeDetector
from fogline.capture.freshness import Freshness
from fogline.capture.scene import Scene
from fogline_models.frame import Frame
from tests.support import clips
from tests.support.reports import at

WHITEOUT_M = 15
EDITS = [{}, {"masks": [(0, 0, 0.4, 0.08)]}, {"roi": (0.1, 0.2, 0.9, 1), "masks": [(0.4, 0.4, 0.6, 0.6)]}]


@pytest.fixture(scope="module")
def keyframes(tmp_path_factory):
    @cache
    def encode(visibility_m, is_live, codec="libx264"):
        """One for each second, under a running clock."""
        road = clips.road(visibility_m)
        pictures = (clips.with_clock(clips.noisy(road, n * is_live), n // 3) for n in range(84))
        path = clips.write_clip(tmp_path_factory.mktemp("clip") / "a.mov", pictures, codec, "keyint=3", fps=3)
        with av.open(path) as container:
            return [Frame.from_video(frame) for frame in container.decode()][
                12::3
            ]  # Once its quality settles.

    return encode


class Watcher:
    def __init__(self, record=None, **options):
        self.freshness = Freshness.from_record(record)
        self.detector = FreezeDetector(Scene(CameraOptions(**options)), self.freshness, 64)

    def new_ones(self, frames, from_s=0, **kind):
        return [self.detector.is_new(frame, at(from_s + n), **kind) for n, frame in enumerate(frames)]


@pytest.mark.parametrize("options", EDITS)
@pytest.mark.parametrize("codec", ["libx264", "mjpeg"])
@pytest.mark.parametrize("visibility_m", [clips.CLEAR_M, clips.FOG_M, WHITEOUT_M])
def test_under_a_clock_a_frozen_picture_is_never_new_and_a_still_scene_is(
    keyframes, visibility_m, codec, options
):
    frozen, live, is_video = Watcher(**options), Watcher(**options), codec != "mjpeg"
    assert not any(frozen.new_ones(keyframes(visibility_m, False, codec), is_video=is_video))
    assert frozen.detector.is_frozen(at(24))
    assert all(live.new_ones(keyframes(visibility_m, True, codec), is_video=is_video)[2:])
    assert not live.detector.is_frozen(at(24))


@pytest.mark.parametrize("options", EDITS)
def test_a_frozen_stream_is_frozen_from_its_first_picture_after_a_restart_or_an_edit(keyframes, options):
    frames, before = keyframes(clips.CLEAR_M, False), Watcher()
    before.new_ones(frames)
    after = Watcher(before.freshness.to_record(), **options)
    assert after.new_ones(frames[:1], 25) == [False]
    assert after.detector.is_frozen(at(25))
    assert not any(after.new_ones(frames, 26) + after.new_ones(frames, 50, is_keyframe=False))
    assert after.new_ones(keyframes(clips.FOG_M, True)[:1], 80) == [True]


def test_a_scene_that_moved_during_a_short_absence_is_new_but_not_after_a_long_one(keyframes):
    before, frozen_fog = Watcher(), keyframes(clips.FOG_M, False)
    before.new_ones(keyframes(clips.CLEAR_M, True)[:5])
    assert Watcher(before.freshness.to_record()).new_ones(frozen_fog[:1], 15) == [True]
    assert not any(Watcher(before.freshness.to_record()).new_ones(frozen_fog, 600))
    before.detector.disconnected()
    assert not any(before.new_ones(frozen_fog, 600))


def test_a_frozen_stream_that_comes_back_to_life_on_a_quiet_road_is_new_again(keyframes):
    watcher = Watcher()
    watcher.new_ones(keyframes(clips.CLEAR_M, False))
    assert watcher.new_ones(2 * keyframes(clips.CLEAR_M, True), 24)[-1]


def test_frames_that_an_encoder_copies_between_rare_keyframes_are_not_a_freeze(keyframes):
    watcher, new = Watcher(), []
    for number, frame in enumerate(keyframes(clips.CLEAR_M, True)[:5]):
        new += watcher.new_ones([frame], 60 * number)
        new += watcher.new_ones([frame] * 3, 60 * number + 20, is_keyframe=False)
    assert all(new[8:])
    assert all(new[1:4])
