"""Stochastic weight averaging."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn

Weights = dict[str, Tensor]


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
