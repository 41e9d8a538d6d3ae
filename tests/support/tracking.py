"""Rendered views, and estimates made up so that a test does not depend on the networks' weights."""

from functools import cache

import numpy as np

from fogline_models.inference.bundle import Bundle
from fogline_models.inference.fusion import Estimate, Fusion
from fogline_models.media.pixels import Pixels, resized
from fogline_training.synthetic.road_view import RoadView

CLEAR = 20_000
FUSION = Fusion(Bundle.open().manifest)


@cache
def render(visibility_m: float, preset: int = 1) -> Pixels:
    return RoadView(preset, 320, 180).render(0, visibility_m)


@cache
def picture(visibility_m: float, preset: int = 1) -> Pixels:
    return resized(render(visibility_m, preset), 128, 128)


@cache
def zoomed(visibility_m: float, top: int = 120) -> Pixels:
    """Three times, on the near road unless `top` says otherwise."""
    return resized(render(visibility_m)[top : top + 60, 100:207], 128, 128)


def believed(median_m: float, doubt: float = 0.2, sees_to_m: int = 5000) -> Estimate:
    bins = np.exp(-(np.log(FUSION.centres_m / min(median_m, 4000)) ** 2) / (2 * doubt**2))
    return Estimate(bins / bins.sum(), None, sees_to_m, None)
