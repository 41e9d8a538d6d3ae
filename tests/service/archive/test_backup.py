import pytest

from fogline.archive.backup import back_up
from fogline.store import keys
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
