"""Holds each exported graph to the PyTorch network it came from."""

from pathlib import Path

import numpy as np
import torch

from fogline_models.inference.bundle import Variant
from fogline_models.inference.fusion import Outputs
from fogline_models.inference.sessions import CpuSession, gaps
from fogline_models.media.pixels import Pixels
from fogline_training.errors import ExportError
from fogline_training.networks.network import VisibilityNetwork

# The mean gap in cumulative probability. Even fp32 has some, since its weights are stored as fp16.
_TOLERANCES: dict[Variant, float] = {"float32": 0.005, "float16": 0.01, "int8": 0.05}
_LOGITS = ("logits", "usability")
_FIGURE_SLACK = 3  # A log distance or a box may be off by more than a probability may.


@torch.no_grad()
def network_outputs(network: VisibilityNetwork, pictures: Pixels) -> Outputs:
    return {name: value.numpy() for name, value in network(torch.tensor(pictures)).served().items()}


def graph_outputs(graph: Path, pictures: Pixels) -> Outputs:
    session = CpuSession(graph, torch.get_num_threads())
    runs = [
        session.run(pictures[at : at + session.best_batch])
        for at in range(0, len(pictures), session.best_batch)
    ]
    return {name: np.concatenate([run[name] for run in runs]) for name in runs[0]}


def require_agreement(graph: Path, variant: Variant, pictures: Pixels, expected: Outputs) -> None:
    for name, found in graph_outputs(graph, pictures).items():
        gap = (
            gaps(found, expected[name]) if name in _LOGITS else np.abs(found - expected[name]) / _FIGURE_SLACK
        ).mean()
        if not gap <= _TOLERANCES[variant]:
            raise ExportError(f"{graph.name} disagrees with PyTorch: its {name} output is off by {gap:.3f}")
