"""What a lens does to the light. None of it grows with distance, which is how it differs from fog."""

import cv2
import numpy as np

from fogline_models.media.pixels import Floats
from fogline_training.synthetic.fields import (
    Rng,
    blurred,
    chance,
    colour,
    log_uniform,
    mix,
    smooth_noise,
    smoothstep,
    spot,
)
from fogline_training.synthetic.scene import LAMP_RADIANCE


def through_lens(light: Floats, rng: Rng) -> Floats:
    effects = {
        _bloom: 0.9,
        _veil: 0.35,
        _dirt: 0.18,
        _drops: 0.08,
        _glare: 0.1,
        _defocus: 0.15,
        _vignette: 0.6,
    }
    for effect, probability in effects.items():
        if chance(rng, probability):
            light = effect(light, rng)
    return light


def _scattered(light: Floats, rng: Rng) -> Floats:
    """The colour of light that has lost its direction in the glass."""
    mean: Floats = np.minimum(light[::4, ::4], LAMP_RADIANCE).mean((0, 1))
    greyed: Floats = (mean + mean.mean()) / 2 * colour(rng, tint=0.04)
    return greyed


def _bloom(light: Floats, rng: Rng) -> Floats:
    if light.max() <= LAMP_RADIANCE:
        return light
    lamps, width = np.maximum(light - LAMP_RADIANCE, 0), log_uniform(rng, 0.004, 0.012)
    bloomed: Floats = light + (blurred(lamps, width) + blurred(lamps, 4 * width) * 0.6) * log_uniform(
        rng, 0.05, 0.5
    )
    return bloomed


def _veil(light: Floats, rng: Rng) -> Floats:
    share = log_uniform(rng, 0.08, 0.55) * np.exp(smooth_noise(rng, light.shape, 2.5) * rng.uniform(0, 0.35))
    haze = (
        blurred(np.minimum(light, 8), log_uniform(rng, 0.04, 0.25))
        if chance(rng, 0.5)
        else _scattered(light, rng)
    )
    return mix(light, haze * rng.uniform(1, 1.4), np.minimum(share, 0.8))


def _dirt(light: Floats, rng: Rng) -> Floats:
    smudges = smoothstep(smooth_noise(rng, light.shape, log_uniform(rng, 4, 30)) * 0.6 - rng.uniform(0, 0.6))
    return mix(light, _scattered(light, rng) * log_uniform(rng, 0.3, 1.6), smudges * rng.uniform(0.15, 0.7))


def _drops(light: Floats, rng: Rng) -> Floats:
    cells = log_uniform(rng, 5, 20)
    wet = smoothstep(smooth_noise(rng, light.shape, cells) * 2 - rng.uniform(0, 2.5))
    rows, columns = np.indices(light.shape[:2], np.float32)
    bent = [
        each + smooth_noise(rng, light.shape, cells) * (light.shape[1] / cells / 4)
        for each in (columns, rows)
    ]
    refracted = cv2.remap(
        blurred(light, 0.012), bent[0], bent[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT
    )
    return mix(light, np.asarray(refracted, np.float32), wet)


def _glare(light: Floats, rng: Rng) -> Floats:
    sun = spot(light.shape, rng.uniform(-0.1, 1.1), rng.uniform(-0.2, 0.3), rng.uniform(0.15, 0.5))
    return light + sun[..., None] * _scattered(light, rng) * colour(rng, (1.1, 1, 0.85)) * log_uniform(
        rng, 0.7, 4
    )


def _defocus(light: Floats, rng: Rng) -> Floats:
    return blurred(light, log_uniform(rng, 0.002, 0.009))


def _vignette(light: Floats, rng: Rng) -> Floats:
    centre = spot(light.shape, rng.normal(0.5, 0.08), rng.normal(0.5, 0.08), log_uniform(rng, 0.6, 2))
    return light * centre[..., None]
