from types import SimpleNamespace

import pytest

from fogline.capture import pace
from fogline.capture.source import CaptureError


class Clock:
    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


def read(monkeypatch, work_s, stamped_s=0.04, free_s=0):
    """Two minutes of a camera that sends a packet every 40 ms. Gives each packet's delay, and the wakings."""
    clock, delays_s, wakings = Clock(), [], []
    monkeypatch.setattr(pace, "time", clock)

    def packets():
        for number in range(3000):
            if (sent_at := number * 0.04) > clock.now:
                wakings.append(sent_at)
                clock.now = sent_at
            delays_s.append(clock.now - sent_at)
            yield SimpleNamespace(pts=round(number * stamped_s * 1000), size=20_000)

    for _ in pace.paced(packets(), 0.001, lambda _: free_s):
        clock.sleep(work_s)
    return delays_s, wakings


def test_a_stream_is_read_in_bursts_and_never_more_than_a_nap_late(monkeypatch):
    delays_s, wakings = read(monkeypatch, work_s=0.0001)
    assert max(delays_s) <= pace.SHORTEST_NAP_S
    assert len(wakings) < 3000 / 5


@pytest.mark.parametrize("stamped_s", [0, 0.02, 0.4, -0.04])
def test_a_camera_with_a_wrong_clock_is_not_taken_for_a_backlog(monkeypatch, stamped_s):
    assert max(read(monkeypatch, 0.01, stamped_s)[0]) <= pace.SHORTEST_NAP_S


def test_a_reader_that_falls_behind_gives_up_rather_than_pass_old_pictures_as_new(monkeypatch):
    with pytest.raises(CaptureError, match="cannot keep up"):
        read(monkeypatch, work_s=0.05)


def test_naps_are_longer_while_no_picture_is_wanted_but_do_not_fill_the_socket(monkeypatch):
    assert pace.SHORTEST_NAP_S < max(read(monkeypatch, 0.0001, free_s=60)[0]) <= 400_000 / 500_000
