"""A simulated road with a drifting fog bank, whose cameras are snapshot URLs."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import NamedTuple

import cv2
import numpy as np

from fogline.cameras.camera import Camera
from fogline.runtime.errors import SettingsError
from fogline_models.frame import Frame
from fogline_training.synthetic.road_view import RoadView


class _Site(NamedTuple):
    name: str
    seed: int | None  # None is a broken camera, to show how a blind one looks.


PASS_S = 90  # For the bank to cross the road, and for the last alert to clear.
_SITES = {
    0: _Site("West junction", 0),
    2: _Site("Water meadows", 2),
    4: _Site("River bridge", 9),
    6: _Site("Mill cutting", None),
    8: _Site("Long wood", 14),
    10: _Site("Low farm", 16),
    12: _Site("Quarry bend", 15),
    14: _Site("Services", 17),
    16: _Site("North gantry", 5),
    18: _Site("Summit", 3),
}
_START_KM, _SPEED_KM_PER_S, _DOUBLING_KM = -8.5, 0.4, 1.25
_CLEAR_M, _DENSEST_M = 20_000, 30
_WIDTH, _HEIGHT = 480, 270


def fog_visibility_m(km: float, time_s: float) -> float:
    centre_km = _START_KM + _SPEED_KM_PER_S * (time_s % PASS_S)
    return min(_CLEAR_M, _DENSEST_M * math.exp2(abs(km - centre_km) / _DOUBLING_KM))


class Corridor:
    def __init__(self, pass_s: float = PASS_S) -> None:
        self._pace = PASS_S / pass_s
        self._views = {
            km: RoadView(site.seed, _WIDTH, _HEIGHT) for km, site in _SITES.items() if site.seed is not None
        }
        self._started_at: float | None = None
        self.shown_m: dict[float | None, float] = {}  # The truth behind each camera's latest picture.

    @property
    def time_s(self) -> float:
        """The weather waits for the first camera to be looked at."""
        return 0 if self._started_at is None else time.monotonic() - self._started_at

    def jpeg(self, km: int) -> bytes:
        self._started_at = self._started_at or time.monotonic()
        self.shown_m[km] = fog_visibility_m(km, self.time_s * self._pace)
        pixels = np.ascontiguousarray(self._views[km].render(self.time_s, self.shown_m[km]))
        cv2.putText(pixels, f"SIMULATED km {km}", (6, 14), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (255, 255, 255))
        return Frame.from_rgb(pixels).jpeg(_WIDTH)

    @contextmanager
    def cameras(self, host: str = "127.0.0.1", port: int = 0) -> Iterator[tuple[Camera, ...]]:
        corridor, paths = self, {f"/{km}.jpg": km for km in self._views}

        class Handler(BaseHTTPRequestHandler):
            timeout = 2

            def do_GET(self) -> None:
                jpeg = corridor.jpeg(paths[self.path]) if self.path in paths else b""
                with suppress(ConnectionError):
                    self.send_response(200 if jpeg else 503)
                    self.end_headers()
                    self.wfile.write(jpeg)

            def log_message(self, *_: object) -> None:
                pass

        class Server(HTTPServer):
            request_queue_size = 4 * len(_SITES)  # Every camera may be asked at once.

        try:
            server = Server((host, port), Handler)
        except OSError as error:
            raise SettingsError(f"cannot listen on {host} port {port}: {error.strerror}") from error
        with server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield tuple(_camera(km, f"http://{host}:{server.server_port}") for km in _SITES)
            finally:
                server.shutdown()


def _camera(km: int, base_url: str) -> Camera:
    return Camera(
        id=f"simulated-km{km}",
        url=f"{base_url}/{km}.jpg",
        name=_SITES[km].name,
        route="Simulated road",
        km=km,
        simulated=True,
    )
