"""Whole procedural highway scenes, with exact depth."""

import math

import numpy as np

from fogline_models.media.pixels import Floats
from fogline_training.synthetic import landscape, lighting, roadside
from fogline_training.synthetic.canvas import Canvas, Mount
from fogline_training.synthetic.fields import Rng, chance, log_uniform, mix, one_of, weighted
from fogline_training.synthetic.landscape import Road
from fogline_training.synthetic.scene import SKY_M, Light, Scene
from fogline_training.synthetic.traffic import paint_traffic, random_traffic, random_vehicle

_LIGHTS = {Light.DAY: 68, Light.TWILIGHT: 9, Light.NIGHT: 17, Light.INFRARED: 6}
_VEHICLE_LIGHTS = {Light.DAY: 0.15, Light.TWILIGHT: 0.5, Light.NIGHT: 1.0, Light.INFRARED: 1.0}


def random_mount(road: Road, rng: Rng, aspect: float, low_share: float) -> Mount:
    """On a pole or gantry, looking along or steeply down; or low, at the roadside or in a lane."""
    low = chance(rng, low_share)
    field_of_view = math.radians(rng.uniform(35, 80) if low else rng.uniform(24, 68))
    half_height = math.tan(field_of_view / 2) / aspect
    # The horizon's row, from 0 at the top to 1 at the bottom.
    horizon = (
        rng.uniform(0.3, 0.7) if low else rng.uniform(-0.6, 0) if chance(rng, 0.35) else rng.uniform(0, 0.45)
    )
    x_m = road.edge_m * (
        rng.uniform(-1, 1) if low or chance(rng, 0.35) else one_of(rng, [-1, 1]) * rng.uniform(1, 1.4)
    )
    inward = -x_m / road.edge_m * rng.uniform(0, 0.5 if low else 0.33) + rng.normal(0, 0.1)
    return Mount(
        x_m=x_m,
        height_m=rng.uniform(1.2, 3.5) if low else log_uniform(rng, 6, 16),
        yaw=inward * field_of_view,
        pitch=math.atan((1 - 2 * horizon) * half_height),
        roll=rng.normal(0, 0.025),
        field_of_view=field_of_view,
    )


def _paint_mountains(canvas: Canvas, road: Road, rng: Rng) -> None:
    for foot_m in (log_uniform(rng, 350, 1500), log_uniform(rng, 1000, 4000)):
        landscape.paint_ridge(canvas, foot_m, foot_m * log_uniform(rng, 0.08, 0.7), road, rng, 0.42)


def _paint_viaduct(canvas: Canvas, road: Road, rng: Rng) -> None:
    """Parapets hide the middle distance, so fog shows only in what has gone from behind them."""
    for x_m in (-road.edge_m - 0.3, 0, road.edge_m + 0.3):
        if abs(x_m - canvas.mount.x_m) > 2:
            height_m = min(canvas.mount.height_m * rng.uniform(0.7, 1.2), 2.2)
            landscape.paint_barrier(canvas, x_m, rng, height_m)
    _paint_mountains(canvas, road, rng)


def paint_surroundings(canvas: Canvas, road: Road, rng: Rng, dark: bool) -> None:
    """Everything in the open air that does not move, bar the lamp posts."""
    viaduct = 2.5 if canvas.mount.height_m < 4 else 0.3
    setting = weighted(rng, {"plain": 2, "wooded": 3.5, "mountains": 2, "town": 2, "viaduct": viaduct})
    if setting == "viaduct":
        _paint_viaduct(canvas, road, rng)
        return
    for side in (-1, 0, 1):
        if chance(rng, 0.6) and (side or road.median_m > 1):
            height_m = rng.uniform(2, 4) if side and chance(rng, 0.1) else rng.uniform(0.7, 1.4)
            landscape.paint_barrier(canvas, side * (road.edge_m + 0.3), rng, height_m)
        if side and chance(rng, 0.65 if setting == "wooded" else 0.12):
            x_m = side * (max(road.edge_m, abs(canvas.mount.x_m)) + log_uniform(rng, 3, 40))
            landscape.paint_tree_line(canvas, x_m, road.foliage, rng)
    if setting == "mountains":
        _paint_mountains(canvas, road, rng)
    else:
        landscape.paint_ridge(canvas, log_uniform(rng, 300, 1500), rng.uniform(8, 22), road, rng, 0.85)
        if chance(rng, 0.4):
            landscape.paint_ridge(canvas, log_uniform(rng, 1200, 4000), rng.uniform(30, 200), road, rng, 0.45)
    if setting == "town" or chance(rng, 0.2):
        roadside.paint_buildings(
            canvas, road, rng, int(rng.integers(8, 25) if setting == "town" else 3), dark
        )
    if chance(rng, 0.45 if setting == "mountains" else 0.9):
        roadside.paint_trees(canvas, road, rng, int(log_uniform(rng, 40 if setting == "wooded" else 4, 160)))
    if chance(rng, 0.6):
        roadside.paint_signs(canvas, road, rng)


