"""Random numbers, colours and textures, and the few image operations every renderer needs."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np

from fogline_models.media.pixels import Floats, Pixels, resized

Rng = np.random.Generator
Shape = tuple[int, ...]

GAMMA = 2.2
_LINEAR = ((np.arange(256) / 255) ** GAMMA).astype(np.float32)
_LUMINANCE = np.array([0.25, 0.65, 0.1], np.float32)


def chance(rng: Rng, probability: float) -> bool:
    return bool(rng.random() < probability)


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def one_of[T](rng: Rng, options: Sequence[T]) -> T:
    return options[int(rng.integers(len(options)))]


def weighted[T](rng: Rng, weights: Mapping[T, float]) -> T:
    shares = np.array(list(weights.values()))
    return list(weights)[rng.choice(len(shares), p=shares / shares.sum())]


def colour(rng: Rng, rgb: Sequence[float] = (1, 1, 1), tint: float = 0.05, shade: float = 0.0) -> Floats:
    """A linear colour near `rgb`; the spreads are of the logarithm."""
    varied: Floats = np.array(rgb) * np.exp(rng.normal(0, tint, 3) + rng.normal(0, shade))
    return varied.astype(np.float32)


def smooth_noise(rng: Rng, shape: Shape, cells: float, stretch: float = 1.0) -> Floats:
    """Noise of about unit deviation, with `cells` blobs across, each `stretch` times as wide as tall."""
    across, down = max(2, round(cells)), max(2, round(cells * stretch * shape[0] / shape[1]))
    coarse = rng.standard_normal((down, across), np.float32)
    noise: Any = cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)
    return np.asarray(noise, np.float32)


def fractal_noise(
    rng: Rng, shape: Shape, cells: float, roughness: float = 0.6, stretch: float = 1.0
) -> Floats:
    """Octaves of smooth noise from `cells` across down to two pixels."""
    octaves = max(1, int(math.log(shape[1] / 2 / cells, 2.3)) + 1)
    weights = [roughness**octave for octave in range(octaves)]
    total = np.zeros(shape[:2], np.float32)
    for octave, weight in enumerate(weights):
        total += weight / math.hypot(*weights) * smooth_noise(rng, shape, cells * 2.3**octave, stretch)
    return total


def smoothstep(values: Floats) -> Floats:
    """0 up to 0, 1 from 1, and an S between."""
    ramp = np.clip(values, 0, 1)
    eased: Floats = ramp * ramp * (3 - 2 * ramp)
    return eased


def mix(first: Floats, second: Floats, share_of_second: Floats) -> Floats:
    """Blends colours by a one-channel map."""
    blended: Floats = first + (second - first) * share_of_second[..., None]
    return blended


def blurred(image: Floats, sigma_share: float) -> Floats:
    """Gaussian blur, with sigma as a share of the width. Wide blurs are done small."""
    height, width = image.shape[:2]
    shrink = max(1, int(sigma_share * width / 2))
    small = resized(image, max(2, width // shrink), max(2, height // shrink)) if shrink > 1 else image
    soft: Any = cv2.resize(cv2.GaussianBlur(small, (0, 0), sigma_share * width / shrink), (width, height))
    return np.asarray(soft, np.float32)


def coordinates(shape: Shape) -> tuple[Floats, Floats]:
    """A row of x and a column of y, each from 0 to 1."""
    return np.linspace(0, 1, shape[1], dtype=np.float32)[None], np.linspace(0, 1, shape[0], dtype=np.float32)[
        :, None
    ]


def spot(shape: Shape, x: float, y: float, radius: float) -> Floats:
    """A Gaussian of height 1; all in fractions of the picture."""
    xs, ys = coordinates(shape)
    bell: Floats = np.exp(-(((xs - x) / radius) ** 2)) * np.exp(-(((ys - y) / radius) ** 2))
    return bell


def luminance(image: Floats) -> Floats:
    return np.asarray(image @ _LUMINANCE)


def to_linear(pixels: Pixels) -> Floats:
    return _LINEAR[pixels]


def to_pixels(encoded: Floats) -> Pixels:
    """From 0 to 1, already gamma-encoded, to 8 bits."""
    return (np.clip(encoded, 0, 1) * 255 + 0.5).astype(np.uint8)
