"""Inputs that the grader was not tuned for: a 20-megapixel upload, and ten times the usual evaluation."""

import csv
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from benchmarks.speed.footage import VISIBILITY_M
from benchmarks.speed.options import WEATHERS, Options
from benchmarks.speed.row import Row
from benchmarks.speed.stills import folder_of, stills
from benchmarks.speed.uploads import compared, servers
from fogline_training.progress import written_whole
from tests.support.service import COMMAND, environment

_20_MEGAPIXELS, _ARCHIVED = (5472, 3648), (640, 360)
_USUAL_LABELS, _CAMERAS = 1000, 20


def _as_png(jpeg: Path) -> Path:
    png = jpeg.parent.with_suffix(".png")
    if not png.exists():
        with written_whole(png) as partial, Image.open(jpeg) as image:
            image.save(partial, "PNG", compress_level=1)
    return png


def _evaluation_ms(options: Options, count: int) -> float:
    """For each picture, from the command's start to its report. Half of the pictures are foggy."""
    folders = {weather: folder_of(stills(options, weather, _ARCHIVED), count // 2) for weather in WEATHERS}
    labelled = [(path, VISIBILITY_M[each]) for each in WEATHERS for path in sorted(folders[each].iterdir())]
    with tempfile.TemporaryDirectory() as scratch:
        with Path(scratch, "labels.csv").open("w", newline="") as file:
            labels = csv.writer(file)
            labels.writerow(["file", "visibility_m", "camera"])
            labels.writerows((*each, f"k{number % _CAMERAS}") for number, each in enumerate(labelled))
        command, started_at = [*COMMAND, "evaluate", "labels.csv"], time.monotonic()
        subprocess.run(command, cwd=scratch, env=environment(), check=True, capture_output=True)
        return (time.monotonic() - started_at) / count * 1000


def rows(options: Options) -> Iterator[Row]:
    [jpeg] = stills(options, "fog", _20_MEGAPIXELS, 1)
    with servers(options, 1) as ports:
        for kind, picture in {"JPEG": jpeg, "PNG": _as_png(jpeg)}.items():
            ours, theirs = compared(ports, 1, [picture], options.seconds / 4)
            yield Row(
                f"`POST /v1/grade`, 20-megapixel {kind}: median", "ms", ours.wait_ms(50), theirs.wait_ms(50)
            )
    large, usual = (_evaluation_ms(options, count) for count in (10 * _USUAL_LABELS, _USUAL_LABELS))
    work = f"`fogline evaluate`, {10 * _USUAL_LABELS:,} pictures, against {_USUAL_LABELS:,}"
    yield Row(work, "ms a picture", large, usual, at_most=1.1)
