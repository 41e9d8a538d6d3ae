"""JPEG stills in clear weather and in fog: real ones if there is a data folder, or else rendered."""

from collections.abc import Iterator
from pathlib import Path

import cv2
from PIL import Image

from benchmarks.accuracy_sets import read_cases
from benchmarks.speed.footage import FULL_HD, VISIBILITY_M, Size
from benchmarks.speed.options import Options, Weather
from fogline_models.frame import Frame
from fogline_models.media.pixels import Pixels
from fogline_training.progress import written_whole
from fogline_training.synthetic.road_view import RoadView
from tests.support.clips import noisy

_REAL_SETS: dict[Weather, str] = {"clear": "road-cameras", "fog": "fog-photos"}


def stills(options: Options, weather: Weather, size: Size = FULL_HD, count: int = 40) -> list[Path]:
    """Each is enlarged to the size, and given the grain that a sensor of that size would have."""
    folder = options.work / f"{'real' if options.data else 'rendered'}-{weather}-{size[0]}x{size[1]}-{count}"
    if not folder.exists():
        with written_whole(folder) as partial:
            partial.mkdir(exist_ok=True)
            for number, pixels in enumerate(_pictures(options, weather, count)):
                grainy = noisy(cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC), number)  # type: ignore[arg-type]
                Image.fromarray(grainy).save(partial / f"{number:02}.jpg", quality=85)
    return sorted(folder.iterdir())


def folder_of(pictures: list[Path], count: int) -> Path:
    """This many files, with each picture repeated in its turn. Neither side caches a result."""
    folder = pictures[0].parent.with_name(f"{pictures[0].parent.name}-{len(pictures)}-as-{count}")
    if not folder.exists():
        with written_whole(folder) as partial:
            partial.mkdir(exist_ok=True)
            for number in range(count):
                (partial / f"{number:05}.jpg").unlink(missing_ok=True)
                (partial / f"{number:05}.jpg").hardlink_to(pictures[number * len(pictures) // count])
    return folder


def _pictures(options: Options, weather: Weather, count: int) -> Iterator[Pixels]:
    if not options.data:
        return (RoadView(seed).render(0, VISIBILITY_M[weather]) for seed in range(count))
    cases = read_cases(options.data / _REAL_SETS[weather])
    return (Frame.from_file(cases[n * len(cases) // count].path).fitted(FULL_HD[0]) for n in range(count))
