"""What a worker tells its capture processes."""

from dataclasses import dataclass
from typing import Literal

from fogline.alerts.reports import LastSnapshot
from fogline.cameras.camera import Camera

# A camera to start or restart, or None to stop it.
Orders = dict[str, tuple[Camera, LastSnapshot | None] | None]
Hurry = frozenset[str]  # Cameras whose next picture is wanted soon.

PULSE_S = 5


@dataclass(frozen=True)
class CaptureSetup:
    input_size: int
    log_level: str
    decode: Literal["cpu", "cuda"] = "cpu"
