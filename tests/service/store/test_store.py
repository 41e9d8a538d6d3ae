from dataclasses import replace

import pytest

from fogline.alerts.events import Acknowledgement
from fogline.alerts.policy import AlertPolicy
from fogline.alerts.reports import MOVED, Attachments, StoredPicture
from fogline.alerts.status import fold, suspicion_confirmed
from fogline.cameras.camera import Camera
from fogline.config.outputs import MAX_WEBHOOKS
from fogline.config.settings import Retention
from fogline.outputs.formats import cap
from fogline.runtime.clock import utc_now
from fogline.runtime.errors import ConflictError, SettingsError, StoreError
from fogline.store.connection import connect
from fogline.store.store import Store
from fogline_models.reading import Reading
from tests.support.reports import at, graded
from tests.support.servers import PASSWORD

FOG = [graded(at(0), 150), graded(at(10), 150)]


def camera(camera_id="k1", **fields):
    return Camera(id=camera_id, url="rtsp://host/a", **fields)


def folded(status, report):
    return fold(status, report, AlertPolicy(), utc_now())


def publish(store, reports, worker="w1", step=folded):
    return store.statuses.publish(worker, reports, {}, step)


@pytest.fixture
def leased(store):
    store.registry.add(camera(origin="inventory"))
    assert store.fleet.hold("w1", ["k1"], 300) == {"k1"}
    return store


def test_readings_and_events_go_to_their_streams_once_however_often_they_are_sent(leased, redis_server):
    publish(leased, FOG)
    publish(leased, FOG)
    assert [(each["camera"], each["visibility_m"]) for each in redis_server.entries("readings")] == [
        ("k1", 150)
    ] * 2
    (event,) = redis_server.entries("alerts")
    assert (
        event.items()
        >= {"schema": 1, "kind": "raised", "sequence": 1, "severity": "orange", "confirmed": True}.items()
    )
    assert leased.fleet.counts() == {"readings:ok": 2, "alert_events:raised": 1}


def test_a_worker_without_the_lease_changes_nothing(leased, redis_server):
    assert leased.fleet.hold("w2", ["k1"], 300) == set()
    assert publish(leased, FOG, "w2").refused == {"k1"}
    assert redis_server.entries("readings") == redis_server.entries("alerts") == []


def test_a_lease_lost_in_the_middle_of_publishing_changes_nothing(leased, redis_server):
    def lose_the_lease(status, report):
        leased.fleet.release("w1", ["k1"])
        leased.fleet.hold("w2", ["k1"], 300)
        return folded(status, report)

    assert publish(leased, FOG, step=lose_the_lease).refused == {"k1"}
    assert (redis_server.entries("alerts"), leased.statuses.alerting()) == ([], {})


def test_an_alert_outlives_a_killed_redis_and_is_not_raised_again(leased, redis_server):
    publish(leased, FOG)
    redis_server.kill()
    with pytest.raises(StoreError) as error:
        leased.statuses.alerting()
    assert PASSWORD not in str(error.value)
    redis_server.start()
    assert publish(leased, [graded(at(20), 150)]).events == []
    assert (list(leased.statuses.alerting()), len(redis_server.entries("alerts"))) == (["k1"], 1)


def test_readings_are_capped_and_cannot_push_alerts_out(leased, redis_server):
    publish(leased, [graded(at(number * 10), 150) for number in range(400)])
    assert 100 <= len(redis_server.entries("readings")) <= 200
    assert len(redis_server.entries("alerts")) == 1


def test_an_alert_that_an_operator_raises_keeps_the_picture_that_they_saw(leased):
    now, policy = utc_now(), AlertPolicy()
    seems = Reading(status="unusable", reason=MOVED, frame_visibility_m=80, model="test")
    report = replace(graded(now, None), reading=seems)
    leased.statuses.publish("w1", [report], {"k1": Attachments(StoredPicture(b"jpeg", now, seems))}, folded)
    word = Acknowledgement(time=now, by="Wei")
    event = leased.statuses.amend("k1", lambda status: suspicion_confirmed(status, word, policy))
    assert leased.history.alert_picture(event.id).jpeg == b"jpeg"
    assert "An operator has confirmed fog" in cap.description(event)


