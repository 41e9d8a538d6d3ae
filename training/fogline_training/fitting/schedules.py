"""The course of training: the learning rate, when to stop early, and averaging the last epochs' weights."""

import itertools
import math
from collections.abc import Iterable, Sequence
from statistics import fmean

import torch
from torch import Tensor, nn

from fogline_training.recipes import NetworkRecipe

type Weights = dict[str, Tensor]

KEPT_CYCLES = 3
_WARM_UP = 0.04
_LOWEST, _AVERAGING, _GEOMETRIC_PEAK = 0.01, 0.08, 0.3


def rate_share(recipe: NetworkRecipe, step: int) -> float:
    """Of the recipe's learning rate. A cycle is one epoch."""
    epoch, within = divmod(step, recipe.steps_per_epoch)
    through_epoch = (within + 1) / recipe.steps_per_epoch
    if recipe.schedule == "step":  # The dual-branch paper's.
        return 0.9 ** (epoch // 5)
    if recipe.schedule == "snapshot":
        return _cosine(through_epoch, _LOWEST)
    if recipe.schedule == "geometric":
        # Settle in one minimum first; each cycle then hops to a neighbouring one.
        settling = max(1, recipe.epochs - KEPT_CYCLES + 1)
        if epoch < settling:
            return _cosine((epoch + through_epoch) / settling, _LOWEST)
        return _LOWEST + (_GEOMETRIC_PEAK - _LOWEST) * (1 - abs(2 * through_epoch - 1))
    # Averaging needs weights that still move, so the rate levels off instead of reaching zero.
    return _cosine((epoch + through_epoch) / recipe.epochs, _AVERAGING if recipe.averaged_epochs else _LOWEST)


def _cosine(done: float, floor: float) -> float:
    return min(done / _WARM_UP, 1) * (floor + (1 - floor) * (1 + math.cos(math.pi * done)) / 2)


def has_converged(accuracies: Sequence[float], threshold: float | None) -> bool:
    """The EfficientNet paper's equation 6, on the last three changes in training accuracy."""
    changes = [abs(later - earlier) for earlier, later in itertools.pairwise(accuracies[-4:])]
    return threshold is not None and len(changes) == 3 and fmean(changes) <= threshold


@torch.no_grad()
def adopt_average(network: nn.Module, snapshots: Sequence[Weights], pictures: Iterable[Tensor]) -> None:
    """Averaged weights need BatchNorm statistics of their own, in the layers that were learning them."""
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            parameter.copy_(torch.stack([each[name] for each in snapshots]).mean(0))
    network.train()
    for module in network.modules():
        if isinstance(module, nn.BatchNorm2d) and module.training:
            module.reset_running_stats()
            module.momentum = None  # A plain mean over the batches.
    for batch in pictures:
        network(batch)
