"""Answers that need fewer networks: plainly clear air, a camera that has hardly changed, a flat picture."""

import cv2
import numpy as np
from numpy.typing import NDArray

from fogline_models.inference.fusion import SEEN_PER_METRE_OF_VIEW, Fusion, Outputs, softmax
from fogline_models.inference.sessions import gaps
from fogline_models.media.pixels import Floats, Pixels
from fogline_models.reading import CLEAR_M, Fault

_LEAST_USABLE = 0.99
# The networks differ on how far a view goes, and near the limit both are asked.
_SHORTEST_VIEW_M = 1.25 * CLEAR_M / SEEN_PER_METRE_OF_VIEW
_UNCHANGED_WITHIN = 0.1  # In cumulative probability.
_FLAT_DEVIATION = 0.75  # In 8-bit levels.
_CARD_SHARE = 0.7
# A sensor clips night and glare to one level too, so black and white cards are left to the networks.
_UNCLIPPED = slice(24, 232)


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


def plain_fault(picture: Pixels) -> Fault | None:
    """For a picture too even to have come through a lens. Even in a whiteout, a lens darkens its corners."""
    if cv2.meanStdDev(picture)[1].max() < _FLAT_DEVIATION:
        return "blank"
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)[::2, ::2]
    commonest = np.bincount(np.asarray(grey, np.uint8).ravel(), minlength=256)[_UNCLIPPED].max()
    return "placeholder" if commonest > _CARD_SHARE * grey.size else None
