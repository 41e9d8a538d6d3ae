"""The cameras in the settings file and the inventory, read again whenever either changes."""

import logging
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Protocol

from pydantic import SecretStr

from fogline.cameras.camera import Camera, Origin
from fogline.cameras.inventory import Inventory, Source, read_inventory
from fogline.runtime.errors import SettingsError
from fogline_models.errors import FoglineError

logger = logging.getLogger(__name__)

_RETRY_S = 60
_FIRST_FETCH_S = 10  # The service then starts without the list, and takes it when it comes.
_LONGEST_FETCH_S = 300

type _Stamps = list[tuple[int, int] | None]


class CameraSettings(Protocol):
    @property
    def config(self) -> Path | None: ...
    @property
    def cameras(self) -> tuple[Camera, ...]: ...
    @property
    def inventory(self) -> Source | None: ...
    @property
    def inventory_refresh_s(self) -> float: ...
    @property
    def columns(self) -> Mapping[str, str]: ...
    def read_cameras_again(self) -> tuple[Camera, ...]: ...


class CameraFiles:
    """`complete` holds the origins whose cameras are all listed, so that any other of theirs has gone."""

    def __init__(self, settings: CameraSettings) -> None:
        self._settings = settings
        self._read_stamps = self._seen_stamps = self._stamps()
        self._from_settings = settings.cameras
        self._settings_faults: list[str] = []
        self._list_faults: list[str] = []
        self.cameras: dict[str, Camera] = {}
        self.complete: set[Origin] = set()
        self._fetcher = _Fetcher(url, settings) if isinstance(url := settings.inventory, SecretStr) else None
        if self._fetcher:
            self._fetcher.poll(_FIRST_FETCH_S)
        self._read()

    @property
    def faults(self) -> list[str]:
        return self._settings_faults + self._list_faults + (self._fetcher.faults if self._fetcher else [])

    def refresh(self) -> bool:
        """Whether there is a new list. Never waits, and reads a file only once it has stopped changing."""
        earlier, self._seen_stamps = self._seen_stamps, self._stamps()
        is_new = self._fetcher is not None and self._fetcher.poll()
        if self._seen_stamps == earlier and self._seen_stamps != self._read_stamps:
            self._read_stamps = self._seen_stamps
            try:
                self._from_settings, self._settings_faults = self._settings.read_cameras_again(), []
                is_new = True
            except FoglineError as error:
                self._settings_faults = _logged(error)
        if is_new:
            try:
                self._read()
            except FoglineError as error:
                self._list_faults, is_new = _logged(error), False
        return is_new

    def _read(self) -> None:
        settings, source = self._settings, self._settings.inventory
        fetched = self._fetcher.inventory if self._fetcher else None
        listed = read_inventory(source, settings.columns) if isinstance(source, Path) else fetched
        inventory = listed or Inventory()
        own = {camera.id: camera for camera in self._from_settings}
        # A fetched list cannot be edited, so the settings may describe one of its cameras instead.
        if not fetched and (twice := own.keys() & inventory.cameras.keys()):
            raise SettingsError(f"the id {min(twice)!r} is in both the settings and the inventory")
        self.cameras, self._list_faults = inventory.cameras | own, inventory.faults
        self.complete = {"settings"} if settings.config or own else set()
        # A row with a typing error must not remove its camera, and with it an alert.
        if listed and not listed.faults:
            self.complete |= {"inventory", "inventory_url"}
        if listed:
            logger.info("the inventory's columns: %s", "; ".join(listed.columns))
        for warning in inventory.warnings:
            logger.warning("%s", warning)
        for fault in inventory.faults:
            logger.warning("%s; this row is left out", fault)

    def _stamps(self) -> _Stamps:
        paths = (self._settings.config, self._settings.inventory)
        return [_stamp(path) for path in paths if isinstance(path, Path)]


class _Fetcher:
    """Fetches a list on a schedule, in a thread, and keeps the last that could be read."""

    def __init__(self, url: SecretStr, settings: CameraSettings) -> None:
        self._url, self._settings = url, settings
        self._fetch: Future[Inventory] | None = None
        self._due_at = time.monotonic()  # When to start a fetch, or to give up the one that is running.
        self.inventory: Inventory | None = None
        self.faults: list[str] = []

    def poll(self, wait_s: float = 0) -> bool:
        """Whether `inventory` has changed."""
        if self._fetch is None:
            if time.monotonic() < self._due_at:
                return False
            self._fetch, self._due_at = Future(), time.monotonic() + _LONGEST_FETCH_S
            threading.Thread(target=self._run, args=[self._fetch], daemon=True).start()
        if not wait([self._fetch], wait_s).done and time.monotonic() < self._due_at:
            return False
        fetch, self._fetch, earlier = self._fetch, None, self.inventory
        try:
            self.inventory, self.faults = fetch.result(0), []
        except TimeoutError:
            self.faults = _logged(SettingsError(f"the camera list did not come in {_LONGEST_FETCH_S} s"))
        except FoglineError as error:
            self.faults = _logged(error)
        every_s = self._settings.inventory_refresh_s
        self._due_at = time.monotonic() + (min(every_s, _RETRY_S) if self.faults else every_s)
        return self.inventory != earlier

    def _run(self, fetch: Future[Inventory]) -> None:
        try:
            fetch.set_result(read_inventory(self._url, self._settings.columns))
        except FoglineError as error:
            fetch.set_exception(error)


def _logged(error: FoglineError) -> list[str]:
    logger.error("%s; the cameras stay as they were", error)
    return [str(error)]


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_mtime_ns, found.st_size
