"""`fogline grade` on a folder, on a long video and on one picture, timed from the command's start."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.speed.footage import CLIP_S, camera_clip, ffmpeg
from benchmarks.speed.options import WEATHERS, Options, Weather
from benchmarks.speed.row import Row
from benchmarks.speed.stills import folder_of, stills
from fogline_training.progress import written_whole
from tests.support.service import COMMAND, environment

_PICTURES, _VIDEO_S, _EVERY_S, _STARTS = 2000, 3600, 10, 5


def _answer_times_s(command: list[object], expected: int) -> list[float]:
    started_at = time.monotonic()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, env=environment()) as process:
        times_s = [time.monotonic() - started_at for _ in process.stdout or ()]
    if process.returncode or len(times_s) != expected:
        raise RuntimeError(f"{command} gave {len(times_s)} of {expected} answers, and {process.returncode}")
    return times_s


def _both_sides_s(options: Options, source: Path, expected: int) -> list[list[float]]:
    batch = ["--batch-size", options.batch_size] if options.batch_size else []
    ours = [*COMMAND, "grade", source, "--json", "--every", _EVERY_S, "--device", options.device, *batch]
    script = [sys.executable, "-m", "benchmarks.speed.files_baseline"]
    theirs = [*script, source, options.device, options.batch_size or 4, _EVERY_S]
    return [_answer_times_s(command, expected) for command in (ours, theirs)]


def _hour(options: Options, weather: Weather) -> Path:
    clip = camera_clip(options, weather)
    video = clip.with_stem(f"{clip.stem}-looped")
    if not video.exists():
        with written_whole(video) as partial:
            ffmpeg("-stream_loop", _VIDEO_S // CLIP_S - 1, "-i", clip, "-c", "copy", "-f", "mp4", partial)
    with video.open("rb") as file:  # Into the page cache, or the side that goes first would pay for the disk.
        while file.read(2**24):
            continue
    return video


def rows(options: Options) -> Iterator[Row]:
    half = _PICTURES // 2
    pictures = [picture for weather in WEATHERS for picture in stills(options, weather)]
    sides_s = _both_sides_s(options, folder_of(pictures, _PICTURES), _PICTURES)
    work = f"`fogline grade`, {_PICTURES:,} 1080p JPEGs"
    ours, theirs = (_PICTURES / times_s[-1] for times_s in sides_s)
    yield Row(f"{work}, half clear and half fog", "a second", ours, theirs, at_least=2)
    ours, theirs = (half / (times_s[-1] - times_s[-1 - half]) for times_s in sides_s)
    yield Row(f"{work}: the foggy half", "a second", ours, theirs, at_least=2)
    for weather in WEATHERS:
        sides_s = _both_sides_s(options, _hour(options, weather), _VIDEO_S // _EVERY_S)
        ours, theirs = (_VIDEO_S / times_s[-1] for times_s in sides_s)
        work = f"`fogline grade`, an hour of 1080p25, every {_EVERY_S} s, {weather}"
        yield Row(work, "x real time", ours, theirs, at_least=2)
    one = [*COMMAND, "grade", stills(options, "fog")[0], "--json", "--device", options.device]
    first_s = median(_answer_times_s(one, 1)[0] for _ in range(_STARTS))
    yield Row("`fogline grade`, one picture: from the start to the answer", "s", first_s, at_most=1)
