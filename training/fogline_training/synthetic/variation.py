"""Cheap changes to a finished picture that leave its visibility as it was, so that it can be used again."""

import numpy as np

from fogline_models.media.pixels import Floats, Pixels
from fogline_training.synthetic.fields import (
    Rng,
    blurred,
    chance,
    colour,
    coordinates,
    log_uniform,
    luminance,
    mix,
    smooth_noise,
    smoothstep,
    spot,
    to_linear,
    to_pixels,
    weighted,
)
from fogline_training.synthetic.lens import through_lens
from fogline_training.synthetic.overlays import with_overlays
from fogline_training.synthetic.sensor import encoded, transmitted, with_noise

_NEAR_THINGS_BY_EDGE = {"bottom": 55.0, "left": 19.0, "right": 19.0, "top": 7.0}
_MOST_LAMP_LIGHT = 0.08  # With more than this, what is clipped is sky or snow.
_NIGHT_LEVEL = 0.3


def vary_exposure(picture: Floats, rng: Rng) -> Floats:
    """`picture` runs from 0 to 1, gamma-encoded, as in the next three."""
    gain = rng.uniform(0.5, 1.25) if chance(rng, 0.2) else 1.0
    return (picture * colour(rng, (gain,) * 3, tint=0.015)) ** np.float32(log_uniform(rng, 0.87, 1.15))


def add_near_things(picture: Floats, clear_picture: Floats, rng: Rng) -> Floats:
    """Leaves, a rail or a housing by the lens stay crisp in any fog, and say nothing of the air beyond."""
    xs, ys = coordinates(picture.shape)
    from_edge = {"bottom": 1 - ys, "left": xs, "right": 1 - xs, "top": ys}[
        weighted(rng, _NEAR_THINGS_BY_EDGE)
    ]
    inside = rng.uniform(0, 0.25) - from_edge
    for cells, most in ((3, 0.1), (9, 0.05), (32, 0.035)):
        inside = inside + smooth_noise(rng, picture.shape, cells) * rng.uniform(0, most)
    level = float(picture.mean() / (clear_picture.mean() + 0.004)) * rng.uniform(0.1, 0.9)
    return mix(picture, clear_picture * level, smoothstep(inside * 20 + 0.5))


def add_glow(picture: Floats, rng: Rng) -> Floats:
    """A dirty dome spreads every clipped lamp, in clear air as in fog."""
    lamps = picture * smoothstep((picture.max(2, keepdims=True) - 0.88) / 0.12)
    if not 0 < lamps.mean() < _MOST_LAMP_LIGHT:
        return picture
    glow = blurred(lamps, 0.015) * rng.uniform(0, 2) + blurred(lamps, 0.05) * rng.uniform(0, 4)
    glowing: Floats = picture + (1 - picture) * (1 - np.exp(-glow))
    return glowing


def add_flare(picture: Floats, rng: Rng) -> Floats:
    """At night a lamp that faces a wet dome burns out a wide patch, whatever the air."""
    if picture.mean() > _NIGHT_LEVEL:
        return picture
    x, y, radius = rng.random(), rng.uniform(0, 0.6), log_uniform(rng, 0.03, 0.1)
    flare = spot(picture.shape, x, y, radius) * 6 + spot(picture.shape, x, y, 2.5 * radius) * rng.uniform(
        0.1, 1
    )
    flared: Floats = picture + (1 - picture) * (1 - np.exp(-flare))[..., None]
    return flared


def reframe(pixels: Pixels, rng: Rng) -> Pixels:
    """Keeps most of the picture and favours its top, where the distance is."""
    side = len(pixels)
    height, width = (side * np.minimum(rng.uniform(0.7, 1.05) * rng.uniform(0.9, 1.1, 2), 1)).astype(int)
    top, left = int(rng.random() ** 2 * (side - height)), int(rng.random() * (side - width))
    return pixels[top : top + height, left : left + width]


def as_another_camera(pixels: Pixels, rng: Rng) -> Pixels:
    """With a road camera's lens, captions and compression, lest a photograph's polish be a sign of fog."""
    picture = (
        encoded(through_lens(to_linear(pixels), rng), 0) if chance(rng, 0.5) else pixels / np.float32(255)
    )
    grey = luminance(picture)[..., None]
    monochrome = chance(rng, 0.25 if grey.mean() < _NIGHT_LEVEL else 0.05)
    picture = grey + (picture - grey) * (0.0 if monochrome else rng.uniform(0.5, 1.3))
    pixels = to_pixels(with_noise(picture, rng.uniform(0, 0.012), rng))
    return transmitted(with_overlays(pixels, rng) if chance(rng, 0.6) else pixels, rng)
