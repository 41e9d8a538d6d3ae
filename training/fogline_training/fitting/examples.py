"""What the networks are taught from: a picture and what is known about it."""

from typing import NamedTuple, Self

import torch
from torch import Tensor

from fogline_models.media.pixels import resized
from fogline_models.reading import FAULTS
from fogline_training.synthetic.shots import Shot

_MAP_SIDE = 20


class Example(NamedTuple):
    """One picture, or with a leading dimension on every field, a batch."""

    pixels: Tensor
    visibility_m: Tensor
    fault: Tensor  # 0 for none.
    view_m: Tensor
    farthest: Tensor
    haze: Tensor

    @classmethod
    def of(cls, shot: Shot) -> Self:
        farthest, haze = (
            torch.tensor(resized(each, _MAP_SIDE, _MAP_SIDE))[None] for each in (shot.farthest, shot.haze)
        )
        fault = torch.tensor(1 + FAULTS.index(shot.fault) if shot.fault else 0)
        visibility_m, view_m = torch.tensor([shot.visibility_m, shot.view_m])
        return cls(torch.tensor(shot.pixels), visibility_m, fault, view_m, farthest.float(), haze.float())

    def to(self, device: torch.device) -> Self:
        return type(self)(*(each.to(device, non_blocking=True) for each in self))
