"""Thousands of snapshot cameras, against a loop of conditional requests with a thread for each."""

import time
from collections.abc import Iterator
from email.message import Message
from functools import partial

from benchmarks.speed.options import Options
from benchmarks.speed.row import Row
from benchmarks.speed.stills import stills
from benchmarks.speed.stream_cost import baseline, costs_ms, fogline
from fogline.cameras.camera import DEFAULT_INTERVAL_S
from tests.support.web import Reply, WebServer

_SNAPSHOT_CAMERAS, _BASELINE_SNAPSHOT_CAMERAS = 2000, 240
_SNAPSHOT_SIZE, _CHANGES_EVERY_S = (1280, 720), 120


def rows(options: Options) -> Iterator[Row]:
    jpegs = [path.read_bytes() for path in stills(options, "clear", _SNAPSHOT_SIZE)]

    def answer(camera: int, request: Message) -> Reply:
        version = int(time.time() + camera) // _CHANGES_EVERY_S
        if request["If-None-Match"] == f'"{version}"':
            return Reply(status=304)
        return Reply(jpegs[(camera + version) % len(jpegs)], headers={"ETag": f'"{version}"'})

    with WebServer() as server:
        server.routes = {f"/{number}.jpg": partial(answer, number) for number in range(_SNAPSHOT_CAMERAS)}
        urls = [server.url(path) for path in server.routes]
        with (
            fogline(urls, DEFAULT_INTERVAL_S, options) as ours,
            baseline("tuned", urls[:_BASELINE_SNAPSHOT_CAMERAS], DEFAULT_INTERVAL_S, options) as tuned,
        ):
            ours_ms, theirs_ms = costs_ms([ours, tuned], _CHANGES_EVERY_S, options)
    work = f"Each of {len(urls):,} 720p snapshot cameras that change every {_CHANGES_EVERY_S} s"
    yield Row(work, "CPU ms/s", ours_ms, theirs_ms)
