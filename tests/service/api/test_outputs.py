import base64
import csv
import io
import subprocess
from datetime import timedelta
from xml.etree import ElementTree

import capvalidator
import feedparser
import pytest
import standardwebhooks
from geojson_pydantic import FeatureCollection
from prometheus_client.parser import text_string_to_metric_families

from fogline.alerts.policy import AlertPolicy
from fogline.alerts.status import fold
from fogline.runtime.clock import utc_now
from tests.support.events import raised
from tests.support.receiver import Receiver
from tests.support.reports import graded
from tests.support.servers import free_port, program
from tests.support.service import metric
from tests.support.waiting import eventually
from tests.support.web import Reply

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()
ODD_ID = '=雾"\\'
PLACE = {"name": 'a "bridge"\n', "route": "G42", "km": 9.5, "latitude": 31.5, "longitude": 120.25}


@pytest.fixture(scope="module")
def receiver():
    with Receiver() as server:
        yield server


@pytest.fixture(scope="module")
def api(serve, receiver):
    webhooks = {
        "hub": {"url": receiver.url, "secret": SECRET, "format": "cap"},
        "dead": {"url": f"http://127.0.0.1:{free_port()}/t0ken", "secret": SECRET},
    }
    with serve(webhooks=webhooks) as client:
        yield client


def foggy(api, camera, age_s=0, **place):
    """Adds a camera and publishes fog on it, as a worker would. Gives the alert's id."""
    api.post("/v1/cameras", json={"id": camera, "url": "rtsp://127.0.0.1/t0ken"} | place).raise_for_status()
    store, now = api.service.store, utc_now() - timedelta(seconds=age_s)
    reports = [graded(now - timedelta(seconds=10), 150, camera), graded(now, 150, camera)]
    store.fleet.hold("test", [camera], 60)
    published = store.statuses.publish("test", reports, {}, lambda *step: fold(*step, AlertPolicy(), now))
    return published.events[0].id


def cap_field(text, name):
    assert capvalidator.check_schema(text).passed
    return ElementTree.fromstring(text).findtext(f".//{{*}}{name}")


def test_an_alerts_life_is_the_same_by_rest_feed_and_webhook(api, receiver):
    alert_id = foggy(api, "k1", **PLACE)
    path = f"/v1/alerts/{alert_id}/cap"
    first = api.get(path)
    assert first.headers["content-type"] == "application/cap+xml"
    api.post(f"/v1/alerts/{alert_id}/acknowledge", json={"by": "Wei", "note": "Wei"}).raise_for_status()
    api.post(f"/v1/alerts/{alert_id}/clear", json={"reason": "Wei says so"}).raise_for_status()

    messages = [api.get(path, params={"sequence": sequence}).content for sequence in (1, 2, 3)]
    assert [cap_field(each, "msgType") for each in messages] == ["Alert", "Update", "Cancel"]
    assert messages[0] == first.content
    assert b"Wei" not in b"".join(messages)
    assert api.get(path + "?sequence=4").status_code == api.get("/v1/alerts/none/cap").status_code == 404

    feed = feedparser.parse(api.get("/v1/alerts.atom").content)
    (entry,) = [each for each in feed.entries if alert_id in each.links[0].href]
    assert (feed.version, feed.bozo) == ("atom10", False)
    assert api.get(entry.links[0].href).content == api.get(path).content == messages[2]

    def posts():
        return [post for post in receiver.posts if alert_id.encode() in post.body]

    eventually(lambda: len(posts()) == 3)
    assert [post.body for post in posts()] == messages
    standardwebhooks.Webhook(SECRET).verify(*posts()[0], json_parse=False)
    assert metric(api, "fogline_webhook_delay_seconds")["dead"] > 0
    assert 'fogline_webhook_attempts_total{result="delivered",webhook="dead"} 0.0' in api.get("/metrics").text


def test_an_alert_in_force_has_a_message_even_once_its_events_are_gone(api, redis_server):
    alert_id = foggy(api, "long")
    redis_server.client.xtrim("fogline:alerts", 0, approximate=False)
    redis_server.client.delete(*redis_server.client.keys(f"*{alert_id}"))
    assert cap_field(api.get(f"/v1/alerts/{alert_id}/cap").content, "areaDesc") == "long"
    assert alert_id in api.get("/v1/alerts.atom").text


def test_a_past_message_outlasts_an_edit_and_the_removal_of_its_camera(api, receiver):
    alert_id = foggy(api, "simulated-but-real", **PLACE)
    path = f"/v1/alerts/{alert_id}/cap"
    first = api.get(path).content
    assert cap_field(first, "status") == "Actual"
    edit = {"name": "Elsewhere", "km": 77, "latitude": 40, "simulated": True}
    api.patch("/v1/cameras/simulated-but-real", json=edit).raise_for_status()
    assert api.get(path).content == first
    assert "Elsewhere" not in api.get("/v1/alerts.atom").text
    api.delete("/v1/cameras/simulated-but-real").raise_for_status()
    assert api.get(path, params={"sequence": 1}).content == first
    cancel = api.get(path).content
    assert [cap_field(cancel, name) for name in ("areaDesc", "status")] == ["G42 km 77, Elsewhere", "Test"]


