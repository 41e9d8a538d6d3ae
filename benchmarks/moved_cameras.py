"""Real archives through `replay`, with an operator zooming in on the near road partway through.

python -m benchmarks.moved_cameras DATA
"""

import csv
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path

import numpy as np

from fogline.alerts.policy import AlertPolicy
from fogline.views.replay import Archived, Replayed, replay_archive
from fogline_models.frame import Frame
from fogline_models.grader import Grader
from fogline_models.reading import CEILING_M

_BEFORE, _ZOOMED = 6, 10  # Frames.


def _replay(pictures: Sequence[Archived], grader: Grader) -> list[Replayed]:
    return list(replay_archive(pictures, grader, {}, AlertPolicy(), 10))


def _zoom(pictures: Sequence[Archived], rng: np.random.Generator, folder: Path) -> Iterator[Archived]:
    share = 1 / rng.uniform(2, 4)
    left, top = (1 - share) * rng.uniform([0.1, 0.75], [0.9, 1])
    for number, picture in enumerate(pictures):
        pixels = Frame.from_file(picture.path).fitted(1280)
        height, width = pixels.shape[:2]
        part = pixels[
            int(top * height) : int((top + share) * height), int(left * width) : int((left + share) * width)
        ]
        (path := folder / f"{number}.jpg").write_bytes(Frame.from_rgb(part.copy()).jpeg(1280))
        yield picture._replace(path=path)


def _mountain(data: Path, grader: Grader) -> tuple[list[list[Archived]], list[list[Archived]]]:
    """Runs of one day that are clear throughout, and those that have an alert when the zoom begins."""
    folder, clear, foggy = data / "mountain-highway", [], []
    with (folder / "labels.csv").open() as file:
        rows = list(csv.DictReader(file))
    for _, group in groupby(rows, key=lambda row: row["time"][:10]):
        day = list(group)
        pictures = [Archived(folder / row["file"], "k", datetime.fromisoformat(row["time"])) for row in day]
        metres = [float(row["visibility_m"]) for row in day]
        for start in range(0, len(day) - _BEFORE - 2, 2):
            run = slice(start, start + _BEFORE + _ZOOMED)
            if start % (_BEFORE + _ZOOMED) == 0 and min(metres[run]) > CEILING_M:
                clear.append(pictures[run])
            elif metres[start + _BEFORE - 1] < 500 and _replay(pictures[run][:_BEFORE], grader)[-1].alert:
                foggy.append(pictures[run])
    return clear, foggy


def _road_cameras(data: Path) -> list[list[Archived]]:
    """Each test camera's stills, ten minutes apart: as they are, and then again."""
    folder, stills = data / "road-cameras", defaultdict(list)
    with (folder / "labels.csv").open() as file:
        for row in csv.DictReader(file):
            if row["split"] == "test":
                stills[row["camera"]].append(folder / row["file"])
    start = datetime(2027, 1, 1, tzinfo=UTC)
    return [
        [Archived(paths[n % len(paths)], "k", start + timedelta(minutes=10 * n)) for n in range(_BEFORE + 5)]
        for paths in stills.values()
    ]


def _upset(runs: Sequence[Sequence[Archived]], grader: Grader) -> int:
    """The runs whose alert, or lack of one, is not the same throughout the zoom."""
    rng, upset = np.random.default_rng(0), 0
    for run in runs:
        with tempfile.TemporaryDirectory() as folder:
            results = _replay([*run[:_BEFORE], *_zoom(run[_BEFORE:], rng, Path(folder))], grader)
        upset += len({each.alert and each.alert.below_m for each in results[_BEFORE - 1 :]}) > 1
    return upset


def main() -> None:
    data, grader = Path(sys.argv[1]), Grader()
    clear, foggy = _mountain(data, grader)
    for name, runs in [
        ("mountain-highway, clear: the zoom raises an alert", clear),
        ("mountain-highway, foggy: the zoom ends or changes the alert", foggy),
        ("road-cameras test: the zoom raises an alert", _road_cameras(data)),
    ]:
        print(f"| {name} | {_upset(runs, grader)} of {len(runs)} |", flush=True)


if __name__ == "__main__":
    main()
