"""What every baseline grades with: the shipped networks in fp32 on ONNX Runtime, and OpenCV's resize."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from fogline_models.inference.bundle import INPUT_NAME, Bundle, graph_file
from fogline_models.inference.runtime import onnxruntime


class BaselineNetworks:
    """Safe to call from several threads."""

    def __init__(self, device: str = "cpu", threads: int = 1) -> None:
        bundle, options = Bundle.open(), onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # Or the two would fight.
        provider = "CPUExecutionProvider" if device == "cpu" else "CUDAExecutionProvider"
        if device != "cpu":
            onnxruntime.preload_dlls()
        self._size = (bundle.manifest.input_size,) * 2
        self._sessions = [
            onnxruntime.InferenceSession(bundle.folder / graph_file(name, "float32"), options, [provider])
            for name in bundle.manifest.networks
        ]
        if any(provider not in session.get_providers() for session in self._sessions):
            raise RuntimeError(f"the baseline could not start {provider}")

    def prepare(self, bgr: NDArray[Any]) -> NDArray[Any]:
        return cv2.cvtColor(cv2.resize(bgr, self._size, interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2RGB)

    def bins(self, prepared: Sequence[NDArray[Any]]) -> list[int]:
        """Each picture's likeliest range of visibility."""
        feed = {INPUT_NAME: np.stack(prepared)}
        logits = [session.run(["logits"], feed)[0] for session in self._sessions]
        return [int(each) for each in np.sum(logits, axis=0).argmax(1)]

    def grade(self, bgr: NDArray[Any]) -> int:
        return self.bins([self.prepare(bgr)])[0]
