"""CPU for each 1080p camera, against the plain and the tuned OpenCV loop."""

from collections.abc import Iterator

from benchmarks.speed.footage import camera_clip
from benchmarks.speed.options import WEATHERS, Options, Weather
from benchmarks.speed.row import Row
from benchmarks.speed.stream_cost import baseline, costs_ms, fogline, streaming

_CAMERAS = {2: 16, 10: 25}  # By interval. As many as two cores hold for all three sides at once.


def compared(
    options: Options, weather: Weather, interval_s: int, what: str = "1080p camera"
) -> Iterator[Row]:
    with (
        streaming(camera_clip(options, weather), _CAMERAS[interval_s]) as urls,
        fogline(urls, interval_s, options) as ours,
        baseline("tuned", urls, interval_s, options) as tuned,
        baseline("plain", urls[:1], interval_s, options) as plain,
    ):
        ours_ms, tuned_ms, plain_ms = costs_ms([ours, tuned, plain], interval_s, options)
    work = f"{what} every {interval_s} s, {weather}"
    yield Row(f"{work}, against tuned", "CPU ms/s", ours_ms, tuned_ms, at_most=0.5)
    yield Row(f"{work}, against plain", "CPU ms/s", ours_ms, plain_ms, at_most=0.1)


def rows(options: Options) -> Iterator[Row]:
    for weather in WEATHERS:
        for interval_s in _CAMERAS:
            yield from compared(options, weather, interval_s)
