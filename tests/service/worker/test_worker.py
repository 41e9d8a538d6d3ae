"""A worker with its capture processes, against real Redis and HTTP servers."""

import hashlib
import itertools
import logging
import os
import threading
from contextlib import closing, contextmanager
from datetime import timedelta

import pytest
import redis

from fogline.alerts.status import Status
from fogline.cameras.camera import Camera
from fogline.config.settings import Settings
from fogline.runtime.clock import utc_now
from fogline.store import keys
from fogline.store.store import Store
from fogline.worker.worker import Worker
from fogline_models.frame import Frame
from fogline_models.grader import Grader
from fogline_models.reading import Reading
from tests.support import clips
from tests.support.servers import Server, free_port, program
from tests.support.waiting import eventually
from tests.support.web import Reply


@contextmanager
def working(redis_url):
    worker, stop = Worker(Settings(redis_url=redis_url, interval_s=0.3, lease_s=4)), threading.Event()
    thread = threading.Thread(target=worker.run, args=[stop])
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@pytest.fixture
def store(redis_server):
    with closing(Store(redis_server.url, Settings().retention)) as opened:
        yield opened


def status_of(store):
    return next(store.statuses.read(["k1"]))


def test_frozen_fog_under_a_clock_is_not_made_new_by_anything_done_to_its_camera(web, redis_server, store):
    seconds = itertools.count()
    web.routes["/a.jpg"] = lambda _: Reply(
        Frame.from_rgb(clips.with_clock(clips.road(clips.FOG_M), next(seconds))).jpeg(480)
    )
    camera = Camera(id="k1", url=web.url("/a.jpg"), refresh_s=1)
    edited = Camera(
        id="k1", url=web.url("/a.jpg?token=2"), roi=(0, 0.1, 0.9, 1), masks=[(0.4, 0.4, 0.6, 0.6)]
    )

    def is_reported_stale():
        since = utc_now()
        eventually(lambda: (status := status_of(store)).troubled and status.noticed_at > since)
        return status_of(store).state == "stale"

    def is_let_go():
        return eventually(lambda: [member.cameras for member in store.fleet.members()[0]] == [0])

    store.registry.add(camera)
    with working(redis_server.url):
        assert is_reported_stale()
        before = redis_server.entries("readings")
        store.registry.change("k1", lambda _: camera.model_copy(update={"paused": True}), None)
        assert is_let_go()
        events = redis_server.entries("alerts")
        store.registry.change("k1", lambda _: camera, None)
        assert is_reported_stale()
        store.registry.change("k1", lambda _: edited, None)
        eventually(lambda: "token" in web.requests[-1][0])
        assert is_reported_stale()
    store.registry.remove("k1", None)
    store.registry.add(edited)
    with working(redis_server.url):
        assert is_reported_stale()
    assert len(before) == 1
    assert (redis_server.entries("readings"), redis_server.entries("alerts")) == (before, events)


def test_a_snapshot_that_release_0_2_found_stale_stays_so(web, redis_server, store):
    web.routes["/a.jpg"] = Reply(jpeg := clips.road_jpeg(clips.CLEAR_M))
    size, seen_at = Grader().input_size, utc_now() - timedelta(minutes=3)
    status = Status(
        state="stale",
        troubled=True,
        detail="the picture has not changed since 2027-01-05 05:41 UTC",
        reading=Reading(status="ok", visibility_m=2000, grade=6, model="old", time=seen_at),
        digest=hashlib.sha256(Frame.from_bytes(jpeg).rgb(size, size).tobytes()).hexdigest()[:16],
    )
    store.registry.add(Camera(id="k1", url=web.url("/a.jpg")))
    redis_server.client.set(keys.status("k1"), status.model_dump_json())
    with working(redis_server.url):
        eventually(lambda: status_of(store).noticed_at)
    assert (status_of(store).state, redis_server.entries("readings")) == ("stale", [])


def test_only_the_holder_of_a_cameras_lease_writes_its_record(store):
    store.fleet.hold("heir", ["k1"], 60)
    store.fleet.hold("former", ["k2"], 60)
    store.freshness.save("heir", {"k1": b"new"})
    store.freshness.save("former", {"k1": b"old", "k2": b"own"})
    assert store.freshness.load(["k1", "k2", "k3"]) == {"k1": b"new", "k2": b"own", "k3": None}


def test_a_worker_waits_for_a_redis_that_is_still_loading(tmp_path, web, caplog):
    caplog.set_level(logging.INFO)
    web.routes["/a.jpg"], port = Reply(clips.road_jpeg(clips.CLEAR_M)), free_port()
    slowly = (
        f"--bind 127.0.0.1 --port {port} --key-load-delay 20000 --loading-process-events-interval-bytes 1024"
    )
    url = f"redis://127.0.0.1:{port}"
    with (
        Server([program("redis-server"), *slowly.split()], tmp_path, port) as server,
        closing(Store(url, Settings().retention)) as store,
        redis.Redis.from_url(url) as client,
    ):
        store.registry.add(Camera(id="k1", url=web.url("/a.jpg")))
        client.mset({f"ballast:{number}": os.urandom(2000) for number in range(200)})
        client.save()
        server.kill()
        with working(url):
            eventually(lambda: "Redis is unavailable" in caplog.text)
            server.start()
            eventually(lambda: "Redis is back" in caplog.text)
            assert eventually(lambda: status_of(store).reading)
        assert client.info("errorstats")["errorstat_LOADING"]["count"] > 0
