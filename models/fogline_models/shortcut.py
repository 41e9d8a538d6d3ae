"""When one network is enough: in plainly clear air, and on a camera whose view has hardly changed."""

import numpy as np
from numpy.typing import NDArray

from fogline_models.fusion import SEEN_PER_METRE_OF_VIEW, Estimate, Fusion, Outputs, softmax
from fogline_models.pixels import Floats
from fogline_models.scales import CEILING_M, CLEAR_M
from fogline_models.sessions import gaps

_LEAST_USABLE = 0.99
# The networks differ on how far a view goes, and near the limit both are asked.
_SHORTEST_VIEW_M = 1.25 * CLEAR_M / SEEN_PER_METRE_OF_VIEW
_UNCHANGED_WITHIN = 0.1  # In cumulative probability.


def doubts(fusion: Fusion, network: str, outputs: Outputs) -> Floats:
    """The chance, by this network alone, that each picture is under the ceiling; 1 if it may not say."""
    may_say = (softmax(outputs["usability"])[:, 0] > _LEAST_USABLE) & (
        outputs["log_view_m"][:, 0] > np.log(_SHORTEST_VIEW_M)
    )
    return np.where(may_say, 1 - fusion.distributions({network: outputs})[:, -1], 1)


def has_changed(now: Outputs, before: Outputs) -> NDArray[np.bool_]:
    """For each camera, whether one network thinks otherwise of its new frame than of an earlier one."""
    moved = np.maximum(gaps(now["logits"], before["logits"]), gaps(now["usability"], before["usability"]))
    return ~(moved < _UNCHANGED_WITHIN)


def is_excused(fusion: Fusion, estimate: Estimate) -> bool:
    """Whether its fog is put down to a short view. Metres decide that, so it takes every network."""
    is_foggy = fusion.quantiles_m(estimate.distribution)[1] < CLEAR_M
    return is_foggy and fusion.reading(estimate).visibility_m == CEILING_M
