"""A machine with an NVIDIA driver and none of CUDA's libraries. The loader stands in for one."""

import ctypes

import pytest

from fogline_models.errors import DeviceError
from fogline_models.inference import sessions
from fogline_models.inference.bundle import Bundle
from fogline_models.inference.runtime import onnxruntime

pytestmark = pytest.mark.skipif(
    sessions._has_gpu_driver() or not onnxruntime.cuda_version, reason="needs the GPU build and no GPU"
)


@pytest.fixture(autouse=True)
def driver_alone(monkeypatch):
    def load(name):
        if name != "libcuda.so.1":
            raise OSError("cannot open shared object file")

    monkeypatch.setattr(ctypes, "CDLL", load)


def test_auto_runs_on_the_cpu_and_prints_nothing(capfd, caplog):
    _, where = sessions.open_session(Bundle.open(), "efficientnet", "auto", "auto", 1)
    assert where.startswith("cpu")
    assert capfd.readouterr().out == ""
    assert "runs on the CPU" in caplog.text


def test_cuda_fails_in_one_line_that_names_the_library_the_cards_and_the_driver(capfd):
    with pytest.raises(DeviceError, match=r"^[^\n]*libcublas[^\n]*Turing.*driver 580.*CUDA 13.*`gpu` extra"):
        sessions.open_session(Bundle.open(), "efficientnet", "cuda", "auto", 1)
    assert capfd.readouterr().out == ""
