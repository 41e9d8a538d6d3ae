from contextlib import closing

import pytest

from fogline.archive import picture_taker
from fogline.archive.backup import back_up
from fogline.config.settings import Retention
from fogline.store import keys
from fogline.store.embedded import embedded_redis
from fogline.store.store import Store
from fogline_models.errors import FoglineError
from tests.support.past import at, camera, fogline, publish, rows_of, unzip
from tests.support.servers import RedisServer


@pytest.fixture
def backup(open_archive, clock, tmp_path):
    """An alert with three events, of which a webhook has had the first and is being sent the second."""
    archive, store = open_archive()
    store.deliveries.enrol("signs")
    store.registry.add(camera("k1"))
    store.registry.add(camera("resting", paused=True))
    for second, metres in enumerate([80, 80, None, 80]):
        publish(store, at(0, 0, 10 * second), {"k1": metres})
    store.deliveries.record("signs", store.deliveries.oldest("signs"), "delivered")
    store.deliveries.oldest("signs")
    clock.now = at(0, 1)
    back_up(archive, store, tmp_path / "backup")
    return tmp_path / "backup"


def test_each_restore_numbers_afresh_and_a_webhook_gets_what_it_was_owed(
    backup, open_archive, clock, tmp_path
):
    assert (backup.stat().st_mode & 0o077, list(tmp_path.glob(".backup*"))) == (0, [])
    resumed = []
    with RedisServer(tmp_path / "other") as redis:
        for minute in (10, 11):
            redis.client.flushall()
            clock.now, folder = at(0, minute), tmp_path / f"restored-{minute}"
            fogline("restore", backup, "--data-dir", folder, redis_url=redis.url)
            _, store = open_archive(data_dir=folder, redis_url=redis.url)
            owed = []
            while (
                redis.client.xinfo_groups(keys.ALERTS)[0]["last-delivered-id"]
                != store.history.ends()["alert"]
            ):
                store.deliveries.record("signs", pending := store.deliveries.oldest("signs"), "delivered")
                owed.append(store.history.parse_event(pending.data).sequence)
            assert owed[:-1] == [2, 3]
            resumed.append(owed[-1])
        with pytest.raises(FoglineError, match="Redis holds fogline's data already"):
            fogline("restore", backup, "--data-dir", tmp_path / "third", redis_url=redis.url)
    assert resumed[1] - resumed[0] == 600

    clock.now = at(0, 20)  # Redis is away now.
    when = ["--since", at(0).isoformat(), "--until", at(0, 5).isoformat(), "--timezone", "Asia/Kolkata"]
    where = ["--camera", "k1", "--camera", "resting", "--data-dir", folder, "--out", tmp_path / "e.zip"]
    fogline("evidence", *when, *where, redis_url=redis.url)
    rows = rows_of(unzip((tmp_path / "e.zip").read_bytes())["timeline.csv"])
    silent = [(row["camera"], row["time"][11:]) for row in rows if row["type"] in ("unrecorded", "gap")]
    assert silent == [(camera, "05:31:00.000+05:30") for camera in ("", "k1", "resting")]
    fogline("report", *when, "--data-dir", folder, "--out", tmp_path / "report", redis_url=redis.url)
    totals = {row["camera"]: row for row in rows_of((tmp_path / "report" / "report.csv").read_bytes())}
    assert float(totals["k1"]["alert_h"]) == round(50 / 3600, 3)  # Until the backup, not through the gap.


def test_a_low_disk_stops_no_backup_and_loses_no_picture(open_archive, clock, tmp_path, monkeypatch):
    archive, store = open_archive()
    store.registry.add(camera("k1"))
    for second in (0, 10):
        publish(store, at(0, 0, second), {"k1": 80})
    clock.now = at(0, 1)
    with monkeypatch.context() as patch:
        patch.setattr(picture_taker, "_LEAST_FREE_BYTES", 2**62)
        back_up(archive, store, tmp_path / "backup")
    open_archive.redis.client.flushall()
    fogline("restore", tmp_path / "backup", "--data-dir", tmp_path / "new", redis_url=open_archive.redis.url)
    restored, _ = open_archive(data_dir=tmp_path / "new")
    assert [time for time, _ in restored.pictures.during("k1", at(0), at(1))] == [at(0, 0, 10)]


def test_a_command_that_is_not_told_of_the_service_s_database_takes_nothing(tmp_path, clock):
    with embedded_redis(folder := tmp_path / "data") as url, closing(Store(url, Retention())) as store:
        store.registry.add(camera("k1"))
        with pytest.raises(FoglineError, match=r"no fogline data in archive\.sqlite"):
            fogline("backup", tmp_path / "backup", "--data-dir", folder)
        fogline("user", "add", "ana", "--role", "viewer", "--no-password", "--data-dir", folder)
        with pytest.raises(FoglineError, match="no service has used this archive"):
            fogline("backup", tmp_path / "backup", "--data-dir", folder)
        assert (len(store.audit.waiting(9)), (tmp_path / "backup").exists()) == (1, False)


def test_bad_files_and_folders_are_named_and_nothing_is_written(backup, tmp_path):
    whole = backup.read_bytes()
    for content, words in [
        (b"", "not a backup"),
        (b"id,url\n" * 99, "not a backup"),
        (whole[:-5000], "damaged"),
    ]:
        (file := tmp_path / "bad").write_bytes(content)
        with pytest.raises(FoglineError, match=words):
            fogline("restore", file, "--data-dir", tmp_path / "new")
    for command, words in [
        (["backup", backup], "exists already"),
        (["backup", tmp_path / "b"], "holds no fogline data"),
        (["report", "--since", "last winter"], "is not a time"),
        (["report", "--since", "2026-10-25T02:30", "--timezone", "Europe/Vienna"], "the clocks change"),
        (["evidence", "--since", "2026-10-01", "--until", "2026-10-02"], "either cameras or a route"),
    ]:
        with pytest.raises(FoglineError, match=words):
            fogline(*command, "--data-dir", tmp_path / "new")
    assert (backup.read_bytes(), (tmp_path / "new").exists()) == (whole, False)
