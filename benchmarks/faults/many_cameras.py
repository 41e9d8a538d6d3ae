"""5,000 cameras in the API's worst case: each with a current reading and an alert."""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from statistics import median

from benchmarks.faults.trial import TOKEN, Result, keep_output
from fogline.alerts.policy import AlertPolicy
from fogline.alerts.status import fold
from fogline.config.settings import Retention
from fogline.runtime.clock import utc_now
from fogline.store.store import Store
from fogline_models.frame import Frame
from fogline_models.grader import Grader
from tests.support import clips
from tests.support.reports import graded
from tests.support.servers import PASSWORD, RedisServer
from tests.support.service import Serve, metric, write_inventory

_LIMIT_S = 0.5
_REQUESTS = 10


def trial(folder: Path, size: float) -> Iterator[Result]:
    url = f"rtsp://cam:{PASSWORD}@127.0.0.1:1/road?token={TOKEN}"
    cameras = [f"k{number}" for number in range(round(5000 * size))]
    inventory = write_inventory(folder, dict.fromkeys(cameras, url))
    with (
        RedisServer(folder) as redis,
        Serve(folder, "--cameras", inventory, workers=0, redis_url=redis.url) as serve,
    ):
        _show_fog(redis.url, cameras)
        for path in ("/v1/cameras", "/metrics"):
            times_s = [_timed(serve, path) for _ in range(_REQUESTS)]
            measured = f"median {median(times_s):.2f} s, longest {max(times_s):.2f} s, of {_REQUESTS}"
            yield Result(f"`{path}` with {len(cameras):,} cameras", measured, max(times_s) < _LIMIT_S)
        assert (
            len(metric(serve.api, "fogline_visibility_meters"))
            == len(serve.get("/v1/alerts"))
            == len(cameras)
        )
        keep_output(serve, folder)


def _show_fog(redis_url: str, cameras: list[str]) -> None:
    """Publishes one real reading for every camera, as a worker would."""
    grader, now, at_once = Grader(device="cpu"), utc_now(), AlertPolicy(raise_after_s=0)
    (reading,) = grader.grade([grader.prepare(Frame.from_rgb(clips.road(clips.FOG_M)))])
    reports = [
        replace(graded(now, None, each), reading=reading, expires_at=now + timedelta(hours=1))
        for each in cameras
    ]
    with closing(Store(redis_url, Retention())) as store:
        store.fleet.hold("benchmark", cameras, 3600)
        for start in range(0, len(reports), 200):
            batch = reports[start : start + 200]
            store.statuses.publish(
                "benchmark", batch, {}, lambda status, report: fold(status, report, at_once, now)
            )


def _timed(serve: Serve, path: str) -> float:
    started_at = time.perf_counter()
    serve.api.get(path).raise_for_status()
    return time.perf_counter() - started_at
