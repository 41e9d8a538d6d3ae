"""The cameras in the settings file and the inventory, read again whenever either changes."""

import logging
from pathlib import Path

from fogline.cameras.camera import Camera, Origin
from fogline.cameras.inventory import Inventory, read_inventory
from fogline.config.settings import Settings, load_settings
from fogline.runtime.errors import SettingsError
from fogline_models.errors import FoglineError

logger = logging.getLogger(__name__)

_Stamps = list[tuple[int, int] | None]


class CameraFiles:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._read_stamps = self._seen_stamps = self._stamps()
        self.cameras: dict[str, Camera] = {}
        self.complete: set[Origin] = (
            set()
        )  # Origins whose cameras are all listed, so that any other has gone.
        self.faults: list[str] = []
        self._read(settings.cameras)

    def refresh(self) -> bool:
        """Whether there is a new list. A file is read only once it has stopped changing."""
        earlier, self._seen_stamps = self._seen_stamps, self._stamps()
        if self._seen_stamps != earlier or self._seen_stamps == self._read_stamps:
            return False
        self._read_stamps = self._seen_stamps
        try:
            config = self._settings.config
            self._read(load_settings(config).cameras if config else self._settings.cameras)
        except FoglineError as error:
            logger.error("%s; the cameras stay as they were", error)
            self.faults = [str(error)]
            return False
        return True

    def _read(self, from_settings: tuple[Camera, ...]) -> None:
        settings = self._settings
        inventory = read_inventory(settings.inventory) if settings.inventory else Inventory()
        if twice := [camera.id for camera in from_settings if camera.id in inventory.cameras]:
            raise SettingsError(f"the id {twice[0]!r} is in both the settings and the inventory")
        self.cameras = inventory.cameras | {camera.id: camera for camera in from_settings}
        self.faults = inventory.faults
        self.complete = {"settings"} if settings.config or from_settings else set()
        # A row with a typing error must not remove its camera, and with it an alert.
        if settings.inventory and not inventory.faults:
            self.complete.add("inventory")
        for fault in inventory.faults:
            logger.warning("%s; this row is left out", fault)

    def _stamps(self) -> _Stamps:
        return [_stamp(path) for path in (self._settings.config, self._settings.inventory) if path]


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_mtime_ns, found.st_size
