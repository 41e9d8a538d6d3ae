"""Lifts a photograph to a scene: linear light, and coarse depth snapped to the picture's own edges."""

import cv2
import numpy as np
from numpy.typing import NDArray

from fogline_models.media.pixels import Floats, Pixels
from fogline_training.fitting.scenery.depth import CoarseDepth
from fogline_training.synthetic.fields import blurred, smoothstep, to_linear
from fogline_training.synthetic.scene import SKY_M, Light, Scene

_LAMP_BOOST = 8.0
_BURNT_IN_M = 4.0


def lifted(pixels: Pixels, coarse: CoarseDepth) -> Scene:
    guide = pixels.astype(np.float32) / 255
    maps = np.dstack([coarse.log_depth_m, coarse.sky])
    fine = _snapped(np.asarray(cv2.resize(maps, pixels.shape[1::-1]), np.float32), guide)
    sky = smoothstep((fine[..., 1] - 0.3) / 0.4)
    depth_m = 1 / ((1 - sky) * np.exp(-fine[..., 0]) + sky / SKY_M)
    # Were the still's own captions to fade in fog, the networks would read the fog off them.
    burnt_in = _burnt_in(pixels, coarse)
    depth_m[burnt_in] = _BURNT_IN_M
    radiance = to_linear(pixels)
    if coarse.dark:  # A sensor clips lamps, which are far brighter than white and glow in fog.
        clipped = smoothstep((guide.max(2) - 0.9) / 0.1) * ~burnt_in
        small = 1 - smoothstep(3 * blurred(clipped, 0.03))  # A wide white patch is a lit surface.
        radiance *= (1 + _LAMP_BOOST * clipped * small)[..., None]
    return Scene(radiance, depth_m, Light.NIGHT if coarse.dark else Light.DAY)


def _burnt_in(pixels: Pixels, coarse: CoarseDepth) -> NDArray[np.bool_]:
    likely = cv2.resize(coarse.burnt_in, pixels.shape[1::-1])
    standing_out = cv2.absdiff(pixels, cv2.medianBlur(pixels, 9)).max(2) > 25
    return np.asarray((likely > 0.85) | ((likely > 0.15) & standing_out))


def _snapped(maps: Floats, guide: Floats) -> Floats:
    """A joint bilateral filter: each pixel takes the values of its neighbours of like colour."""
    height, width = guide.shape[:2]
    reach, stride = 9, 3
    padded = np.pad(np.dstack([guide, maps]), [(reach, reach), (reach, reach), (0, 0)], "edge")
    total, weights = np.zeros_like(maps), np.zeros((height, width, 1), np.float32)
    for row in range(0, 2 * reach + 1, stride):
        for column in range(0, 2 * reach + 1, stride):
            neighbour = padded[row : row + height, column : column + width]
            unlike = np.square(neighbour[..., :3] - guide) @ np.ones((3, 1), np.float32)
            weight = np.exp(unlike * -60 - ((row - reach) ** 2 + (column - reach) ** 2) / reach**2)
            total += neighbour[..., 3:] * weight
            weights += weight
    snapped: Floats = total / weights
    return snapped
