"""Fills the scene pools."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import torch

from fogline_models.frame import Frame
from fogline_training.data.seeds import Stream, generator
from fogline_training.data.stills import Still
from fogline_training.fitting.scenery.depth import DepthEstimator
from fogline_training.fitting.scenery.lifting import lifted
from fogline_training.progress import reported
from fogline_training.synthetic.highway import random_scene
from fogline_training.synthetic.pool import HEIGHT, WIDTH, ScenePool
from fogline_training.synthetic.scene import Scene

_LOW_MOUNTS_AMONG_STILLS = 0.15


def build_procedural(pool: ScenePool, count: int, seed: int) -> None:
    numbers = reported(range(count), "procedural scenes")
    pool.write(random_scene(generator(seed, Stream.SCENES, number), WIDTH, HEIGHT) for number in numbers)


def taught_estimator(saved: Path, lessons: int, seed: int) -> DepthEstimator:
    torch.manual_seed(seed)
    estimator = DepthEstimator()
    if saved.exists():
        estimator.load(saved)
        return estimator
    rng = generator(seed, Stream.DEPTH)
    for _ in reported(range(lessons), "depth lessons"):
        estimator.study(random_scene(rng, WIDTH, HEIGHT, _LOW_MOUNTS_AMONG_STILLS), rng)
    estimator.learn(rng)
    estimator.save(saved)
    return estimator


def lifted_stills(stills: Sequence[Still], estimator: DepthEstimator) -> Iterator[Scene]:
    for still in reported(stills, "depth for stills"):
        pixels = Frame.from_file(still.path).rgb(WIDTH, HEIGHT)
        yield lifted(pixels, estimator.estimate(pixels))
