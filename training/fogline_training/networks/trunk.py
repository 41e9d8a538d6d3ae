"""A timm backbone, with the input scaling that its weights expect."""

from typing import Any, Self

import timm
import torch
from torch import Tensor, nn

from fogline_training.recipes import NetworkRecipe

# ONNX Runtime's reduced range for int8 weights; the full range saturates on CPUs without VNNI.
_INT8_STEPS = 64


class Trunk(nn.Module):
    mean: Tensor
    gain: Tensor

    def __init__(self, recipe: NetworkRecipe, pretrained: bool) -> None:
        super().__init__()
        backbone: Any = timm.create_model(recipe.backbone, pretrained=pretrained, num_classes=0)
        self.backbone, config = backbone, backbone.pretrained_cfg
        self.channels: int = backbone.num_features
        self.register_buffer("mean", 255 * torch.tensor(config["mean"])[:, None, None])
        self.register_buffer("gain", 1 / (255 * torch.tensor(config["std"])[:, None, None]))
        frozen = [self.backbone.get_submodule(name).requires_grad_(False) for name in recipe.frozen]
        self._never_training = [self.backbone] if recipe.frozen_batch_norm else frozen

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for module in self._never_training:
            module.eval()
        return self

    @torch.no_grad()
    def round_to_int8(self) -> None:
        """Puts the weights on int8's grid, so that the float and the quantised graph hold the same ones."""
        for module in self.backbone.modules():
            if isinstance(module, nn.Conv2d):
                step = module.weight.abs().amax((1, 2, 3), keepdim=True).clamp(min=1e-12) / _INT8_STEPS
                module.weight.div_(step).round_().mul_(step)

    def scaled(self, pictures: Tensor) -> Tensor:
        """From bytes in rows of RGB to what the backbone takes."""
        return (pictures.float().permute(0, 3, 1, 2) - self.mean) * self.gain

    def forward(self, scaled: Tensor) -> Tensor:
        features: Tensor = self.backbone.forward_features(scaled)
        return features
