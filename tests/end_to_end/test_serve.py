"""`fogline serve` and `fogline worker` as processes, on real RTSP and Redis servers."""

import json
import shutil
from contextlib import chdir, suppress
from datetime import datetime

import redis

from fogline.runtime.clock import utc_now
from fogline_models.inference.bundle import Bundle
from tests.support import clips
from tests.support.servers import PASSWORD, free_port
from tests.support.service import Fogline, Serve, is_running, metric, write_inventory
from tests.support.waiting import eventually
from tests.support.web import Reply

BRISK = {"interval_s": 1, "alerts__raise_after_s": 1, "alerts__clear_after_s": 2}


def all_end(processes):
    return eventually(lambda: not any(map(is_running, processes)))


def has_loaded(redis_server):
    """A restarted Redis listens before it has read its data, and refuses commands meanwhile."""
    with suppress(redis.BusyLoadingError):
        return redis_server.client.dbsize()


def test_fog_on_one_stream_raises_one_alert_that_outlasts_a_kill_and_a_restart(tmp_path, rtsp):
    urls = {
        "foggy": rtsp.url("fog"),
        "clear": rtsp.url("clear"),
        "dead": f"rtsp://cam:{PASSWORD}@127.0.0.1:{free_port()}/a?token=t0ken",
        "locked": rtsp.url("clear", "wr0ng"),
    }
    inventory = write_inventory(tmp_path, urls)
    expected = {"foggy": "online", "clear": "online", "dead": "offline", "locked": "unauthorized"}
    with Serve(tmp_path, "--cameras", inventory, **BRISK, log_level="debug") as first:
        (alert,) = eventually(lambda: first.get("/v1/alerts"))
        eventually(lambda: first.states() == expected)
        visibility = metric(first.api, "fogline_visibility_meters")
        assert alert["camera"] == "foggy"
        assert visibility.keys() == {"foggy", "clear"}
        assert visibility["foggy"] < 500 < visibility["clear"]
        assert first.get("/v1/cameras/foggy")["reading_with"] in ("keyframes", "every frame")
        assert first.api.get("/v1/cameras/foggy/snapshot").content.startswith(b"\xff\xd8")
        family = first.family()
        seen = [first.api.get(path).text for path in ("/v1/cameras", "/metrics")]
        seen += [" ".join(process.cmdline()) for process in family]
        first.process.kill()
        assert all_end(family)

    restarted_at = utc_now()
    with Serve(tmp_path, "--cameras", inventory, **BRISK) as second:
        assert second.get("/v1/alerts")[0]["id"] == alert["id"]
        eventually(lambda: second.readings_since("foggy", restarted_at))
        assert [each["id"] for each in second.get("/v1/alerts?active=false")] == [alert["id"]]
        with chdir(tmp_path / "data"), redis.Redis(unix_socket_path="redis.sock") as client:
            streams = str(client.xrange("fogline:readings")) + str(client.xrange("fogline:alerts"))
        assert all(text in streams for text in ('"camera":"foggy"', '"camera":"clear"', '"kind":"raised"'))
        family = second.family()
        assert second.stop() == 0
        assert not any(map(is_running, family))
    everything = "".join([*seen, streams, first.output(), second.output()])
    assert not any(secret in everything for secret in ("s3cr", "wr0ng", "t0ken", "Traceback"))


def test_cameras_come_and_go_without_a_restart_and_an_alert_clears_with_the_fog(tmp_path, web):
    visibility_m = clips.FOG_M
    web.routes["/road.jpg"] = lambda _: Reply(clips.road_jpeg(visibility_m, seed=None))
    inventory = write_inventory(tmp_path, {})
    with Serve(tmp_path, "--cameras", inventory, **BRISK) as serve:
        serve.api.post("/v1/cameras", json={"id": "added", "url": web.url("/road.jpg")}).raise_for_status()
        write_inventory(tmp_path, {"listed": web.url("/road.jpg")})
        eventually(lambda: len(serve.get("/v1/alerts")) == 2)
        write_inventory(tmp_path, {})
        eventually(lambda: serve.api.post("/v1/camera-list/accept", json={"missing": 1}).is_success)
        assert {alert["camera"] for alert in serve.get("/v1/alerts")} == {"added", "listed"}
        visibility_m = clips.CLEAR_M
        eventually(lambda: serve.states() == {"added": "online"} and not serve.get("/v1/alerts"))
        ends = {
            alert["camera"]: (alert["kind"], alert["reason"])
            for alert in serve.get("/v1/alerts?active=false")
        }
    assert ends == {"added": ("cleared", None), "listed": ("cleared", None)}


