"""Lends the simulated cameras to a service that is already running, through its API."""

import logging
import threading
import time
from collections.abc import Sequence

import httpx

from fogline.cameras.camera import Camera
from fogline.config.settings import load_settings
from fogline.demo.corridor import Corridor
from fogline_models.errors import FoglineError

logger = logging.getLogger(__name__)

_PASS_S = 480  # Slow enough for the default settings, which wait a minute before they ease an alert.
_API_WAIT_S = 120


def join_service(stop: threading.Event, seconds: float | None, url: str, host: str, port: int) -> None:
    key = load_settings().api_key
    headers = {"Authorization": f"Bearer {key.get_secret_value()}"} if key else {}
    try:
        with (
            httpx.Client(base_url=url, headers=headers, timeout=10, trust_env=False) as api,
            Corridor(_PASS_S).cameras(host, port) as cameras,
        ):
            _wait_until_ready(api, stop)
            if not stop.is_set():
                _lend(api, cameras, stop, seconds)
    except (httpx.HTTPError, httpx.InvalidURL) as error:  # Its message may quote a login in the URL.
        raise FoglineError(f"the service that --join names cannot be used: {type(error).__name__}") from None


def _wait_until_ready(api: httpx.Client, stop: threading.Event) -> None:
    deadline = time.monotonic() + _API_WAIT_S
    while not stop.is_set():
        try:
            api.get("/readyz").raise_for_status()
        except httpx.HTTPStatusError, httpx.NetworkError, httpx.TimeoutException:
            if time.monotonic() > deadline:
                raise
            stop.wait(1)
        else:
            return


def _lend(api: httpx.Client, cameras: Sequence[Camera], stop: threading.Event, seconds: float | None) -> None:
    _remove(api, cameras)  # A run that was killed leaves its cameras behind.
    try:
        for camera in cameras:
            _check(api.post("/v1/cameras", json=camera.model_dump(exclude_unset=True)))
        logger.info("added %d simulated cameras, which are removed when this stops", len(cameras))
        stop.wait(seconds)
    finally:
        _remove(api, cameras)


def _remove(api: httpx.Client, cameras: Sequence[Camera]) -> None:
    for camera in cameras:
        response = api.delete(f"/v1/cameras/{camera.id}", params={"reason": "the simulation ended"})
        if response.status_code != httpx.codes.NOT_FOUND:
            _check(response)


def _check(response: httpx.Response) -> None:
    if response.status_code in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
        raise FoglineError("--join needs the service's admin key in FOGLINE_API_KEY")
    if not response.is_success:
        raise FoglineError(f"the service refused a simulated camera: {response.text[:200]}")
