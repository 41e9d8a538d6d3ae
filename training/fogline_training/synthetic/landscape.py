"""The road and the land it runs through: ground, walls, tree lines, hills and tunnels."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from fogline_models.media.pixels import Floats
from fogline_training.synthetic.canvas import Canvas
from fogline_training.synthetic.fields import (
    Rng,
    chance,
    colour,
    fractal_noise,
    log_uniform,
    mix,
    one_of,
    smoothstep,
    weighted,
)
from fogline_training.synthetic.scene import SKY_M

LANE_M = 3.6
_GRASS, _DRY_GRASS, _SOIL, _SNOW = (0.09, 0.14, 0.04), (0.24, 0.2, 0.09), (0.13, 0.1, 0.07), (0.7, 0.72, 0.76)
_LEAVES, _PINES, _TWIGS = (0.05, 0.085, 0.025), (0.025, 0.04, 0.025), (0.065, 0.055, 0.045)
_TILE = 256


@dataclass(frozen=True)
class Road:
    lanes: int  # In each direction.
    median_m: float
    shoulder_m: float
    verge: Floats
    foliage: Floats

    @classmethod
    def random(cls, rng: Rng) -> Self:
        lanes = weighted(rng, {1: 2, 2: 5, 3: 3, 4: 1})
        verge = weighted(rng, {_GRASS: 5, _DRY_GRASS: 2, _SOIL: 1.5, _SNOW: 1.5})
        foliage = one_of(rng, [_PINES, _TWIGS] if verge == _SNOW else [_LEAVES, _LEAVES, _PINES, _TWIGS])
        median_m = 0.3 if lanes == 1 else log_uniform(rng, 0.8, 10)
        shade = 0.05 if verge == _SNOW else 0.3
        return cls(
            lanes,
            median_m,
            rng.uniform(0.5, 3),
            colour(rng, verge, shade / 3, shade),
            colour(rng, foliage, 0.1, 0.3),
        )

    @property
    def edge_m(self) -> float:
        return self.median_m / 2 + self.lanes * LANE_M + self.shoulder_m


def _texture(rng: Rng, u: Floats, v: Floats, tile_m: float, roughness: float = 0.75) -> Floats:
    """Noise fixed to a surface, looked up by metres along it."""
    tile = fractal_noise(rng, (_TILE, _TILE), 6, roughness)
    maps = [np.clip(each * (_TILE / tile_m), -3e4, 3e4).astype(np.float32) for each in (u, v)]
    return np.asarray(
        cv2.remap(tile, maps[0], maps[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP), np.float32
    )


def _stripe(offset_m: Floats, width_m: float, pixel_m: Floats) -> Floats:
    """The share of each pixel that a painted line covers."""
    covered: Floats = np.clip(
        (width_m / 2 - np.abs(offset_m)) / pixel_m + 0.5, 0, np.minimum(1, width_m / pixel_m)
    )
    return covered


def _repeating(position_m: Floats, period_m: float) -> Floats:
    """The signed distance to the nearest multiple of the period."""
    offset: Floats = position_m - period_m * np.rint(position_m / period_m)
    return offset


def paint_ground(canvas: Canvas, road: Road, rng: Rng) -> None:
    depth_m = canvas.ground_depth_m()
    x, _, z = canvas.world(depth_m)
    pixel_m = depth_m / canvas.focal_px
    grain = _texture(rng, x, z, 25) / (1 + depth_m / 120)
    patches = _texture(rng, x, z, log_uniform(rng, 100, 900), 0.55)
    other_land = colour(rng, one_of(rng, [_GRASS, _DRY_GRASS, _SOIL]), 0.1, 0.3)
    land = mix(road.verge, other_land, smoothstep(patches * 3 - rng.uniform(0, 4)))
    land *= np.exp(grain * rng.uniform(0.1, 0.45))[..., None]

    across = np.abs(x) - road.median_m / 2
    wear = _texture(rng, x, z / 30, 20) * 0.12 + grain * 0.06 + np.cos(across * (4 * np.pi / LANE_M)) * 0.04
    tarmac = colour(rng, (0.13, 0.13, 0.135), 0.03, 0.45) * np.exp(wear * rng.uniform(0.3, 1.6))[..., None]
    paved = (np.abs(x) < road.edge_m) & ((across > -0.6) | chance(rng, 0.4))
    running = (across > 1) & (across < road.lanes * LANE_M - 1)
    line_m, dash_period_m = rng.uniform(0.12, 0.25), rng.uniform(9, 15)
    dashes = np.abs(_repeating(z, dash_period_m)) < dash_period_m * rng.uniform(0.12, 0.25)
    paint = _stripe(_repeating(across, LANE_M), line_m, pixel_m) * (running & dashes)
    paint += _stripe(across - road.lanes * LANE_M, line_m, pixel_m) + _stripe(across, line_m, pixel_m)
    if chance(rng, 0.2):  # A junction with a crossing.
        junction_m, half_m = rng.uniform(20, 80), rng.uniform(5, 14)
        crossing = (np.abs(np.abs(z - junction_m) - half_m - 2) < 1.3) & paved
        paint = (
            paint * (np.abs(z - junction_m) > half_m + 4)
            + _stripe(_repeating(x, 1.2), 0.6, pixel_m) * crossing
        )
        paved |= np.abs(z - junction_m) < half_m
    tarmac = mix(tarmac, colour(rng, (0.65, 0.65, 0.6)), np.minimum(paint, 1) * rng.uniform(0.2, 1))
    canvas.paint(depth_m < 0.79 * SKY_M, depth_m, np.where(paved[..., None], tarmac, land))


def paint_barrier(canvas: Canvas, x_m: float, rng: Rng, height_m: float) -> None:
    """A concrete wall, or rails on posts."""
    depth_m = canvas.wall_depth_m(x_m)
    _, y, z = canvas.world(depth_m)
    solid = (y > 0) & (y < height_m)
    joints = np.abs(_repeating(z, rng.uniform(2, 5))) < 0.1
    if chance(rng, 0.55):
        rails = np.abs(_repeating(y - height_m + 0.12, rng.uniform(0.35, 0.8))) < 0.13
        solid &= rails | joints | (y < height_m * one_of(rng, [0, 0, 0.6]))
    shade = (
        _texture(rng, z / 3, y * 3, 12) * rng.uniform(0.1, 0.4)
        + np.sin(y * rng.uniform(4, 20)) * 0.25
        - joints * 0.5
    )
    canvas.paint(solid, depth_m, colour(rng, (0.22, 0.21, 0.2), 0.06, 0.5) * np.exp(shade)[..., None])


def paint_tree_line(canvas: Canvas, x_m: float, foliage: Floats, rng: Rng) -> None:
    depth_m = canvas.wall_depth_m(x_m)
    _, y, z = canvas.world(depth_m)
    leaves = fractal_noise(rng, canvas.shape, 25, 0.9)
    crowns = _texture(rng, z, y * 2, 90, 0.6)
    height_m = log_uniform(rng, 2, 20) * (
        1 + 0.25 * crowns + 0.07 * leaves + 0.3 * _texture(rng, z, y * 0, 700)
    )
    shade = leaves * rng.uniform(0.25, 0.6) + crowns * 0.35 + np.minimum(y / 10, 0.6) - 0.3
    stands = (y > 0) & (y < height_m) & (z > one_of(rng, [0, 0, rng.uniform(20, 200)]))
    canvas.paint(stands, depth_m, foliage * np.exp(np.clip(shade, -3, 3))[..., None])


def paint_ridge(canvas: Canvas, foot_m: float, height_m: float, road: Road, rng: Rng, jagged: float) -> None:
    """A hill or a far wood across the view, sloping away from its foot."""
    width = canvas.shape[1]
    slope = np.linspace(-1, 1, width, dtype=np.float32) * rng.uniform(-1, 1)
    profile = 1 + slope + 0.3 * fractal_noise(rng, (2, width), 3, jagged)[0]
    rise = canvas.ray_y + canvas.mount.height_m / foot_m
    climbed = rise / (np.maximum(profile, 0.01) * height_m / foot_m)
    clumps = fractal_noise(rng, canvas.shape, rng.uniform(4, 14), rng.uniform(0.65, 0.95))
    bare = smoothstep(fractal_noise(rng, canvas.shape, 6, 0.75) - rng.uniform(0, 2.5))
    cover = mix(road.foliage * log_uniform(rng, 0.5, 1.5), road.verge * 0.8, bare)
    depth_m = np.minimum(foot_m + np.clip(rise, 0, 1) * foot_m * rng.uniform(1, 3), 0.79 * SKY_M)
    canvas.paint(
        (rise > 0) & (climbed < 1), depth_m, cover * np.exp(clumps * rng.uniform(0.12, 0.5))[..., None]
    )


def paint_tunnel(canvas: Canvas, road: Road, rng: Rng) -> None:
    roof_m = canvas.mount.height_m + rng.uniform(0.5, 2)
    roof_depth_m = (roof_m - canvas.mount.height_m) / np.maximum(canvas.ray_y, 1e-3)
    lining = colour(rng, (0.3, 0.3, 0.28), 0.08, 0.4)
    for depth_m in (canvas.wall_depth_m(-road.edge_m), canvas.wall_depth_m(road.edge_m), roof_depth_m):
        x, y, z = canvas.world(depth_m)
        shade = (
            _texture(rng, z, x + y, 20) * 0.15 - (y > roof_m * 0.6) - (np.abs(_repeating(z, 6)) < 0.15) * 0.5
        )
        canvas.paint(y > 0, depth_m, lining * np.exp(shade)[..., None])
    for z_m in np.arange(5, 250, rng.uniform(5, 12)).tolist():
        canvas.lamp((0, roof_m - 0.2, z_m), 0.2, np.full(3, 20, np.float32))
