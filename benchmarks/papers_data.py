"""The two synthetic data sets on which the papers' experiments are rebuilt."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from fogline_models.frame import Frame
from fogline_models.media.pixels import Pixels, resized
from fogline_models.media.tables import read_table
from fogline_training.data.label import LEVEL_SPANS, Label
from fogline_training.data.sources import LIST_FILE, read_labels, write_labels
from fogline_training.synthetic.fields import fractal_noise, log_uniform, mix, to_pixels
from fogline_training.synthetic.fog import transmission
from fogline_training.synthetic.pool import ScenePool
from fogline_training.synthetic.shots import random_shot

FRIDA_LEVELS_M = (40, 55, 70, 90, 115, 150, 190, 240, 300)

Made = tuple[Pixels, float, str]


def kept(folder: Path, pictures: Iterator[Made]) -> list[Label]:
    """The pictures as a labelled folder. They are made only the first time."""
    if not (folder / LIST_FILE).exists():
        folder.mkdir(parents=True, exist_ok=True)
        labels = []
        for number, (pixels, visibility_m, scene) in enumerate(pictures):
            labels.append(
                Label(path=folder / f"{number}.bmp", span_m=(visibility_m, visibility_m), camera=scene)
            )
            Image.fromarray(pixels).save(labels[-1].path)
        write_labels(folder / LIST_FILE, labels)
    return read_labels(folder).usable


def frida(source: Path, size: int) -> Iterator[Made]:
    """Each scene at nine levels of four fogs: even, of uneven density, of uneven brightness, and both."""
    rng, side = np.random.default_rng(0), 2 * size
    for row in read_table(source / LIST_FILE, ["file", "depth"]):
        if row.text("visibility_m"):
            continue
        clear = Frame.from_file(source / (row.text("file") or "")).rgb(side, side) / np.float32(255)
        with np.load(source / (row.text("depth") or "")) as depth:
            depth_m = cv2.resize(
                depth["depth_m"].astype(np.float32), (side, side), interpolation=cv2.INTER_NEAREST
            )
        density, brightness = (fractal_noise(rng, depth_m.shape, 3, 0.5) for _ in range(2))
        paths_m = (depth_m, depth_m * np.exp(0.25 * (density - density.mean())))
        skies = (np.ones(3, np.float32), np.clip(0.85 + 0.07 * brightness, 0, 1)[..., None])
        # FRIDA mixes fog into the pixel values, not into linear light.
        for path_m, sky, level_m in itertools.product(paths_m, skies, FRIDA_LEVELS_M):
            foggy = mix(sky, clear, transmission(np.asarray(path_m, np.float32), level_m))
            yield to_pixels(resized(foggy, size, size)), level_m, row.text("camera") or ""


def three_levels(pool: ScenePool, count: int, size: int) -> Iterator[Made]:
    """Fog over real stills, with every flaw of lens and sensor, and each level equally common."""
    rng = np.random.default_rng(count)
    for span_m in itertools.islice(itertools.cycle(LEVEL_SPANS.values()), count):
        number = int(rng.integers(len(pool)))
        shot = random_shot(pool[number], rng, size, round(log_uniform(rng, *span_m)))
        yield shot.pixels, min(shot.visibility_m, LEVEL_SPANS["good"][1]), str(number)
