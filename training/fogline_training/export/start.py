"""Lets training go on from a bundle. The large weights are read back from the graph, not stored twice."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray

from fogline_models.inference.bundle import Bundle, graph_file, start_file
from fogline_training.errors import TrainingError
from fogline_training.export.folding import norms_and_convolutions
from fogline_training.networks.network import VisibilityNetwork


def _convolution_weights(graph: Path) -> dict[str, NDArray[Any]]:
    """Under their names in the network. BatchNorm is folded into them."""
    tensors = (each for each in onnx.load(graph).graph.initializer if len(each.dims) == 4)
    return {each.name.removeprefix("network."): onnx.numpy_helper.to_array(each) for each in tensors}


def write_start(network: VisibilityNetwork, folder: Path, name: str) -> None:
    in_graph = _convolution_weights(folder / graph_file(name, "float16"))
    rest = {key: value.numpy() for key, value in network.state_dict().items() if key not in in_graph}
    np.savez_compressed(folder / start_file(name), allow_pickle=False, **rest)


@torch.no_grad()
def load_start(network: VisibilityNetwork, bundle: Bundle, name: str) -> None:
    if name not in bundle.manifest.networks or bundle.manifest.networks[name].cuts_m != network.recipe.cuts_m:
        raise TrainingError(f"{bundle.folder} has no network {name} with the recipe's cuts_m to start from")
    own = network.state_dict()
    in_graph = {
        key: value for key, value in _convolution_weights(bundle.graph(name, "float16")).items() if key in own
    }
    with np.load(bundle.verified(start_file(name)), allow_pickle=False) as rest:
        state = {key: torch.tensor(value) for key, value in {**rest, **in_graph}.items()}
    try:
        network.load_state_dict(state)
    except RuntimeError as error:
        raise TrainingError(
            f"{name} in {bundle.folder} is not the network that the recipe describes"
        ) from error
    side = bundle.manifest.input_size
    pairs = norms_and_convolutions(network.eval(), torch.zeros(1, side, side, 3, dtype=torch.uint8))
    for norm_name, convolution_name in pairs.items():
        if f"{convolution_name}.weight" in in_graph:
            norm: Any = network.get_submodule(norm_name)
            gain = (norm.weight / (norm.running_var + norm.eps).sqrt())[:, None, None, None]
            network.get_parameter(f"{convolution_name}.weight").div_(gain).nan_to_num_(0, 0, 0)
