import pytest
from hypothesis import settings

from tests.support import clips
from tests.support.servers import MediaMtx, RedisServer
from tests.support.web import WebServer

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=["too_slow"]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def fog_clip(tmp_path_factory):
    return clips.write_clip(tmp_path_factory.mktemp("clips") / "fog.mp4", clips.traffic(clips.FOG_M))


@pytest.fixture(scope="session")
def clear_clip(tmp_path_factory):
    return clips.write_clip(tmp_path_factory.mktemp("clips") / "clear.mp4", clips.traffic(clips.CLEAR_M))


@pytest.fixture(scope="session")
def rtsp(tmp_path_factory, fog_clip, clear_clip):
    paths = {"fog": fog_clip, "clear": clear_clip, "open-clear": clear_clip}
    with MediaMtx(tmp_path_factory.mktemp("rtsp"), paths) as server:
        yield server


@pytest.fixture
def redis_server(tmp_path):
    with RedisServer(tmp_path) as server:
        yield server


@pytest.fixture
def web():
    with WebServer() as server:
        yield server
