"""What a camera does to the light: exposure, white balance, tone, noise, sharpening and compression."""

import cv2
import numpy as np

from fogline_models.media.pixels import Floats, Pixels, resized
from fogline_training.synthetic.fields import (
    GAMMA,
    Rng,
    blurred,
    chance,
    colour,
    log_uniform,
    luminance,
    one_of,
    to_pixels,
)
from fogline_training.synthetic.scene import Light

# White balance gives up in the blue hour, under sodium lamps, and with the infrared filter out.
_STRONG_CASTS = [(0.25, 0.95, 2.4), (0.45, 1, 1.8), (1.8, 0.85, 0.25), (1.5, 0.55, 2.1)]


def exposed(light: Floats, mean: float, most_gain: float = 1e3) -> Floats:
    """Auto-exposure, which meters lamps as plain white."""
    metered = float(np.minimum(luminance(light[::4, ::4]), 1.5).mean())
    return light * min(mean / (metered + 1e-6), most_gain)


def encoded(light: Floats, shoulder: float = 0.3, gamma: float = GAMMA) -> Floats:
    """The tone curve: highlights roll off, then gamma."""
    light = np.maximum(light, 0)
    toned: Floats = (light * (1 + shoulder / 2) / (1 + shoulder * light)) ** np.float32(1 / gamma)
    return np.minimum(toned, 1)


def developed(light: Floats, kind: Light, rng: Rng) -> Pixels:
    dark = kind in (Light.NIGHT, Light.INFRARED)
    mean = log_uniform(rng, 0.025, 0.25) if dark else log_uniform(rng, 0.08, 0.55)
    cast = one_of(rng, _STRONG_CASTS) if chance(rng, 0.06) else (1, 1, 1)
    balanced = light * colour(rng, cast, tint=0.15 if chance(rng, 0.15) else 0.03)
    lit = exposed(balanced, mean, most_gain=log_uniform(rng, 1.5, 20) if dark else 1e3)
    picture = encoded(lit, rng.uniform(0, 0.7), GAMMA * log_uniform(rng, 0.82, 1.15))
    grey = luminance(picture)[..., None]
    monochrome = kind == Light.INFRARED or chance(rng, 0.2 if dark else 0.04)
    picture = grey + (picture - grey) * (0.0 if monochrome else log_uniform(rng, 0.5, 1.35))
    picture = _levelled(picture, rng)
    if chance(rng, 0.5):
        picture += (picture - blurred(picture, rng.uniform(0.003, 0.007))) * rng.uniform(0.2, 1.3)
    return to_pixels(with_noise(picture, log_uniform(rng, 0.002, 0.03 if dark else 0.012), rng))


def _levelled(picture: Floats, rng: Rng) -> Floats:
    if chance(rng, 0.35):  # Automatic levels, or a "defog" setting, which hide some of the fog.
        darkest, brightest = np.quantile(picture[::4, ::4], [0.01, 0.99]).tolist()
        black, white = min(darkest * rng.uniform(0.3, 0.95), 0.4), 1 - (1 - brightest) * rng.uniform(0, 0.7)
        return (picture - black) / max(white - black, 0.4)
    if chance(rng, 0.3):  # A low-contrast sensor.
        black, white = rng.uniform(0, 0.16), rng.uniform(0.65, 1)
        return black + picture * (white - black)
    return picture


def with_noise(picture: Floats, deviation: float, rng: Rng) -> Floats:
    return picture + rng.standard_normal((*picture.shape[:2], 1), np.float32) * deviation


def transmitted(pixels: Pixels, rng: Rng) -> Pixels:
    """As it arrives: perhaps from a smaller sensor, and usually compressed."""
    if chance(rng, 0.12):
        shrink = rng.uniform(0.65, 0.9)
        pixels = resized(pixels, round(pixels.shape[1] * shrink), round(pixels.shape[0] * shrink))
    if chance(rng, 0.4):  # A large picture's blocks vanish when it is shrunk for the networks.
        return pixels
    packed = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 96))])[1]
    return np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR_RGB), np.uint8)
