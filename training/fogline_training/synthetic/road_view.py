"""One simulated camera with moving traffic, for the demo and for test clips."""

import math

import numpy as np

from fogline_models.media.pixels import Pixels
from fogline_training.synthetic import highway, landscape, lighting, roadside, sensor
from fogline_training.synthetic.canvas import Canvas, Mount
from fogline_training.synthetic.fields import spot, to_pixels
from fogline_training.synthetic.fog import even_fog
from fogline_training.synthetic.scene import Light
from fogline_training.synthetic.traffic import paint_traffic, random_traffic

_AIRLIGHT = np.array([0.7, 0.72, 0.75], np.float32)


class RoadView:
    """A pole camera that looks along a highway on an overcast day."""

    def __init__(self, seed: int, width: int = 640, height: int = 360) -> None:
        rng = self._rng = np.random.default_rng(seed)
        road = landscape.Road.random(rng)
        mount = Mount(road.edge_m * 0.8, rng.uniform(7, 10), -0.15, 0.12, 0, math.radians(55))
        self._backdrop = Canvas(mount, rng.normal(0, 2e-4), width, height)
        landscape.paint_ground(self._backdrop, road, rng)
        highway.paint_surroundings(self._backdrop, road, rng, dark=False)
        roadside.paint_lamp_posts(self._backdrop, -road.edge_m - 1, 40, rng, glow=None)
        self._sky = lighting.daytime_sky(self._backdrop, rng, sunny=False)
        self._vehicles = random_traffic(road, rng, 20)
        self._vignette = spot(self._backdrop.shape, 0.5, 0.5, 1.4)[..., None]

    def render(self, time_s: float, visibility_m: float) -> Pixels:
        canvas = self._backdrop.copy()
        paint_traffic(canvas, self._vehicles, time_s, lights=0)
        scene = highway.under_sky(
            canvas, np.ones(3, np.float32), self._sky, np.zeros(canvas.shape, np.float32), Light.DAY
        )
        light = even_fog(scene, visibility_m, _AIRLIGHT) * self._vignette
        return to_pixels(sensor.with_noise(sensor.encoded(sensor.exposed(light, 0.3)), 0.004, self._rng))
