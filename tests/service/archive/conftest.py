from contextlib import ExitStack, closing

import pytest

from fogline.archive.archive import Archive
from fogline.config.settings import Settings
from fogline.store.store import Rules, Store
from tests.support.past import Clock
from tests.support.servers import RedisServer


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch)


@pytest.fixture
def open_archive(tmp_path):
    """Each call gives another API's archive and store, on one Redis and one data folder."""
    with RedisServer(tmp_path / "redis", "--appendfsync", "no") as server, ExitStack() as stack:

        def open_(**values):
            settings = Settings(**{"data_dir": tmp_path / "data", "redis_url": server.url} | values)
            store = stack.enter_context(
                closing(Store(settings.redis_url.get_secret_value(), settings.retention))
            )
            if "redis_url" not in values:
                store.set_rules(Rules.of(settings))
            return stack.enter_context(closing(Archive(settings, store))), store

        open_.redis = server
        yield open_
