"""A trunk with pooling and heads; with attention and a crop, it is the dual-branch network."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from fogline_models.reading import FAULTS
from fogline_training.networks.attention import attended_box, attention_pooled, cropped
from fogline_training.networks.trunk import Trunk
from fogline_training.recipes import NetworkRecipe

INFERENCE_THRESHOLD = 0.5
_TYPICAL_LOG_VIEW_M = 6.0


@dataclass(frozen=True)
class Prediction:
    base_logits: Tensor
    crop_logits: Tensor | None
    usability: Tensor  # Logits of "usable", then of each fault.
    log_view_m: Tensor
    haze_logits: Tensor
    attention: Tensor | None
    region: Tensor | None

    @property
    def logits(self) -> Tensor:
        return self.base_logits if self.crop_logits is None else (self.base_logits + self.crop_logits) / 2

    def served(self) -> dict[str, Tensor]:
        """The outputs of the ONNX graph."""
        outputs = {"logits": self.logits, "usability": self.usability, "log_view_m": self.log_view_m}
        return outputs if self.region is None else outputs | {"region": self.region}


class VisibilityNetwork(nn.Module):
    def __init__(self, recipe: NetworkRecipe, pretrained: bool = False) -> None:
        super().__init__()
        self.recipe = recipe
        self.trunk = Trunk(recipe, pretrained)
        channels, bins = self.trunk.channels, len(recipe.cuts_m) + 1
        width = channels * max(1, recipe.attention_maps)
        self.attention = nn.Conv2d(channels, recipe.attention_maps, 1) if recipe.attention_maps else None
        self.base_head = nn.Linear(width, bins)
        self.crop_head = nn.Linear(width, bins) if recipe.crop_size else None
        self.usability_head = nn.Linear(width, 1 + len(FAULTS))
        self.view_head = nn.Linear(width, 1)
        self.haze_head = nn.Sequential(nn.Conv2d(channels, 4, 1), nn.PixelShuffle(2))

    def forward(self, pictures: Tensor) -> Prediction:
        scaled = self.trunk.scaled(pictures)
        features = self.trunk(scaled)
        pooled, attention = self._pooled(features)
        region = None if attention is None else self._region(attention.detach().float())
        crop_logits = None
        if region is not None and self.crop_head and self.recipe.crop_size:
            with torch.autocast(pictures.device.type, enabled=False):
                crop = cropped(scaled, region, self.recipe.crop_size)
            crop_logits = self.crop_head(self._pooled(self.trunk.second_look(crop))[0]).float()
        return Prediction(
            base_logits=self.base_head(pooled).float(),
            crop_logits=crop_logits,
            usability=self.usability_head(pooled).float(),
            log_view_m=self.view_head(pooled).float() + _TYPICAL_LOG_VIEW_M,
            haze_logits=self.haze_head(features).float(),
            attention=attention,
            region=region,
        )

    def _pooled(self, features: Tensor) -> tuple[Tensor, Tensor | None]:
        if self.attention is None:
            return features.mean((2, 3)), None
        attention = self.attention(features).sigmoid()
        return attention_pooled(features, attention), attention

    def _region(self, attention: Tensor) -> Tensor:
        if not self.training:
            return attended_box(attention.mean(1, keepdim=True), INFERENCE_THRESHOLD)
        count, maps = attention.shape[:2]
        chosen = functional.one_hot(torch.randint(maps, (count,)), maps).to(attention)
        threshold = attention.new_empty(count, 1, 1).uniform_(*self.recipe.threshold_range)
        return attended_box((attention * chosen[..., None, None]).sum(1, keepdim=True), threshold)
