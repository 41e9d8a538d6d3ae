"""SIGKILL to the API, the database and Redis, each while events flow."""

import threading
from contextlib import closing, suppress
from datetime import timedelta
from itertools import cycle

import httpx
import pytest

from fogline.archive import events
from fogline.config.settings import Retention
from fogline.runtime.clock import utc_now
from fogline.runtime.errors import StoreError
from fogline.store.handover import Handover
from fogline.store.store import Store
from fogline.store.tracks import Tracks
from tests.support.past import at, camera, publish
from tests.support.service import Serve
from tests.support.waiting import eventually

CAMERAS = ["k1", "k2", "k3"]


def keep_publishing(store, time, stop):
    """Each camera loses and regains sight of its fog, so nearly every reading makes an event."""
    for metres in cycle([None, 80]):
        time += timedelta(milliseconds=100)
        with suppress(StoreError):
            publish(store, time, dict.fromkeys(CAMERAS, metres))
        if stop.wait(0.05):
            return


def keep_asking(urls, since, stop):
    """Each request makes the API move events and readings, so a kill is likely to find it doing so."""
    with httpx.Client(trust_env=False, timeout=60) as client:
        while not stop.wait(0.01):
            query = {"camera": CAMERAS, "since": since, "until": since + timedelta(seconds=1)}
            with suppress(httpx.HTTPError):
                client.get(f"{urls[-1]}/v1/evidence.zip", params=query)


def test_no_kill_loses_or_repeats_an_event_or_a_reading(request, tmp_path, redis_server, database_url):
    settings = {"redis_url": redis_server.url, "lease_s": 300} | (
        {"database_url": database_url} if database_url else {}
    )
    start, stop = utc_now() - timedelta(minutes=30), threading.Event()

    def flow():
        before = redis_server.client.xlen("fogline:alerts")
        eventually(lambda: redis_server.client.xlen("fogline:alerts") > before + 12, every_s=0.02)

    with (
        closing(Store(redis_server.url, Retention())) as store,
        Serve(tmp_path, "--workers", 0, **settings) as first,
    ):
        for name in CAMERAS:
            store.registry.add(camera(name))
        for second in (-5, 0):
            publish(store, start + timedelta(seconds=second), dict.fromkeys(CAMERAS, 80))
        urls = [first.url]
        threads = [
            threading.Thread(target=keep_publishing, args=(store, start, stop)),
            threading.Thread(target=keep_asking, args=(urls, start, stop)),
        ]
        request.addfinalizer(stop.set)
        for thread in threads:
            thread.start()
        flow()
        redis_server.kill()
        redis_server.start()
        flow()
        if database_url:
            postgres = request.getfixturevalue("postgres")
            postgres.kill()
            try:
                flow()
                eventually(lambda: "the archive is unavailable" in str(first.get("/readyz")["warnings"]))
                assert len(first.get("/v1/alerts")) == len(CAMERAS)
                assert first.api.get("/v1/alerts?active=false").status_code == 503
            finally:
                postgres.start()
            flow()
        first.process.kill()
        with Serve(tmp_path, "--workers", 0, **settings) as second:
            urls.append(second.url)
            flow()
            stop.set()
            for thread in threads:
                thread.join()
            sent, read = redis_server.entries("alerts"), redis_server.entries("readings")
            alerts = second.get("/v1/alerts?active=false")
            assert sorted(each["camera"] for each in alerts) == CAMERAS
            for alert in alerts:
                archived = second.get(f"/v1/alerts/{alert['id']}/events")
                assert all(each.pop("limits") and each.pop("model") for each in archived)
                assert archived == [each for each in sent if each["id"] == alert["id"]]
                history = second.get(f"/v1/cameras/{alert['camera']}/readings?limit=10000")
                assert [each["time"] for each in history] == [
                    each["time"] for each in read if each["camera"] == alert["camera"]
                ]
            assert second.get("/v1/gaps?since=2020-01-01T00:00:00Z") == []


def test_a_death_between_the_commit_and_telling_redis_repeats_nothing(open_archive, clock, monkeypatch):
    def die(*_):
        raise SystemExit

    archive, store = open_archive()
    store.registry.add(camera("k1"))
    for second in (0, 10, 20):
        publish(store, at(0, 0, second), {"k1": 80})
    forgetting = ["forget_event_contexts", "forget_site_changes", "forget", "forget_event_pictures"]
    for name in forgetting:
        with monkeypatch.context() as patch:
            patch.setattr(Tracks if name == "forget" else Handover, name, die)
            with pytest.raises(SystemExit):
                archive.catch_up(at(0, 1))
    archive.catch_up(at(0, 1))
    with archive.database.reading() as connection:
        assert [event.sequence for event, _ in events.during(connection, ["k1"], at(0), at(1))] == [1]
    assert len(archive.history.readings("k1", None, 10, at(0, 1))) == 3
    assert len(list(archive.pictures.during("k1", at(0), at(1)))) == 1
