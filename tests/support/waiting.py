"""Waiting for something to happen, however busy the machine is."""

import time
from collections.abc import Callable


def eventually[T](look: Callable[[], T | None], timeout_s: float = 90, every_s: float = 0.2) -> T:
    """The first true value that `look` gives."""
    deadline = time.monotonic() + timeout_s
    while not (found := look()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still {found!r} after {timeout_s} s")
        time.sleep(every_s)
    return found
