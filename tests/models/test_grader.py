"""The shipped bundle on synthetic pictures. The figures on real ones come from the accuracy benchmark."""

from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from fogline_models import grade
from fogline_models.errors import PictureError
from fogline_models.frame import Frame
from fogline_models.grader import Grader
from fogline_training.synthetic.road_view import RoadView


@pytest.fixture(scope="module")
def grader():
    return Grader()


def read(grader, *pictures):
    return grader.grade([grader.prepare(Frame.from_rgb(each)) for each in pictures])


@pytest.mark.parametrize("seed", range(4))
def test_readings_follow_the_fog(grader, seed):
    view = RoadView(seed)
    dense, moderate, clear = read(grader, *(view.render(0, metres) for metres in (70, 300, 20_000)))
    assert [each.level for each in (dense, moderate, clear)] == ["poor", "moderate", "good"]
    assert 35 < dense.visibility_m < 140


def test_the_region_is_where_the_road_goes_out_of_sight(grader):
    [reading] = read(grader, RoadView(0).render(0, 400))
    left, top, right, bottom = reading.region
    assert top < 0.35 < bottom < 0.8
    assert 0 <= left < right <= 1


@pytest.mark.parametrize("ink", [(0, 0, 0), (128, 128, 128), (0, 135, 0), (255, 255, 255)])
@pytest.mark.parametrize("noise", [0, 2])
def test_a_flat_frame_is_unusable(grader, ink, noise):
    pixels = np.random.default_rng(0).normal(ink, noise, (360, 640, 3)).clip(0, 255).astype(np.uint8)
    [reading] = read(grader, pixels)
    assert (reading.status, reading.reason, reading.visibility_m) == ("unusable", "blank", None)


@pytest.mark.parametrize(("paper", "ink"), [(0, 255), (110, 255), (200, 0), (255, 0)])
def test_a_card_is_unusable(grader, paper, ink):
    card = np.full((360, 640, 3), paper, np.uint8)
    cv2.putText(card, "Camera unavailable", (140, 190), (ink,) * 3, cv2.FontFace("sans"), 40)
    assert read(grader, card)[0].status == "unusable"


def test_a_whiteout_is_dense_fog(grader):
    assert read(grader, RoadView(0).render(0, 15))[0].visibility_m < 100


def test_too_few_camera_names_are_an_error_and_drop_no_picture(grader):
    pixels = grader.prepare(Frame.from_rgb(RoadView(0).render(0, 300)))
    with pytest.raises(ValueError, match="shorter"):
        grader.grade([pixels, pixels], ["k1"])


def test_a_reading_does_not_depend_on_its_batch(grader):
    view = RoadView(2)
    pictures = [view.render(0, 60 * 1.5**step) for step in range(grader.max_batch + 1)]
    alone = [read(grader, each)[0].visibility_m for each in pictures]
    assert [each.visibility_m for each in read(grader, *pictures)] == pytest.approx(alone, rel=0.01)


@pytest.mark.parametrize("visibility_m", [80, 300])
def test_readings_agree_across_decoders(grader, visibility_m):
    rgb = RoadView(3, 1280, 720).render(0, visibility_m)
    frames = [
        Frame.from_rgb(rgb),
        Frame.from_bgr(rgb[..., ::-1].copy()),
        Frame.from_bytes(Frame.from_rgb(rgb).jpeg(1280)),
        Frame.from_video(av.VideoFrame.from_ndarray(rgb, "rgb24").reformat(format="yuv420p")),
    ]
    first, *others = (each.visibility_m for each in grader.grade([grader.prepare(frame) for frame in frames]))
    assert others == pytest.approx([first] * 3, rel=0.12)


def test_a_file_its_bytes_and_its_array_are_graded_in_one_call(tmp_path):
    pixels = RoadView(1).render(0, 120)
    cv2.imwrite(path := str(tmp_path / "fog.png"), pixels[..., ::-1])
    figures = [grade(each).visibility_m for each in (path, Path(path).read_bytes(), pixels)]
    assert figures == pytest.approx([figures[2]] * 3, rel=0.05)
    assert figures[2] < 500
    with pytest.raises(PictureError, match="not float64"):
        grade(pixels / 255)
