"""Tells which of the views that were calibrated a picture shows."""

from collections.abc import Sequence

import cv2
import numpy as np

from fogline_models.inference.signature import BLAND, SAME_VIEW, ViewSignature
from fogline_models.media.pixels import Floats, Pixels, resized

_WHITEOUT = 0.003  # Under this texture, nothing is left of a view but noise.
_LAYOUT_GRID = 12


def find_view(shown: ViewSignature, views: Sequence[ViewSignature], is_their_camera: bool) -> int | None:
    """Its place among the views. Where the camera is known, the less that fog leaves, the less is asked."""
    likeness = [shown.likeness(view) for view in views]
    least = SAME_VIEW
    if is_their_camera:
        if shown.texture < _WHITEOUT and len(views) == 1:
            return 0
        least *= min(shown.texture / BLAND, 1)
    return int(np.argmax(likeness)) if views and max(likeness) >= least else None


def edge_strength(grey: Floats) -> Floats:
    soft = cv2.GaussianBlur(grey, (0, 0), 0.8)
    return np.asarray(cv2.magnitude(cv2.Sobel(soft, -1, 1, 0), cv2.Sobel(soft, -1, 0, 1)), np.float32)


def format_1_layout(picture: Pixels) -> Floats:
    """All that a bundle of format 1 kept of a view: where its edges are, as a unit vector."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32)
    strength = np.sqrt(resized(edge_strength(grey), _LAYOUT_GRID, _LAYOUT_GRID)).ravel()
    centred: Floats = strength - strength.mean()
    return centred / (float(np.linalg.norm(centred)) + 1e-6)
