"""Lights a painted canvas by day, at twilight, at night or by a camera's infrared lamp."""

import numpy as np

from fogline_models.media.pixels import Floats
from fogline_training.synthetic.canvas import Canvas
from fogline_training.synthetic.fields import (
    Rng,
    chance,
    colour,
    fractal_noise,
    log_uniform,
    luminance,
    mix,
    one_of,
    smooth_noise,
    smoothstep,
    spot,
)
from fogline_training.synthetic.scene import SKY_M
from fogline_training.synthetic.traffic import Vehicle

_LAMPS = [(1.5, 0.75, 0.2), (1.3, 0.95, 0.5), (0.95, 1, 1.05), (0.85, 1.05, 0.9)]


def lamp_colour(rng: Rng) -> Floats:
    return colour(rng, one_of(rng, _LAMPS))


def twilight_colour(rng: Rng) -> Floats:
    return colour(rng, one_of(rng, [(0.55, 0.85, 1.5), (0.8, 0.9, 1.25), (1.25, 0.95, 0.75), (1, 1, 1)]))


def daytime_sky(canvas: Canvas, rng: Rng, sunny: bool) -> Floats:
    clouds = fractal_noise(rng, canvas.shape, 3, 0.55, stretch=3)
    white = colour(rng, tint=0.03, shade=0.2)
    if not sunny:  # Often as featureless as fog.
        overcast: Floats = white * np.exp(clouds * log_uniform(rng, 0.01, 0.3))[..., None]
        return overcast
    blue = mix(
        white * 0.9, colour(rng, (0.25, 0.45, 0.9), 0.1), smoothstep(canvas.ray_y * rng.uniform(2, 8) + 0.2)
    )
    return mix(blue, white * 1.1, smoothstep(clouds - rng.uniform(-0.5, 2.5)))


def sunshine(canvas: Canvas, rng: Rng) -> Floats:
    """Warm sun with blue shadows that lie along the ground."""
    lit = smoothstep(fractal_noise(rng, canvas.shape, 4, 0.6, stretch=4) * 8 + rng.uniform(4, 20))
    return mix(colour(rng, (0.3, 0.38, 0.55)), colour(rng, (1.4, 1.25, 1.0), 0.08), lit)


def low_cloud(canvas: Canvas, rng: Rng) -> Floats:
    """How much of each pixel is hidden by cloud that sits on the hills, well above the road."""
    _, height_m, _ = canvas.world(canvas.depth_m)
    aloft = (height_m > 30) & (canvas.depth_m < SKY_M)
    if not aloft.any():
        return np.zeros(canvas.shape, np.float32)
    base_m = float(np.quantile(height_m[aloft], rng.uniform(0.3, 0.85)))
    wisps = fractal_noise(rng, canvas.shape, 4, 0.5, stretch=1.5) * rng.uniform(0.15, 0.7)
    return smoothstep((height_m / base_m - 1 + wisps) / rng.uniform(0.4, 1.4) + 0.5) * smoothstep(
        height_m / 30 - 0.7
    )


def street_light(canvas: Canvas, x_m: float, spacing_m: float, rng: Rng) -> Floats:
    x, y, z = canvas.world(canvas.depth_m)
    pools = 1 + rng.uniform(0.2, 0.8) * np.cos(z * (2 * np.pi / spacing_m))
    lit: Floats = (
        pools / (1 + ((x - x_m * 0.5) / rng.uniform(10, 22)) ** 2 + (y / 9) ** 2) ** 1.5 / (1 + z / 500)
    )
    return lit


def headlight_pools(canvas: Canvas, vehicles: list[Vehicle]) -> Floats:
    x, y, z = canvas.world(canvas.depth_m)
    lit = np.zeros(canvas.shape, np.float32)
    for vehicle in sorted(vehicles, key=lambda each: each.z_m)[:6]:
        ahead_m = vehicle.z_m + (18 if vehicle.speed_m_s > 0 else -12)
        lit += 1 / (1 + ((x - vehicle.x_m) / 3) ** 2 + ((z - ahead_m) / 10) ** 2 + y * y) ** 2
    return lit


def infrared_beam(depth_m: Floats, rng: Rng) -> Floats:
    """A lamp beside the lens: brightest in the middle and on what is near."""
    reach_m = float(np.quantile(depth_m[::4, ::4], 0.2)) * rng.uniform(1, 3)
    beam = 0.15 + spot(depth_m.shape, rng.uniform(0.35, 0.65), rng.uniform(0.4, 0.8), rng.uniform(0.35, 0.9))
    lit: Floats = beam / (1 + (depth_m / min(reach_m, 90)) ** 2)
    return lit


def night_sky(canvas: Canvas, rng: Rng) -> Floats:
    glow = colour(rng, one_of(rng, [(1.3, 0.95, 0.7), (0.8, 0.9, 1.3), (1, 1, 1)])) * log_uniform(
        rng, 0.0005, 0.04
    )
    sky: Floats = glow * np.exp(smooth_noise(rng, canvas.shape, 3) * 0.2 - canvas.ray_y * 3)[..., None]
    return sky


def wet_sheen(canvas: Canvas, rng: Rng) -> Floats:
    """How much sky the road mirrors; like fog, it grows with distance, but only on the ground."""
    _, height_m, _ = canvas.world(canvas.depth_m)
    flat = (np.abs(height_m) < 0.02) & (np.ptp(canvas.albedo, axis=2) < 0.15 * luminance(canvas.albedo))
    sheen: Floats = (
        flat * (1 + np.minimum(canvas.ray_y, 0)) ** 8 * (rng.uniform(0.1, 0.45) if chance(rng, 0.25) else 0)
    )
    return sheen
