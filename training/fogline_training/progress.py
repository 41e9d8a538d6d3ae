"""Progress as log lines, which read well from several processes and in a log file."""

import logging
import time
from collections.abc import Iterable, Iterator, Sized
from datetime import timedelta
from typing import TypeVar

logger = logging.getLogger(__name__)

T = TypeVar("T")
_EVERY_S = 30


def reported(items: Iterable[T], job: str) -> Iterator[T]:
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
