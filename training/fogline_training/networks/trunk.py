"""A timm backbone, with the input scaling that its weights expect."""

from fnmatch import fnmatchcase
from typing import Any, Self

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from fogline_training.errors import TrainingError
from fogline_training.recipes import NetworkRecipe

_LEAST_CHANNELS, _MOST_PIXELS = 512, 16


class SmallMapConvolution(nn.Conv2d):
    """A wide 3x3 convolution as a matrix product, which a CPU trains far quicker in bfloat16."""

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


class Trunk(nn.Module):
    mean: Tensor
    gain: Tensor

    def __init__(self, recipe: NetworkRecipe, pretrained: bool) -> None:
        super().__init__()
        backbone: Any = timm.create_model(recipe.backbone, pretrained=pretrained, num_classes=0)
        self.backbone, config = backbone, backbone.pretrained_cfg
        quicken_small_maps(backbone)
        self.channels: int = backbone.num_features
        self.register_buffer("mean", 255 * torch.tensor(config["mean"])[:, None, None])
        self.register_buffer("gain", 1 / (255 * torch.tensor(config["std"])[:, None, None]))
        self._frozen: list[nn.Module] = []
        for pattern in recipe.frozen:
            if not (found := [each for name, each in backbone.named_modules() if fnmatchcase(name, pattern)]):
                raise TrainingError(f"{recipe.backbone} has no module {pattern} to freeze")
            self._frozen += [each.requires_grad_(False) for each in found]

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for module in self._frozen:
            module.eval()
        return self

    def scaled(self, pictures: Tensor) -> Tensor:
        """From bytes in rows of RGB to what the backbone takes."""
        # Whole rows at a time: ONNX Runtime is slow to broadcast over three values.
        mean, gain = (each.flatten().repeat(pictures.shape[2]) for each in (self.mean, self.gain))
        scaled = (pictures.flatten(2).float() - mean) * gain
        return scaled.reshape(pictures.shape).permute(0, 3, 1, 2)

    def second_look(self, scaled: Tensor) -> Tensor:
        """Normalised as at inference, since no one set of batch statistics fits pictures and crops."""
        was_training = self.training
        features: Tensor = self.train(False)(scaled)
        self.train(was_training)
        return features

    def forward(self, scaled: Tensor) -> Tensor:
        features: Tensor = self.backbone.forward_features(scaled)
        return features
