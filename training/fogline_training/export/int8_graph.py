"""Quantises a network's trunk to int8 for CPUs. Heads, attention and the crop stay in float."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from fogline_models.inference.bundle import INPUT_NAME
from fogline_models.inference.runtime import onnxruntime  # noqa: F401  Turns telemetry off before the import below.
from fogline_models.media.pixels import Pixels
from fogline_training.export.folding import norms_and_convolutions
from fogline_training.export.int8_pointwise import WEIGHT_STEPS
from fogline_training.networks.network import VisibilityNetwork

from onnxruntime import quantization  # isort: skip
from onnxruntime.quantization.quant_utils import add_pre_process_metadata  # isort: skip


class _Pictures:
    def __init__(self, pictures: Pixels) -> None:
        self._inputs: Iterator[dict[str, Pixels]] = ({INPUT_NAME: each[None]} for each in pictures)

    def get_next(self) -> dict[str, Pixels] | None:
        return next(self._inputs, None)


def write_int8_graph(model: onnx.ModelProto, path: Path, pictures: Pixels) -> None:
    # The exporter has inferred shapes and folded constants, which is all that pre-processing would do.
    add_pre_process_metadata(model)
    quantization.quantize_static(
        model,
        path,
        _Pictures(pictures),
        nodes_to_quantize=_trunk_nodes(model.graph),
        per_channel=True,
        reduce_range=True,  # The grid that training left the weights on.
        activation_type=quantization.QuantType.QUInt8,
        weight_type=quantization.QuantType.QInt8,
    )


def _trunk_nodes(graph: onnx.GraphProto) -> list[str]:
    """The backbone's convolutions, and the activations, sums and pooling that follow from them."""
    inside: set[str] = set()
    names = []
    for node in graph.node:
        convolves = node.op_type == "Conv" and "backbone" in node.input[1]
        if convolves or (node.op_type in ("Relu", "Add", "MaxPool") and inside.issuperset(node.input)):
            inside.update(node.output)
            names.append(node.name)
    return names


@torch.no_grad()
def round_to_int8(network: VisibilityNetwork) -> None:
    """Puts the trunk's weights on int8's grid, so that its float and quantised graphs hold the same ones."""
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
