import hashlib
import re
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from fogline.cameras.camera import Camera
from fogline.capture.freshness import Freshness
from fogline.capture.sampling import Sampling
from fogline.capture.snapshots import Snapshots
from fogline.capture.source import Picture, SamePicture
from fogline_models.frame import Frame
from tests.support import clips


def at(seconds):
    return datetime(2027, 1, 5, 5, tzinfo=UTC) + timedelta(seconds=seconds)


class Reader:
    def __init__(self, record=None, **options):
        self.sampling = Sampling(Camera(id="k1", url="http://127.0.0.1/a.jpg", **options), 64, record=record)
        self.snapshots = Snapshots(self.sampling)

    def restarted(self, **options):
        return Reader(self.sampling.freshness.to_record(), **options)

    def sees(self, seconds, seed, visibility_m=clips.CLEAR_M, clock_at=None, headers=None, **times_s):
        pixels = clips.noisy(clips.road(visibility_m), seed)
        pixels = clips.with_clock(pixels, seconds, clock_at) if clock_at else pixels
        times = {name.replace("_", "-"): format_datetime(at(each)) for name, each in times_s.items()}
        return self.snapshots.judge(Frame.from_rgb(pixels).jpeg(480), times | (headers or {}), at(seconds))


def quick_reader(**picture):
    """Has seen a change every 10 s, the last to seed 5 at 50 s."""
    reader = Reader()
    for number in range(6):
        assert reader.sees(10 * number, number, **picture).captured_at == at(10 * number)
    return reader


def test_a_snapshot_may_stand_for_ten_minutes_but_not_for_thirty():
    reader = Reader()
    assert isinstance(reader.sees(0, 0), Picture)
    assert reader.sees(660, 0) == SamePicture(at(0))
    assert reader.sees(1800, 0).state == "stale"
    assert isinstance(reader.sees(1810, 1), Picture)


@pytest.mark.parametrize("visibility_m", [clips.CLEAR_M, 15], ids=["quiet road", "whiteout"])
@pytest.mark.parametrize("clock_at", [None, (6, 20), (240, 60), (120, 262)])
def test_a_snapshot_that_always_changed_is_stale_soon_after_it_stops(clock_at, visibility_m):
    picture = {"clock_at": clock_at, "visibility_m": visibility_m}
    reader = quick_reader(**picture)
    assert reader.sees(70, 5, **picture) == SamePicture(at(50))
    assert reader.sees(140, 5, **picture).state == "stale"


def test_a_clock_in_the_middle_of_the_picture_can_be_masked():
    reader = Reader(masks=[(0.2, 0.42, 0.8, 0.55)], refresh_s=10)
    outcomes = [reader.sees(seconds, 0, clock_at=(120, 140)) for seconds in (0, 10, 30)]
    assert (outcomes[1], outcomes[2].state) == (SamePicture(at(0)), "stale")


@pytest.mark.parametrize("edit", [{}, {"roi": (0.1, 0.2, 0.9, 1)}, {"masks": [(0.3, 0.3, 0.6, 0.6)]}])
@pytest.mark.parametrize("clock_at", [None, (6, 20)])
def test_no_restart_or_edit_makes_a_frozen_snapshot_new(edit, clock_at):
    reader = quick_reader(clock_at=clock_at).restarted(**edit)
    assert reader.sees(70, 5, clock_at=clock_at).captured_at == at(50)
    reader = reader.restarted(**edit)
    assert reader.sees(140, 5, clock_at=clock_at, last_modified=140).state == "stale"
    reader = reader.restarted(refresh_s=3600)
    assert reader.sees(150, 5, clock_at=clock_at).state == "stale"
    assert reader.sees(160, 6, clock_at=clock_at).captured_at == at(160)


def test_a_camera_that_froze_while_nobody_looked_must_be_seen_to_change():
    reader = quick_reader().restarted()
    assert reader.sees(3600, 6, clips.FOG_M).state == "stale"
    assert reader.restarted().sees(3605, 6, clips.FOG_M).state == "stale"
    assert reader.sees(3610, 7, clips.FOG_M).captured_at == at(3610)
    assert quick_reader().restarted().sees(3600, 6, clips.FOG_M, last_modified=3595).captured_at == at(3595)
    assert quick_reader().restarted().sees(70, 6, clips.FOG_M).captured_at == at(70)


def test_a_freeze_does_not_lengthen_the_wait_for_the_next_but_a_slower_pace_does():
    reader = quick_reader()
    for seconds in range(60, 350, 50):
        reader.sees(seconds, 5)
    assert reader.sees(350, 6).refresh_s == 10
    assert [reader.sees(seconds, 6) for seconds in range(400, 650, 50)][-1].state == "stale"
    reader.sees(650, 7)
    assert reader.sees(940, 7) == SamePicture(at(650))


def test_the_refresh_time_is_set_or_learnt_or_unknown():
    reader = Reader()
    assert [reader.sees(35 * number, number).refresh_s for number in range(3)] == [None, 35, 35]
    assert Reader(refresh_s=120).sees(0, 0).refresh_s == 120


def test_a_digest_from_release_0_2_still_counts():
    digest = hashlib.sha256(Reader().sees(0, 0).pixels.tobytes()).hexdigest()[:16]
    record = Freshness(input_digest=digest, changed_at=at(0)).to_record()
    assert Reader(record).sees(600, 0).captured_at == at(0)
    assert Reader(record).sees(1800, 0).state == "stale"
    assert Reader(record).sees(1800, 1).captured_at == at(1800)


@pytest.mark.parametrize("record", [b'{"version": 2}', b"\xff"])
def test_a_record_that_cannot_be_read_does_not_stop_the_camera(record):
    assert Reader(record).sees(0, 0).captured_at == at(0)


def test_an_old_picture_is_stale_at_first_sight_but_a_wrong_clock_is_not():
    day = 86_400
    assert re.match("the picture has not changed", str(Reader().sees(0, 0, last_modified=-day, date=0)))
    assert Reader().sees(0, 0, last_modified=-day - 60, date=-day).captured_at == at(-60)


def test_a_clock_put_back_neither_keeps_a_frozen_snapshot_current_nor_shuts_out_the_next():
    reader = quick_reader()
    assert reader.sees(-3600, 5).state == "stale"
    assert reader.sees(-3590, 6).captured_at == at(-3590)


def test_an_older_picture_from_a_cache_is_not_new_even_after_a_restart():
    reader = Reader()
    reader.sees(0, 0, clips.FOG_M)
    reader.sees(60, 1)
    assert reader.sees(70, 0, clips.FOG_M) == SamePicture(at(60))
    assert reader.restarted().sees(80, 0, clips.FOG_M) == SamePicture(at(60))


def test_a_card_that_comes_back_does_not_keep_the_last_picture_current():
    reader, card = Reader(), 0
    reader.sees(0, card)
    reader.sees(600, 1)
    reader.sees(1200, card)
    reader.snapshots.judge(None, {}, at(1210))
    assert reader.snapshots.judge(None, {}, at(1220)).state == "stale"
    assert reader.sees(1230, 1) == SamePicture(at(600))


@pytest.mark.parametrize("date_s", [-900, 0], ids=["the origin's date", "the cache's date"])
def test_time_spent_in_a_cache_is_not_taken_for_a_slow_clock(date_s):
    picture = Reader().sees(0, 0, headers={"age": "900"}, last_modified=-960, date=date_s)
    assert picture.captured_at == at(-960)
