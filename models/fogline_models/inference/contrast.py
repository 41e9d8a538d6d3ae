"""What the contrast that a picture has lost, against its view in clear air, says about visibility."""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np

from fogline_models.inference.signature import ViewSignature
from fogline_models.media.pixels import Floats

SHIPPED = Path(__file__).with_name("contrast.npz")
_BANDS = 5


def loss_features(picture: ViewSignature, clear: ViewSignature) -> Floats | None:
    """The loss from the top of the view to its bottom, and how it is spread. None if the view is too bare."""
    if (lost := picture.lost_contrast(clear)) is None:
        return None
    bands = (np.sort(band) for band in np.array_split(lost, _BANDS))
    spread = np.sort(lost)[len(lost) * np.array([1, 3, 5, 7, 9]) // 10]
    by_band = [band[len(band) * quarter // 4] for band in bands for quarter in (1, 2, 3)]
    return np.array([*by_band, *spread, picture.night], np.float32)


@dataclass(frozen=True)
class ContrastModel:
    """A network of one hidden layer, fitted to rendered pairs in which every visibility is as likely."""

    hidden_weights: Floats
    hidden_biases: Floats
    weights: Floats
    biases: Floats
    centres_m: Floats

    def save(self, path: Path) -> None:
        np.savez(path, allow_pickle=False, **{each.name: getattr(self, each.name) for each in fields(self)})

    def log_likelihoods(self, features: Floats, at_m: Floats) -> Floats:
        """Of each of these visibilities, with 0 for the likeliest."""
        logits = self.weights @ np.tanh(self.hidden_weights @ features + self.hidden_biases) + self.biases
        return np.asarray(np.interp(np.log(at_m), np.log(self.centres_m), logits - logits.max()))


@cache
def shipped_model() -> ContrastModel:
    with np.load(SHIPPED, allow_pickle=False) as arrays:
        return ContrastModel(**arrays)
