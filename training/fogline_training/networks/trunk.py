"""A timm backbone, with the input scaling that its weights expect."""

from typing import Any, Self

import timm
import torch
from torch import Tensor, nn

from fogline_training.networks.small_maps import quicken_small_maps
from fogline_training.recipes import NetworkRecipe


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
        self._frozen = [self.backbone.get_submodule(name).requires_grad_(False) for name in recipe.frozen]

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
