"""POST /v1/grade: requests a second and the 99th percentile, with the clients on the same machine."""

import itertools
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np

from benchmarks.speed.options import WEATHERS, Options
from benchmarks.speed.row import Row
from benchmarks.speed.stills import stills
from fogline_models.inference.devices import usable_cores
from tests.support.servers import free_port
from tests.support.service import Serve
from tests.support.waiting import eventually

_TURNS = 2  # The sides take turns, so that a change in the machine's speed falls on both.


@dataclass
class Load:
    """Clients that each send their next picture as soon as the last is answered."""

    port: int
    clients: int
    bodies: Sequence[bytes]

    def __post_init__(self) -> None:
        self._waits_s: list[float] = []
        self._elapsed_s = 0.0
        self._client(0, time.monotonic())  # Warms the server up.

    def run(self, seconds: float) -> None:
        started_at = time.monotonic()
        with ThreadPoolExecutor(self.clients) as pool:
            for waits_s in pool.map(
                self._client, range(self.clients), itertools.repeat(started_at + seconds)
            ):
                self._waits_s += waits_s
        self._elapsed_s += time.monotonic() - started_at

    @property
    def per_s(self) -> float:
        return len(self._waits_s) / self._elapsed_s

    def wait_ms(self, percentile: float) -> float:
        return float(np.percentile(self._waits_s, percentile)) * 1000

    def _client(self, number: int, until: float) -> list[float]:
        waits_s: list[float] = []
        with closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            while not waits_s or time.monotonic() < until:
                body, sent_at = self.bodies[(number + len(waits_s)) % len(self.bodies)], time.monotonic()
                connection.request("POST", "/v1/grade", body, {"Content-Type": "image/jpeg"})
                response = connection.getresponse()
                answer = response.read()
                if response.status != 200:
                    raise RuntimeError(f"an upload was answered with {response.status}: {answer!r}")
                waits_s.append(time.monotonic() - sent_at)
        return waits_s


@contextmanager
def servers(options: Options, clients: int) -> Iterator[tuple[int, int]]:
    """The ports of fogline as it comes, and of a baseline that is set up for this many clients."""
    port, lanes = free_port(), min(clients, usable_cores())
    command = [
        sys.executable,
        "-m",
        "benchmarks.speed.uploads_baseline",
        str(port),
        options.device,
        str(lanes),
    ]
    batch = {"batch_size": options.batch_size} if options.batch_size else {}
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(command) as baseline:
        try:
            with Serve(Path(folder), "--workers", 0, device=options.device, **batch) as serve:
                eventually(lambda: _is_listening(port))
                yield urlsplit(serve.url).port or 0, port
        finally:
            baseline.terminate()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def compared(ports: Sequence[int], clients: int, pictures: Sequence[Path], seconds: float) -> list[Load]:
    loads = [Load(port, clients, [path.read_bytes() for path in pictures]) for port in ports]
    for load in loads * _TURNS:
        load.run(seconds / _TURNS)
    return loads


def rows(options: Options) -> Iterator[Row]:
    for clients in (1, 32):
        with servers(options, clients) as ports:
            for weather in WEATHERS:
                ours, theirs = compared(ports, clients, stills(options, weather), options.seconds)
                work = f"`POST /v1/grade`, 1080p JPEG, {clients} client{'s' * (clients > 1)}, {weather}"
                yield Row(work, "a second", ours.per_s, theirs.per_s, at_least=2)
                yield Row(f"{work}: p99", "ms", ours.wait_ms(99), theirs.wait_ms(99), at_most=0.5)
