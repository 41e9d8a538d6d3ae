"""Fog in linear light, by Koschmieder's law."""

import math
from dataclasses import replace

import numpy as np

from fogline_models.media.pixels import Floats
from fogline_training.synthetic.fields import (
    Rng,
    blurred,
    chance,
    colour,
    coordinates,
    fractal_noise,
    log_uniform,
    luminance,
    mix,
    smooth_noise,
    smoothstep,
    spot,
)
from fogline_training.synthetic.lighting import twilight_colour
from fogline_training.synthetic.scene import LAMP_RADIANCE, Light, Scene

# Meteorological optical range is where 5% of the contrast is left.
OPTICAL_DEPTH_AT_VISIBILITY = -math.log(0.05)
_LEAST_SKY = 0.1


def transmission(depth_m: Floats, visibility_m: float) -> Floats:
    passed: Floats = np.exp(depth_m * np.float32(-OPTICAL_DEPTH_AT_VISIBILITY / visibility_m))
    return passed


def even_fog(scene: Scene, visibility_m: float, airlight: Floats) -> Floats:
    return mix(airlight, scene.radiance, transmission(scene.depth_m, visibility_m))


def random_fog(scene: Scene, visibility_m: float, rng: Rng) -> Floats:
    """The light that reaches the lens through even, patchy or shallow fog, with haloes around lamps."""
    path_m = _through_shallow_fog(scene, visibility_m, rng) if chance(rng, 0.2) else scene.depth_m
    if chance(rng, 0.4):
        patches = smooth_noise(rng, path_m.shape, rng.uniform(2, 7), 2)
        path_m = path_m * np.exp(patches * log_uniform(rng, 0.05, 0.55))
    passed = transmission(path_m, visibility_m)
    airlight = (
        _by_day(scene, rng)
        if scene.light in (Light.DAY, Light.TWILIGHT)
        else _by_night(scene, visibility_m, rng)
    )
    seen = mix(airlight, scene.radiance, passed)
    if scene.radiance.max() > LAMP_RADIANCE:
        # Droplets scatter forward, so a lamp's halo outlasts the lamp.
        scattered = (
            np.maximum(scene.radiance - LAMP_RADIANCE, 0) * (np.sqrt(passed) * (1 - passed))[..., None]
        )
        width = log_uniform(rng, 0.008, 0.02)
        seen += (blurred(scattered, width) + 2 * blurred(scattered, 3.5 * width)) * log_uniform(rng, 0.7, 5)
    return seen


def with_clouded_hill(scene: Scene, rng: Rng) -> Scene:
    """In place of the sky, a hill that shows in patches under low cloud. That is no fog on the road."""
    sky_share = smoothstep((scene.depth_m - 1000) / 3000)
    rows = np.nonzero(sky_share > 0.5)[0]
    if len(rows) < _LEAST_SKY * sky_share.size:
        return scene
    shape = sky_share.shape
    xs, ys = coordinates(shape)
    height = float(np.quantile(rows, 0.95)) / shape[0] - ys
    ragged = fractal_noise(rng, shape, rng.uniform(2, 5), rng.uniform(0.3, 0.6)) * rng.uniform(0.02, 0.14)
    base = rng.uniform(0.03, 0.3) + (xs - 0.5) * rng.normal(0, 0.3) + ragged
    shown = smoothstep((base - height) / log_uniform(rng, 0.1, 0.45)) * rng.uniform(0.6, 1)
    cloud = _by_day(scene, rng)
    texture = np.exp(fractal_noise(rng, shape, 10, 0.7) * rng.uniform(0, 0.25))[..., None]
    hill = cloud * colour(rng, (0.95, 1, 1.05)) * log_uniform(rng, 0.06, 0.35) * texture
    return replace(
        scene,
        radiance=mix(scene.radiance, mix(cloud, hill, shown), sky_share),
        depth_m=np.minimum(scene.depth_m, log_uniform(rng, 500, 1500)),
    )


def _through_shallow_fog(scene: Scene, visibility_m: float, rng: Rng) -> Floats:
    """Ground fog and spray hide the road, while a ray that climbs soon leaves them: treetops and sky show."""
    _, ys = coordinates(scene.depth_m.shape)
    farthest_row = np.where(scene.solid, np.minimum(scene.depth_m, 400), 0).mean(1)[::-1].argmax()
    climb = np.maximum(ys[-1 - farthest_row] - ys, 1e-4)
    path_m: Floats = np.minimum(scene.depth_m, visibility_m * log_uniform(rng, 0.02, 0.15) / climb)
    return path_m


def _by_day(scene: Scene, rng: Rng) -> Floats:
    """Fog is as bright as the sky: several times the road, and no darker than snow."""
    brightness = luminance(scene.radiance[::4, ::4])
    ground = brightness[scene.solid[::4, ::4]]
    middle, bright = np.quantile(ground if ground.size else brightness, [0.5, 0.85]).tolist()
    level = max(min(middle * log_uniform(rng, 2, 8), 1.3), bright * rng.uniform(1, 1.3))
    tint = twilight_colour(rng) if scene.light == Light.TWILIGHT else colour(rng, (0.98, 1, 1.04), 0.03)
    _, ys = coordinates(scene.depth_m.shape)
    billows = fractal_noise(
        rng, scene.depth_m.shape, rng.uniform(2, 5), rng.uniform(0.2, 0.6), log_uniform(rng, 1, 3)
    )
    # Droplets scatter forward, so fog is brighter looking up at the light than looking down at the road.
    slope = (0.4 - ys) * (rng.random() ** 1.5 * 1.8 - 0.1)
    airlight: Floats = tint * level * np.exp(billows * log_uniform(rng, 0.015, 0.3) + slope)[..., None]
    return airlight


def _by_night(scene: Scene, visibility_m: float, rng: Rng) -> Floats:
    """Fog has only the light of the scene's own lamps, and of the camera's."""
    light = np.minimum(scene.radiance, 8)
    spread = blurred(light, rng.uniform(0.08, 0.2))
    airlight: Floats = (spread + spread.mean((0, 1)) * rng.uniform(0.2, 1.5) + 0.002) * log_uniform(
        rng, 0.6, 2.5
    )
    if scene.light == Light.INFRARED:
        beam = 0.3 + spot(
            scene.depth_m.shape, rng.uniform(0.2, 0.8), rng.uniform(0.3, 0.8), rng.uniform(0.4, 1)
        )
        airlight += (beam * (log_uniform(rng, 3, 25) / visibility_m))[
            ..., None
        ]  # Backscatter grows with density.
    return airlight
