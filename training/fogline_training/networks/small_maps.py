"""Wide 3x3 convolutions as matrix products. On small maps a CPU trains them far quicker so in bfloat16."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_LEAST_CHANNELS, _MOST_PIXELS = 512, 16


class SmallMapConvolution(nn.Conv2d):
    def forward(self, features: Tensor) -> Tensor:
        height, width = features.shape[2:]
        if not (features.is_cpu and torch.is_autocast_enabled("cpu") and height * width <= _MOST_PIXELS):
            return super().forward(features)
        padded = functional.pad(features.permute(0, 2, 3, 1), (0, 0, 1, 1, 1, 1))
        shifted = [padded[:, y : y + height, x : x + width] for y in range(3) for x in range(3)]
        rows = self.weight.permute(0, 2, 3, 1).flatten(1)
        return functional.linear(torch.cat(shifted, 3), rows, self.bias).permute(0, 3, 1, 2)


def quicken_small_maps(backbone: nn.Module) -> None:
    for each in backbone.modules():
        if type(each) is not nn.Conv2d or each.in_channels < _LEAST_CHANNELS:
            continue
        shape = each.kernel_size, each.stride, each.padding, each.dilation, each.groups
        if shape == ((3, 3), (1, 1), (1, 1), (1, 1), 1):
            each.__class__ = SmallMapConvolution