@pytest.mark.parametrize(("camera", "status"), [("old", "Actual"), ("simulated-km4", "Test")])
def test_an_event_stored_with_no_place_keeps_the_message_it_had(api, redis_server, camera, status):
    api.post(
        "/v1/cameras", json={"id": camera, "url": "rtsp://127.0.0.1/a", "name": "Ford"}
    ).raise_for_status()
    event = raised(camera)
    redis_server.client.xadd("fogline:alerts", {"data": event.model_dump_json()})
    first = api.get(f"/v1/alerts/{event.id}/cap").content
    assert [cap_field(first, name) for name in ("areaDesc", "status")] == ["Ford", status]
    api.patch(f"/v1/cameras/{camera}", json={"name": "Bridge"}).raise_for_status()
    api.delete(f"/v1/cameras/{camera}").raise_for_status()
    assert api.get(f"/v1/alerts/{event.id}/cap").content == first


def test_a_refused_event_is_shown_and_can_be_resent_or_discarded(api, receiver, monkeypatch):
    monkeypatch.setattr(
        receiver, "answer", lambda post: Reply(status=422 if b"unknown-" in post.body else 200)
    )
    ids = [foggy(api, camera) for camera in ("unknown-1", "unknown-2", "known")]
    eventually(lambda: ids[2].encode() in receiver.posts[-1].body if receiver.posts else None)
    path = "/v1/webhooks/hub/set-aside"
    first, second = api.get(path).json()
    assert [(each["event"]["id"], each["cause"]) for each in (first, second)] == [
        (alert_id, "it answers 422") for alert_id in ids[:2]
    ]
    assert {each["name"]: each["set_aside"] for each in api.get("/v1/webhooks").json()} == {
        "hub": 2,
        "dead": 0,
    }
    assert "set aside: 2" in api.get("/readyz").text
    assert "set aside: 2" in api.get("/console/overview").text

    resend = f"{path}/{first['id']}/resend"
    assert api.post(resend).json() == {"delivered": False, "detail": "it answers 422"}
    refused = receiver.posts[-1]
    monkeypatch.undo()
    assert api.post(resend).json() == {"delivered": True, "detail": None}
    assert (receiver.posts[-1].body, receiver.posts[-1].headers["webhook-id"]) == (
        refused.body,
        f"{ids[0]}_1",
    )
    assert api.delete(f"{path}/{second['id']}").status_code == 204
    assert api.get(path).json() == []
    rows = api.get("/v1/audit?target=hub&limit=3").json()
    assert [row["action"] for row in rows] == ["webhook.discard", "webhook.resend", "webhook.resend"]
    assert "set aside" not in api.get("/readyz").text
    assert api.post(resend).status_code == api.get("/v1/webhooks/other/set-aside").status_code == 404
    assert api.post(f"{path}/+/resend").status_code == 422


def test_a_webhook_can_be_tried_without_fog(api, receiver):
    assert api.post("/v1/webhooks/hub/test").json() == {"delivered": True, "detail": None}
    (trial,) = [post for post in receiver.posts if post.headers["webhook-id"].startswith("test-")]
    assert cap_field(trial.body, "status") == "Test"
    failed = api.post("/v1/webhooks/dead/test")
    assert failed.json()["detail"].startswith("it cannot be reached")
    assert "t0ken" not in failed.text
    assert api.post("/v1/webhooks/other/test").status_code == 404


def test_geojson_has_longitude_first_and_no_expired_reading(api):
    foggy(api, "placed", **PLACE)
    foggy(api, "stale", age_s=60, latitude=1)
    answer = api.get("/v1/cameras.geojson")
    features = {each.id: each for each in FeatureCollection.model_validate_json(answer.content).features}
    placed, stale = features["placed"], features["stale"]
    assert answer.headers["content-type"] == "application/geo+json"
    assert (placed.geometry.coordinates, stale.geometry) == ((120.25, 31.5), None)
    shown = ("state", "visibility_m", "alert_severity", "alert_confirmed")
    assert [placed.properties[name] for name in shown] == ["online", 150, "orange", True]
    assert [stale.properties[name] for name in shown] == ["stale", None, "orange", False]
    assert "t0ken" not in answer.text


def test_an_odd_id_stays_text_in_the_csv_and_the_metrics(api):
    foggy(api, ODD_ID, **PLACE)
    answer = api.get(f"/v1/cameras/{ODD_ID}/readings.csv")
    rows = list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"))))
    assert [(row["camera"], row["visibility_m"], row["reason"]) for row in rows] == [
        (f"'{ODD_ID}", "150", "")
    ] * 2
    later = api.get(f"/v1/cameras/{ODD_ID}/readings.csv", params={"since": rows[1]["time"]})
    assert len(later.text.splitlines()) == 2
    assert api.get("/v1/cameras/none/readings.csv").status_code == 404

    text = api.get("/metrics").text
    subprocess.run([program("promtool"), "check", "metrics"], input=text.encode(), check=True)
    (info,) = [each for each in text_string_to_metric_families(text) if each.name == "fogline_camera_info"]
    (labels,) = [sample.labels for sample in info.samples if sample.labels["camera"] == ODD_ID]
    assert labels.items() >= {"name": PLACE["name"], "route": "G42", "km": "9.5"}.items()
