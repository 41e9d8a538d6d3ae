"""Names of the places and precisions a network can run in."""

from typing import Literal

Device = Literal["auto", "cpu", "cuda", "tensorrt"]
Precision = Literal["auto", "float"]
