"""Fits the contrast model to pairs rendered from a training run's scenes.

python -m fogline_training.fitting.contrast RUN OUT.npz
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import nn

from fogline_models.inference.contrast import ContrastModel, loss_features
from fogline_models.inference.signature import ViewSignature
from fogline_models.media.pixels import Floats
from fogline_training.fitting.run import Run
from fogline_training.synthetic.pairs import fixed_camera
from fogline_training.synthetic.pool import ScenePool
from fogline_training.synthetic.shots import CLEAR_M, random_visibility_m

_CENTRES_M = np.array([30, 70, 140, 280, 450, 700, 1400, 4000], np.float32)
_CAMERAS, _CLEAR_PICTURES, _PICTURES, _SIDE = 1600, 3, 9, 128
_HIDDEN, _STEPS, _LABEL_SPREAD = 16, 600, 0.3


def _pairs(pools: list[ScenePool], cameras: int) -> Iterator[tuple[Floats, float]]:
    for camera in range(cameras):
        rng, pool = np.random.default_rng(camera), pools[camera % len(pools)]
        take = fixed_camera(pool[int(rng.integers(len(pool)))], rng, _SIDE)
        clear = ViewSignature.of(take(CLEAR_M))
        for count in range(2, _CLEAR_PICTURES + 1):
            clear = clear.toward(ViewSignature.of(take(CLEAR_M)), 1 / count)
        for _ in range(_PICTURES):
            visibility_m = random_visibility_m(rng)
            if (features := loss_features(ViewSignature.of(take(visibility_m)), clear)) is not None:
                yield features, min(visibility_m, float(_CENTRES_M[-1]))


def fit_contrast(pools: list[ScenePool], cameras: int = _CAMERAS) -> ContrastModel:
    features, metres = (
        torch.tensor(np.array(each)).float() for each in zip(*_pairs(pools, cameras), strict=True)
    )
    wanted = (-((metres[:, None] / torch.tensor(_CENTRES_M)).log() / _LABEL_SPREAD).square() / 2).softmax(1)
    torch.manual_seed(0)
    hidden, output = nn.Linear(features.shape[1], _HIDDEN), nn.Linear(_HIDDEN, len(_CENTRES_M))
    network = nn.Sequential(hidden, nn.Tanh(), output)
    optimiser = torch.optim.AdamW(network.parameters(), 0.02, weight_decay=0.1)
    for _ in range(_STEPS):
        optimiser.zero_grad()
        # Weighted so that the outputs are likelihoods, whatever the renderer's share of each weather.
        nn.functional.cross_entropy(network(features), wanted, 1 / wanted.mean(0)).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
    first, second, third, fourth = (each.detach().numpy() for each in network.parameters())
    return ContrastModel(first, second, third, fourth, _CENTRES_M)


if __name__ == "__main__":
    run = Run.open(Path(sys.argv[1]))
    fit_contrast([run.procedural, run.stills]).save(Path(sys.argv[2]))
