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
from fogline_models.inference.devices import usable_cores


def _keyframes(video: Path, every_s: float, core: int) -> Iterator[NDArray[Any]]:
    """One core's share of the stretches, a keyframe from each.

    OpenCV decodes keyframes on one thread and cannot seek while it skips the rest. The video is a loop,
    so each core reads its share from the start, as if the file had been cut up beforehand for free.
    """
    capture = cv2.VideoCapture(str(video), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    stretches = round(capture.get(cv2.CAP_PROP_FRAME_COUNT) / capture.get(cv2.CAP_PROP_FPS) / every_s)
    for number in range(len(range(core, stretches, usable_cores()))):
        while capture.grab() and capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 < number * every_s - 1e-3:
            continue
        yield capture.retrieve()[1]


def main(source: Path, device: str, batch_size: int, every_s: float) -> None:
    os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = "avdiscard;nonkey"
    cv2.setNumThreads(1)
    networks = BaselineNetworks(device)

    def graded(paths: list[Path]) -> list[int]:
        pictures = (cv2.imread(str(path)) for path in paths)
        return networks.bins([networks.prepare(each) for each in pictures if each is not None])

    def graded_share(core: int) -> list[int]:
        return [networks.grade(each) for each in _keyframes(source, every_s, core)]

    with ThreadPoolExecutor(usable_cores()) as pool:
        if source.suffix == ".mp4":
            answers = pool.map(graded_share, range(usable_cores()))
        else:
            paths = sorted(source.iterdir()) if source.is_dir() else [source]
            answers = pool.map(
                graded, (paths[at : at + batch_size] for at in range(0, len(paths), batch_size))
            )
        for batch in answers:
            print(*batch, sep="\n", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), float(sys.argv[4]))
