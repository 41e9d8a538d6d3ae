"""One labelled picture from a clear scene: framing, weather, lens, sensor and overlays, all at random."""

import math
from dataclasses import dataclass, replace

import numpy as np

from fogline_models.inference.fusion import SEEN_PER_METRE_OF_VIEW
from fogline_models.media.pixels import Floats, Pixels, resized
from fogline_models.reading import Fault
from fogline_training.synthetic import lighting, sensor
from fogline_training.synthetic.faults import SPOILERS
from fogline_training.synthetic.fields import (
    Rng,
    blurred,
    chance,
    coordinates,
    log_uniform,
    luminance,
    one_of,
    smooth_noise,
    weighted,
)
from fogline_training.synthetic.fog import random_fog, transmission, with_clouded_hill
from fogline_training.synthetic.lens import through_lens
from fogline_training.synthetic.overlays import with_overlays
from fogline_training.synthetic.scene import Light, Scene

CLEAR_M = math.inf
MAP_SIDE = 20
_LEAST_DETAIL = 3 / 255
_OVERSAMPLING = 1.4  # Cameras have more pixels than the networks, so flaws are made finer than their input.
_WEATHER_M = {
    (20, 50): 6,
    (50, 100): 8,
    (100, 200): 12,
    (200, 500): 25,
    (500, 1000): 7,
    (1000, 2000): 7,
    (2000, 30_000): 19,
    None: 20,
}
_FAULTS: dict[Fault, float] = {"blank": 2, "placeholder": 4, "corrupt": 3, "covered": 1.5}


@dataclass(frozen=True)
class Shot:
    pixels: Pixels
    visibility_m: float
    view_m: float  # NaN for a photograph, whose next two maps mean nothing.
    farthest: Floats  # High on the farthest things that still show.
    haze: Floats  # The share of each point's light that fog has replaced.
    fault: Fault | None = None
    span_m: tuple[float, float] | None = None  # Where only a range is known, and is to be learnt as one.

    def mirrored(self) -> Shot:
        farthest, haze = (each[:, ::-1].copy() for each in (self.farthest, self.haze))
        return replace(self, pixels=self.pixels[:, ::-1].copy(), farthest=farthest, haze=haze)


def random_visibility_m(rng: Rng) -> float:
    span = weighted(rng, _WEATHER_M)
    return log_uniform(rng, *span) if span else CLEAR_M


def zoom_window(picture: Floats, rng: Rng) -> tuple[int, int, int, int] | None:
    """Left, top, width and height of a zoom of 1.7 to 5 times, mostly onto the road below the camera.

    It is the barest of a few, since bare road is what passes for fog. But one with no detail at all looks
    like a whiteout, and must not teach that one is clear. `picture` runs from 0 to 1.
    """
    height, width = picture.shape[:2]
    details = {}
    for _ in range(rng.integers(1, 5)):
        share = log_uniform(rng, 0.2, 0.6)
        left, top = int(rng.random() * width * (1 - share)), int(rng.random() ** 0.4 * height * (1 - share))
        part = picture[top : top + int(height * share), left : left + int(width * share)]
        grey = luminance(resized(part, 48, 48))
        if (detail := np.quantile(abs(grey - blurred(grey, 0.03)), 0.95)) > _LEAST_DETAIL:
            details[left, top, part.shape[1], part.shape[0]] = float(detail)
    return min(details, key=details.__getitem__, default=None)


def framed(scene: Scene, rng: Rng, side: int) -> Scene:
    """A random part of the scene, favouring its top, where the distance is."""
    height, width = scene.depth_m.shape
    share = rng.uniform(0.6, 1) if chance(rng, 0.7) else 1.0
    crop_width, crop_height = (
        round(each * min(1, share * log_uniform(rng, 0.85, 1.18))) for each in (width, height)
    )
    left, top = rng.random() * (width - crop_width), rng.random() ** 2 * (height - crop_height)
    part = scene.cropped(int(left), int(top), crop_width, crop_height).resized(side, side)
    return part.mirrored() if chance(rng, 0.5) else part


