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
from fogline_training.files import written_whole
from tests.support.service import COMMAND, environment

_PICTURES, _VIDEO_S, _EVERY_S, _STARTS = 2000, 3600, 10, 5


def _answer_times_s(command: list[object], expected: int) -> list[float]:
    started_at = time.monotonic()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, env=environment()) as process:
        times_s = [time.monotonic() - started_at for _ in process.stdout or ()]
    if process.returncode or len(times_s) != expected:
        raise RuntimeError(f"{command} gave {len(times_s)} of {expected} answers, and {process.returncode}")
    return times_s


def _last_answers_s(options: Options, source: Path, expected: int) -> tuple[float, float]:
    batch = ["--batch-size", options.batch_size] if options.batch_size else []
    ours = [*COMMAND, "grade", source, "--json", "--every", _EVERY_S, "--device", options.device, *batch]
    script = [sys.executable, "-m", "benchmarks.speed.files_baseline"]
    theirs = [*script, source, options.device, options.batch_size or 4, _EVERY_S]
    return _answer_times_s(ours, expected)[-1], _answer_times_s(theirs, expected)[-1]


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
    for weather in WEATHERS:
        ours_s, theirs_s = _last_answers_s(options, folder_of(stills(options, weather), _PICTURES), _PICTURES)
        work = f"`fogline grade`, {_PICTURES:,} 1080p JPEGs, {weather}"
        yield Row(work, "a second", _PICTURES / ours_s, _PICTURES / theirs_s, at_least=2)
    for weather in WEATHERS:
        ours_s, theirs_s = _last_answers_s(options, _hour(options, weather), _VIDEO_S // _EVERY_S)
        work = f"`fogline grade`, an hour of 1080p25, every {_EVERY_S} s, {weather}"
        yield Row(work, "x real time", _VIDEO_S / ours_s, _VIDEO_S / theirs_s, at_least=2)
    one = [*COMMAND, "grade", stills(options, "fog")[0], "--json", "--device", options.device]
    first_s = median(_answer_times_s(one, 1)[0] for _ in range(_STARTS))
    yield Row("`fogline grade`, one picture: from the start to the answer", "s", first_s, at_most=1)
