from contextlib import closing

import pytest

from fogline.config.settings import Retention
from fogline.store.store import Store


@pytest.fixture
def store(redis_server):
    with closing(Store(redis_server.url, Retention(readings=100))) as opened:
        yield opened
