"""Streams of other kinds than the one that the code was tuned on."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.speed.cameras import compared
from benchmarks.speed.footage import FULL_HD, Codec, Size, camera_clip
from benchmarks.speed.options import Options
from benchmarks.speed.row import Row
from benchmarks.speed.stream_cost import baseline, costs_ms, fogline, streaming
from fogline.cameras.camera import DEFAULT_INTERVAL_S

_STREAMS: list[tuple[Size, Codec, int]] = [
    (FULL_HD, "h265", 20),
    ((3840, 2160), "h264", 8),
    ((352, 288), "h264", 50),
]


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
