"""Draws a reading and its farthest region on the picture, for `fogline grade --annotate`."""

from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from fogline.cli.grade_report import figure
from fogline_models.errors import writing_into
from fogline_models.frame import Frame
from fogline_models.reading import Reading

_LARGEST_SIDE = 1280
_LONGEST_NAME_BYTES = 200
_YELLOW, _WHITE, _BLACK = (255, 210, 0), (255, 255, 255), (0, 0, 0)


class Annotator:
    SUFFIX = ".annotated.jpg"

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._uses: Counter[str] = Counter()

    def write(self, frame: Frame, reading: Reading) -> None:
        name = Path(reading.source or "").name.encode()[-_LONGEST_NAME_BYTES:].decode(errors="ignore")
        self._uses[name.casefold()] += 1  # Two folders may hold the same name.
        use = self._uses[name.casefold()]
        path = self._folder / f"{name}{f'.{use}' if use > 1 else ''}{self.SUFFIX}"
        with writing_into(self._folder):
            path.write_bytes(_drawn(frame, reading).jpeg(_LARGEST_SIDE))


def _caption(reading: Reading) -> str:
    if reading.visibility_m is None:
        return f"unusable: {reading.reason}"
    return f"{figure(reading)}, grade {reading.grade}" if reading.grade else figure(reading)


def _drawn(frame: Frame, reading: Reading) -> Frame:
    pixels = frame.fitted(_LARGEST_SIDE).copy()
    height, width = pixels.shape[:2]
    if reading.region:
        left, top, right, bottom = (
            (np.array(reading.region) * ([width - 1, height - 1] * 2)).astype(int).tolist()
        )
        cv2.rectangle(pixels, (left, top), (right, bottom), _YELLOW, max(2, width // 400))
    size = max(10, width // 30)
    captioned = cv2.copyMakeBorder(pixels, 0, 2 * size, 0, 0, cv2.BORDER_CONSTANT, value=_BLACK)
    cv2.putText(
        captioned, _caption(reading), (size // 2, height + size * 4 // 3), _WHITE, cv2.FontFace("sans"), size
    )
    return Frame.from_rgb(np.asarray(captioned, np.uint8))
