"""A long job's progress: log lines that read well from several processes, and files that survive a kill."""

import logging
import time
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

logger = logging.getLogger(__name__)

_EVERY_S = 30


def reported[T](items: Iterable[T], job: str) -> Iterator[T]:
    assert isinstance(items, Sized)
    total, started = len(items), time.monotonic()
    last_report = started
    for done, item in enumerate(items, 1):
        yield item
        now = time.monotonic()
        if now - last_report >= _EVERY_S:
            last_report = now
            left = timedelta(seconds=round((now - started) * (total - done) / done))
            logger.info("%s: %d of %d, %s left", job, done, total, left)


def show_progress() -> None:
    """Training's own messages go to standard error, without the chatter of the libraries it uses."""
    package = logging.getLogger("fogline_training")
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
    package.handlers, package.propagate = [handler], False
    package.setLevel(logging.INFO)


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Gives a name to write under, which takes the real one once the writing is done."""
    partial = path.with_name(f"{path.name}.partial")
    yield partial
    partial.replace(path)
