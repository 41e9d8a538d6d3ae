"""What the archive takes from Redis, what it does about outages, and what it lets expire."""

from datetime import UTC, timedelta

import pytest

from fogline.alerts.policy import AlertPolicy
from fogline.alerts.reports import Unchanged
from fogline.alerts.status import expiry
from fogline.archive import events, holds, picture_taker
from fogline.archive.backup import back_up
from fogline.archive.events import AlertFilter
from fogline.archive.sites import Scope
from fogline.outputs.records.report import make_report
from fogline.runtime.errors import ArchiveError
from fogline.store import handover, keys
from tests.support.past import at, camera, fogline, jpeg_of, publish, rows_of
from tests.support.servers import S3Server, free_port


def spans_of(archive, name, since, until, in_full=False):
    found = archive.history.spans(name, since, until, in_full, until)
    return [(each.kind, (each.end_ms - each.start_ms) / 1000) for each in found]


def alerts_of(archive):
    with archive.database.reading() as connection:
        return events.latest(connection, AlertFilter(), 100, None)[0]


def gaps_of(archive):
    with archive.database.reading() as connection:
        return events.gaps_during(connection, at(-24), at(24 * 100))


def pictures_of(archive, name):
    return [picture.jpeg for _, picture in archive.pictures.during(name, at(-24), at(24 * 100))]


def raise_alert(store, time, name="k1"):
    for second in (0, 10):
        publish(store, time + timedelta(seconds=second), {name: 80})


def test_a_picture_that_still_stands_is_one_reading_and_keeps_the_camera_seeing(open_archive, clock):
    archive, store = open_archive()
    store.registry.add(camera("k1"))
    publish(store, at(0, 58), {"k1": 2000})
    for second in range(30, 240, 30):
        time = at(0, 58, second)
        publish(store, time, {"k1": Unchanged("k1", time, at(0, 58), expiry(time, 10))})
        archive.catch_up(time)
    assert spans_of(archive, "k1", at(0), at(1, 5)) == [("clear", 120), ("clear", 125), ("blind", 175)]
    for now in (at(1, 5), at(9)):
        (only,) = archive.history.readings("k1", None, 10, now)
        assert (only.readings, only.end_ms - only.start_ms) == (1, 245_000)


def test_a_new_camera_does_not_inherit_a_removed_one_s_history(open_archive, clock):
    archive, store = open_archive()
    store.registry.add(camera("k1"))
    publish(store, at(0, 0, 10), {"k1": 700})
    clock.now = at(0, 0, 20)
    store.registry.remove("k1", None)
    clock.now = at(0, 0, 30)
    store.registry.add(camera("k1"))
    publish(store, at(0, 0, 40), {"k1": 900})
    for now in (at(0, 1), at(0, 2), at(5)):
        assert [each.least_m for each in archive.history.readings("k1", None, 10, now)] == [900]
        archive.catch_up(now)


def test_what_redis_drops_before_the_archive_comes_back_is_a_gap(open_archive, clock, monkeypatch):
    monkeypatch.setattr(handover, "MOST_EVENT_PICTURES", 2)
    archive, store = open_archive()
    store.registry.add(camera("k1"))
    raise_alert(store, at(0))
    archive.step(at(0, 0, 15))
    for minute, metres in [(1, None), (2, 80), (3, None), (4, 80)]:
        publish(store, at(0, minute), {"k1": metres})
    for stream in (keys.ALERTS, keys.track("k1")):  # As their caps do.
        open_archive.redis.client.xtrim(stream, 1, approximate=False)
    open_archive.redis.client.delete(keys.alert_life(alerts_of(archive)[0].id))
    archive.catch_up(at(0, 5))
    archive.catch_up(at(0, 7))
    assert sorted((gap.what, gap.since) for gap in gaps_of(archive)) == [
        ("events", at(0, 0, 15)),
        ("pictures", at(0, 0, 10)),
    ]
    assert spans_of(archive, "k1", at(0), at(0, 4, 30)) == [("fog", 15), ("unrecorded", 225), ("fog", 30)]
    assert [each.sequence for each in alerts_of(archive)] == [5]


def test_an_alert_that_went_with_the_data_in_redis_does_not_count_for_ever(open_archive, clock, database_url):
    archive, store = open_archive(database_url=database_url)
    store.registry.add(camera("k1"))
    raise_alert(store, at(0, 0, -10))
    archive.step(at(0, 30))
    open_archive.redis.client.flushall()
    (row,) = rows_of(make_report(archive, at(0), at(10), UTC, AlertPolicy(), at(10))["report.csv"])
    assert (row["alert_under_100_m_h"], row["unrecorded_h"], len(gaps_of(archive))) == ("0.5", "9.5", 1)


