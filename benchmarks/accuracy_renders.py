"""The sets that the accuracy benchmark makes for itself, from cameras that training never saw."""

import csv
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from fogline_models.frame import Frame
from fogline_models.media.pixels import Pixels
from fogline_models.reading import GRADE_CUTS_M
from fogline_training.data.stills import find_stills
from fogline_training.fitting.scenery.building import lifted_stills, taught_estimator
from fogline_training.progress import written_whole
from fogline_training.recipes import load_recipe
from fogline_training.synthetic.fields import Rng, log_uniform, one_of
from fogline_training.synthetic.pool import HEIGHT, WIDTH, ScenePool
from fogline_training.synthetic.scene import Light
from fogline_training.synthetic.shots import CLEAR_M, photographed, relit

_SEED = 20_270_104
_FOG_PER_GRADE, _NIGHTS_OF_EACH_KIND = 100, 150
_GRADE_SPANS_M = list(itertools.pairwise((20, *GRADE_CUTS_M, 20_000)))

Labelled = tuple[Pixels, float, Light | None]


def lifted_pool(road_cameras: Path, split: str, work: Path) -> ScenePool:
    """A training run's `work` folder already has the depth head, and the training split as `stills`."""
    pool = ScenePool(work / f"{'stills' if split == 'train' else split}.scenes")
    if not pool.path.exists():
        estimator = taught_estimator(work / "depth.pt", load_recipe("shipped").depth_lessons, seed=0)
        pool.write(lifted_stills(find_stills(road_cameras, split), estimator))
    return pool


def render_sets(road_cameras: Path, work: Path) -> None:
    """Each set is a folder under `work`, laid out as the real ones are, and is made once."""
    pool = lifted_pool(road_cameras, "test", work)
    for name, render in {"rendered-fog": _fog, "rendered-nights": _clear_nights, "flat": _flat}.items():
        if not (work / name / "labels.csv").exists():
            _write(work / name, render(pool, np.random.default_rng(_SEED)))
    if not (work / "zoomed" / "labels.csv").exists():
        _write(work / "zoomed", _zoomed(road_cameras))


def _zoomed(road_cameras: Path) -> Iterator[Labelled]:
    """The middle third of each clear still's lowest third, which is mostly the road below the camera."""
    for still in find_stills(road_cameras, "test"):
        pixels = Frame.from_file(still.path).rgb(3 * WIDTH, 3 * HEIGHT)
        yield pixels[2 * HEIGHT :, WIDTH : 2 * WIDTH], CLEAR_M, None


def _fog(pool: ScenePool, rng: Rng) -> Iterator[Labelled]:
    for span_m in _GRADE_SPANS_M * _FOG_PER_GRADE:
        scene, visibility_m = (
            pool[int(rng.integers(len(pool)))].resized(WIDTH, HEIGHT),
            log_uniform(rng, *span_m),
        )
        yield photographed(scene, visibility_m, rng), visibility_m, scene.light


def _clear_nights(pool: ScenePool, rng: Rng) -> Iterator[Labelled]:
    by_day = [number for number in range(len(pool)) if pool[number].light == Light.DAY]
    for light in [Light.NIGHT, Light.INFRARED] * _NIGHTS_OF_EACH_KIND:
        scene = relit(pool[one_of(rng, by_day)].resized(WIDTH, HEIGHT), rng, light)
        yield photographed(scene, CLEAR_M, rng), CLEAR_M, light


def _flat(_: ScenePool, rng: Rng) -> Iterator[Labelled]:
    for ink, noise in itertools.product([(0, 0, 0), (16, 16, 16), (128, 128, 128), (0, 135, 0)], [0, 1, 3]):
        pixels = rng.normal(ink, noise, (HEIGHT, WIDTH, 3)).clip(0, 255).astype(np.uint8)
        yield pixels, CLEAR_M, Light.DAY


def _write(folder: Path, pictures: Iterable[Labelled]) -> None:
    (folder / "images").mkdir(parents=True, exist_ok=True)
    with written_whole(folder / "labels.csv") as partial, partial.open("w", newline="") as file:
        labels = csv.writer(file)
        labels.writerow(["file", "visibility_m", "light"])
        for number, (pixels, visibility_m, light) in enumerate(pictures):
            name = f"images/{number:04}.jpg"
            Image.fromarray(pixels).save(folder / name, quality=85)
            labels.writerow(
                [name, int(min(visibility_m, 50_000)), "" if light is None else light.name.lower()]
            )
