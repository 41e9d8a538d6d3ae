"""`fogline replay` on a long archive, against itself on one a tenth as long."""

import subprocess
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from benchmarks.speed.options import Options
from benchmarks.speed.row import Row
from benchmarks.speed.stills import stills
from tests.support.service import COMMAND, environment

_USUAL, _CAMERAS, _FOGGY_OF_100 = 1000, 10, 15
_START = datetime(2026, 12, 1, tzinfo=UTC)


def _pictures_per_s(options: Options, count: int) -> float:
    clear, fog = stills(options, "clear", (1280, 720)), stills(options, "fog", (1280, 720))
    lines = ["file,camera,time,visibility_m"]
    for number in range(count):
        turn, camera = divmod(number, _CAMERAS)
        path, label_m = (fog[camera], 120) if turn % 100 >= 100 - _FOGGY_OF_100 else (clear[camera], 20_000)
        lines.append(f"{path},k{camera},{(_START + timedelta(minutes=3 * turn)).isoformat()},{label_m}")
    listing = options.work / f"archive-{count}.csv"
    listing.write_text("\n".join(lines), "utf-8")
    started_at = time.monotonic()
    command = [*COMMAND, "replay", str(listing), "--json"]
    result = subprocess.run(command, check=True, capture_output=True, env=environment(device=options.device))
    assert len(result.stdout.splitlines()) == count
    return count / (time.monotonic() - started_at)


def rows(options: Options) -> Iterator[Row]:
    work = f"`fogline replay`, {10 * _USUAL:,} 720p JPEGs, against itself on {_USUAL:,}"
    yield Row(work, "a second", _pictures_per_s(options, 10 * _USUAL), _pictures_per_s(options, _USUAL))
