"""Quantises a network's trunk to int8 for CPUs. Heads, attention and the crop stay in float."""

from collections.abc import Iterator
from pathlib import Path

import onnx

from fogline_models.inference.bundle import INPUT_NAME
from fogline_models.inference.runtime import onnxruntime  # noqa: F401  Turns telemetry off before the import below.
from fogline_models.media.pixels import Pixels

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
