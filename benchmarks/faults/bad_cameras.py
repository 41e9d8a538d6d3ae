"""100 RTSP cameras at the default interval, a fifth of them bad."""

import time
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from statistics import mean

from benchmarks.faults.trial import TOKEN, WRONG_PASSWORD, Result, keep_output, road_clip
from tests.support import clips
from tests.support.servers import MediaMtx, free_port
from tests.support.service import Serve, metric, write_inventory
from tests.support.waiting import eventually

_LIMIT_S = 30
_INTERVAL_S, _KEYFRAME_GAP_S = 10, 2
_BAD_FROM_THE_START = {"dead": "offline", "frozen": "stale", "refusing": "unauthorized"}
_BAD_LATER = {"dying": "offline", "hanging": "stale"}


def trial(folder: Path, size: float) -> Iterator[Result]:
    road = road_clip(folder, clips.CLEAR_M)
    frozen = clips.write_clip(folder / "frozen.mp4", [clips.road(clips.CLEAR_M)] * 600, tuning="keyint=20")
    inventory = write_inventory(folder, {})
    with (
        MediaMtx(folder, {"road": road, "frozen": frozen}) as server,
        MediaMtx(folder, {"road": road}) as dying,
        MediaMtx(folder, {"road": road}) as hanging,
        Serve(folder, "--cameras", inventory) as serve,
    ):
        kinds = {
            "healthy": (80, server.url("road")),
            "dead": (4, server.url("road").replace(str(server.port), str(free_port()))),
            "frozen": (4, server.url("frozen")),
            "refusing": (4, server.url("road", WRONG_PASSWORD)),
            "dying": (4, dying.url("road")),
            "hanging": (4, hanging.url("road")),
        }
        urls = {
            f"{kind}-{number}": f"{url}?cam={number}&token={TOKEN}"
            for kind, (count, url) in kinds.items()
            for number in range(max(1, round(count * size)))
        }
        eventually(lambda: metric(serve.api, "fogline_workers")[""])
        write_inventory(folder, urls)
        eventually(serve.states)
        yield from _reaching(serve, _BAD_FROM_THE_START)
        dying.kill()
        hanging.hang()
        yield from _reaching(serve, _BAD_LATER)
        yield _interval_kept(serve, [camera for camera in urls if camera.startswith("healthy")])
        keep_output(serve, folder)


def _reaching(serve: Serve, wanted: dict[str, str]) -> Iterator[Result]:
    """For each kind, the time from which all its cameras were in the right state and stayed in it."""
    started_at, wrong_until_s = time.monotonic(), dict.fromkeys(wanted, 0.0)
    while (elapsed_s := time.monotonic() - started_at) < _LIMIT_S + 5:
        states = defaultdict(set)
        for camera, state in serve.states().items():
            states[camera.partition("-")[0]].add(state)
        wrong_until_s |= {kind: elapsed_s + 0.5 for kind in wanted if states[kind] != {wanted[kind]}}
        time.sleep(0.5)
    for kind, seconds in wrong_until_s.items():
        yield Result(
            f"{kind.capitalize()} cameras are `{wanted[kind]}` after", f"{seconds:.0f} s", seconds <= _LIMIT_S
        )


def _interval_kept(serve: Serve, cameras: list[str]) -> Result:
    gaps_s = []
    for camera in cameras:
        times = [datetime.fromisoformat(each["time"]) for each in serve.get(f"/v1/cameras/{camera}/readings")]
        gaps_s += [(later - earlier).total_seconds() for earlier, later in pairwise(times)]
    online = sum(state == "online" for camera, state in serve.states().items() if camera in cameras)
    measured = f"mean {mean(gaps_s):.1f} s, longest {max(gaps_s):.1f} s, of {len(gaps_s)}; {online} online"
    on_time = max(gaps_s) < _INTERVAL_S + _KEYFRAME_GAP_S + 0.5 and len(gaps_s) >= 5 * len(cameras)
    return Result(
        f"Gaps between readings of {len(cameras)} healthy cameras",
        measured,
        on_time and online == len(cameras),
    )
