"""25 cameras whose server is killed and started again, until they have reconnected 1,000 times."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.faults.trial import Result, keep_output
from fogline.runtime.clock import utc_now
from tests.support import clips
from tests.support.servers import MediaMtx
from tests.support.service import Serve, write_inventory
from tests.support.waiting import eventually

_CAMERAS = 25
_WARM_UP = 4
_MEASURES = ("Memory in MB", "Threads", "File descriptors")
_ALLOWED_GROWTH = 1.05


def trial(folder: Path, size: float) -> Iterator[Result]:
    clip = clips.write_clip(folder / "road.mp4", clips.traffic(clips.CLEAR_M), tuning="keyint=5")
    with MediaMtx(folder, {"road": clip}) as server:
        inventory = write_inventory(folder, {f"k{number}": server.url("road") for number in range(_CAMERAS)})
        with Serve(folder, "--cameras", inventory, interval_s=3) as serve:

            def after_restarts(restarts: int) -> tuple[int, list[float]]:
                for _ in range(restarts):
                    _restart(server, serve)
                return server.log.read_text().count("is reading from path"), _usage(serve)

            (earlier, before), (later, after) = after_restarts(_WARM_UP), after_restarts(round(40 * size))
            keep_output(serve, folder)
    for name, start, end in zip(_MEASURES, before, after, strict=True):
        what = f"{name}, before and after {later - earlier} reconnections"
        yield Result(what, f"{start:.0f} and {end:.0f}", end <= start * _ALLOWED_GROWTH)


def _restart(server: MediaMtx, serve: Serve) -> None:
    server.kill()
    server.start()
    restarted_at = utc_now()
    for number in range(_CAMERAS):
        eventually(partial(serve.readings_since, f"k{number}", restarted_at))


def _usage(serve: Serve) -> list[float]:
    """Of fogline's own processes. Redis is left out, since it is meant to grow with the readings."""
    ours = [process for process in serve.family() if not process.name().startswith("valkey")]
    return [
        sum(process.memory_info().rss for process in ours) / 1e6,
        sum(process.num_threads() for process in ours),
        sum(process.num_fds() for process in ours),
    ]
