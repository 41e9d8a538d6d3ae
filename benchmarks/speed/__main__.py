"""Prints fogline's speed beside the baselines', as Markdown: python -m benchmarks.speed [PART...]"""

import importlib
import platform
import re
import subprocess
from pathlib import Path
from typing import Annotated

import psutil
import typer

from benchmarks.speed.options import Options
from benchmarks.speed.row import HEADER
from fogline_models.inference.bundle import Bundle
from fogline_models.inference.devices import Device, usable_cores
from fogline_models.inference.runtime import onnxruntime

# Each part's module has `rows(options) -> Iterator[Row]`, and is imported only if the part is run.
PARTS = {
    "streams": "cameras",
    "capacity": "capacity",
    "uploads": "uploads",
    "files": "files",
    "training": "training",
    "untuned-cameras": "cameras_untuned",
    "snapshots": "snapshots",
    "untuned-files": "files_untuned",
    "replay": "replay",
}


def hardware(device: Device) -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    parts = [
        f"{usable_cores()} cores of {named[1] if named else platform.machine()}",
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB",
        f"Python {platform.python_version()}",
        f"ONNX Runtime {onnxruntime.__version__}",
        Bundle.open().manifest.model,
    ]
    if device != "cpu":
        query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
        parts[2:2] = subprocess.run(query, check=True, capture_output=True, text=True).stdout.splitlines()
    return ", ".join(parts)


def main(
    parts: Annotated[list[str] | None, typer.Argument(help=f"By default, all: {', '.join(PARTS)}.")] = None,
    data: Annotated[
        Path | None, typer.Option(exists=True, help="Holds `road-cameras` and `fog-photos`, for real stills.")
    ] = None,
    video: Annotated[Path | None, typer.Option(exists=True, help="Real footage of a clear road.")] = None,
    device: Device = "cpu",
    batch_size: Annotated[int | None, typer.Option(min=1, help="Pictures to a pass of the networks.")] = None,
    nvdec: Annotated[bool, typer.Option(help="Decode streams on the GPU.")] = False,
    seconds: Annotated[float, typer.Option(min=1, help="Of each timed window.")] = Options.seconds,
    work: Annotated[Path, typer.Option(help="Where the inputs are kept.")] = Path(".tools/speed"),
) -> None:
    """Without --data and --video, every input is rendered."""
    if unknown := set(parts or ()) - set(PARTS):
        raise typer.BadParameter(f"no part is named {min(unknown)}; there are {', '.join(PARTS)}")
    work.mkdir(parents=True, exist_ok=True)
    options = Options(
        work.resolve(), data and data.resolve(), video and video.resolve(), device, batch_size, nvdec, seconds
    )
    print(f"{hardware(device)}\n\n{HEADER}", flush=True)
    for part in parts or PARTS:
        for row in importlib.import_module(f"benchmarks.speed.{PARTS[part]}").rows(options):
            print(row.markdown(), flush=True)


if __name__ == "__main__":
    typer.run(main)
