"""120 foggy 1080p cameras for ten minutes at the default interval, with the RTSP server on the same cores."""

import json
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import chdir
from itertools import pairwise
from typing import Any

import redis

from benchmarks.speed.footage import camera_clip
from benchmarks.speed.options import Options
from benchmarks.speed.row import Row
from benchmarks.speed.stream_cost import cpu_s, serving, streaming
from fogline.cameras.camera import DEFAULT_INTERVAL_S
from tests.support.service import Serve

_CAMERAS, _FEW_CAMERAS = 120, 20
_WINDOWS = 60  # Of `--seconds` each.
_ON_TIME_S = 1.25 * DEFAULT_INTERVAL_S  # From a camera's last reading in Redis to its next.


def rows(options: Options) -> Iterator[Row]:
    seconds = _WINDOWS * options.seconds
    with streaming(camera_clip(options, "fog"), _CAMERAS) as urls:
        with serving(urls[:_FEW_CAMERAS], DEFAULT_INTERVAL_S, options) as serve:
            time.sleep(2 * DEFAULT_INTERVAL_S)
            few_mb = _memory_mb(serve)
        with serving(urls, DEFAULT_INTERVAL_S, options) as serve:
            started_s, cpu_before_s = time.time(), cpu_s(serve.family())
            time.sleep(seconds)
            cores = (cpu_s(serve.family()) - cpu_before_s) / seconds
            on_time, all_mb = _readings_on_time(serve, started_s, seconds), _memory_mb(serve)
    work = f"{_CAMERAS} cameras in fog for {seconds / 60:g} minutes"
    yield Row(f"{work}: readings on time", "%", 100 * on_time, at_least=99)
    yield Row(
        f"{work}: memory for each further one",
        "MB",
        (all_mb - few_mb) / (_CAMERAS - _FEW_CAMERAS),
        at_most=20,
    )
    yield Row(f"{work}: memory in all", "MB", all_mb)
    yield Row(f"{work}: CPU", "cores", cores)


def _memory_mb(serve: Serve) -> float:
    """Each shared page is counted once."""
    return float(sum(each.memory_full_info().pss for each in serve.family()) / 1e6)


def _readings_on_time(serve: Serve, started_s: float, seconds: float) -> float:
    """As a share of all that came and all that should have come."""
    with chdir(serve.data_dir), redis.Redis(unix_socket_path="redis.sock") as client:
        entries: Any = client.xrange("fogline:readings", f"{started_s * 1000:.0f}")
    published_s: dict[str, list[float]] = defaultdict(lambda: [started_s])
    for position, fields in entries:
        published_s[json.loads(fields[b"data"])["camera"]].append(int(position.split(b"-")[0]) / 1000)
    gaps_s = [later - earlier for times in published_s.values() for earlier, later in pairwise(times)]
    due = max(len(gaps_s), _CAMERAS * seconds / DEFAULT_INTERVAL_S)
    return sum(gap_s <= _ON_TIME_S for gap_s in gaps_s) / due
