"""A run's pictures, rendered or photographed, each decided by the seed and its own number alone."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from fogline_models.frame import Frame
from fogline_models.media.pixels import Floats, Pixels, resized
from fogline_models.media.regions import Framing, crop_and_mask
from fogline_models.reading import CLEAR_M, FAULTS
from fogline_training.data.label import Label
from fogline_training.data.seeds import Stream, generator
from fogline_training.recipes import Recipe
from fogline_training.synthetic import variation
from fogline_training.synthetic.fields import Rng, chance, to_pixels
from fogline_training.synthetic.pool import ShotCache
from fogline_training.synthetic.renders import Renders
from fogline_training.synthetic.shots import MAP_SIDE, Shot, perhaps_spoiled, zoom_window

_UNKNOWN_MAP = np.zeros((1, 1), np.float32)
_CACHED_PICTURES = 3000
_ZOOMED_STILLS, _NEAR_THINGS, _GLOWING, _FLARED = 0.4, 0.15, 0.25, 0.12


def _load(label: Label, side: int) -> Pixels:
    framing = label.framing or Framing()
    return crop_and_mask(Frame.from_file(label.path), side, framing.roi, framing.masks)


_load_cached = lru_cache(_CACHED_PICTURES)(_load)


class Photographs:
    """Real pictures. Only those known to be clear throughout may be zoomed, since a zoom can hide fog."""

    def __init__(self, labels: Sequence[Label], zoomed_share: float = 0.0) -> None:
        self._labels, self._zoomed_share = labels, zoomed_share
        grades = np.array([label.grade for label in labels])
        # Rare grades come up more often, but not so often that a few frames are learnt by heart.
        self._cumulative_odds = np.cumsum(np.bincount(grades)[grades] ** -0.5)

    @classmethod
    def of_stills(cls, paths: Sequence[Path]) -> Photographs:
        return cls([Label(path=path, span_m=(CLEAR_M, 20 * CLEAR_M)) for path in paths], _ZOOMED_STILLS)

    def shot(self, rng: Rng, recipe: Recipe) -> Shot:
        label = self._labels[
            int(self._cumulative_odds.searchsorted(rng.random() * self._cumulative_odds[-1]))
        ]
        size = recipe.input_size
        pixels = (
            self._varied(label, rng, size * 3 // 2) if recipe.vary_pictures else _load_cached(label, size)
        )
        pixels, fault = perhaps_spoiled(pixels, rng, recipe.fault_share)
        low_m, high_m = label.span_m
        visibility_m = low_m * (high_m / low_m) ** rng.uniform(0.15, 0.85)
        span_m = label.span_m if recipe.range_weight and not label.measured_m else None
        pixels = resized(pixels, size, size)
        return Shot(pixels, visibility_m, math.nan, _UNKNOWN_MAP, _UNKNOWN_MAP, fault, span_m)

    def _varied(self, label: Label, rng: Rng, side: int) -> Pixels:
        if chance(rng, self._zoomed_share):
            whole = _load(label, 2 * side)
            if zoom := zoom_window(whole / np.float32(255), rng):
                left, top, width, height = zoom
                part = whole[top : top + height, left : left + width]
                return variation.as_another_camera(resized(part, side, side), rng)
        return variation.as_another_camera(variation.reframe(_load_cached(label, side), rng), rng)


@dataclass(frozen=True)
class Dataset:
    recipe: Recipe
    seed: int
    stream: Stream
    renders: Renders | None
    labelled: Photographs | None = None
    stills: Photographs | None = None
    cache: ShotCache | None = None

    def shot(self, number: int) -> Shot:
        rng = generator(self.seed, self.stream, number)
        photographs = self.labelled
        if self.stills and (not photographs or chance(rng, self.recipe.real_stills_share)):
            photographs = self.stills
        if photographs and not chance(rng, self.recipe.rendered_share):
            shot = photographs.shot(rng, self.recipe)
        else:
            shot = self._render(number)
        return self._varied(shot, rng) if self.recipe.vary_pictures and not shot.fault else shot

    def _render(self, number: int) -> Shot:
        assert self.renders is not None
        if self.cache:
            number %= self.cache.capacity
            if shot := self.cache.get(number):
                return shot
        rng = generator(self.seed, self.stream, number, 1)
        shot = self.renders.shot(rng, self.recipe.input_size, self.recipe.fault_share)
        return self.cache.put(number, shot) if self.cache else shot

    def _varied(self, shot: Shot, rng: Rng) -> Shot:
        picture: Floats = shot.pixels / np.float32(255)
        if self.renders and chance(rng, _NEAR_THINGS):
            clear = self.renders.clear_picture(rng, len(picture))
            picture = variation.add_near_things(picture, clear, rng)
        if chance(rng, _GLOWING):
            picture = variation.add_glow(picture, rng)
        if chance(rng, _FLARED):
            picture = variation.add_flare(picture, rng)
        shot = replace(shot, pixels=to_pixels(variation.vary_exposure(picture, rng)))
        return shot.mirrored() if chance(rng, 0.5) else shot


class Example(NamedTuple):
    """One picture, or with a leading dimension on every field, a batch."""

    pixels: Tensor
    visibility_m: Tensor
    fault: Tensor  # 0 for none.
    view_m: Tensor
    farthest: Tensor
    haze: Tensor
    span_m: Tensor  # The two ends of a range that is to be learnt as one; else NaN.

    @classmethod
    def of(cls, shot: Shot) -> Self:
        farthest, haze = (
            torch.tensor(resized(each, MAP_SIDE, MAP_SIDE))[None] for each in (shot.farthest, shot.haze)
        )
        fault = torch.tensor(1 + FAULTS.index(shot.fault) if shot.fault else 0)
        visibility_m, view_m = torch.tensor([shot.visibility_m, shot.view_m])
        pixels, span_m = torch.tensor(shot.pixels), torch.tensor(shot.span_m or (torch.nan,) * 2).float()
        return cls(pixels, visibility_m, fault, view_m, farthest.float(), haze.float(), span_m)

    def to(self, device: torch.device) -> Self:
        return type(self)(*(each.to(device, non_blocking=True) for each in self))


class Examples(torch.utils.data.Dataset[Example]):
    def __init__(self, dataset: Dataset, threads: int = 1) -> None:
        self._dataset, self._threads = dataset, threads

    def __getitems__(self, indices: list[int]) -> list[Example]:
        with ThreadPoolExecutor(self._threads) as pool:
            return list(pool.map(self.__getitem__, indices))

    def __getitem__(self, index: int) -> Example:
        return Example.of(self._dataset.shot(index))
