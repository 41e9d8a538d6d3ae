"""Puts a trunk's weights on int8's grid, so that its float and quantised graphs hold the same ones."""

from functools import partial

import torch
from torch import Tensor, nn

from fogline_training.export.folding import norms_and_convolutions
from fogline_training.export.int8_pointwise import WEIGHT_STEPS
from fogline_training.networks.network import VisibilityNetwork


@torch.no_grad()
def round_to_int8(network: VisibilityNetwork) -> None:
    for module in network.trunk.modules():
        if isinstance(module, nn.Conv2d):
            step = module.weight.abs().amax((1, 2, 3), keepdim=True).clamp(min=1e-12) / WEIGHT_STEPS
            module.weight.div_(step).round_().mul_(step)


@torch.no_grad()
def round_without_bias(network: VisibilityNetwork, pictures: Tensor) -> None:
    """Rounding shifts each channel's mean, which adds up to a bias in metres. BatchNorm takes it out."""
    norms = [network.get_submodule(name) for name in norms_and_convolutions(network.eval(), pictures[:1])]
    means_before: dict[nn.Module, Tensor] = {}

    def watch(correct: bool, norm: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        mean = inputs[0].mean((0, 2, 3))
        if correct:
            norm.get_buffer("running_mean").add_(mean - means_before[norm])
        else:
            means_before[norm] = mean

    for correct in (False, True):
        hooks = [norm.register_forward_pre_hook(partial(watch, correct)) for norm in norms]
        network.trunk(network.trunk.scaled(pictures))
        for hook in hooks:
            hook.remove()
        round_to_int8(network)
