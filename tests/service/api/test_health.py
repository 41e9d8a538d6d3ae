"""What /healthz and /readyz say when something is wrong, and how the service recovers."""

import base64
import json
import shutil
import socket
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from fogline.cameras.camera import Camera
from fogline.config.settings import Settings
from fogline.server import running
from fogline.store import embedded
from fogline.store.fleet import Member
from tests.support import clips
from tests.support.events import raised
from tests.support.receiver import Receiver
from tests.support.servers import PASSWORD, RedisSentinel, RedisServer, free_port
from tests.support.waiting import eventually
from tests.support.web import Reply

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()
CAMERA = Camera(id="k1", url="rtsp://127.0.0.1/a")


@contextmanager
def service(**settings):
    with (
        running(Settings(**{"port": 0, "workers": 0, "device": "cpu", "lease_s": 2} | settings)) as server,
        httpx.Client(base_url=server.url, timeout=60, trust_env=False) as api,
    ):
        api.service = server.service
        yield api
        assert not server.wait(server.service.stopping, 0)


def said(api, kind):
    return " ".join(api.get("/readyz").json()[kind])


def delivers(api, receiver, redis, camera):
    api.service.store.history.add_event(redis.client, raised(camera))
    return eventually(
        lambda: any(json.loads(post.body)["data"]["camera"] == camera for post in receiver.posts)
    )


@pytest.mark.parametrize("way", ["an address that moves", "Sentinel"])
def test_the_api_a_worker_and_a_webhook_follow_a_failover(tmp_path_factory, web, way):
    folder, pictures = tmp_path_factory.mktemp("failover"), []

    def snapshot(_):
        pictures.append(None)
        return Reply(clips.road_jpeg(clips.CLEAR_M, len(pictures)), headers={"Content-Type": "image/jpeg"})

    web.routes["/road.jpg"] = snapshot
    with ExitStack() as stack:
        old, new = (stack.enter_context(RedisServer(folder / name, "--unixsocket", "sock")) for name in "ab")
        new.follow(old)
        login = old.url.removeprefix("redis://").rpartition("@")[0]
        if way == "Sentinel":
            sentinel = stack.enter_context(RedisSentinel(folder, old))
            sentinels = f"127.0.0.1:{free_port()},127.0.0.1:{sentinel.port}"
            url = f"redis+sentinel://{login}@{sentinels}/fog/0?sentinel_password=watcher"
        else:
            (link := folder / "primary").symlink_to("a")
            url = f"unix://{login}@{link}/sock"
        receiver = stack.enter_context(Receiver())
        camera = Camera(id="k1", url=web.url("/road.jpg"), interval_s=0.5, alerts=False)
        webhooks = {"signs": {"url": receiver.url, "secret": SECRET}}
        api = stack.enter_context(service(redis_url=url, workers=1, cameras=[camera], webhooks=webhooks))
        eventually(lambda: new.entries("readings"))
        if way == "Sentinel":
            sentinel.client.execute_command("SENTINEL FAILOVER fog")
            eventually(lambda: new.client.role()[0] == "master")
        else:
            new.client.replicaof("NO", "ONE")
            old.follow(new)
            eventually(lambda: "it is a replica" in said(api, "problems"))
            link.unlink()
            link.symlink_to("b")
        count = len(new.entries("readings"))
        eventually(lambda: len(new.entries("readings")) > count and api.get("/readyz").is_success)
        assert delivers(api, receiver, new, "after the failover")
        api.patch("/v1/cameras/k1", json={"name": "Ford"}).raise_for_status()
        assert "Ford" in new.client.hget("fogline:cameras", "k1")


