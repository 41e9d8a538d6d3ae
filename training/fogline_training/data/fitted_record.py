"""A bundle's record of the pictures that it was trained or calibrated on, at eight bytes each."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from fogline_models.inference.bundle import FITTED_FILE, Bundle, checksum
from fogline_training.data.label import Label
from fogline_training.data.stills import Still


def _file_print(path: Path) -> int:
    return int(checksum(path)[:16], 16)


def _day_print(label: Label) -> int:
    return int(hashlib.sha256(f"{label.day} {label.camera or ''}".encode()).hexdigest()[:16], 16)


@dataclass(frozen=True)
class FittedRecord:
    """Files are known by their content. Each camera's days count too, as their other frames are so alike."""

    fingerprints: frozenset[int] = frozenset()

    @classmethod
    def of(cls, bundle: Bundle | None) -> Self:
        if bundle is None or FITTED_FILE not in bundle.manifest.sha256:
            return cls()
        return cls(frozenset(np.load(bundle.verified(FITTED_FILE), allow_pickle=False).tolist()))

    def including(self, pictures: Iterable[Label | Still]) -> Self:
        fingerprints = set(self.fingerprints)
        for picture in pictures:
            if picture.path.is_file():  # A run may be exported after its pictures have been put away.
                fingerprints.add(_file_print(picture.path))
            if isinstance(picture, Label) and picture.day:
                fingerprints.add(_day_print(picture))
        return type(self)(frozenset(fingerprints))

    def save(self, folder: Path) -> None:
        np.save(folder / FITTED_FILE, np.array(sorted(self.fingerprints), "<u8"), allow_pickle=False)

    def has_picture(self, label: Label) -> bool:
        return _file_print(label.path) in self.fingerprints

    def has_day(self, label: Label) -> bool:
        return _day_print(label) in self.fingerprints
