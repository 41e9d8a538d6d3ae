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

_SETTLE_S = 3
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


def readings_so_far(serve: Serve) -> float:
    return sum(metric(serve.api, "fogline_readings_total").values())


def fogline_ms(urls: Sequence[str], interval_s: float, options: Options, changes_s: float = 0) -> float:
    """`changes_s` is how often a snapshot changes."""
    with serving(urls, interval_s, options) as serve:
        window = _Window(len(urls), interval_s, changes_s, options.seconds)
        return window.cost_ms(serve.family(), lambda: readings_so_far(serve))


def baseline_ms(
    kind: Literal["plain", "tuned"],
    urls: Sequence[str],
    interval_s: float,
    options: Options,
    changes_s: float = 0,
) -> float:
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
            eventually(lambda: Path(marks.name).stat().st_size >= len(urls))
            window = _Window(len(urls), interval_s, changes_s, options.seconds)
            return window.cost_ms([psutil.Process(loop.pid)], lambda: Path(marks.name).stat().st_size)
        finally:
            loop.kill()


def cpu_s(processes: Sequence[psutil.Process]) -> float:
    return sum(sum(each.cpu_times()[:2]) for each in processes)


class _Window(NamedTuple):
    cameras: int
    interval_s: float
    changes_s: float
    least_s: float

    def cost_ms(self, processes: Sequence[psutil.Process], readings: Callable[[], float]) -> float:
        """CPU milliseconds for each camera-second, over a whole number of intervals."""
        time.sleep(max(self.interval_s, _SETTLE_S))
        seconds = max(round(self.least_s / self.interval_s), 2) * self.interval_s
        readings_before, cpu_before_s = readings(), cpu_s(processes)
        time.sleep(seconds)
        spent_s, taken = cpu_s(processes) - cpu_before_s, readings() - readings_before
        if taken < _FEWEST_READINGS * (due := self.cameras * seconds / max(self.interval_s, self.changes_s)):
            raise RuntimeError(f"only {taken:.0f} of {due:.0f} readings came: the machine is overloaded")
        return spent_s / seconds / self.cameras * 1000
