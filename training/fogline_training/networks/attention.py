"""Bilinear attention pooling, and the crop that the attention guides. All of it exports as plain ONNX."""

import torch
from torch import Tensor
from torch.nn import functional

_GRID = 20
_SHARPNESS = 10  # A soft threshold keeps the box from jumping when rounding nudges the map.
_SMALLEST_SIDE = 0.2


def attention_pooled(features: Tensor, attention: Tensor) -> Tensor:
    """One feature vector for each attention map, end to end."""
    weights = attention.flatten(2)
    return (weights @ features.flatten(2).transpose(1, 2)).flatten(1) / weights.shape[2]


def attended_box(attention_map: Tensor, threshold: Tensor | float) -> Tensor:
    """Left, top, right and bottom, in fractions, of where the normalised map is over the threshold."""
    fine = functional.interpolate(attention_map, (_GRID, _GRID), mode="bilinear")[:, 0]
    fine = fine - fine.amin((1, 2), keepdim=True)
    normalised = fine / (fine.amax((1, 2), keepdim=True) + 1e-3)
    inside = ((normalised - threshold) * _SHARPNESS + 0.5).clamp(0, 1)
    profiles = torch.stack([inside.amax(1), inside.amax(2)], 1)[:, :, None]
    before = torch.ones(_GRID, _GRID, device=inside.device).tril()
    start, end = 1 - (profiles * before).amax(3).mean(2), (profiles * before.T).amax(3).mean(2)
    half = (end - start).clamp(min=_SMALLEST_SIDE) / 2
    centre = torch.minimum(torch.maximum((start + end) / 2, half), 1 - half)
    return torch.cat([centre - half, centre + half], 1)


def cropped(pictures: Tensor, box: Tensor, size: int) -> Tensor:
    """A bilinear crop as two matrix products, which is several times quicker than GridSample."""
    side = pictures.shape[-1]
    steps = (torch.arange(size, device=box.device) + 0.5) / size
    start, end = box[:, :2, None], box[:, 2:, None]
    wanted = ((start + (end - start) * steps) * side - 0.5).clamp(0, side - 1)
    weights = (1 - (wanted[..., None] - torch.arange(side, device=box.device)).abs()).relu()
    return weights[:, 1:] @ pictures @ weights[:, :1].transpose(2, 3)
