"""Writes a network's fp32 and fp16 graphs, which read the same file of fp16 weights."""

import copy
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from onnx.external_data_helper import set_external_data
from torch import Tensor, nn

from fogline_models.inference.bundle import INPUT_NAME, graph_file, weights_file
from fogline_models.inference.runtime import onnxruntime  # noqa: F401  Turns telemetry off before the import below.
from fogline_training.export.folding import folded
from fogline_training.networks.network import VisibilityNetwork

from onnxruntime.transformers.float16 import convert_float_to_float16  # isort: skip

_OPSET = 18
SMALLEST_HALVED = 1024  # Values.


class _Served(nn.Module):
    def __init__(self, network: VisibilityNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, pictures: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.network(pictures).served().values())


def traced(network: VisibilityNetwork, pictures: Tensor) -> onnx.ModelProto:
    program = torch.onnx.export(
        _Served(folded(network, pictures)).eval(),
        (pictures,),
        input_names=[INPUT_NAME],
        output_names=list(network(pictures).served()),
        dynamic_shapes=({0: torch.export.Dim("batch")},),
        opset_version=_OPSET,
        verbose=False,
    )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    graph = model.graph
    for part in (graph, *graph.node, *graph.value_info, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]  # Stack traces, with the paths of the machine that trained it.
    return model


def stored_in_half(tensor: TensorProto, half: TensorProto | None = None) -> onnx.NodeProto:
    """Makes the tensor fp16, and gives the cast that restores it. ONNX Runtime folds that at loading."""
    cast = helper.make_node("Cast", [f"{tensor.name}.fp16"], [tensor.name], to=TensorProto.FLOAT)
    tensor.CopyFrom(half or numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16)))
    tensor.name = cast.input[0]
    return cast


def write_float_graphs(model: onnx.ModelProto, folder: Path, name: str) -> None:
    single = copy.deepcopy(model)
    half = convert_float_to_float16(copy.deepcopy(model), keep_io_types=True)
    halves = {each.name: each for each in half.graph.initializer if each.data_type == TensorProto.FLOAT16}
    with (folder / weights_file(name)).open("wb") as weights:
        for tensor in single.graph.initializer:
            if tensor.name not in halves or np.prod(tensor.dims) < SMALLEST_HALVED:
                continue
            shared = halves[tensor.name]
            shared.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(shared), shared.name))
            set_external_data(shared, weights_file(name), weights.tell(), len(shared.raw_data))
            weights.write(shared.raw_data)
            shared.ClearField("raw_data")
            single.graph.node.insert(0, stored_in_half(tensor, shared))
    (folder / graph_file(name, "float32")).write_bytes(single.SerializeToString())
    (folder / graph_file(name, "float16")).write_bytes(half.SerializeToString())
