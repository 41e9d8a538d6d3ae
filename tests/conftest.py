from contextlib import closing

import pytest
from hypothesis import settings

from fogline.archive.database import SQLITE_FILE, Database
from tests.support import clips
from tests.support.servers import MediaMtx, PostgresServer, RedisServer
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


@pytest.fixture(scope="session")
def postgres():
    with PostgresServer() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """For the setting of this name: None, or a new and empty database."""
    return request.getfixturevalue("postgres").create_database() if request.param == "postgresql" else None


@pytest.fixture
def database(database_url, tmp_path):
    with closing(Database(database_url or tmp_path / SQLITE_FILE)) as opened:
        yield opened


@pytest.fixture(scope="module", autouse=True)
def own_default_data_dir(tmp_path_factory):
    """A service that is given no data folder must not put its archive in the developer's own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture
def web():
    with WebServer() as server:
        yield server
