"""The places and precisions a network can run in."""

import os
from typing import Literal

Device = Literal["auto", "cpu", "cuda", "tensorrt"]
Precision = Literal["auto", "float"]


def usable_cores() -> int:
    return os.process_cpu_count() or 1
