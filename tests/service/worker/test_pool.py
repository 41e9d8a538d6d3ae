import queue
from contextlib import closing

import psutil

from fogline.alerts.reports import Sample
from fogline.cameras.camera import Camera
from fogline.runtime.counters import Counters
from fogline.worker.pool import CapturePool, CaptureSetup
from tests.support.servers import PASSWORD
from tests.support.waiting import eventually


class Records(dict):
    put = dict.__setitem__


def capture_processes():
    return [
        child for child in psutil.Process().children() if "fogline.worker.capture_process" in child.cmdline()
    ]


def test_a_process_that_dies_is_replaced_by_two_and_an_idle_one_ends(rtsp):
    messages, counters = queue.Queue(), Counters()
    cameras = {name: Camera(id=name, url=rtsp.url("clear"), interval_s=600) for name in ("k1", "k2")}

    def both_give_pictures():
        seen = set()
        while seen != {"k1", "k2"}:
            message = messages.get(timeout=90)
            seen |= {message.camera} if isinstance(message, Sample) else set()
        return True

    with closing(CapturePool(CaptureSetup(64, "info"), 4, messages.put, Records(), counters)) as pool:
        pool.run_only(cameras)
        assert both_give_pictures()
        (process,) = capture_processes()
        assert PASSWORD not in " ".join(process.cmdline())
        process.kill()
        eventually(lambda: pool.run_only(cameras) or counters.peek()["capture_restarts"])
        assert both_give_pictures()
        assert len(capture_processes()) == 2
        pool.run_only({"k1": cameras["k1"]})
        assert len(capture_processes()) == 1
    assert capture_processes() == []


def test_a_process_that_hangs_is_killed(monkeypatch):
    monkeypatch.setattr("fogline.worker.pool._SILENT_S", 1)
    cameras, counters = {"k1": Camera(id="k1", url="rtsp://127.0.0.1:1/a")}, Counters()
    with closing(CapturePool(CaptureSetup(64, "info"), 4, lambda _: None, Records(), counters)) as pool:
        pool.run_only(cameras)
        (process,) = eventually(capture_processes, every_s=0.01)
        process.suspend()
        eventually(lambda: pool.run_only(cameras) or counters.peek()["capture_restarts"])
        assert not process.is_running()
