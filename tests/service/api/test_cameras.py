import json
from datetime import timedelta

import pytest

from fogline.alerts.policy import AlertPolicy
from fogline.alerts.reports import Attachments, StoredPicture
from fogline.alerts.status import fold
from fogline.runtime.clock import utc_now
from tests.support.reports import graded
from tests.support.service import metric
from tests.support.waiting import eventually

URL = "rtsp://cam:hunter2@camera.example/hunter2?token=hunter2"


@pytest.fixture(autouse=True)
def camera(api, redis_server):
    redis_server.client.flushall()
    assert api.post("/v1/cameras", json={"id": "k1", "url": URL, "km": 118}).status_code == 201


def show_fog(api, age_s=0, camera="k1"):
    """Publishes two foggy readings, as a worker would."""
    now = utc_now() - timedelta(seconds=age_s)
    reports = [graded(now - timedelta(seconds=10), 160, camera), graded(now, 150, camera)]
    publish(api, reports, {camera: Attachments(StoredPicture(b"jpeg", now))})


def test_a_new_camera_is_connecting_and_exports_no_visibility(api):
    (camera,) = api.get("/v1/cameras").json()
    assert (
        camera.items()
        >= {"id": "k1", "state": "connecting", "reading": None, "alert": None, "km": 118}.items()
    )
    assert (metric(api, "fogline_camera_up"), metric(api, "fogline_visibility_meters")) == ({"k1": 0}, {})
    assert api.get("/v1/cameras/k1/snapshot").status_code == api.get("/v1/cameras/k2").status_code == 404


def test_fog_shows_in_the_camera_the_alerts_the_history_and_the_metrics(api):
    show_fog(api)
    camera = api.get("/v1/cameras/k1").json()
    assert (camera["state"], camera["reading"]["visibility_m"], camera["alert"]["severity"]) == (
        "online",
        150,
        "orange",
    )
    assert api.get("/v1/alerts").json() == [camera["alert"]]
    assert [each["visibility_m"] for each in api.get("/v1/cameras/k1/readings").json()] == [160, 150]
    assert len(api.get("/v1/cameras/k1/readings", params={"since": camera["reading"]["time"]}).json()) == 1
    assert api.get("/v1/cameras/k1/snapshot").content == b"jpeg"
    names = ["visibility_meters", "visibility_grade", "alert_severity", "camera_up"]
    assert [metric(api, f"fogline_{name}")["k1"] for name in names] == [150, 3, 2, 1]
    assert metric(api, "fogline_readings_total") == {"ok": 2, "unusable": 0}


def test_with_no_worker_left_a_reading_expires_everywhere_and_its_alert_stays_unconfirmed(api, redis_server):
    show_fog(api, age_s=60)
    camera = api.get("/v1/cameras/k1").json()
    assert (camera["state"], camera["reading"], camera["alert"]["confirmed"]) == ("stale", None, False)
    assert (metric(api, "fogline_visibility_meters"), metric(api, "fogline_camera_up")) == ({}, {"k1": 0})
    assert metric(api, "fogline_alert_severity") == {"k1": 2}
    (event,) = eventually(lambda: redis_server.entries("alerts")[1:])
    assert (event["kind"], event["confirmed"]) == ("changed", False)


def test_an_alert_is_cleared_by_hand_with_a_reason(api):
    show_fog(api)
    path = f"/v1/alerts/{api.get('/v1/alerts').json()[0]['id']}/clear"
    assert api.post(path, json={"reason": " "}).status_code == 422
    event = api.post(path, json={"reason": "patrol reports clear"}).json()
    assert (event["kind"], event["reason"]) == ("cleared", "cleared by hand: patrol reports clear")
    assert (api.get("/v1/alerts").json(), api.get("/v1/alerts?active=false&limit=1").json()) == ([], [event])
    assert api.post(path, json={"reason": "again"}).status_code == 404


def test_a_camera_is_changed_paused_resumed_and_removed(api):
    show_fog(api)
    camera = api.patch("/v1/cameras/k1", json={"name": "Bridge", "interval_s": 2}).json()
    assert (camera["name"], camera["km"], camera["alert"]["kind"]) == ("Bridge", 118, "raised")
    camera = api.patch("/v1/cameras/k1", json={"paused": True, "reason": "works"}).json()
    assert (camera["state"], camera["detail"], camera["reading"]) == ("offline", "paused", None)
    assert api.get("/v1/alerts?active=false").json()[0]["reason"] == "camera paused: works"
    assert api.patch("/v1/cameras/k1", json={"paused": False}).json()["state"] == "connecting"
    assert api.delete("/v1/cameras/k1").status_code == 204
    assert (api.get("/v1/cameras").json(), metric(api, "fogline_camera_up")) == ([], {})


def test_a_stored_login_does_not_follow_a_camera_to_another_host(api):
    def login_after(url):
        api.patch("/v1/cameras/k1", json={"url": url}).raise_for_status()
        return api.service.store.registry.get("k1").login()

    assert login_after("rtsp://camera.example/other") == ("cam", "hunter2")
    assert login_after("rtsp://cam:new@camera.example/other") == ("cam", "new")
    assert login_after("rtsp://elsewhere.example/other") is None


