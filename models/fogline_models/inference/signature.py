"""What is kept of a picture to compare it with others: where its edges are, and how strong."""

import base64
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple, Self

import cv2
import numpy as np
from pydantic import PlainSerializer, PlainValidator

from fogline_models.media.pixels import Floats, Pixels, resized

GRID, EDGES_SIDE = 16, 64
SAME_VIEW = 0.25  # A zoomed road is less like its whole view than this, and real fog leaves it more so.
BLAND = 0.008  # The texture of a whiteout, and of bare tarmac, is under this.
_SIDE = 128
_NIGHT_LEVEL = 40  # The median grey of a night picture is under this.
_INFRARED_COLOUR = 0.5  # In levels. Fog is grey too, but never this grey.
_NOISE = 0.002  # Contrast that a bare patch of picture has anyway.
_MARKED = 0.02  # A cell needs this much contrast in clear air for its loss to be measured.
_DARKER = 0.85
_INNER = np.s_[3:-3, 1:-1]  # Borders, captions and logos stay when the camera moves.
_BY_DISTANCE = 0.15
_FEWEST_CELLS = 30


def _as_text(square: Floats) -> str:
    return base64.b64encode(square.astype("<f2").tobytes()).decode()


def _from_text(text: str) -> Floats:
    values = np.frombuffer(base64.b64decode(text), "<f2").astype(np.float32)
    return values.reshape(math.isqrt(len(values)), -1)


Square = Annotated[Floats, PlainValidator(_from_text), PlainSerializer(_as_text)]


class Loss(NamedTuple):
    """The log of the factor by which contrast has fallen. Negative for a gain."""

    near: float
    far: float

    @property
    def grows_with_distance(self) -> bool:
        """As fog's does. Dirt, drops and glare take as much from the near field as from the far."""
        return self.far > max(self.near, 0) + _BY_DISTANCE


@dataclass(frozen=True, eq=False)
class ViewSignature:
    night: bool
    edges: Square  # Signed, so that traffic averages away.
    contrast: Square  # Its log, for each cell of the grid.
    level: float = 0  # The mean grey.

    @classmethod
    def of(cls, picture: Pixels) -> Self:
        picture = resized(picture, _SIDE, _SIDE)
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        # On a log scale, contrast depends on neither the daylight nor the exposure.
        light = cv2.log(grey.astype(np.float32) + 8)
        detail = cv2.GaussianBlur(light, (5, 5), 0.7) - cv2.GaussianBlur(light, (11, 11), 2)
        colour = cv2.mean(cv2.absdiff(picture, cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)))
        is_dark = 2 * np.count_nonzero(grey < _NIGHT_LEVEL) > grey.size
        return cls(
            night=bool(is_dark or max(colour) < _INFRARED_COLOUR),
            edges=resized(detail, EDGES_SIDE, EDGES_SIDE),
            contrast=np.log(_cells(np.abs(detail)) + _NOISE),
            level=cv2.mean(grey)[0],
        )

    @cached_property
    def _energy(self) -> Floats:
        return _cells(self.edges**2) + _NOISE**2

    @cached_property
    def texture(self) -> float:
        """The strength of edge that a fifth of the scene reaches, away from where captions are burnt in."""
        energies = np.sort(self._energy[_INNER], axis=None)
        return math.sqrt(energies[len(energies) * 4 // 5])

    @property
    def is_bland(self) -> bool:
        return self.texture < BLAND

    def is_darker_than(self, other: ViewSignature) -> bool:
        """As tarmac is, and fog is not."""
        return self.level < _DARKER * other.level

    def likeness(self, other: ViewSignature) -> float:
        """Near 1 if either's edges are among the other's, as in fog; near 0 after a pan or zoom."""
        agreement = _cells(self.edges * other.edges) / np.sqrt(self._energy * other._energy)
        # Capped, or burnt-in text, which no pan moves, would outvote the scene.
        weights = (np.minimum(each._energy, each.texture**2)[_INNER] for each in (self, other))
        return max(float((agreement[_INNER] * each).sum() / each.sum()) for each in weights)

    def lost_contrast(self, clear: ViewSignature) -> Floats | None:
        """In each cell that has contrast in clear air, from the top down. None if there are too few."""
        lost = (clear.contrast - self.contrast)[clear.contrast > np.log(_MARKED)]
        return lost if len(lost) >= _FEWEST_CELLS else None

    def loss(self, clear: ViewSignature) -> Loss | None:
        """Lower in the picture is nearer."""
        if (lost := self.lost_contrast(clear)) is None:
            return None
        return Loss(_middle(lost[len(lost) // 2 :]), _middle(lost[: len(lost) // 3]))

    def toward(self, other: ViewSignature, weight: float) -> ViewSignature:
        edges = self.edges + weight * (other.edges - self.edges)
        return ViewSignature(
            self.night, edges, self.contrast + weight * (other.contrast - self.contrast), other.level
        )


def _cells(values: Floats) -> Floats:
    return resized(values, GRID, GRID)


def _middle(values: Floats) -> float:
    """The mean of the middle half, which vehicles and burnt-in text do not reach."""
    quarter = len(values) // 4
    return float(np.sort(values)[quarter:-quarter].mean())
