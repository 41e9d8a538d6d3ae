"""Where training runs: the device and its precision, and under `torchrun` one process for each GPU."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import torch
from torch import distributed

from fogline_models.inference.devices import usable_cores

_LONGEST_WAIT = timedelta(hours=12)  # The others wait while the leader builds the scenery.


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
        native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=wanted and native)


@contextmanager
def process_group() -> Iterator[None]:
    if not distributed.is_torchelastic_launched():
        yield
        return
    if (device := training_device()).type == "cuda":
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=_LONGEST_WAIT)
    try:
        yield
    finally:
        distributed.destroy_process_group()


def size() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def leads() -> bool:
    return rank() == 0


def wait_for_all() -> None:
    if distributed.is_initialized():
        distributed.barrier()


def mean(value: float) -> float:
    """Over all processes, so that they decide alike."""
    total = torch.tensor(value, device=training_device())
    if distributed.is_initialized():
        distributed.all_reduce(total)
    return float(total) / size()
