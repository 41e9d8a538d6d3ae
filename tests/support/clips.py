"""Rendered pictures and clips of one simulated camera."""

from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np

from fogline_models.frame import Frame
from fogline_models.media.pixels import Pixels
from fogline_training.synthetic.road_view import RoadView

FOG_M, CLEAR_M = 60, 20_000
FPS = 10


@cache
def road(visibility_m: float, time_s: int = 0) -> Pixels:
    return RoadView(1, 480, 272).render(time_s, visibility_m)


def noisy(pixels: Pixels, seed: int | None) -> Pixels:
    noise = np.random.default_rng(seed).integers(-3, 4, (*pixels.shape[:2], 1), dtype=np.int16)
    return np.asarray((pixels + noise).clip(0, 255), np.uint8)


def road_jpeg(visibility_m: float, seed: int | None = 0) -> bytes:
    return Frame.from_rgb(noisy(road(visibility_m), seed)).jpeg(480)


def traffic(visibility_m: float, seconds: int = 3) -> Iterator[Pixels]:
    return (noisy(road(visibility_m, number // FPS % 3), number) for number in range(seconds * FPS))


def write_clip(
    path: Path, pictures: Iterable[Pixels], codec: str = "libx264", tuning: str = "keyint=10", fps: int = FPS
) -> Path:
    options = {
        "libx264": {"preset": "veryfast", "x264-params": f"bframes=0:scenecut=0:threads=1:{tuning}"},
        "libx265": {"preset": "ultrafast", "x265-params": f"bframes=0:scenecut=0:log-level=none:{tuning}"},
        "mjpeg": {"huffman": "default", "force_duplicated_matrix": "1"},  # What RTP's JPEG format can carry.
    }[codec]
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, fps, options)
        assert isinstance(stream, av.VideoStream)
        stream.cctx.thread_count = 1
        stream.cctx.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        for number, pixels in enumerate(pictures):
            if number == 0:
                stream.cctx.height, stream.cctx.width = pixels.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        container.mux(stream.encode(None))
    return path


def with_clock(pixels: Pixels, seconds: int, at: tuple[int, int] = (6, 20)) -> Pixels:
    stamped, text = pixels.copy(), f"2027-01-05 05:{seconds // 60 % 60:02}:{seconds % 60:02}"
    for colour, thickness in [((0, 0, 0), 3), ((255, 255, 255), 1)]:
        cv2.putText(stamped, text, at, cv2.FONT_HERSHEY_SIMPLEX, 0.6, colour, thickness)
    return stamped
