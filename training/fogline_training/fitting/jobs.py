"""Runs jobs side by side, a process each. Small batches use cores far better that way than by threads."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection

import cv2
import torch

from fogline_models.inference.devices import usable_cores
from fogline_training.errors import TrainingError
from fogline_training.progress import show_progress

# By default glibc hands each large tensor back to the kernel, and every step then faults its pages in again.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**32), "MALLOC_TRIM_THRESHOLD_": str(2**33)}
# By default OpenMP's threads spin so long for each other that one busy core slows a step tenfold.
_BRIEF_SPINNING = {"GOMP_SPINCOUNT": "10000"}


def run_side_by_side(jobs: Sequence[Callable[[], None]]) -> None:
    """If one fails, or this process is interrupted or killed, they all stop."""
    if not jobs:
        return
    os.environ.update(_KEEP_FREED_MEMORY | _BRIEF_SPINNING | dict(os.environ))
    threads = max(1, usable_cores() // len(jobs))
    context = multiprocessing.get_context("spawn")
    lifeline, held_end = context.Pipe(duplex=False)
    with ProcessPoolExecutor(len(jobs), context, _prepare, (threads, lifeline)) as pool:
        try:
            for finished in as_completed([pool.submit(job) for job in jobs]):
                finished.result()
        except BaseException as error:
            held_end.close()
            if isinstance(error, BrokenProcessPool):
                raise TrainingError(
                    "a training process was killed, perhaps for memory; run again to resume"
                ) from error
            raise


def _prepare(threads: int, lifeline: Connection) -> None:
    torch.set_num_threads(threads)
    cv2.setNumThreads(1)
    show_progress()
    threading.Thread(target=_exit_when_cut, args=(lifeline,), daemon=True).start()


def _exit_when_cut(lifeline: Connection) -> None:
    lifeline.poll(None)
    os._exit(1)