def test_the_service_starts_and_carries_on_while_redis_loads_its_data(tmp_path):
    slow = ["--key-load-delay", 20_000, "--loading-process-events-interval-bytes", 1024]
    with RedisServer(tmp_path, *slow) as redis, Receiver() as receiver:
        redis.client.mset({f"filler:{n}": str(n) * 1000 for n in range(3000)})
        redis.client.config_set("rdbcompression", "no")
        redis.client.bgrewriteaof()
        eventually(lambda: not redis.client.info("persistence")["aof_rewrite_in_progress"])

        def restart():
            redis.kill()
            redis.start(wait_until_loaded=False)

        def finish_loading(api):
            assert "still loading" in said(api, "problems")
            assert (api.get("/v1/cameras").status_code, api.get("/healthz").status_code) == (503, 200)
            redis.client.config_set("key-load-delay", 0)
            eventually(lambda: api.get("/readyz").is_success)

        restart()
        webhooks = {"signs": {"url": receiver.url, "secret": SECRET}}
        with service(redis_url=redis.url, cameras=[CAMERA], webhooks=webhooks) as api:
            finish_loading(api)
            assert delivers(api, receiver, redis, "after a late start")
            restart()
            finish_loading(api)
            assert delivers(api, receiver, redis, "after a restart")
            assert "found empty" not in said(api, "warnings")


def test_a_redis_that_reads_but_takes_no_write_is_not_ready_and_its_address_stays_private(tmp_path):
    with RedisServer(tmp_path / "redis") as redis, service(redis_url=redis.url, api_key="key") as api:
        redis.client.config_set("maxmemory", 1)
        assert said(api, "problems") == "Redis is unavailable: its memory is full: raise maxmemory"
        redis.client.config_set("maxmemory", 0)
        assert api.get("/readyz").is_success

        shutil.rmtree(tmp_path / "redis")
        redis.client.config_set("save", "3600 1")
        redis.client.bgsave()
        eventually(lambda: "it cannot write to its disk" in said(api, "problems"))

        redis.kill()
        answer = eventually(lambda: "refused" in (text := api.get("/readyz").text) and text)
        assert not any(private in answer for private in ("127.0.0.1", str(redis.port), PASSWORD))


def test_a_flushed_redis_is_named_and_gets_its_cameras_back(tmp_path, caplog):
    with RedisServer(tmp_path) as redis, service(redis_url=redis.url, cameras=[CAMERA]) as api:
        assert "found empty" not in said(api, "warnings")
        redis.client.flushall()
        api.post("/v1/cameras", json={"id": "k2", "url": "rtsp://127.0.0.1/b"}).raise_for_status()
        eventually(lambda: "Redis was found empty" in caplog.text)
        assert "Redis was found empty" in said(api, "warnings")
        assert list(api.service.store.registry.all()) == ["k1", "k2"]


def test_a_disk_that_fills_under_the_embedded_server_is_named(tmp_path, monkeypatch, caplog):
    with service(data_dir=tmp_path) as api:
        monkeypatch.setattr(embedded, "_NEARLY_FULL_BYTES", 2**62)
        assert "the data folder is nearly full" in said(api, "warnings")
        monkeypatch.setattr(embedded, "_FULL_BYTES", 2**62)
        assert "the data folder is full" in said(api, "problems")
        eventually(lambda: "the data folder is full" in caplog.text)


def test_other_models_and_unmatched_calibrations_are_pointed_out(serve, monkeypatch, caplog):
    with serve(cameras=[CAMERA]) as api:
        grader, fleet = api.service.uploads.grader, api.service.store.fleet

        def announce(worker, model):
            fleet.announce(Member(id=worker, cameras=0, buffered=0, variants={}, model=model), 60, {})

        announce("w1", grader.model)
        monkeypatch.setattr(grader, "sites", ("", "k1"))
        assert said(api, "warnings") == ""
        announce("w2", "fogline-other")
        assert (
            said(api, "warnings") == f"workers that grade with fogline-other, not the API's {grader.model}: 1"
        )
        monkeypatch.setattr(grader, "sites", ("", "k1", "K-2"))
        assert "match no camera: 1" in said(api, "warnings")
        assert "K-2" not in said(api, "warnings")
        eventually(lambda: "(K-2)" in caplog.text)


def test_stalled_bodies_shut_out_no_health_check_and_no_reader(serve, monkeypatch):
    monkeypatch.setattr("fogline.api.limits._BODY_S", 120)
    head = b"POST /v1/cameras HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n{"
    with serve() as api, ExitStack() as stack:
        for _ in range(260):
            stack.enter_context(socket.create_connection((api.base_url.host, api.base_url.port))).sendall(
                head
            )
        eventually(lambda: api.post("/v1/cameras", json={}).status_code == 429)
        assert [api.get(path).status_code for path in ("/healthz", "/readyz", "/v1/alerts")] == [200] * 3
