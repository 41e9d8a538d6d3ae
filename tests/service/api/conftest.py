from contextlib import contextmanager

import httpx
import pytest

from fogline.config.settings import Settings
from fogline.server import running
from tests.support.servers import RedisServer


@pytest.fixture(scope="module")
def redis_server(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="module")
def serve(redis_server):
    @contextmanager
    def start(**settings):
        settings = Settings(port=0, workers=0, device="cpu", redis_url=redis_server.url, **settings)
        with (
            running(settings) as server,
            httpx.Client(base_url=server.url, timeout=60, trust_env=False) as client,
        ):
            client.service = server.service
            yield client

    return start


@pytest.fixture(scope="module")
def api(serve):
    with serve(lease_s=2) as client:
        yield client
