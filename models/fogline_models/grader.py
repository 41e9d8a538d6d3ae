"""The one grader: whatever evaluates or serves a bundle goes through it."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from fogline_models.bundle import Bundle
from fogline_models.devices import Device, Precision
from fogline_models.frame import Frame
from fogline_models.fusion import Fusion
from fogline_models.pixels import Pixels
from fogline_models.reading import Reading
from fogline_models.sessions import open_session

# In 8-bit levels. Even a whiteout varies more, since a lens darkens its corners.
_FLAT_DEVIATION = 0.75


class Grader:
    """Safe to call from several threads."""

    def __init__(
        self,
        model_dir: Path | None = None,
        device: Device = "auto",
        threads: int = 1,
        precision: Precision = "auto",
    ) -> None:
        bundle = Bundle.open(model_dir)
        opened = {
            name: open_session(bundle, name, device, precision, threads) for name in bundle.manifest.networks
        }
        self._sessions = {name: session for name, (session, _) in opened.items()}
        self._fusion = Fusion(bundle.manifest)
        self.variants = {name: variant for name, (_, variant) in opened.items()}
        self.model = bundle.manifest.model
        self.input_size = bundle.manifest.input_size
        self.max_batch = min(session.max_batch for session in self._sessions.values())

    def prepare(self, frame: Frame) -> Pixels:
        return frame.rgb(self.input_size, self.input_size)

    def grade(self, pictures: Sequence[Pixels]) -> list[Reading]:
        """One Reading for each prepared picture, in order."""
        readings = []
        for start in range(0, len(pictures), self.max_batch):
            batch = np.stack(pictures[start : start + self.max_batch])
            readings += self._fusion.readings(
                {name: each.run(batch) for name, each in self._sessions.items()}
            )
        return [
            self._fusion.unusable("blank") if _is_flat(picture) else reading
            for picture, reading in zip(pictures, readings, strict=True)
        ]


def _is_flat(picture: Pixels) -> bool:
    return bool(cv2.meanStdDev(picture)[1].max() < _FLAT_DEVIATION)
