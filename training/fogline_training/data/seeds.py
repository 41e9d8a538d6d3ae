"""Independent random streams from one seed, so that any picture can be made again on its own."""

from enum import IntEnum

import numpy as np


class Stream(IntEnum):
    SCENES = 1
    DEPTH = 2
    SPLIT = 3
    TRAINING = 4
    HELD_OUT = 5


def generator(seed: int, stream: Stream, *position: int) -> np.random.Generator:
    return np.random.default_rng([seed, stream, *position])
