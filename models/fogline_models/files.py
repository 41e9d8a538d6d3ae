"""Grades many files, in order, on every core. One bad file costs only its own reading."""

import itertools
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from fogline_models.errors import PictureError
from fogline_models.frame import Frame
from fogline_models.grader import Grader
from fogline_models.inference.devices import usable_cores
from fogline_models.inference.fusion import Estimate
from fogline_models.media import pictures
from fogline_models.media.pixels import Pixels
from fogline_models.media.regions import in_whole_picture
from fogline_models.reading import Reading

_MOST_THREADS = 16


@dataclass(frozen=True)
class Found:
    paths: list[Path]
    passed_over: int


@dataclass(frozen=True)
class Outcome:
    """A reading, or else the fault that prevented one."""

    source: str
    file_number: int
    camera: str | None
    reading: Reading | None = None
    fault: str | None = None
    frame: Frame | None = None
    pixels: Pixels | None = None  # What the networks saw.
    estimate: Estimate | None = None


Prepare = Callable[[Frame, str | None], Pixels]  # From a frame and its camera.
_Job = tuple[Outcome, Callable[[], Frame] | None]


def find_files(inputs: Sequence[Path], ignored_suffix: str) -> Found:
    """Each file named, and from folders, each with the name or content of a picture or video."""
    paths, passed_over = [], 0
    for each in inputs:
        if not each.is_dir():
            paths.append(each)
            continue
        files = [path for path in pictures.files_under(each) if not path.name.endswith(ignored_suffix)]
        if not (wanted := [path for path in files if _may_be_graded(path)]):
            wanted = [each]  # Reported in its turn.
        paths += wanted
        passed_over += len(set(files).difference(wanted))
    return Found(paths, passed_over)


def _may_be_graded(path: Path) -> bool:
    return path.suffix.lower() in pictures.VIDEO_SUFFIXES or pictures.may_be_picture(path)


def grade_files(
    paths: Sequence[Path],
    grader: Grader,
    every_s: float | None = None,
    cameras: Sequence[str | None] | None = None,
    keep_frames: bool = False,
    prepare: Prepare | None = None,
) -> Iterator[Outcome]:
    """Videos are sampled every `every_s`. Without it, each path must be a picture and has one outcome."""
    names = (os.fsencode(path).decode(errors="replace") for path in paths)
    firsts = map(Outcome, names, itertools.count(), cameras or itertools.repeat(None))
    jobs = (job for path, first in zip(paths, firsts, strict=True) for job in _jobs(path, first, every_s))
    threads = min(usable_cores(), _MOST_THREADS)
    waiting: deque[Future[list[Outcome]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        while batch := list(itertools.islice(jobs, grader.max_batch)):
            waiting.append(pool.submit(_graded_batch, batch, grader, keep_frames, prepare))
            if len(waiting) > 2 * threads:
                yield from waiting.popleft().result()
        for rest in waiting:
            yield from rest.result()


def _jobs(path: Path, outcome: Outcome, every_s: float | None) -> Iterator[_Job]:
    try:
        if path.is_dir():
            raise PictureError("the folder has no pictures or videos")
        if not every_s or pictures.is_picture(path) or not path.stat().st_size:
            yield outcome, partial(Frame.from_file, path)
            return
        # FFmpeg is slow to load, and pictures do without.
        from fogline_models.media.videos import sampled_frames

        for offset_s, frame in sampled_frames(path, every_s):
            yield replace(outcome, source=f"{outcome.source}#t={offset_s:.2f}"), partial(replace, frame)
    except PictureError as error:
        yield replace(outcome, fault=str(error)), None


def _graded_batch(
    jobs: list[_Job], grader: Grader, keep_frames: bool, prepare: Prepare | None
) -> list[Outcome]:
    outcomes = [outcome for outcome, _ in jobs]
    prepared: dict[int, Pixels] = {}
    for place, (outcome, load) in enumerate(jobs):
        try:
            if load:
                frame = load()
                prepared[place] = (
                    prepare(frame, outcome.camera)
                    if prepare
                    else _as_calibrated(grader, frame, outcome.camera)
                )
                outcomes[place] = replace(outcome, frame=frame if keep_frames else None)
        except PictureError as error:
            outcomes[place] = replace(outcome, fault=str(error))
    estimates = grader.assess(list(prepared.values()), [outcomes[place].camera for place in prepared])
    for place, estimate in zip(prepared, estimates, strict=True):
        if not prepare and estimate.region and (roi := grader.framing(outcomes[place].camera).roi):
            estimate = replace(estimate, region=in_whole_picture(estimate.region, roi))
        names = {"source": outcomes[place].source, "camera": outcomes[place].camera}
        reading = grader.fusion.reading(estimate).model_copy(update=names)
        outcomes[place] = replace(outcomes[place], reading=reading, pixels=prepared[place], estimate=estimate)
    return outcomes


def _as_calibrated(grader: Grader, frame: Frame, camera: str | None) -> Pixels:
    framing = grader.framing(camera)
    return grader.prepare(frame, framing.roi, framing.masks)
