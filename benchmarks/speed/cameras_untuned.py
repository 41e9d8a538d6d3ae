"""Cameras of other kinds than the one that the code was tuned on."""

import time
from collections.abc import Iterator
from dataclasses import replace
from email.message import Message
from functools import partial

from benchmarks.speed.cameras import compared
from benchmarks.speed.footage import FULL_HD, Codec, Size, camera_clip
from benchmarks.speed.options import Options
from benchmarks.speed.row import Row
from benchmarks.speed.stills import stills
from benchmarks.speed.stream_cost import baseline, costs_ms, fogline, streaming
from fogline.camera import DEFAULT_INTERVAL_S
from tests.support.web import Reply, WebServer

_STREAMS: list[tuple[Size, Codec, int]] = [
    (FULL_HD, "h265", 20),
    ((3840, 2160), "h264", 8),
    ((352, 288), "h264", 50),
]
_SNAPSHOT_CAMERAS, _BASELINE_SNAPSHOT_CAMERAS = 2000, 240
_SNAPSHOT_SIZE, _CHANGES_EVERY_S = (1280, 720), 120


def rows(options: Options) -> Iterator[Row]:
    for size, codec, cameras in _STREAMS:
        with (
            streaming(camera_clip(options, "clear", size, codec), cameras) as urls,
            fogline(urls, DEFAULT_INTERVAL_S, options) as ours,
            baseline("tuned", urls, DEFAULT_INTERVAL_S, options) as tuned,
        ):
            ours_ms, tuned_ms = costs_ms([ours, tuned], DEFAULT_INTERVAL_S, options)
        work = f"{size[0]}x{size[1]} {codec} camera every {DEFAULT_INTERVAL_S} s, clear, against tuned"
        yield Row(work, "CPU ms/s", ours_ms, tuned_ms)
    # The encoder spends twice as much on a rendered scene's keyframes, and decoding them is most of the cost.
    if options.video:
        yield from compared(replace(options, video=None), "fog", 2, "Rendered 1080p camera")
    yield _snapshots(options)


def _snapshots(options: Options) -> Row:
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
    return Row(work, "CPU ms/s", ours_ms, theirs_ms)
