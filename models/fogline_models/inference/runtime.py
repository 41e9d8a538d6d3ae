"""ONNX Runtime, with its telemetry off. Import it from here."""

import os

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Read when onnxruntime is imported.
import onnxruntime

__all__ = ["onnxruntime"]
