"""A view in clear air: the light that leaves each point, and how far away the point is."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Self

import numpy as np

from fogline_models.media.pixels import Floats, resized

SKY_M = 6000.0
LAMP_RADIANCE = 2.0  # Surfaces stay under about 1, so what is brighter than this glows.


class Light(IntEnum):
    DAY = 0
    TWILIGHT = 1
    NIGHT = 2
    INFRARED = 3


@dataclass(frozen=True)
class Scene:
    radiance: Floats  # Linear RGB.
    depth_m: Floats
    light: Light

    @property
    def solid(self) -> np.typing.NDArray[np.bool_]:
        """Where there is something other than sky."""
        return self.depth_m < 0.8 * SKY_M

    @property
    def view_m(self) -> float:
        """How far the view goes: a fiftieth of what is not sky lies beyond this."""
        depths = self.depth_m[::2, ::2][self.solid[::2, ::2]]
        return float(np.quantile(depths, 0.98)) if depths.size else SKY_M

    def cropped(self, left: int, top: int, width: int, height: int) -> Self:
        window = np.s_[top : top + height, left : left + width]
        return replace(self, radiance=self.radiance[window], depth_m=self.depth_m[window])

    def resized(self, width: int, height: int) -> Self:
        # A pixel that is half tree and half sky fogs like a far tree, which averaging nearness gives.
        nearness = resized(1 / self.depth_m.astype(np.float32), width, height)
        return replace(
            self, radiance=resized(self.radiance.astype(np.float32), width, height), depth_m=1 / nearness
        )

    def mirrored(self) -> Self:
        return replace(self, radiance=self.radiance[:, ::-1].copy(), depth_m=self.depth_m[:, ::-1].copy())
