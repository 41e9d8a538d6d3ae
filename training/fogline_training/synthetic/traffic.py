"""Cars and lorries."""

from dataclasses import dataclass

import numpy as np

from fogline_models.media.pixels import Floats
from fogline_training.synthetic.canvas import Canvas
from fogline_training.synthetic.fields import Rng, chance, colour, log_uniform, one_of
from fogline_training.synthetic.landscape import LANE_M, Road

STRETCH_M = 600.0
_PAINTS = [
    (0.7, 0.7, 0.7),
    (0.7, 0.7, 0.7),
    (0.3, 0.3, 0.32),
    (0.03, 0.03, 0.035),
    (0.4, 0.03, 0.03),
    (0.04, 0.08, 0.25),
]
_RUBBER, _GLASS = np.full(3, 0.015, np.float32), np.array([0.04, 0.05, 0.06], np.float32)
_HEADLIGHT, _TAIL_LIGHT = np.array([60, 52, 40], np.float32), np.array([12, 0.6, 0.4], np.float32)


@dataclass(frozen=True)
class Vehicle:
    x_m: float
    z_m: float
    speed_m_s: float  # Negative towards the camera.
    lorry: bool
    paint: Floats

    def position_m(self, time_s: float) -> float:
        return (self.z_m + self.speed_m_s * time_s) % STRETCH_M


def random_vehicle(rng: Rng, x_m: float, z_m: float, speed_m_s: float, lorry: bool) -> Vehicle:
    return Vehicle(x_m, z_m, speed_m_s, lorry, colour(rng, one_of(rng, _PAINTS), 0.06, 0.25))


def random_traffic(road: Road, rng: Rng, count: int) -> list[Vehicle]:
    keep_right = one_of(rng, [-1, 1])
    vehicles = []
    for _ in range(count):
        side, lane = one_of(rng, [-1, 1]), int(rng.integers(road.lanes))
        x_m = side * (road.median_m / 2 + (lane + 0.5) * LANE_M) + rng.normal(0, 0.2)
        z_m = log_uniform(rng, 38, STRETCH_M) - 30
        vehicles.append(random_vehicle(rng, x_m, z_m, side * keep_right * (32 - 3 * lane), chance(rng, 0.15)))
    return vehicles


def paint_traffic(canvas: Canvas, vehicles: list[Vehicle], time_s: float, lights: float) -> None:
    """`lights` is how bright the vehicles' lamps are beside the scene: 0 for off, 1 at night."""
    for vehicle in sorted(vehicles, key=lambda each: -each.position_m(time_s)):
        x, z = vehicle.x_m, vehicle.position_m(time_s)
        width, length = (2.5, 13.0) if vehicle.lorry else (1.8, 4.4)
        shadow = [
            (x + side * width * 0.55, 0.0, z + along)
            for side, along in ((-1, -0.3), (1, -0.3), (1, length), (-1, length))
        ]
        canvas.face(shadow, _RUBBER * 2, length / 2)
        for side in (-1, 1):
            canvas.panel((x + side * width * 0.4, 0, z), 0.35, 0.9 if vehicle.lorry else 0.4, _RUBBER, 0.6)
        if vehicle.lorry:
            canvas.box((x, 0.8, z - 0.8), (width, 3.1, length), vehicle.paint)
            canvas.panel(
                (x, 2.0, z - 0.8),
                width * 0.85,
                0.9,
                _GLASS if vehicle.speed_m_s < 0 else vehicle.paint / 2,
                1.5,
            )
        else:
            canvas.box((x, 0.28, z - 0.5), (width, 0.65, length), vehicle.paint, taper=0.08)
            canvas.box((x, 0.93, z - 0.1), (width * 0.95, 0.55, length * 0.7), _GLASS, 0.4, vehicle.paint)
            canvas.panel((x, 0.45, z - 0.6), 0.8, 0.18, _GLASS, 0.5)
        if lights:
            glow = (_HEADLIGHT if vehicle.speed_m_s < 0 else _TAIL_LIGHT) * lights
            for side in (-1, 1):
                canvas.lamp((x + side * width * 0.37, 0.75, z - 0.9), 0.12, glow)
