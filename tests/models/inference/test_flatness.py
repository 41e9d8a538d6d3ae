import numpy as np
import pytest

from fogline_models.inference.shortcuts import plain_fault


def lettered(paper):
    picture = np.full((128, 128, 3), paper, np.uint8)
    picture[60:68, 20:108:2] = 127
    return picture


def test_one_exact_colour_behind_some_lettering_is_a_card():
    assert plain_fault(lettered(200)) == "placeholder"


@pytest.mark.parametrize("paper", [0, 255])
def test_a_clipped_sensor_is_not_taken_for_a_card(paper):
    assert plain_fault(lettered(paper)) is None


def test_a_whiteout_that_shades_by_four_levels_is_not_flat():
    assert plain_fault(lettered(np.linspace(180, 183.9, 128)[:, None, None])) is None
    assert plain_fault(np.full((128, 128, 3), np.linspace(180, 183.9, 128)[:, None, None], np.uint8)) is None
