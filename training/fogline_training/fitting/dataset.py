"""A run's pictures, rendered or photographed, each decided by the seed and its own number alone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fogline_models.media.frames import Frame
from fogline_models.media.pixels import Pixels, resized
from fogline_training.data.label import Label
from fogline_training.data.seeds import Stream, generator
from fogline_training.recipes import Recipe
from fogline_training.synthetic.fields import Rng, chance, colour, to_pixels
from fogline_training.synthetic.renders import Renders
from fogline_training.synthetic.shots import Shot, perhaps_spoiled

_UNKNOWN_MAP = np.zeros((1, 1), np.float32)


class Photographs:
    def __init__(self, labels: Sequence[Label]) -> None:
        self._labels = labels
        grades = np.array([label.grade for label in labels])
        # Rare grades come up more often, but not so often that a few frames are learnt by heart.
        self._cumulative_odds = np.cumsum(np.bincount(grades)[grades] ** -0.5)

    def shot(self, rng: Rng, size: int, fault_share: float, varied: bool) -> Shot:
        label = self._labels[
            int(self._cumulative_odds.searchsorted(rng.random() * self._cumulative_odds[-1]))
        ]
        frame = Frame.from_file(label.path)
        pixels = _varied(frame.rgb(size * 3 // 2, size * 3 // 2), rng) if varied else frame.rgb(size, size)
        pixels, fault = perhaps_spoiled(pixels, rng, fault_share)
        low_m, high_m = label.span_m
        visibility_m = low_m * (high_m / low_m) ** rng.uniform(0.15, 0.85)
        return Shot(resized(pixels, size, size), visibility_m, math.nan, _UNKNOWN_MAP, _UNKNOWN_MAP, fault)


def _varied(pixels: Pixels, rng: Rng) -> Pixels:
    """Nothing here changes contrast, which is what the label measures."""
    side = len(pixels)
    height, width = (side * rng.uniform(0.85, 1, 2)).astype(int)
    top, left = int(rng.random() ** 2 * (side - height)), int(rng.random() * (side - width))
    part = pixels[top : top + height, left : left + width][:, :: -1 if chance(rng, 0.5) else 1]
    return to_pixels(part * colour(rng, tint=0.02, shade=0.08) / 255)


@dataclass(frozen=True)
class Dataset:
    recipe: Recipe
    seed: int
    stream: Stream
    renders: Renders | None
    photographs: Photographs | None = None

    def shot(self, number: int) -> Shot:
        rng = generator(self.seed, self.stream, number)
        size, fault_share = self.recipe.input_size, self.recipe.fault_share
        if self.photographs and not chance(rng, self.recipe.rendered_share):
            return self.photographs.shot(rng, size, fault_share, self.recipe.vary_photographs)
        assert self.renders is not None
        return self.renders.shot(rng, size, fault_share)
