"""Spreads cameras over capture processes, and replaces processes that die."""

import logging
import threading
from collections.abc import Callable, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple, Protocol

from fogline.alerts.reports import CaptureMessage
from fogline.cameras.address import WEB_SCHEMES, scheme_of
from fogline.cameras.camera import Camera
from fogline.runtime.counters import Counters
from fogline.runtime.processes import Child

logger = logging.getLogger(__name__)

# To a capture process: a camera to start or restart with its freshness record, or None to stop it.
type Orders = dict[str, tuple[Camera, bytes | None] | None]
type Hurry = frozenset[str]  # Cameras whose next picture is wanted soon.

PULSE_S = 5
# A process keeps up with 25 streams, or with 200 cameras that it only polls.
_FULL_LOAD = 200
_STREAM_LOAD = 8
_SILENT_S = 12 * PULSE_S


@dataclass(frozen=True)
class CaptureSetup:
    input_size: int
    log_level: str
    decode: Literal["cpu", "cuda"] = "cpu"


class NewRecord(NamedTuple):
    """From a capture process, among its cameras' messages."""

    camera: str
    record: bytes


class Records(Protocol):
    def get(self, camera: str, /) -> bytes | None: ...

    def put(self, camera: str, record: bytes, /) -> None: ...


def _load(camera: Camera) -> int:
    is_polled = (
        scheme_of(camera.url) in WEB_SCHEMES and camera.reader == "auto" and "mjp" not in camera.url.lower()
    )
    return 1 if is_polled else _STREAM_LOAD


class _Process:
    def __init__(
        self, setup: CaptureSetup, deliver: Callable[[CaptureMessage], None], records: Records
    ) -> None:
        self._records = records
        self.cameras: dict[str, Camera] = {}
        self.load = 0
        self.child = Child("fogline.worker.capture_process", setup)
        self._orders: Orders = {}
        self._receiver = threading.Thread(target=self._receive, args=[deliver], daemon=True)
        self._receiver.start()

    def is_alive(self) -> bool:
        return self._receiver.is_alive()

    def order(self, camera_id: str, camera: Camera | None) -> None:
        if old := self.cameras.pop(camera_id, None):
            self.load -= _load(old)
        if camera:
            self.cameras[camera_id] = camera
            self.load += _load(camera)
        self._orders[camera_id] = (camera, self._records.get(camera_id)) if camera else None

    def send_orders(self) -> None:
        if self._orders:
            self.child.send(self._orders)
            self._orders = {}

    def close(self) -> None:
        self.child.wait_or_kill(timeout_s=3)
        self._receiver.join()
        self.child.pipe.close()

    def _receive(self, deliver: Callable[[CaptureMessage], None]) -> None:
        with suppress(EOFError, OSError):
            while self.child.pipe.poll(_SILENT_S):
                if isinstance(message := self.child.pipe.recv(), NewRecord):
                    self._records.put(*message)
                elif message:
                    deliver(message)
        self.child.process.kill()


class CapturePool:
    def __init__(
        self,
        setup: CaptureSetup,
        max_processes: int,
        deliver: Callable[[CaptureMessage], None],
        records: Records,
        counters: Counters,
    ) -> None:
        self._start = partial(_Process, setup, deliver, records)
        self._max_processes = max_processes
        self._processes: list[_Process] = []
        self._counters = counters

    def run_only(self, cameras: Mapping[str, Camera]) -> None:
        for process in [process for process in self._processes if not process.is_alive()]:
            self._replace(process)
        for process in self._processes:
            for camera_id, running in list(process.cameras.items()):
                if (wanted := cameras.get(camera_id)) != running:
                    process.order(camera_id, wanted)
        placed = {camera_id for process in self._processes for camera_id in process.cameras}
        for camera_id in sorted(cameras.keys() - placed):
            self._with_room_for(cameras[camera_id]).order(camera_id, cameras[camera_id])
        for process in self._processes:
            process.send_orders()
        self._retire([process for process in self._processes if not process.cameras])

    def hurry(self, cameras: Set[str]) -> None:
        for process in self._processes:
            if own := frozenset(camera for camera in cameras if camera in process.cameras):
                process.child.send(own)

    def close(self) -> None:
        self._retire(list(self._processes))

    def _with_room_for(self, camera: Camera) -> _Process:
        emptiest = min(self._processes, key=lambda process: process.load, default=None)
        if emptiest and (
            emptiest.load + _load(camera) <= _FULL_LOAD or len(self._processes) >= self._max_processes
        ):
            return emptiest
        self._processes.append(self._start())
        return self._processes[-1]

    def _replace(self, dead: _Process) -> None:
        """With two, so that a camera that keeps crashing its decoder soon has a process to itself."""
        self._retire([dead])
        self._counters.add("capture_restarts")
        logger.error("a capture process with %d cameras died and is replaced", len(dead.cameras))
        cameras = list(dead.cameras.values())
        for half in filter(None, [cameras[::2], cameras[1::2]]):
            if len(self._processes) < self._max_processes:
                self._processes.append(self._start())
                for camera in half:
                    self._processes[-1].order(camera.id, camera)

    def _retire(self, processes: list[_Process]) -> None:
        for process in processes:
            process.child.send(None)
        for process in processes:
            process.close()
            self._processes.remove(process)