def pause(camera):
    return camera.model_copy(update={"paused": True})


@pytest.mark.parametrize(
    ("withdraw", "reason"),
    [
        (lambda registry: registry.change("k1", pause, "road works"), "camera paused: road works"),
        (lambda registry: registry.remove("k1", None), "camera removed"),
    ],
)
def test_withdrawing_a_camera_records_the_end_of_its_alert_and_fences_its_worker(
    leased, redis_server, withdraw, reason
):
    publish(leased, FOG)
    withdraw(leased.registry)
    assert leased.fleet.hold("w1", ["k1"], 300) == set()
    assert publish(leased, [graded(at(20), 150), graded(at(30), 150)]).refused == {"k1"}
    assert [(each["kind"], each["reason"]) for each in redis_server.entries("alerts")] == [
        ("raised", None),
        ("cleared", reason),
    ]
    leased.registry.load({"k1": camera(paused=False)}, set())
    assert leased.fleet.hold("w1", ["k1"], 300) == {"k1"}


def test_loading_a_file_keeps_pauses_and_cameras_added_over_rest(leased):
    leased.registry.add(camera("k2", origin="api"))
    leased.registry.change("k1", pause, None)
    leased.registry.load({"k1": camera(name="New", origin="inventory")}, {"inventory", "settings"})
    assert [(each.id, each.name, each.paused) for each in leased.registry.all().values()] == [
        ("k1", "New", True),
        ("k2", None, False),
    ]
    with pytest.raises(ConflictError):
        leased.registry.add(camera("k2"))


def test_data_in_another_format_is_refused(store, redis_server):
    store.check_format()
    assert redis_server.client.getset("fogline:format", "2") == "1"
    with pytest.raises(SettingsError, match="format 2"):
        store.check_format()


def test_a_redis_that_can_lose_alerts_is_pointed_out(store, redis_server):
    assert store.durability_warnings() == []
    redis_server.client.config_set("maxmemory-policy", "allkeys-lru")
    assert store.durability_warnings() == ["Redis can lose alerts: set maxmemory-policy to noeviction"]


@pytest.mark.parametrize(
    "url",
    [
        "redis://user:hunter2/x@host",
        "redis://127.0.0.1:1?sentinel_password=hunter2",
        "redis+sentinel://:hunter2@127.0.0.1:1",
        "redis+sentinel://:hunter2@127.0.0.1:1,/fog",
        "redis+sentinel://:hunter2/x@127.0.0.1:1/fog",
    ],
)
def test_a_bad_redis_url_is_named_without_its_password(url):
    with pytest.raises(SettingsError, match="redis_url") as error:
        Store(url, Retention())
    assert "hunter2" not in str(error.value)


def test_a_lease_is_renewed_and_released_only_by_its_holder(store, redis_server):
    assert store.fleet.hold("w1", ["a"], 5) == {"a"}
    assert store.fleet.hold("w2", ["a", "b"], 500) == {"b"}
    assert redis_server.client.ttl("fogline:lease:a") <= 5
    assert store.fleet.hold("w1", ["a", "b"], 900) == {"a"}
    assert redis_server.client.ttl("fogline:lease:a") > 500
    store.fleet.release("w1", ["a", "b"])
    assert store.fleet.unleased(["a", "b"]) == ["a"]


def test_every_webhook_and_every_request_thread_can_have_two_connections(redis_server):
    pool = connect(redis_server.url).connection_pool
    held = {pool.get_connection() for _ in range(2 * (MAX_WEBHOOKS + 40))}
    pool.disconnect()
    assert len(held) == 280