@pytest.mark.parametrize(
    ("fields", "status", "words"),
    [
        ({"id": "k1"}, 409, "exists already"),
        ({"url": "file:///etc/hunter2"}, 422, "must start with rtsp://"),
        ({"url": "http://cam:hunter2@169.254.169.254/"}, 422, "link-local"),
        ({"password_file": "/etc/hunter2"}, 422, "password_file"),
        ({"password_env": "hunter2"}, 422, "password_env"),
        ({"origin": "settings"}, 422, "origin"),
        ({"id": "a/b"}, 422, "id"),
        ({"id": None}, 422, "id"),
        ({"roi": [0.5, 0, 0.4, 1]}, 422, "left, top, right, bottom"),
        ({"name": "x" * 100_000}, 413, "64 KiB"),
    ],
)
def test_a_bad_camera_is_refused_without_echoing_its_secrets(api, fields, status, words):
    response = api.post("/v1/cameras", json={"id": "k2", "url": URL, "password": "hunter2"} | fields)
    assert (response.status_code, words in response.text, "hunter2" in response.text) == (status, True, False)


def test_no_answer_holds_a_secret_and_an_awkward_id_stays_text(api):
    awkward = 'a"b\\c {ü},#?'
    api.post("/v1/cameras", json={"id": awkward, "url": URL}).raise_for_status()
    show_fog(api, camera=awkward)
    assert metric(api, "fogline_camera_up") == {awkward: 1, "k1": 0}
    assert not any(
        "hunter2" in api.get(path).text for path in ("/v1/cameras", "/v1/alerts", "/metrics", "/readyz")
    )


def first_alert(lines):
    for line in lines:
        if line == "event: alert":
            return json.loads(next(lines).removeprefix("data: "))
    raise AssertionError("the stream ended")


def test_events_are_streamed_and_a_client_that_comes_back_misses_no_alert(api):
    with api.stream("GET", "/v1/events") as response:
        lines = response.iter_lines()
        place = next(lines).removeprefix("id: ")
        show_fog(api)
        event = first_alert(lines)
    assert event["kind"] == "raised"
    with api.stream("GET", "/v1/events", headers={"Last-Event-ID": place}) as response:
        assert first_alert(response.iter_lines()) == event


def test_the_openapi_document_types_its_answers(api):
    document = api.get("/openapi.json").json()
    answer = document["paths"]["/v1/grade"]["post"]["responses"]["200"]["content"]["application/json"]
    assert answer["schema"]["$ref"].endswith("/Reading")
    assert {"id", "state", "reading", "alert"} <= document["components"]["schemas"]["CameraView"][
        "properties"
    ].keys()


def test_an_acknowledgement_is_one_event_and_lasts_until_the_alert_worsens(api):
    show_fog(api, age_s=20)
    (alert,) = api.get("/v1/alerts").json()
    path = f"/v1/alerts/{alert['id']}/acknowledge"
    seen = api.post(path, json={"by": "desk 2"}).json()
    assert (seen["kind"], seen["sequence"], seen["acknowledged"]["by"]) == ("changed", 2, "desk 2")
    assert api.post(path).json() == api.get("/v1/alerts").json()[0] == seen
    assert api.post("/v1/alerts/other/acknowledge").status_code == 404
    publish(api, [graded(utc_now() - timedelta(seconds=age_s), 40) for age_s in (10, 0)])
    (worse,) = api.get("/v1/alerts").json()
    assert (worse["severity"], worse["acknowledged"]) == ("red", None)
    assert [each.sequence for each in api.service.store.history.alert_events(alert["id"])] == [1, 2, 3]


@pytest.mark.parametrize(("pictured_m", "expected"), [([150, 2000], b"150"), ([2000], None)])
def test_an_alert_shows_a_picture_of_its_fog_or_none(api, pictured_m, expected):
    now, attachments = utc_now(), Attachments()
    for metres in pictured_m:
        picture = StoredPicture(b"%d" % metres, now, graded(now, metres).reading)
        attachments = attachments.followed_by(Attachments(picture))
    publish(api, [graded(now - timedelta(seconds=10), 160), graded(now, 150)], {"k1": attachments})
    (alert,) = api.get("/v1/alerts").json()
    answer = api.get(f"/v1/alerts/{alert['id']}/picture")
    assert (answer.content if answer.is_success else None) == expected
    assert json.loads(api.get("/v1/cameras/k1/snapshot").headers["Fogline-Reading"])["visibility_m"] == 2000


def publish(api, reports, attachments=None):
    store = api.service.store
    store.fleet.hold("w1", [reports[0].camera], 300)
    store.statuses.publish(
        "w1",
        reports,
        attachments or {},
        lambda status, report: fold(status, report, AlertPolicy(), utc_now()),
    )
