"""What watching cameras costs, for fogline with all its processes and for a baseline."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

import psutil

from benchmarks.speed.options import Options
from tests.support.servers import MediaMtx
from tests.support.service import Serve, metric, write_inventory
from tests.support.waiting import eventually

_SETTLE_S = 10
_WINDOWS = 3  # Of `--seconds` each.
_FEWEST_READINGS = 0.85  # Of those due. A side that skips work has not been measured.


@contextmanager
def streaming(clip: Path, cameras: int) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as name, MediaMtx(Path(name), {"open": clip}) as server:
        yield [f"{server.url('open')}?cam={number}" for number in range(cameras)]


@contextmanager
def serving(urls: Sequence[str], interval_s: float, options: Options) -> Iterator[Serve]:
    """Once every camera is online."""
    settings = {"device": options.device, "decode": "cuda" if options.nvdec else "cpu"}
    with tempfile.TemporaryDirectory() as name:
        inventory = write_inventory(Path(name), {f"k{number}": url for number, url in enumerate(urls)})
        arguments = ("--cameras", inventory, "--interval", interval_s)
        with Serve(Path(name), *arguments, **settings, batch_size=options.batch_size or "") as serve:
            eventually(lambda: metric(serve.api, "fogline_cameras").get("online") == len(urls), 300, 1)
            yield serve


class Side(NamedTuple):
    processes: Sequence[psutil.Process]
    readings: Callable[[], float]  # So far.
    cameras: int


@contextmanager
def fogline(urls: Sequence[str], interval_s: float, options: Options) -> Iterator[Side]:
    with serving(urls, interval_s, options) as serve:
        yield Side(
            serve.family(), lambda: sum(metric(serve.api, "fogline_readings_total").values()), len(urls)
        )


@contextmanager
def baseline(
    kind: Literal["plain", "tuned"], urls: Sequence[str], interval_s: float, options: Options
) -> Iterator[Side]:
    command = [
        sys.executable,
        "-m",
        "benchmarks.speed.stream_baseline",
        kind,
        options.device,
        str(interval_s),
    ]
    with tempfile.NamedTemporaryFile() as marks, subprocess.Popen([*command, *urls], stdout=marks) as loop:
        try:
            side = Side([psutil.Process(loop.pid)], lambda: Path(marks.name).stat().st_size, len(urls))
            eventually(lambda: side.readings() >= len(urls))
            yield side
        finally:
            loop.kill()


def cpu_s(processes: Sequence[psutil.Process]) -> float:
    return sum(sum(each.cpu_times()[:2]) for each in processes)


def costs_ms(sides: Sequence[Side], reading_every_s: float, options: Options) -> list[float]:
    """CPU milliseconds for each camera-second. The sides run at once, as a machine's speed wavers."""
    time.sleep(_SETTLE_S)
    seconds = _WINDOWS * options.seconds
    readings_before = [side.readings() for side in sides]
    cpu_before_s = [cpu_s(side.processes) for side in sides]
    time.sleep(seconds)
    spent_s = [cpu_s(side.processes) - before_s for side, before_s in zip(sides, cpu_before_s, strict=True)]
    for side, before in zip(sides, readings_before, strict=True):
        taken, due = side.readings() - before, side.cameras * seconds / reading_every_s
        if taken < int(_FEWEST_READINGS * due):
            raise RuntimeError(f"only {taken:.0f} of {due:.0f} readings came: the machine is overloaded")
    return [each / seconds / side.cameras * 1000 for each, side in zip(spent_s, sides, strict=True)]