def test_workers_share_cameras_take_over_from_the_dead_and_report_fog_seen_while_redis_was_down(
    tmp_path, web, redis_server
):
    weather = {"always": clips.FOG_M, "passing": clips.CLEAR_M}
    for name in weather:
        web.routes[f"/{name}"] = lambda _, name=name: Reply(clips.road_jpeg(weather[name], seed=None))
    inventory = write_inventory(tmp_path, {name: web.url(f"/{name}") for name in weather})
    shared = {
        "redis_url": redis_server.url
    }  # The workers get the interval and the alert rules through Redis.

    def polls(count):
        start = len(web.requests)
        eventually(lambda: [path for path, _ in web.requests[start:]].count("/passing") >= count)

    def kinds(camera):
        events = [each for each in redis_server.entries("alerts") if each["camera"] == camera]
        return [each["kind"] for each in events if each["kind"] != "changed"]

    with (
        Serve(tmp_path, "--cameras", inventory, "--workers", 0, **BRISK, **shared) as serve,
        Fogline(tmp_path, "worker", **shared) as one,
        Fogline(tmp_path, "worker", **shared) as two,
    ):
        eventually(lambda: list(metric(serve.api, "fogline_worker_cameras").values()) == [1, 1])
        eventually(lambda: kinds("always") and set(serve.states().values()) == {"online"})

        redis_server.kill()
        weather["passing"] = clips.FOG_M
        polls(6)
        weather["passing"] = clips.CLEAR_M
        polls(5)
        redis_server.start()
        eventually(lambda: has_loaded(redis_server))
        eventually(lambda: kinds("passing") == ["raised", "cleared"])

        holder = eventually(lambda: redis_server.client.get("fogline:lease:always"))
        (victim,) = [worker for worker in (one, two) if holder in worker.output()]
        family = victim.family()
        victim.process.kill()
        assert all_end(family)
        killed_at = utc_now()
        eventually(lambda: serve.readings_since("always", killed_at))
        assert redis_server.client.get("fogline:lease:always") != holder
        assert kinds("always") == ["raised"]

    stamps = [
        (each["camera"], datetime.fromisoformat(each["time"])) for each in redis_server.entries("readings")
    ]
    assert len(set(stamps)) == len(stamps)
    assert redis_server.client.keys("fogline:lease:*") == []
    assert "s3cr" not in serve.output() + one.output() + two.output()


def test_a_worker_started_in_the_site_folder_takes_its_model_and_password_files(tmp_path, rtsp, redis_server):
    """As Compose and Kubernetes start one: with no arguments, and only Redis's address in its variables."""
    shutil.copytree(Bundle.open().folder, tmp_path / "ours")
    manifest = json.loads((tmp_path / "ours/bundle.json").read_text())
    (tmp_path / "ours/bundle.json").write_text(json.dumps(manifest | {"model": "ours"}))
    (tmp_path / "password").write_text(f"{PASSWORD}\n")
    (tmp_path / "fogline.toml").write_text(
        f"""
        model = "ours"
        [[cameras]]
        id = "k1"
        url = "rtsp://127.0.0.1:{rtsp.port}/fog"
        username = "cam"
        password_file = "password"
        """
    )
    with (
        Serve(tmp_path, "--workers", 0, redis_url=redis_server.url) as serve,
        Fogline(tmp_path, "worker", redis_url=redis_server.url),
    ):
        reading = eventually(lambda: serve.get("/v1/cameras/k1")["reading"])
    assert reading["model"] == "ours"


def test_a_clear_view_outlasts_a_restart_and_fog_is_looked_at_again_at_once(tmp_path, web):
    visibility_m = clips.CLEAR_M
    web.routes["/road.jpg"] = lambda _: Reply(clips.road_jpeg(visibility_m, seed=None))
    inventory = write_inventory(tmp_path, {"k1": web.url("/road.jpg")})
    with Serve(tmp_path, "--cameras", inventory, interval_s=0.3) as serve:
        eventually(lambda: serve.get("/v1/cameras/k1")["reference"] == "ready")
        clear_view = serve.api.get("/v1/cameras/k1/reference").raise_for_status().content
    visibility_m = clips.FOG_M
    # No second picture would come for an hour, had the first not looked foggy.
    with Serve(tmp_path, "--cameras", inventory, interval_s=3600) as serve:
        (alert,) = eventually(lambda: serve.get("/v1/alerts"))
        assert serve.get("/v1/cameras/k1")["reference"] == "ready"
        assert serve.api.get("/v1/cameras/k1/reference").content == clear_view
        picture = serve.api.get(f"/v1/alerts/{alert['id']}/picture").raise_for_status()
        assert json.loads(picture.headers["Fogline-Reading"])["visibility_m"] < 200
