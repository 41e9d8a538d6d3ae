import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fogline import pipeline
from fogline.camera import CameraOptions
from fogline_models.frame import Frame
from fogline_models.grader import Grader
from tests.support import clips
from tests.support.reports import at


@pytest.fixture(scope="module")
def grader():
    return Grader(device="cpu")


def read(grader, frame, **options):
    camera = CameraOptions(**options)
    sample = pipeline.Sample(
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
