"""Quantises only a network's large 1x1 convolutions, for backbones that are no quicker wholly in int8."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from fogline_models.inference.bundle import INPUT_NAME
from fogline_models.inference.runtime import onnxruntime
from fogline_models.media.pixels import Floats, Pixels
from fogline_training.export.float_graphs import SMALLEST_HALVED, stored_in_half

# ONNX Runtime's reduced range for int8 weights; the full range saturates on CPUs without VNNI.
WEIGHT_STEPS = 64
_SMALLEST_QUANTISED = 15_000  # Weights. With fewer, converting costs what int8 saves.
_DAMPING = 0.01
_CONTRIB = "com.microsoft"


def write_pointwise_int8_graph(model: onnx.ModelProto, path: Path, pictures: Pixels) -> None:
    model = copy.deepcopy(model)
    graph = model.graph
    tensors = {each.name: each for each in graph.initializer}
    pooled = _pooled_values(graph)
    chosen = {
        node.name: node
        for node in graph.node
        if node.op_type == "Conv" and node.input[0] not in pooled and _is_large_pointwise(node, tensors)
    }
    inflows = _inflows(model, sorted({node.input[0] for node in chosen.values()}), pictures)
    gated = {
        node.output[0]: list(node.input)
        for node in graph.node
        if node.op_type == "Mul" and [each in pooled for each in node.input] == [False, True]
    }
    nodes = []
    for node in graph.node:
        if node.name in chosen:
            weight, bias = (numpy_helper.to_array(tensors[name]) for name in node.input[1:])
            constants = _quantised(weight[:, :, 0, 0].T, bias, inflows[node.input[0]])
            nodes += _as_matrix_product(gated.get(node.input[0], node.input[:1]), constants, node.output[0])
        elif _is_spatial_mean(node, tensors):  # This one keeps ONNX Runtime's blocked layout.
            nodes.append(helper.make_node("GlobalAveragePool", node.input[:1], node.output))
        else:
            nodes.append(copy.deepcopy(node))
    used = {name for node in nodes for name in node.input} | {each.name for each in graph.output}
    nodes = [node for node in nodes if used.intersection(node.output)]
    kept = [copy.deepcopy(each) for each in graph.initializer if each.name in used]
    nodes[:0] = [
        stored_in_half(each)
        for each in kept
        if each.data_type == TensorProto.FLOAT and np.prod(each.dims) >= SMALLEST_HALVED
    ]
    del graph.node[:], graph.initializer[:], graph.value_info[:]
    graph.node.extend(nodes)
    graph.initializer.extend(kept)
    model.opset_import.append(helper.make_opsetid(_CONTRIB, 1))
    path.write_bytes(model.SerializeToString())


def _pooled_values(graph: onnx.GraphProto) -> set[str]:
    """Those of squeeze-and-excitation, where one error would touch a whole channel."""
    pooled: set[str] = set()
    for node in graph.node:
        operands = node.input[:1] if node.op_type == "Conv" else node.input
        if node.op_type == "ReduceMean" or (operands and pooled.issuperset(operands)):
            pooled.update(node.output)
    return pooled


def _settings(node: onnx.NodeProto) -> dict[str, Any]:
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}


def _is_spatial_mean(node: onnx.NodeProto, tensors: dict[str, TensorProto]) -> bool:
    if node.op_type != "ReduceMean" or not _settings(node).get("keepdims", 1):
        return False
    return np.array_equal(numpy_helper.to_array(tensors[node.input[1]]), [2, 3])


def _is_large_pointwise(node: onnx.NodeProto, tensors: dict[str, TensorProto]) -> bool:
    settings = _settings(node)
    is_plain = settings.get("group", 1) == 1 and settings.get("strides", [1, 1]) == [1, 1]
    shape = tensors[node.input[1]].dims
    return is_plain and len(node.input) == 3 and shape[2:] == [1, 1] and np.prod(shape) >= _SMALLEST_QUANTISED


def _inflows(model: onnx.ModelProto, names: list[str], pictures: Pixels) -> dict[str, Floats]:
    """What each convolution is fed, a row to a pixel."""
    if not names:  # Asked for no outputs, ONNX Runtime gives them all.
        return {}
    watched = copy.deepcopy(model)
    watched.graph.output.extend(
        helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names
    )
    session = onnxruntime.InferenceSession(watched.SerializeToString(), providers=["CPUExecutionProvider"])
    runs = (session.run(names, {INPUT_NAME: picture[None]}) for picture in pictures)
    return {
        name: np.concatenate([each[0].reshape(each.shape[1], -1).T for each in features])
        for name, features in zip(names, zip(*runs, strict=True), strict=True)
    }


def _rounded(weight: Floats, steps: Floats, covariance: Floats) -> Floats:
    """GPTQ (Frantar et al., 2022): each input's rounding error is made up for by the inputs after it."""
    damping = _DAMPING * covariance.diagonal().mean() + 1e-12
    spread = np.linalg.cholesky(np.linalg.inv(covariance + damping * np.eye(len(weight))))
    levels: Floats = weight.astype(np.float64) / steps
    for row, wanted in enumerate(levels):
        nearest = wanted.round().clip(-WEIGHT_STEPS, WEIGHT_STEPS)
        levels[row + 1 :] -= np.outer(spread[row + 1 :, row] / spread[row, row], wanted - nearest)
        levels[row] = nearest
    return levels


