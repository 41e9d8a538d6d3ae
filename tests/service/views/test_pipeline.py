import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fogline.alerts.reports import Sample
from fogline.cameras.camera import CameraOptions
from fogline.views import pipeline
from fogline.views.tracker import CameraTracker
from fogline_models.frame import Frame
from fogline_models.grader import Grader
from tests.support import clips
from tests.support.reports import at


@pytest.fixture(scope="module")
def grader():
    return Grader(device="cpu")


def read(grader, frame, **options):
    camera = CameraOptions(**options)
    sample = Sample(
        "k1", at(0), at(1), pipeline.prepare(frame, camera, grader.input_size), "test", camera.roi
    )
    return pipeline.grade(grader, [sample])[0].reading


def test_readings_agree_across_decoders(grader, fog_clip):
    with av.open(fog_clip) as container:
        from_pyav = Frame.from_video(next(container.decode(video=0)))
    from_opencv = Frame.from_bgr(cv2.VideoCapture(str(fog_clip)).read()[1])
    from_jpeg = Frame.from_bytes(from_opencv.jpeg(480))
    figures = [read(grader, frame).visibility_m for frame in (from_pyav, from_opencv, from_jpeg)]
    assert max(figures) < 1.2 * min(figures) < 500


def test_only_the_region_of_interest_is_graded_and_the_region_is_given_in_the_whole_picture(grader):
    frame = Frame.from_rgb(np.hstack([clips.road(clips.CLEAR_M), clips.road(clips.FOG_M)]))
    left, right = read(grader, frame, roi=(0, 0, 0.5, 1)), read(grader, frame, roi=(0.5, 0, 1, 1))
    assert right.visibility_m < 500 < left.visibility_m
    assert left.region[2] <= 0.5 <= right.region[0]


def test_what_is_under_a_mask_makes_no_difference():
    marked = clips.road(clips.FOG_M).copy()
    marked[5:20, 10:200] = 0
    camera = CameraOptions(masks=[(0, 0, 0.5, 0.1)])
    plain, masked = (
        pipeline.prepare(Frame.from_rgb(each), camera, 128) for each in (clips.road(clips.FOG_M), marked)
    )
    assert np.abs(plain.astype(int) - masked).max() <= 2


boxes = st.tuples(st.integers(0, 97), st.integers(0, 97), st.integers(2, 100), st.integers(2, 100)).map(
    lambda box: (box[0] / 100, box[1] / 100, min(1, (box[0] + box[2]) / 100), min(1, (box[1] + box[3]) / 100))
)


@given(boxes, boxes)
def test_any_region_and_mask_give_a_picture_of_the_graders_size(roi, mask):
    frame = Frame.from_rgb(np.zeros((40, 50, 3), np.uint8))
    assert pipeline.prepare(frame, CameraOptions(roi=roi, masks=[mask]), 128).shape == (128, 128, 3)


def test_the_flat_grey_of_a_lost_reference_is_unusable(grader):
    assert read(grader, Frame.from_rgb(np.full((272, 480, 3), 128, np.uint8))).status == "unusable"


def watched(grader, story):
    """One camera's readings and full estimates, for pairs of seconds and true metres."""
    memory, readings, wholly_at = CameraTracker(), [], []
    for number, (seconds, metres) in enumerate(story):
        pixels = grader.prepare(Frame.from_rgb(clips.noisy(clips.road(metres), number)))
        sample = Sample("k1", at(seconds), at(seconds + 30), pixels, "test")
        reading = pipeline.grade(grader, [sample], {"k1": memory})[0].reading
        readings.append((reading.frame_visibility_m, grader.grade([pixels])[0].visibility_m))
        recent = memory.recent_estimate(at(seconds + 0.1))
        if recent is not None and all(recent is not each for _, each in wholly_at):
            wholly_at.append((seconds, recent))
    return readings, [seconds for seconds, _ in wholly_at]


def test_steady_fog_is_seen_by_both_networks_every_few_seconds_and_a_change_at_once(grader):
    story = [(seconds, 300 if seconds < 12 else 60) for seconds in range(0, 16, 2)]
    readings, wholly_at = watched(grader, story)
    assert wholly_at == [0, 8, 12]
    assert all(quick_m == pytest.approx(full_m, rel=0.1) for quick_m, full_m in readings)


def test_fog_that_creeps_in_is_read_as_both_networks_would_read_it(grader):
    readings, wholly_at = watched(grader, [(2 * step, round(900 * 0.93**step)) for step in range(36)])
    assert len(wholly_at) < 30
    assert all(quick_m == pytest.approx(full_m, rel=0.15) for quick_m, full_m in readings)


@pytest.mark.parametrize("matrix", range(1, 15))
def test_video_is_scaled_whatever_its_colour_tag(matrix):
    frame = av.VideoFrame.from_ndarray(clips.road(300)).reformat(format="yuv420p")
    frame.colorspace = matrix
    assert Frame.from_video(frame).rgb(64, 64).mean() == pytest.approx(clips.road(300).mean(), abs=4)
