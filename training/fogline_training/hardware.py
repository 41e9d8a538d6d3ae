"""Where training runs, and in what precision."""

import os

import torch

from fogline_models.devices import usable_cores


def training_device() -> torch.device:
    return torch.device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if torch.cuda.is_available() else "cpu")


def loader_count(trainers: int) -> int:
    """A GPU waits for pictures, so every core prepares them; a CPU is busy with the networks."""
    return usable_cores() // trainers if training_device().type == "cuda" else 0


def autocast(device: torch.device, wanted: bool = True) -> torch.autocast:
    """bfloat16 where the hardware has it; emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=wanted and native)
