"""The files' baseline, OpenCV + fp32 on every core: files_baseline INPUT DEVICE BATCH_SIZE EVERY_S"""

import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2
from numpy.typing import NDArray

from benchmarks.speed.baseline_networks import BaselineNetworks
from fogline_models.devices import usable_cores


def _keyframes(video: Path, every_s: float) -> Iterator[NDArray[Any]]:
    """The first in each stretch. Reading every frame would take over ten times as long."""
    os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = "avdiscard;nonkey"
    capture, due_s = cv2.VideoCapture(str(video), cv2.CAP_FFMPEG), 0.0
    while capture.grab():
        if capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 >= due_s - 1e-3:
            due_s += every_s
            yield capture.retrieve()[1]


def main(source: Path, device: str, batch_size: int, every_s: float) -> None:
    cv2.setNumThreads(1)
    networks = BaselineNetworks(device)

    def graded(paths: list[Path]) -> list[int]:
        pictures = (cv2.imread(str(path)) for path in paths)
        return networks.bins([networks.prepare(each) for each in pictures if each is not None])

    with ThreadPoolExecutor(usable_cores()) as pool:
        if source.suffix == ".mp4":
            answers = pool.map(
                networks.bins, ([networks.prepare(each)] for each in _keyframes(source, every_s))
            )
        else:
            paths = sorted(source.iterdir()) if source.is_dir() else [source]
            answers = pool.map(
                graded, (paths[at : at + batch_size] for at in range(0, len(paths), batch_size))
            )
        for batch in answers:
            print(*batch, sep="\n", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), float(sys.argv[4]))