def _quantised(weight: Floats, bias: Floats, inflow: Floats) -> dict[str, NDArray[Any]]:
    # Channels differ widely in range and share one grid, so half of the difference moves into the weights.
    reach = np.abs(inflow).max(0)
    evening = 1 / np.sqrt(reach.clip(reach.max() / 100 + 1e-12))
    evened = inflow * evening
    low, high = min(0, float(evened.min())), max(1e-6, float(evened.max()))
    step = (high - low) / 255
    seen = (evened / step).round() * step
    steps = np.abs(weight / evening[:, None]).max(0).clip(1e-12) / WEIGHT_STEPS
    levels = _rounded(weight / evening[:, None], steps, np.cov(seen.T, dtype=np.float32))
    return {
        "evening": evening,
        "step": np.array(step, np.float32),
        "zero": np.array(round(-low / step), np.uint8),
        "levels": levels.astype(np.int8),
        "steps": steps,
        # Rounding shifts each output's mean, which would add up to a bias in metres.
        "bias": (bias + inflow.mean(0) @ weight - seen.mean(0) @ (levels * steps)).astype(np.float32),
    }


def _as_matrix_product(
    factors: Sequence[str], constants: dict[str, NDArray[Any]], output: str
) -> list[onnx.NodeProto]:
    """From float to float, so the activations lose nothing. `factors` is the features, and any gate."""

    def own(parts: str) -> list[str]:
        return [f"{output}.{part}" if part != "-" else "" for part in parts.split()]

    nodes = [
        helper.make_node("Constant", [], own(name), value=numpy_helper.from_array(value))
        for name, value in constants.items()
    ]
    nodes += [
        helper.make_node("Transpose", [factor], own(name), perm=[0, 2, 3, 1])
        for factor, name in zip(factors, ("rows", "gate"), strict=False)
    ]
    if is_gated := len(factors) > 1:
        nodes.append(helper.make_node("Mul", own("gate evening"), own("gain")))
    operands = own("bytes levels step steps zero - bias")
    return [
        *nodes,
        helper.make_node("Mul", own("rows gain" if is_gated else "rows evening"), own("evened")),
        helper.make_node("QuantizeLinear", own("evened step zero"), own("bytes")),
        helper.make_node("MatMulIntegerToFloat", operands, own("product"), domain=_CONTRIB),
        helper.make_node("Transpose", own("product"), [output], perm=[0, 3, 1, 2]),
    ]
