import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from fogline.demo.corridor import PASS_S, fog_visibility_m
from fogline.demo.join import join_service
from fogline_models.errors import FoglineError
from tests.support.waiting import eventually


def test_the_fog_reaches_every_camera_in_turn_and_each_pass_begins_clear():
    densest = [min((fog_visibility_m(km, s), s) for s in range(PASS_S)) for km in range(0, 20, 2)]
    assert all(metres < 50 for metres, _ in densest)
    assert sorted({s for _, s in densest}) == [s for _, s in densest]
    assert min(fog_visibility_m(km, s) for km in range(0, 20, 2) for s in (0, PASS_S - 1)) > 2000


def test_joining_a_service_takes_its_admin_key_and_lends_it_cameras_until_stopped(serve, monkeypatch):
    monkeypatch.setattr("fogline.demo.corridor._WIDTH", 64)
    monkeypatch.setattr("fogline.demo.corridor._HEIGHT", 36)
    stop = threading.Event()
    with serve(api_key="admin-key") as api, ThreadPoolExecutor() as threads:
        arguments, registry = (stop, 120, str(api.base_url), "127.0.0.1", 0), api.service.store.registry
        monkeypatch.setenv("FOGLINE_API_KEY", "wrong")
        with pytest.raises(FoglineError, match="admin key"):
            join_service(*arguments)
        monkeypatch.setenv("FOGLINE_API_KEY", "admin-key")
        joined = threads.submit(join_service, *arguments)
        camera = eventually(lambda: registry.all().get("simulated-km18"))
        picture = httpx.get(camera.url, trust_env=False).content
        overview = api.get("/console/overview", auth=("", "admin-key")).json()
        stop.set()
        joined.result()
        assert (picture[:2], overview["simulated_cameras"], registry.all()) == (b"\xff\xd8", 10, {})
