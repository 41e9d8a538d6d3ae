"""Pictures too even to have come through a lens. Even in a whiteout, a lens darkens its corners."""

import cv2
import numpy as np

from fogline_models.pixels import Pixels
from fogline_models.reading import Fault

_FLAT_DEVIATION = 0.75  # In 8-bit levels.
_CARD_SHARE = 0.7
# A sensor clips night and glare to one level too, so black and white cards are left to the networks.
_UNCLIPPED = slice(24, 232)


def plain_fault(picture: Pixels) -> Fault | None:
    if cv2.meanStdDev(picture)[1].max() < _FLAT_DEVIATION:
        return "blank"
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)[::2, ::2]
    commonest = np.bincount(grey.ravel(), minlength=256)[_UNCLIPPED].max()
    return "placeholder" if commonest > _CARD_SHARE * grey.size else None