def under_sky(canvas: Canvas, illumination: Floats, sky: Floats, sky_share: Floats, light: Light) -> Scene:
    surfaces = mix(canvas.albedo * illumination, sky, np.maximum(sky_share, canvas.depth_m >= SKY_M))
    return Scene((surfaces + canvas.emission).astype(np.float32), canvas.depth_m, light)


def random_scene(rng: Rng, width: int, height: int, low_share: float = 0.45) -> Scene:
    road = Road.random(rng)
    mount = random_mount(road, rng, one_of(rng, [4 / 3, 4 / 3, 16 / 9]), low_share)
    canvas = Canvas(mount, rng.normal(0, 4e-4) * chance(rng, 0.6), width, height)
    tunnel = chance(rng, 0.03) and abs(mount.x_m) < road.edge_m and mount.height_m < 8
    light = Light.NIGHT if tunnel else weighted(rng, _LIGHTS)
    landscape.paint_ground(canvas, road, rng)
    if tunnel:
        landscape.paint_tunnel(canvas, road, rng)
    else:
        paint_surroundings(canvas, road, rng, dark=light != Light.DAY)

    posts_x_m, spacing_m = one_of(rng, [-1, 0, 1]) * (road.edge_m + 1), rng.uniform(28, 50)
    has_posts = not tunnel and chance(rng, 0.55 if light == Light.NIGHT else 0.35)
    lamp_colour = lighting.lamp_colour(rng)
    if has_posts:
        glow = None if light == Light.DAY else lamp_colour * log_uniform(rng, 15, 100)
        roadside.paint_lamp_posts(canvas, posts_x_m, spacing_m, rng, glow)
    vehicles = random_traffic(road, rng, int(log_uniform(rng, 0.4, 45)))
    if mount.height_m < 4:  # From this low, the nearest cars take up much of the picture.
        for _ in range(rng.integers(0, 5) * chance(rng, 0.5)):
            x_m, speed_m_s = mount.x_m * 0.7 + rng.normal(0, 3), one_of(rng, [25, 25, -25])
            vehicles.append(
                random_vehicle(rng, x_m, log_uniform(rng, 7, 45), speed_m_s, lorry=chance(rng, 0.1))
            )
    if mount.height_m < 4 and chance(rng, 0.08):  # A lorry that fills the view.
        vehicles.append(
            random_vehicle(rng, mount.x_m + rng.normal(0, 1.5), rng.uniform(3, 8), 25, lorry=True)
        )
    lights_on = light != Light.DAY or chance(rng, 0.5)
    paint_traffic(canvas, vehicles, 0, _VEHICLE_LIGHTS[light] * lights_on * log_uniform(rng, 0.5, 2))

    if light in (Light.DAY, Light.TWILIGHT):
        return _by_daylight(canvas, rng, light)
    illumination = lighting.headlight_pools(canvas, vehicles)[..., None] * 1.5 + log_uniform(rng, 0.003, 0.08)
    if has_posts or tunnel:
        illumination = (
            illumination + lighting.street_light(canvas, posts_x_m, spacing_m, rng)[..., None] * lamp_colour
        )
    if light == Light.INFRARED:
        illumination = illumination * 0.3 + lighting.infrared_beam(canvas.depth_m, rng)[..., None] * 2
    return under_sky(
        canvas, illumination, lighting.night_sky(canvas, rng), np.zeros(canvas.shape, np.float32), light
    )


def _by_daylight(canvas: Canvas, rng: Rng, light: Light) -> Scene:
    sunny = light == Light.DAY and chance(rng, 0.3)
    tint = lighting.twilight_colour(rng) * 0.5 if light == Light.TWILIGHT else np.ones(3, np.float32)
    illumination = lighting.sunshine(canvas, rng) if sunny else tint * log_uniform(rng, 0.45, 1.2)
    sky_share = lighting.wet_sheen(canvas, rng)
    if not sunny and chance(rng, 0.5):
        sky_share = np.maximum(sky_share, lighting.low_cloud(canvas, rng))
    return under_sky(canvas, illumination, lighting.daytime_sky(canvas, rng, sunny) * tint, sky_share, light)
