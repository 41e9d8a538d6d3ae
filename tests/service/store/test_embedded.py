from contextlib import closing, suppress

import psutil
import pytest
from redis import RedisError

from fogline.config.settings import Retention
from fogline.runtime.errors import SettingsError, StoreError
from fogline.store import embedded
from fogline.store.connection import connect
from fogline.store.embedded import embedded_redis
from fogline.store.store import Store
from tests.support.service import is_running
from tests.support.waiting import eventually


def test_it_is_private_durable_exclusive_and_gone_on_exit(tmp_path, monkeypatch):
    monkeypatch.setattr(embedded, "_LOCK_WAIT_S", 0)
    (folder := tmp_path / ("a long name with spaces " * 5)).mkdir(0o755)
    with embedded_redis(folder) as url, closing(connect(url)) as redis:
        redis.set("kept", "yes")
        server = psutil.Process(redis.info()["process_id"])
        assert server.net_connections("inet") == []
        assert Store(url, Retention()).durability_warnings() == []
        assert not any(path.stat().st_mode & 0o077 for path in [folder, *folder.rglob("*")])
        with pytest.raises(SettingsError, match="another fogline is using"), embedded_redis(folder):
            pass
    assert not is_running(server)
    with embedded_redis(folder) as url, closing(connect(url)) as redis:
        assert redis.get("kept") == b"yes"


def test_it_is_started_again_if_it_dies(tmp_path):
    with embedded_redis(tmp_path) as url, closing(connect(url)) as redis:
        redis.set("kept", "yes")
        first = psutil.Process(redis.info()["process_id"])
        first.kill()
        eventually(lambda: not is_running(first))

        def value():
            with suppress(RedisError):
                return redis.get("kept")

        assert eventually(value) == b"yes"


def test_a_folder_in_another_format_is_refused(tmp_path):
    (tmp_path / "format").write_text("2\n")
    with pytest.raises(SettingsError, match="is in format 2"), embedded_redis(tmp_path):
        pass


def write_and_stop(folder):
    with embedded_redis(folder) as url, closing(connect(url)) as redis:
        redis.set("kept", b"ends in a zero\0")
    (log,) = folder.glob("appendonlydir/*.incr.aof")
    return log


@pytest.mark.parametrize(
    "unfinished",
    [b"", b"*3\r\n$3\r\nSET\r\n$4\r\nke", b"*1\r\n$5\r\nMULTI\r\n*2\r\n$3\r\nDEL\r\n$4\r\nkept\r\n"],
)
def test_a_tail_of_zeros_is_copied_repaired_and_logged(tmp_path, caplog, unfinished):
    log = write_and_stop(tmp_path)
    log.write_bytes(damaged := log.read_bytes() + unfinished + bytes(70_000))
    with embedded_redis(tmp_path) as url, closing(connect(url)) as redis:
        assert redis.get("kept") == b"ends in a zero\0"
        redis.set("later", "too")
    with embedded_redis(tmp_path) as url, closing(connect(url)) as redis:
        assert redis.get("later") == b"too"
    (copy,) = tmp_path.glob("damaged-*")
    assert (copy.read_bytes(), copy.stat().st_mode & 0o077) == (damaged, 0)
    assert "ended in 70000 zero bytes" in caplog.text
    assert str(copy) in caplog.text


def test_damage_in_the_middle_is_left_alone_and_a_full_disk_is_named(tmp_path, monkeypatch):
    log = write_and_stop(tmp_path)
    log.write_bytes(damaged := log.read_bytes() + bytes(100) + log.read_bytes())
    for limit in ("_FULL_BYTES", "_NEARLY_FULL_BYTES"):
        monkeypatch.setattr(embedded, limit, 2**62)
    with (
        pytest.raises(StoreError, match=r"did not start: the disk .* is full; see"),
        embedded_redis(tmp_path),
    ):
        pass
    assert log.read_bytes() == damaged
