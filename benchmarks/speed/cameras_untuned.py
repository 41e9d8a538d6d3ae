"""Cameras of other kinds than the one that the code was tuned on."""

import time
from collections.abc import Iterator
from email.message import Message
from functools import partial

from benchmarks.speed.footage import FULL_HD, Codec, Size, camera_clip
from benchmarks.speed.options import Options
from benchmarks.speed.row import Row
from benchmarks.speed.stills import stills
from benchmarks.speed.stream_cost import baseline_ms, fogline_ms, streaming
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
        with streaming(camera_clip(options, "clear", size, codec), cameras) as urls:
            ours_ms = fogline_ms(urls, DEFAULT_INTERVAL_S, options)
            tuned_ms = baseline_ms("tuned", urls, DEFAULT_INTERVAL_S, options)
        work = f"{size[0]}x{size[1]} {codec} camera every {DEFAULT_INTERVAL_S} s, clear, against tuned"
        yield Row(work, "CPU ms/s", ours_ms, tuned_ms)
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
        ours_ms = fogline_ms(urls, DEFAULT_INTERVAL_S, options, _CHANGES_EVERY_S)
        few = urls[:_BASELINE_SNAPSHOT_CAMERAS]
        theirs_ms = baseline_ms("tuned", few, DEFAULT_INTERVAL_S, options, _CHANGES_EVERY_S)
    work = f"Each of {len(urls):,} 720p snapshot cameras that change every {_CHANGES_EVERY_S} s"
    return Row(work, "CPU ms/s", ours_ms, theirs_ms)
