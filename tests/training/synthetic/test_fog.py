import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fogline_training.synthetic.canvas import Canvas, Mount
from fogline_training.synthetic.fog import even_fog
from fogline_training.synthetic.highway import random_scene
from fogline_training.synthetic.scene import SKY_M, Light, Scene
from fogline_training.synthetic.shots import random_shot, random_visibility_m


@settings(derandomize=True)
@given(st.floats(20, 2000))
def test_a_black_object_at_the_visibility_has_five_percent_contrast(visibility_m):
    scene = Scene(np.zeros((1, 1, 3), np.float32), np.full((1, 1), visibility_m, np.float32), Light.DAY)
    assert 1 - even_fog(scene, visibility_m, np.ones(3, np.float32)) == pytest.approx(0.05, rel=1e-3)


def test_ground_depth_is_exact():
    canvas = Canvas(Mount(0, 10, 0, math.radians(30), 0, 1.0), 0, 200, 100)
    assert canvas.ground_depth_m()[50, 100] == pytest.approx(20)
    pixels, distance_m = canvas.project([(3, 0, 25)])
    column, row = pixels[0].round().astype(int)
    assert canvas.ground_depth_m()[row, column] == pytest.approx(distance_m, rel=0.01)
    assert distance_m == pytest.approx(math.hypot(3, 10, 25))


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(0, 2**32))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_seed_gives_a_finite_scene_and_the_same_shot_twice(seed):
    scene = random_scene(np.random.default_rng(seed), 128, 96)
    assert np.isfinite(scene.radiance).all()
    assert 0 < scene.depth_m.min() <= scene.depth_m.max() <= SKY_M
    first, second = (
        random_shot(scene, rng, 64, random_visibility_m(rng), 0.4)
        for rng in map(np.random.default_rng, [seed, seed])
    )
    assert first.pixels.shape == (64, 64, 3)
    assert np.array_equal(first.pixels, second.pixels)
    assert np.isfinite([first.farthest, first.haze]).all()
