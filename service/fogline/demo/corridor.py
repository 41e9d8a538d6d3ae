"""A simulated road with a drifting fog bank, whose cameras are snapshot URLs on loopback."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import cv2
import numpy as np

from fogline.camera import Camera
from fogline_models.frame import Frame
from fogline_training.synthetic.road_view import RoadView

PASS_S = 60  # For the bank to cross the road, and for the last alert to clear.
_POSTS_KM = (0, 2, 4, 6, 8)
_START_KM, _SPEED_KM_PER_S, _HALF_WIDTH_KM = -4.5, 0.33, 2.6
_CLEAR_M, _DENSEST_M = 20_000, 40
_WIDTH, _HEIGHT = 480, 270


def fog_visibility_m(km: float, time_s: float) -> float:
    centre_km = _START_KM + _SPEED_KM_PER_S * (time_s % PASS_S)
    density = math.exp(-(((km - centre_km) / _HALF_WIDTH_KM) ** 2))
    return float(_CLEAR_M * (_DENSEST_M / _CLEAR_M) ** density)


class Corridor:
    def __init__(self) -> None:
        self._views = {km: RoadView(km, _WIDTH, _HEIGHT) for km in _POSTS_KM}
        self._started_at: float | None = None
        self.shown_m: dict[float | None, float] = {}  # The truth behind each camera's latest picture.

    @property
    def time_s(self) -> float:
        """The weather waits for the first camera to be looked at."""
        return 0 if self._started_at is None else time.monotonic() - self._started_at

    def jpeg(self, km: int) -> bytes:
        self._started_at = self._started_at or time.monotonic()
        self.shown_m[km] = fog_visibility_m(km, self.time_s)
        pixels = np.ascontiguousarray(self._views[km].render(self.time_s, self.shown_m[km]))
        cv2.putText(pixels, f"SIMULATED km {km}", (6, 14), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (255, 255, 255))
        return Frame.from_rgb(pixels).jpeg(_WIDTH)

    @contextmanager
    def cameras(self) -> Iterator[tuple[Camera, ...]]:
        corridor, paths = self, {f"/{km}.jpg": km for km in _POSTS_KM}

        class Handler(BaseHTTPRequestHandler):
            timeout = 2

            def do_GET(self) -> None:
                jpeg = corridor.jpeg(paths[self.path]) if self.path in paths else b""
                with suppress(ConnectionError):
                    self.send_response(200 if jpeg else 404)
                    self.end_headers()
                    self.wfile.write(jpeg)

            def log_message(self, *_: object) -> None:
                pass

        with HTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            base = f"http://127.0.0.1:{server.server_port}"
            try:
                yield tuple(
                    Camera(id=f"simulated-km{km}", url=base + path, route="Simulated road", km=km)
                    for path, km in paths.items()
                )
            finally:
                server.shutdown()
