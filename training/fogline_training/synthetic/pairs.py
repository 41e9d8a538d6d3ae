"""One camera in clear air and in other weather. Its lens stays the same, while light and traffic change."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fogline_models.media.pixels import Floats, Pixels, resized
from fogline_training.synthetic import sensor
from fogline_training.synthetic.fields import (
    Rng,
    blurred,
    chance,
    colour,
    fractal_noise,
    log_uniform,
    mix,
    smooth_noise,
    smoothstep,
)
from fogline_training.synthetic.fog import random_fog, with_clouded_hill
from fogline_training.synthetic.lens import through_lens
from fogline_training.synthetic.overlays import with_overlays
from fogline_training.synthetic.scene import Light, Scene
from fogline_training.synthetic.shots import CLEAR_M, framed


def fixed_camera(scene: Scene, rng: Rng, side: int) -> Callable[[float], Pixels]:
    """Takes a picture at the visibility that it is given."""
    scene = framed(scene, rng, side)
    lens, electronics, text, hill = rng.integers(2**32, size=4)
    is_day = scene.light == Light.DAY
    if is_day and chance(rng, 0.3):
        scene = with_clouded_hill(scene, np.random.default_rng(hill))

    def take(visibility_m: float) -> Pixels:
        now = replace(scene, radiance=_with_traffic(_relit(scene, rng), rng))
        if is_day and chance(rng, 0.25):
            now = _under_low_cloud(now, rng)
        light = now.radiance if visibility_m == CLEAR_M else random_fog(now, visibility_m, rng)
        if chance(rng, 0.15):  # Rain or sun on the glass.
            light = through_lens(light, rng)
        light = through_lens(light, np.random.default_rng(lens))
        pixels = sensor.developed(light, scene.light, np.random.default_rng(electronics))
        exposed = np.asarray((pixels * log_uniform(rng, 0.75, 1.15)).clip(0, 255), np.uint8)
        return resized(with_overlays(exposed, np.random.default_rng(text)), side, side)

    return take


def _relit(scene: Scene, rng: Rng) -> Floats:
    """Sun and a wet road deepen contrast, overcast flattens it, and shadows move."""
    radiance = np.maximum(scene.radiance, 1e-4)
    around = blurred(radiance, 0.06)
    shadows = fractal_noise(rng, radiance.shape[:2], 5, 0.6) * rng.uniform(0, 0.25) * scene.solid
    relit: Floats = (
        around * (radiance / around) ** np.float32(log_uniform(rng, 0.7, 1.3)) * np.exp(shadows)[..., None]
    )
    return relit


def _with_traffic(radiance: Floats, rng: Rng) -> Floats:
    side = len(radiance)
    for _ in range(rng.integers(0, 5)):
        size = round(side * log_uniform(rng, 0.03, 0.18))
        top, left = rng.integers([int(side * 0.35), 0], side - size)
        radiance[top : top + size, left : left + size] *= colour(rng, tint=0.3, shade=0.7)
    return radiance


def _under_low_cloud(scene: Scene, rng: Rng) -> Scene:
    """Cloud hides what is far and high, above a road that is clear."""
    shape = scene.depth_m.shape
    height = np.linspace(rng.uniform(0.3, 0.6), -0.5, shape[0], dtype=np.float32)[:, None]
    hidden = smoothstep(height * 6 + smooth_noise(rng, shape, 4) * 0.4) * smoothstep(
        scene.depth_m / log_uniform(rng, 200, 600) - 0.5
    )
    cloud = np.full(3, np.quantile(scene.radiance[::4, ::4], 0.9), np.float32)
    return replace(scene, radiance=mix(scene.radiance, cloud, hidden))
