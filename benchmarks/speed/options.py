"""What every part of the speed benchmark is told."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from fogline_models.inference.devices import Device

Weather = Literal["clear", "fog"]
WEATHERS: tuple[Weather, ...] = get_args(Weather)


@dataclass(frozen=True)
class Options:
    work: Path  # Inputs are made here once, and kept.
    data: Path | None = None
    video: Path | None = None
    device: Device = "cpu"
    batch_size: int | None = None  # By default, each side's own.
    nvdec: bool = False
    seconds: float = 10  # Of each timed window.
