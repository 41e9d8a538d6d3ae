"""The loss: on a known visibility, on a range, on usability, and on what only a render knows."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fogline_training.fitting.dataset import Example
from fogline_training.networks.network import Prediction
from fogline_training.recipes import Loss, NetworkRecipe

_VIEW_WEIGHT = 0.3
_HAZE_WEIGHT = 3.0
_WRONG_RANGES = 0.02  # Bounds what a picture whose range was misjudged can teach.


def bins_of(visibility_m: Tensor, cuts_m: Sequence[int]) -> Tensor:
    return torch.bucketize(visibility_m, visibility_m.new_tensor(cuts_m), right=True)


def label_distribution(visibility_m: Tensor, cuts_m: Sequence[int], sigma: float) -> Tensor:
    """A Gaussian over the bins, centred where the metres fall within theirs, and summing to one."""
    logs = np.log(cuts_m)
    # The two open-ended bins run on for twice their neighbour's width, so that plain clear air is one-hot.
    edges = [3 * logs[0] - 2 * logs[1], *logs, 3 * logs[-1] - 2 * logs[-2]]
    places = [-1.5, *(np.arange(len(logs)) + 0.5), len(logs) + 1.5]
    centre = torch.tensor(np.interp(visibility_m.log().cpu().numpy(), edges, places))[:, None]
    return (-(((torch.arange(len(logs) + 1) - centre) / sigma) ** 2) / 2).softmax(1).to(visibility_m)


def _branch_loss(logits: Tensor, visibility_m: Tensor, kind: Loss, recipe: NetworkRecipe) -> Tensor:
    if kind == "cross-entropy":
        return functional.cross_entropy(logits, bins_of(visibility_m, recipe.cuts_m), reduction="none")
    wanted = label_distribution(visibility_m, recipe.cuts_m, recipe.label_sigma)
    return functional.kl_div(logits.log_softmax(1), wanted, reduction="none").sum(1)


def range_loss(logits: Tensor, span_m: Tensor, cuts_m: Sequence[int]) -> Tensor:
    """Minus the log of the probability in the bins that the range reaches, wherever among them it lies."""
    edges_m = span_m.new_tensor([0, *cuts_m, torch.inf])
    reached = (edges_m[1:] > span_m[:, :1]) & (edges_m[:-1] < span_m[:, 1:])
    return -((logits.softmax(1) * reached).sum(1) + _WRONG_RANGES).log()


def _geometry_loss(prediction: Prediction, batch: Example) -> Tensor:
    haze = functional.adaptive_avg_pool2d(batch.haze, prediction.haze_logits.shape[-1])
    loss = _HAZE_WEIGHT * (prediction.haze_logits.sigmoid() - haze).abs().mean((1, 2, 3))
    if prediction.attention is None:
        return loss
    farthest = functional.adaptive_avg_pool2d(batch.farthest, prediction.attention.shape[-1])
    wanted = 0.1 + 0.85 * farthest / (farthest.amax((2, 3), keepdim=True) + 0.01)
    attention = prediction.attention.float().mean(1, keepdim=True)
    return loss + functional.binary_cross_entropy(attention, wanted, reduction="none").mean((1, 2, 3))


def total_loss(
    prediction: Prediction, batch: Example, recipe: NetworkRecipe, range_weight: float = 0
) -> Tensor:
    each = recipe.base_weight * _branch_loss(
        prediction.base_logits, batch.visibility_m, recipe.base_loss, recipe
    )
    if prediction.crop_logits is not None:
        each += _branch_loss(prediction.crop_logits, batch.visibility_m, recipe.crop_loss, recipe)
    in_range = range_loss(prediction.logits, batch.span_m, recipe.cuts_m)
    each = torch.where(batch.span_m[:, 0].isnan(), each, recipe.base_weight * range_weight * in_range)
    view_error = (prediction.log_view_m[:, 0] - batch.view_m.nan_to_num(1).log()).abs()
    rendered = ~batch.view_m.isnan()
    each += rendered * (
        recipe.geometry_weight * _geometry_loss(prediction, batch) + _VIEW_WEIGHT * view_error
    )
    usability = functional.cross_entropy(prediction.usability, batch.fault)
    return (each * (batch.fault == 0)).mean() + recipe.base_weight * usability
