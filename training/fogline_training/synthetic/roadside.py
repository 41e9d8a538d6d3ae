"""What stands beside and over the road: trees, buildings, lamp posts and signs."""

import cv2
import numpy as np

from fogline_models.media.pixels import Floats
from fogline_training.synthetic.canvas import Canvas
from fogline_training.synthetic.fields import Rng, chance, colour, fractal_noise, log_uniform, one_of
from fogline_training.synthetic.landscape import Road

_SIGNS = [(0.02, 0.08, 0.4), (0.02, 0.22, 0.1), (0.6, 0.6, 0.6), (0.6, 0.45, 0.03), (0.03, 0.03, 0.03)]
_SPRITE = 96


def _tree_sprite(rng: Rng, foliage: Floats) -> Floats:
    """Albedo and, as a fourth channel, cover."""
    ys, xs = np.mgrid[0 : 1 : _SPRITE * 1j, -1 : 1 : _SPRITE * 1j].astype(np.float32)
    conifer = chance(rng, 0.3)
    outside = (
        np.maximum(np.abs(xs) / (ys * 0.6 + 0.02), ys / 0.9)
        if conifer
        else np.hypot(xs / 0.8, (ys - 0.47) / 0.4)
    )
    leaves = fractal_noise(rng, ys.shape, 6, 0.85)
    crown = outside**2 + leaves * rng.uniform(0.15, 0.5) < rng.uniform(0.5, 0.9)
    trunk = (np.abs(xs) < 0.05) & (ys > 0.5)
    shade = np.exp(leaves * -0.45 + fractal_noise(rng, ys.shape, 14, 0.9) * 0.35 + 0.5 - ys * 1.2)
    return np.dstack([foliage * colour(rng, tint=0.12, shade=0.25) * shade[..., None], crown | trunk]).astype(
        np.float32
    )


def paint_trees(canvas: Canvas, road: Road, rng: Rng, count: int) -> None:
    sprites = [_tree_sprite(rng, road.foliage) for _ in range(6)]
    set_back_m, tallest_m = log_uniform(rng, 2, 25), rng.uniform(6, 22)
    for _ in range(count):
        z_m = log_uniform(rng, 4, 28) ** 2
        x_m = one_of(rng, [-1, 1]) * (road.edge_m + set_back_m + rng.exponential(6 + z_m * 0.2))
        seen = canvas.project([(x_m, 0, z_m), (x_m, tallest_m * rng.uniform(0.35, 1), z_m)])
        if not seen:
            continue
        ((foot_x, foot_y), (_, top_y)), distance_m = seen[0].tolist(), seen[1]
        half_px = (foot_y - top_y) * rng.uniform(0.35, 0.65)
        window = canvas.window(np.array([(foot_x - half_px, top_y), (foot_x + half_px, foot_y)]))
        if not window or half_px <= 0:
            continue
        rows, columns = window
        placing = np.array(
            [
                [2 * half_px / _SPRITE, 0, foot_x - half_px - columns.start],
                [0, (foot_y - top_y) / _SPRITE, top_y - rows.start],
            ]
        )
        size = (columns.stop - columns.start, rows.stop - rows.start)
        tree = np.asarray(cv2.warpAffine(one_of(rng, sprites), placing, size), np.float32)
        canvas.stamp(window, tree[..., 3], distance_m, tree[..., :3])


def paint_buildings(canvas: Canvas, road: Road, rng: Rng, count: int, lit: bool) -> None:
    tallest_m = log_uniform(rng, 6, 70)
    for _ in range(count):
        z_m, width_m = log_uniform(rng, 40, 1200), rng.uniform(8, 30)
        x_m = one_of(rng, [-1, 1]) * (road.edge_m + 6 + width_m / 2 + rng.exponential(z_m * 0.25))
        height_m = log_uniform(rng, 4, tallest_m)
        walls = colour(rng, (0.35, 0.32, 0.29), 0.12, 0.5)
        canvas.box((x_m, 0, z_m), (width_m, height_m, rng.uniform(8, 25)), walls, roof=walls * 0.4)
        for floor_m in np.arange(1.2, height_m - 1.5, max(3.2, z_m / 80)).tolist():
            canvas.panel((x_m, floor_m, z_m), width_m * 0.85, 1.3, walls * 0.25, lift_m=2 + height_m / 4)
            if lit and chance(rng, 0.5):
                window = (x_m + rng.uniform(-0.4, 0.4) * width_m, floor_m, z_m)
                canvas.lamp(window, 0.5, colour(rng, (2, 1.7, 1.2), 0.2, 0.7))


def paint_lamp_posts(canvas: Canvas, x_m: float, spacing_m: float, rng: Rng, glow: Floats | None) -> None:
    height_m, steel = rng.uniform(8, 13), colour(rng, (0.2, 0.2, 0.2), 0.03, 0.6)
    head_x_m = x_m - np.sign(x_m) * 2
    for z_m in np.arange(spacing_m, rng.uniform(200, 800), spacing_m).tolist():
        canvas.panel((x_m, 0, z_m), 0.25, height_m, steel)
        canvas.panel(((x_m + head_x_m) / 2, height_m, z_m), 2.2, 0.2, steel)
        if glow is not None:
            canvas.lamp((head_x_m, height_m, z_m), 0.25, glow)


def paint_signs(canvas: Canvas, road: Road, rng: Rng) -> None:
    steel = colour(rng, (0.2, 0.2, 0.2), 0.03, 0.6)
    for _ in range(rng.integers(0, 5)):
        z_m, board = log_uniform(rng, 20, 400), colour(rng, one_of(rng, _SIGNS), 0.1, 0.2)
        side_m = one_of(rng, [-1, 1]) * (road.edge_m + 1.5)
        overhead = chance(rng, 0.35)
        x_m, foot_m, width_m = (
            (side_m / 2, 5.5, rng.uniform(3, 7)) if overhead else (side_m, 2, rng.uniform(0.8, 3.5))
        )
        canvas.panel((side_m, 0, z_m), 0.4 if overhead else 0.15, foot_m + 1, steel)
        if overhead:
            canvas.panel((-side_m, 0, z_m), 0.4, foot_m + 1, steel)
            canvas.panel((0, foot_m + 0.5, z_m), 2 * abs(side_m), rng.uniform(0.4, 1.8), steel)
        canvas.panel((x_m, foot_m, z_m), width_m, width_m * 0.6, board, lift_m=2)
        for line in (0.15, 0.38):
            lettering = np.full(3, 0.6, np.float32)
            canvas.panel(
                (x_m, foot_m + width_m * line, z_m),
                width_m * rng.uniform(0.4, 0.8),
                width_m * 0.06,
                lettering,
                3,
            )
