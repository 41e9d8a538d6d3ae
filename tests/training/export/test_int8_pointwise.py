import numpy as np
import onnx
import torch

from fogline_training.export.agreement import graph_outputs, network_outputs
from fogline_training.export.float_graphs import traced
from fogline_training.export.int8_pointwise import WEIGHT_STEPS, write_pointwise_int8_graph
from fogline_training.networks.network import VisibilityNetwork
from fogline_training.recipes import load_recipe


def test_the_graph_follows_the_network_from_picture_to_picture(tmp_path, monkeypatch):
    monkeypatch.setattr("fogline_training.export.int8_pointwise._SMALLEST_QUANTISED", 0)
    torch.manual_seed(0)
    small = {"backbone": "test_efficientnet", "frozen": ()}
    network = VisibilityNetwork(load_recipe("shipped").networks["efficientnet"].model_copy(update=small))
    rng = np.random.default_rng(0)
    pictures = (rng.random((24, 64, 64, 3)) * rng.uniform(0, 255, (24, 1, 1, 3))).astype(np.uint8)
    torch.optim.swa_utils.update_bn([torch.tensor(pictures)], network)
    path = tmp_path / "int8.onnx"
    write_pointwise_int8_graph(traced(network.eval(), torch.tensor(pictures[:2])), path, pictures)
    expected = network_outputs(network, pictures)["logits"]
    errors = graph_outputs(path, pictures)["logits"] - expected
    assert errors.std() < 0.1 * expected.std(0).mean()
    assert abs(errors.mean(0)).max() < 0.05 * expected.std(0).mean()
    levels = [
        node.attribute[0].t for node in onnx.load(path).graph.node if node.output[0].endswith(".levels")
    ]
    assert {abs(onnx.numpy_helper.to_array(each)).max() for each in levels} == {WEIGHT_STEPS}
