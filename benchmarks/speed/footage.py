"""Clips encoded as a highway camera would, in clear weather and in fog. Each is made once."""

import itertools
import subprocess
from pathlib import Path
from typing import Literal

import av
import numpy as np

from benchmarks.speed.options import Options, Weather
from fogline_training.progress import written_whole
from fogline_training.synthetic.fog import transmission
from fogline_training.synthetic.road_view import RoadView
from tests.support import clips
from tests.support.servers import program

Codec = Literal["h264", "h265"]
Size = tuple[int, int]
FULL_HD: Size = (1920, 1080)
CLIP_S = 10
VISIBILITY_M: dict[Weather, int] = {"clear": clips.CLEAR_M, "fog": 120}
_BITS_PER_S_AT_FULL_HD = 4_000_000
_ENCODERS: dict[Codec, str] = {
    "h264": "-c:v libx264 -preset veryfast -profile:v main -bf 0 -g 50 -sc_threshold 0",
    "h265": "-c:v libx265 -preset ultrafast "
    "-x265-params bframes=0:keyint=50:scenecut=0:open-gop=0:repeat-headers=1:log-level=none",
}


def ffmpeg(*arguments: object) -> None:
    subprocess.run([program("ffmpeg"), "-v", "error", "-y", *map(str, arguments)], check=True)


def camera_clip(
    options: Options, weather: Weather, size: Size = FULL_HD, codec: Codec = "h264", seconds: int = CLIP_S
) -> Path:
    """25 frames a second and a keyframe every 2 s. 4 Mb/s at 1080p; other sizes by their pixels^0.75."""
    source, (width, height) = _source(options, weather), size
    clip = options.work / f"{source.stem}-{width}x{height}-{codec}-{seconds}s.mp4"
    if not clip.exists():
        rate = round(_BITS_PER_S_AT_FULL_HD * (width * height / (FULL_HD[0] * FULL_HD[1])) ** 0.75)
        settings = (
            f"-t {seconds} -an -vf scale={width}:{height},fps=25,noise=alls=4:allf=t -pix_fmt yuv420p "
            f"{_ENCODERS[codec]} -b:v {rate} -maxrate {rate} -bufsize {2 * rate} -f mp4"
        )
        with written_whole(clip) as partial:
            ffmpeg("-stream_loop", -1, "-i", source, *settings.split(), partial)
    return clip


def _source(options: Options, weather: Weather) -> Path:
    if options.video:
        return options.video if weather == "clear" else _fogged(options.video, options.work)
    path = options.work / f"rendered-{weather}.mp4"
    if not path.exists():
        view = RoadView(1, 960, 540)
        pictures = (view.render(number / clips.FPS, VISIBILITY_M[weather]) for number in range(4 * clips.FPS))
        clips.write_clip(options.work / "rendering.mp4", pictures).replace(path)
    return path


def _fogged(video: Path, work: Path) -> Path:
    """The footage under rendered fog, as if it showed flat ground up to a horizon near its top."""
    path = work / f"{video.stem}-fog.mp4"
    if not path.exists():
        with av.open(video) as container:
            frames = list(itertools.islice(container.decode(video=0), CLIP_S * 25))
        depth_m = 12 / np.linspace(-0.1, 0.9, frames[0].height, dtype=np.float32).clip(0.01)
        passed = transmission(depth_m, VISIBILITY_M["fog"])[:, None, None]
        light = ((frame.to_ndarray(format="rgb24") / np.float32(255)) ** 2.2 for frame in frames)
        pictures = (
            ((each * passed + 0.5 * (1 - passed)) ** (1 / 2.2) * 255).astype(np.uint8) for each in light
        )
        clips.write_clip(work / "rendering.mp4", pictures, fps=25).replace(path)
    return path
