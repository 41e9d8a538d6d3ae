"""CPU for each 1080p camera, against the plain and the tuned OpenCV loop."""

from collections.abc import Iterator

from benchmarks.speed.footage import camera_clip
from benchmarks.speed.options import WEATHERS, Options
from benchmarks.speed.row import Row
from benchmarks.speed.stream_cost import baseline_ms, fogline_ms, streaming

_CAMERAS = {2: 20, 10: 30}  # By interval. As many as the tuned loop holds easily on two cores.
_PLAIN_CAMERAS = 2


def rows(options: Options) -> Iterator[Row]:
    for weather in WEATHERS:
        for interval_s, cameras in _CAMERAS.items():
            with streaming(camera_clip(options, weather), cameras) as urls:
                ours_ms = fogline_ms(urls, interval_s, options)
                work = f"1080p camera every {interval_s} s, {weather}"
                tuned_ms = baseline_ms("tuned", urls, interval_s, options)
                yield Row(f"{work}, against tuned", "CPU ms/s", ours_ms, tuned_ms, at_most=0.5)
                plain_ms = baseline_ms("plain", urls[:_PLAIN_CAMERAS], interval_s, options)
                yield Row(f"{work}, against plain", "CPU ms/s", ours_ms, plain_ms, at_most=0.1)