def test_a_database_that_is_away_is_a_warning_and_the_minutes_pictures_wait(open_archive, clock, tmp_path):
    (blocked := tmp_path / "blocked").touch()
    archive, store = open_archive(data_dir=blocked / "data")
    store.registry.add(camera("k1"))
    raise_alert(store, at(0))
    for minute in (1, 2):
        publish(store, at(0, minute), {"k1": 80})
        archive.step(at(0, minute))
    assert archive.warnings() == ["the archive cannot be made in the data folder: Not a directory"]
    blocked.unlink()
    archive.step(at(0, 2, 20))
    assert (archive.warnings(), gaps_of(archive), len(alerts_of(archive))) == ([], [], 1)
    assert pictures_of(archive, "k1") == [jpeg_of("k1", time) for time in (at(0, 0, 10), at(0, 1), at(0, 2))]


def test_pictures_leave_the_last_of_the_disk_to_redis(open_archive, clock, monkeypatch):
    monkeypatch.setattr(picture_taker, "_LEAST_FREE_BYTES", 2**62)
    archive, store = open_archive()
    store.registry.add(camera("k1"))
    raise_alert(store, at(0))
    archive.step(at(0, 1))
    assert (archive.warnings(), pictures_of(archive, "k1")) == ([picture_taker.LOW_DISK], [])
    assert len(alerts_of(archive)) == 1


def test_only_one_latest_picture_in_five_minutes_reaches_the_append_only_file(open_archive, clock, tmp_path):
    _, store = open_archive()
    for second in range(0, 600, 10):
        publish(store, at(0, 0, second), {"k1": 2000})
    assert store.history.picture("k1").captured_at == at(0, 9, 50)
    open_archive.redis.kill()
    assert sum(file.read_bytes().count(b"k1 at ") for file in tmp_path.glob("redis/*/*.aof")) == 2
    open_archive.redis.start()
    assert open_archive()[1].history.picture("k1").captured_at == at(0, 5)


def test_retention_spares_fog_in_full_and_what_is_held(open_archive, clock, database_url):
    retention = {"history_days": 10, "event_days": 10, "picture_days": 10}
    archive, store = open_archive(database_url=database_url, retention=retention)
    for name in ("held", "free"):
        store.registry.add(camera(name))
    for hour, metres in [(1, 2000), (4, 2000), (5, 80), (6, 2000)]:
        for second in range(0, 100, 10):
            publish(store, at(hour, 0, second), {"held": metres, "free": metres})
    archive.catch_up(at(7))
    with archive.database.writing() as connection:
        hold = holds.add(connection, Scope(camera=["held"], since=at(5), until=at(5, 30)), "a pile-up")

    def count_spans(name, hour):
        return len(spans_of(archive, name, at(hour), at(hour, 1), in_full=True))

    archive.step(at(24 * 3))
    assert [count_spans("free", hour) for hour in (1, 4, 5)] == [1, 6, 6]
    archive.step(at(24 * 11))
    assert [count_spans(*each) for each in [("free", 5), ("held", 1), ("held", 5)]] == [0, 0, 6]
    (kept,) = alerts_of(archive)
    assert (kept.camera, kept.kind) == ("held", "cleared")
    assert (pictures_of(archive, "free"), pictures_of(archive, "held")) == (
        [],
        [jpeg_of("held", at(5, 0, 10))],
    )
    with archive.database.writing() as connection:
        holds.release(connection, hold.id)
    archive.step(at(24 * 12))
    assert (alerts_of(archive), pictures_of(archive, "held"), count_spans("held", 5)) == ([], [], 0)


def test_pictures_go_to_a_bucket_and_the_cap_takes_the_least_valuable_first(open_archive, clock, tmp_path):
    with S3Server(tmp_path) as s3:
        room_for_two = {"picture_gb": 2.5 * len(jpeg_of("k1", at(0))) / 1e9}
        archive, store = open_archive(s3=s3.settings, retention=room_for_two)
        store.registry.add(camera("k1"))
        raise_alert(store, at(0))
        for minute in (1, 2, 3):
            publish(store, at(0, minute), {"k1": 80})
            archive.step(at(0, minute))
        assert len(pictures_of(archive, "k1")) == 4
        archive.step(at(0, 12))
        assert pictures_of(archive, "k1") == [jpeg_of("k1", at(0, 0, 10)), jpeg_of("k1", at(0, 3))]
        assert archive.pictures.of_alert(alerts_of(archive)[0].id).captured_at == at(0, 0, 10)
        assert sum(len(page) for page in archive.pictures._bucket._store.list()) == 2

        back_up(archive, store, tmp_path / "backup")
        fogline("restore", tmp_path / "backup", "--data-dir", tmp_path / "no-bucket")
        assert pictures_of(open_archive(data_dir=tmp_path / "no-bucket")[0], "k1") == pictures_of(
            archive, "k1"
        )

        for change, words in [
            ({"secret_access_key": "4" * 64}, "refuses the keys"),
            ({"endpoint": f"http://127.0.0.1:{free_port()}"}, "picture store is unavailable"),
        ]:
            cut_off, _ = open_archive(s3=s3.settings | change)
            with pytest.raises(ArchiveError, match=words):
                pictures_of(cut_off, "k1")
        publish(store, at(0, 13), {"k1": None})
        cut_off.step(at(0, 13))
        assert (alerts_of(cut_off)[0].sequence, len(cut_off.warnings())) == (2, 1)
