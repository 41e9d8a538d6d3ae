"""Runs one network on ONNX Runtime, on the best device and variant that works on this machine."""

import ctypes
import io
import logging
import os
import threading
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

from fogline_models.errors import BundleError, DeviceError
from fogline_models.inference.bundle import CHECK_FILE, INPUT_NAME, Bundle, Variant, check_key
from fogline_models.inference.devices import Device, Precision
from fogline_models.inference.fusion import Outputs, softmax
from fogline_models.inference.runtime import onnxruntime
from fogline_models.media.pixels import Floats, Pixels

logger = logging.getLogger(__name__)

# Each new shape costs a GPU a search or an engine build, so batches are padded to one of these.
GPU_BATCH_SIZES = (1, 8, 32)
CHECK_TOLERANCE = 0.05  # In probability.
_CUDA = ("CUDAExecutionProvider", {"cudnn_conv_algo_search": "HEURISTIC"})
_GPU_NEEDS = (
    "It needs an NVIDIA GPU of the Turing generation or later (compute capability 7.5: T4, RTX 20), "
    "driver 580 or later, and CUDA 13, which the `gpu` extra installs"
)


class CpuSession:
    best_batch = 4  # Larger batches fall out of the cache and are no faster.

    def __init__(self, graph: Path, threads: int, providers: list[Any] | None = None) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # With its fallback, ONNX Runtime prints a provider's error to standard output and carries on.
        self._session = onnxruntime.InferenceSession(
            graph, options, providers or ["CPUExecutionProvider"], enable_fallback=False
        )
        self._names = [output.name for output in self._session.get_outputs()]

    def run(self, pictures: Pixels) -> Outputs:
        return dict(zip(self._names, self._session.run(None, {INPUT_NAME: pictures}), strict=True))


class BoundSession(CpuSession):
    """Keeps an input buffer on the device for each batch size, and copies only the small outputs back."""

    best_batch = GPU_BATCH_SIZES[-1]

    def __init__(self, graph: Path, providers: list[Any], input_size: int, memory: str = "cuda") -> None:
        super().__init__(graph, 1, providers)
        wanted = providers[0][0]
        if wanted not in self._session.get_providers():  # ONNX Runtime falls back to the CPU silently.
            raise DeviceError(f"ONNX Runtime could not start {wanted}")
        self._lock = threading.Lock()
        self._buffers = {}
        for size in GPU_BATCH_SIZES:
            blank = np.zeros((size, input_size, input_size, 3), np.uint8)
            self._buffers[size] = onnxruntime.OrtValue.ortvalue_from_numpy(blank.copy(), memory)
            self.run(blank)

    def run(self, pictures: Pixels) -> Outputs:
        count = len(pictures)
        size = next(size for size in GPU_BATCH_SIZES if size >= count)
        binding = self._session.io_binding()
        binding.bind_ortvalue_input(INPUT_NAME, self._buffers[size])
        for name in self._names:
            binding.bind_output(name)
        with self._lock:
            self._buffers[size].update_inplace(np.pad(pictures, [(0, size - count), (0, 0), (0, 0), (0, 0)]))
            self._session.run_with_iobinding(binding)
            values = binding.copy_outputs_to_cpu()
        return {name: value[:count] for name, value in zip(self._names, values, strict=True)}


def open_session(
    bundle: Bundle, network: str, device: Device, precision: Precision, threads: int
) -> tuple[CpuSession, str]:
    """The session, and where and how it runs, such as "cpu int8"."""
    if device in ("cuda", "tensorrt"):
        return _open_on_gpu(bundle, network, device)
    if device == "auto" and _has_gpu_driver():
        try:
            return _open_on_gpu(bundle, network, "cuda")
        except DeviceError as error:
            logger.warning("%s runs on the CPU: %s", network, error)
    quantised = precision == "auto" and "int8" in bundle.manifest.networks[network].variants
    variants: list[Variant] = ["int8", "float32"] if quantised else ["float32"]
    for variant in variants:
        session = CpuSession(bundle.graph(network, variant), threads)
        if _passes_check(session, bundle, network, variant):
            return session, f"cpu {variant}"
    raise BundleError(f"{network} does not give the bundle's check output on this machine")


def _has_gpu_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return False
    return True


def _open_on_gpu(bundle: Bundle, network: str, device: Device) -> tuple[CpuSession, str]:
    if not _has_gpu_driver():
        raise DeviceError(f"device {device} cannot be used: no driver was found. {_GPU_NEEDS}")
    with redirect_stdout(io.StringIO()) as printed:  # It prints what it cannot load, which would spoil JSON.
        onnxruntime.preload_dlls()
    size = bundle.manifest.input_size
    providers = [_tensorrt(size), _CUDA] if device == "tensorrt" else [_CUDA]
    variants: list[Variant] = ["float16", "float32"]
    for variant in variants:
        graph = bundle.graph(network, variant)
        try:
            session = BoundSession(graph, providers, size)
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            cause = "; ".join([*printed.getvalue().splitlines()[:1], " ".join(str(error).split())])
            raise DeviceError(f"device {device} cannot be used: {cause}. {_GPU_NEEDS}") from error
        if _passes_check(session, bundle, network, variant):
            return session, f"{device} {variant}"
    raise DeviceError(f"{network} does not give the bundle's check output on device {device}")


def _tensorrt(input_size: int) -> tuple[str, dict[str, str]]:
    batches = {"min": GPU_BATCH_SIZES[0], "opt": GPU_BATCH_SIZES[1], "max": GPU_BATCH_SIZES[-1]}
    return "TensorrtExecutionProvider", {
        f"trt_profile_{bound}_shapes": f"{INPUT_NAME}:{batch}x{input_size}x{input_size}x3"
        for bound, batch in batches.items()
    }


def gaps(logits: Floats, expected: Floats) -> Floats:
    """How far apart each pair of distributions is, at worst, in cumulative probability."""
    largest: Floats = np.abs((softmax(logits) - softmax(expected)).cumsum(-1)).max(-1)
    return largest


def _passes_check(session: CpuSession, bundle: Bundle, network: str, variant: Variant) -> bool:
    with np.load(bundle.verified(CHECK_FILE), allow_pickle=False) as check:
        gap = float(gaps(session.run(check[INPUT_NAME])["logits"], check[check_key(network, variant)]).max())
    if not (passed := gap <= CHECK_TOLERANCE):
        logger.warning("%s in %s fails the bundle's check on this machine and is not used", network, variant)
    return passed
