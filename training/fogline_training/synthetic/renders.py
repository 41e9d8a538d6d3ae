"""Rendered pictures from the scene pools, with some cameras and scenes kept apart for calibration."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fogline_models.media.pixels import Floats, resized
from fogline_training.data.seeds import Stream, generator
from fogline_training.synthetic.fields import Rng
from fogline_training.synthetic.pool import HEIGHT, ScenePool
from fogline_training.synthetic.scene import Scene
from fogline_training.synthetic.sensor import encoded
from fogline_training.synthetic.shots import Shot, random_shot, random_visibility_m

_HELD_OUT_SHARE = 0.08


@dataclass(frozen=True)
class _Source:
    pool: ScenePool
    share: float
    cumulative_odds: NDArray[np.float64]


@dataclass(frozen=True)
class Renders:
    sources: list[_Source]

    def shot(self, rng: Rng, size: int, fault_share: float) -> Shot:
        return random_shot(self._scene(rng), rng, size, random_visibility_m(rng), fault_share)

    def clear_picture(self, rng: Rng, size: int) -> Floats:
        """The lower part of a scene, with no camera's flaws, from 0 to 1."""
        radiance = self._scene(rng).radiance[HEIGHT // 3 :]
        return encoded(resized(radiance.astype(np.float32), size, size))

    def _scene(self, rng: Rng) -> Scene:
        shares = np.array([source.share for source in self.sources])
        source = self.sources[rng.choice(len(shares), p=shares / shares.sum())]
        odds = source.cumulative_odds
        return source.pool[int(odds.searchsorted(rng.random() * odds[-1], "right"))]


def held_out_cameras(cameras: Sequence[str], seed: int) -> set[str]:
    """None if there is only one."""
    distinct = sorted(set(cameras))
    count = max(1, round(len(distinct) * _HELD_OUT_SHARE)) if len(distinct) > 1 else 0
    return {distinct[index] for index in generator(seed, Stream.SPLIT).permutation(len(distinct))[:count]}


def split_renders(
    stills: ScenePool, cameras: Sequence[str], stills_share: float, procedural: ScenePool, seed: int
) -> tuple[Renders, Renders]:
    """Pictures to train on, and pictures from other cameras and scenes to calibrate on."""
    scenes = [str(number) for number in range(len(procedural))]
    training, calibration = Renders([]), Renders([])
    for pool, share, owners in [(stills, stills_share, cameras), (procedural, 1 - stills_share, scenes)]:
        counts, held_out = Counter(owners), held_out_cameras(owners, seed)
        for renders, is_apart in ((training, False), (calibration, True)):
            # A camera with many stills counts for more, but not in proportion.
            odds = [((owner in held_out) == is_apart) / counts[owner] ** 0.5 for owner in owners]
            if any(odds):
                renders.sources.append(_Source(pool, share + 1e-9, np.cumsum(odds)))
    return training, calibration
