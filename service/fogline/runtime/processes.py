"""Starting and stopping processes. A child gets its set-up through a pipe, and ends when its parent does."""

import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any, Self

logger = logging.getLogger(__name__)

# Each would otherwise give every process a thread pool, and every thread a heap.
_LEAN = {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1", "MALLOC_ARENA_MAX": "2"}
# Or glibc hands each frame's memory back to the system, and faults it in again for the next.
_LEAN["GLIBC_TUNABLES"] = ":".join(
    f"glibc.malloc.{each}" for each in ("mxfast=0", f"trim_threshold={2**26}", f"mmap_threshold={2**25}")
)
_RESTART_AFTER_S = 1


def stop_event() -> threading.Event:
    """Set by SIGTERM or Ctrl-C."""
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        # Set from a thread: the handler may interrupt the main thread while it holds the event's own lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    return stop


class Child:
    def __init__(self, module: str, setup: object, shared_fds: Sequence[int] = ()) -> None:
        self.pipe, theirs = Pipe()
        with theirs:
            # In a group of its own, so that Ctrl-C reaches only the parent, which stops things in order.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno(), *shared_fds],
                env=_LEAN | dict(os.environ),
                process_group=0,
            )
        self.send(setup)

    def send(self, message: object) -> None:
        """None asks the child to stop. A dead child is noticed by whoever waits for it."""
        with suppress(OSError):
            self.pipe.send(message)

    def wait_or_kill(self, timeout_s: float) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(timeout_s)
        self.process.kill()
        self.process.wait()


class Parent:
    """The child's end of the pipe."""

    def __init__(self) -> None:
        self._pipe = Connection(int(sys.argv[1]))
        self._sending = threading.Lock()

    def receive(self) -> Any:
        """None when it is time to stop."""
        try:
            return self._pipe.recv()
        except EOFError, OSError:
            return None

    def send(self, message: object) -> None:
        with self._sending, suppress(OSError):
            self._pipe.send(message)


class Supervised:
    """A child that is started again whenever it dies."""

    def __init__(self, name: str, module: str, setup: object, shared_fds: Sequence[int] = ()) -> None:
        self._name = name
        self._start = partial(Child, module, setup, shared_fds)
        self._child = self._start()
        self._stopping = threading.Event()
        self._replacing = threading.Lock()
        self.deaths = 0
        threading.Thread(target=self._watch, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.ask_to_stop()
        self._child.wait_or_kill(timeout_s=20)
        self._child.pipe.close()

    def ask_to_stop(self) -> None:
        with self._replacing:
            self._stopping.set()
            self._child.send(None)

    def _watch(self) -> None:
        while True:
            status = self._child.process.wait()
            self.deaths += 1
            self._stopping.wait(_RESTART_AFTER_S)
            with self._replacing:
                if self._stopping.is_set():
                    return
                logger.error("%s ended with status %d and is started again", self._name, status)
                self._child.pipe.close()
                self._child = self._start()