def relit(scene: Scene, rng: Rng, light: Light) -> Scene:
    """A daytime scene at another hour, since few stills show twilight, unlit roads or infrared."""
    if light == Light.TWILIGHT:
        return replace(scene, radiance=scene.radiance * lighting.twilight_colour(rng), light=light)
    lit = lighting.infrared_beam(scene.depth_m, rng) * (
        1.0 if light == Light.INFRARED else log_uniform(rng, 0.03, 0.4)
    )
    radiance = np.minimum(scene.radiance, 1) * (lit + log_uniform(rng, 0.001, 0.02))[..., None]
    for _ in range(rng.integers(0, 14)):  # Far lamps.
        row, column = (int(rng.integers(each - 1)) for each in scene.depth_m.shape)
        if scene.solid[row, column] and scene.depth_m[row, column] > 60:
            radiance[row : row + 2, column] = lighting.lamp_colour(rng) * log_uniform(rng, 1, 40)
    return replace(scene, radiance=radiance, light=light)


def _whited_out(scene: Scene, visibility_m: float, rng: Rng) -> Scene:
    """From high up with a long lens, dense fog hides everything but perhaps a mast, which is no lane line."""
    if scene.light == Light.DAY and chance(rng, 0.25):
        scene = relit(scene, rng, Light.TWILIGHT)
    depth_m = np.where(scene.solid, scene.depth_m + visibility_m * rng.uniform(0.6, 2), scene.depth_m)
    if not chance(rng, 0.65):
        return replace(scene, depth_m=depth_m)
    xs, ys = coordinates(depth_m.shape)
    across, below_top = abs(xs - rng.uniform(0.1, 0.9)), ys - rng.uniform(-0.1, 0.5)
    half_width = log_uniform(rng, 0.004, 0.02) * (0.5 + below_top)
    fittings = smooth_noise(rng, depth_m.shape, 25) > rng.uniform(0.5, 2)
    mast = (below_top > 0) & (across < half_width * (1 + 2 * fittings))
    is_dark = scene.light in (Light.NIGHT, Light.INFRARED)
    paint = scene.radiance.mean((0, 1)) * (log_uniform(rng, 1, 20) if is_dark else log_uniform(rng, 0.2, 2))
    depth_m[mast] = visibility_m * rng.uniform(0.15, 0.8)
    return replace(scene, radiance=np.where(mast[..., None], paint, scene.radiance), depth_m=depth_m)


def photographed(scene: Scene, visibility_m: float, rng: Rng) -> Pixels:
    light = scene.radiance if visibility_m == CLEAR_M else random_fog(scene, visibility_m, rng)
    return with_overlays(sensor.developed(through_lens(light, rng), scene.light, rng), rng)


def perhaps_spoiled(pixels: Pixels, rng: Rng, fault_share: float) -> tuple[Pixels, Fault | None]:
    fault = weighted(rng, _FAULTS) if chance(rng, fault_share) else None
    return SPOILERS[fault](pixels, rng) if fault else pixels, fault


def random_shot(scene: Scene, rng: Rng, size: int, visibility_m: float, fault_share: float = 0.0) -> Shot:
    zoom = None
    if chance(rng, 0.04 if visibility_m < 1000 else 0.18):
        zoom = zoom_window(sensor.encoded(scene.radiance.astype(np.float32)), rng)
    if zoom and (part := scene.cropped(*zoom)).solid.mean() > 0.5:
        scene = part
        # Fog that so short a view cannot show would teach that a bare road is fog.
        if visibility_m > SEEN_PER_METRE_OF_VIEW * scene.view_m:
            visibility_m = CLEAR_M
    scene = framed(scene, rng, round(size * _OVERSAMPLING))
    if scene.light == Light.DAY and chance(rng, 0.4):
        scene = with_clouded_hill(scene, rng)
    # Unlit nights are mostly clear ones, so that darkness alone never reads as fog.
    if scene.light == Light.DAY and chance(rng, 0.1 if visibility_m < 1000 else 0.2):
        scene = relit(scene, rng, one_of(rng, [Light.TWILIGHT, Light.INFRARED, Light.NIGHT]))
    if visibility_m < 130 and chance(rng, 0.35):
        scene = _whited_out(scene, visibility_m, rng)
    pixels, fault = perhaps_spoiled(photographed(scene, visibility_m, rng), rng, fault_share)
    view_m = scene.view_m
    farthest = np.exp(-2 * np.log(scene.depth_m / min(view_m, visibility_m * 0.6)) ** 2) * scene.solid
    haze = 1 - transmission(scene.depth_m, visibility_m)
    pixels = resized(sensor.transmitted(pixels, rng), size, size)
    farthest, haze = (resized(each, MAP_SIDE, MAP_SIDE) for each in (farthest, haze))
    return Shot(pixels, visibility_m, view_m, farthest, haze, fault)
