"""An endless supply of rendered pictures, each decided by the seed and its own number alone."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fogline_training.recipes import Recipe
from fogline_training.scenery.pool import ScenePool
from fogline_training.seeds import Stream, generator
from fogline_training.synthetic.shots import Shot, random_shot, random_visibility_m

_HELD_OUT_SHARE = 0.08


@dataclass(frozen=True)
class _Source:
    pool: ScenePool
    share: float
    cumulative_odds: NDArray[np.float64]


@dataclass(frozen=True)
class Renders:
    recipe: Recipe
    seed: int
    stream: Stream
    sources: tuple[_Source, ...]

    def shot(self, number: int) -> Shot:
        rng = generator(self.seed, self.stream, number)
        shares = np.array([source.share for source in self.sources])
        source = self.sources[rng.choice(len(shares), p=shares / shares.sum())]
        scene = source.pool[
            int(source.cumulative_odds.searchsorted(rng.random() * source.cumulative_odds[-1], "right"))
        ]
        return random_shot(
            scene, rng, self.recipe.input_size, random_visibility_m(rng), self.recipe.fault_share
        )


def held_out_cameras(cameras: Sequence[str], seed: int) -> set[str]:
    """None if there is only one."""
    distinct = sorted(set(cameras))
    count = max(1, round(len(distinct) * _HELD_OUT_SHARE)) if len(distinct) > 1 else 0
    return {distinct[index] for index in generator(seed, Stream.SPLIT).permutation(len(distinct))[:count]}


def split_renders(
    recipe: Recipe, seed: int, stills: ScenePool, cameras: Sequence[str], procedural: ScenePool
) -> tuple[Renders, Renders]:
    """Pictures to train on, and pictures from other cameras and scenes to calibrate on."""
    pools = [
        (stills, recipe.stills_share, cameras),
        (procedural, 1 - recipe.stills_share, [str(number) for number in range(len(procedural))]),
    ]
    sides: dict[Stream, list[_Source]] = {Stream.TRAINING: [], Stream.HELD_OUT: []}
    for pool, share, owners in pools:
        counts, held_out = Counter(owners), held_out_cameras(owners, seed)
        for stream, sources in sides.items():
            # A camera with many stills counts for more, but not in proportion.
            odds = [
                ((owner in held_out) == (stream == Stream.HELD_OUT)) / counts[owner] ** 0.5
                for owner in owners
            ]
            if any(odds):
                sources.append(_Source(pool, share + 1e-9, np.cumsum(odds)))
    training, calibration = (
        Renders(recipe, seed, stream, tuple(sources)) for stream, sources in sides.items()
    )
    return training, calibration
