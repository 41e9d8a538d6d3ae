"""Folds BatchNorm into convolutions. The exporter skips shared ones, and int8 is then slow."""

import copy

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from fogline_training.networks.network import VisibilityNetwork


def folded(network: VisibilityNetwork, pictures: Tensor) -> VisibilityNetwork:
    twin = copy.deepcopy(network).eval()
    for norm_name, convolution_name in norms_and_convolutions(twin, pictures).items():
        convolution, norm = twin.get_submodule(convolution_name), twin.get_submodule(norm_name)
        assert isinstance(convolution, nn.Conv2d)
        assert isinstance(norm, nn.BatchNorm2d)
        twin.set_submodule(convolution_name, fuse_conv_bn_eval(convolution, norm))
        # timm's norms hold the activation.
        twin.set_submodule(norm_name, getattr(norm, "act", nn.Identity()))
    return twin


@torch.no_grad()
def norms_and_convolutions(network: nn.Module, pictures: Tensor) -> dict[str, str]:
    """Each BatchNorm that takes a convolution's output directly, found by watching one pass."""
    names = {module: name for name, module in network.named_modules()}
    convolved: list[tuple[Tensor, str]] = []
    pairs: dict[str, str] = {}

    def watch(module: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        if isinstance(module, nn.Conv2d):
            convolved.append((output, names[module]))
        else:
            pairs.update((names[module], name) for tensor, name in convolved if tensor is inputs[0])

    hooks = [
        each.register_forward_hook(watch) for each in names if isinstance(each, nn.Conv2d | nn.BatchNorm2d)
    ]
    network(pictures)
    for hook in hooks:
        hook.remove()
    return pairs
