"""What operators do with alerts, against the real API and Redis."""

import pytest

from fogline.alerts.policy import AlertPolicy
from fogline.alerts.reports import Insight
from tests.support.clips import road_jpeg
from tests.support.service import metric
from tests.support.staging import stage

POLICY = AlertPolicy(raise_after_s=0)


@pytest.fixture
def camera(api, request):
    name = request.node.name[:40]
    api.post("/v1/cameras", json={"id": name, "url": "rtsp://camera.example/a"}).raise_for_status()

    def show(visibility_m, **options):
        stage(api.service.store, POLICY, name, visibility_m, road_jpeg(60), **options)
        return api.get(f"/v1/cameras/{name}").json()

    return show


@pytest.mark.parametrize(("action", "body"), [("acknowledge", {}), ("clear", {"reason": "patrol"})])
def test_stale(api, camera, action, body):
    orange, red = camera(150)["alert"], camera(40)["alert"]
    path = f"/v1/alerts/{orange['id']}/{action}"
    assert api.post(path, json=body | {"sequence": orange["sequence"]}).status_code == 409
    assert camera(40)["alert"] == red
    assert api.post(path, json=body | {"sequence": red["sequence"]}).status_code == 200


def test_two_desks_that_answer_one_alert_are_both_heard_once(api, camera):
    alert = camera(150)["alert"]
    for by, note in [("desk 1", "signs set"), ("desk 2", "patrol sent"), ("desk 2", "patrol sent")]:
        body = {"by": by, "note": note, "sequence": alert["sequence"]}
        last = api.post(f"/v1/alerts/{alert['id']}/acknowledge", json=body).raise_for_status().json()
    assert (last["sequence"], last["acknowledged"]["by"]) == (3, "desk 1")
    assert [each["note"] for each in last["notes"]] == ["patrol sent"]


def test_a_snooze_is_shown_and_lasts_until_the_fog_worsens(api, camera):
    alert = camera(150)["alert"]
    api.post(f"/v1/alerts/{alert['id']}/clear", json={"reason": "spray", "snooze_s": 600}).raise_for_status()
    snoozed, worse = camera(150), camera(40)
    assert (snoozed["alert"], snoozed["sight"], snoozed["snooze"]["below_m"]) == (None, "suspect", 200)
    assert (worse["alert"]["severity"], worse["snooze"]) == ("red", None)


def test_suspected_fog_raises_an_alert_only_when_someone_confirms_it(api, camera):
    name = camera(2000)["id"]
    assert api.post("/v1/alerts", json={"camera": name}).status_code == 409
    moved = camera(90, insight=Insight(view="moved"))
    assert (moved["alert"], moved["sight"], moved["suspected_m"]) == (None, "suspect", 90)
    raised = api.post("/v1/alerts", json={"camera": name, "by": "desk 2"}).raise_for_status().json()
    assert (raised["kind"], raised["below_m"], raised["confirmed"]) == ("raised", 100, False)
    assert camera(2000, insight=Insight(view="moved"))["alert"] == raised


def test_no_output_gives_a_figure_beyond_a_short_view(api, camera):
    short = camera(2000, sees_to_m=150)
    name = short["id"]
    [past] = api.get(f"/v1/cameras/{name}/readings?limit=1").json()
    [feature] = [each for each in api.get("/v1/cameras.geojson").json()["features"] if each["id"] == name]
    for shown in (past, feature["properties"]):
        assert (shown["visibility_m"], shown["sees_to_m"]) == (None, 150)
    assert (short["sight"], past["grade"], past["status"]) == ("short", None, "ok")
    assert (
        name in metric(api, "fogline_sees_to_meters").keys() - metric(api, "fogline_visibility_meters").keys()
    )


def test_headers_are_secret_and_do_not_follow_a_camera_to_another_host(api):
    spec = {"id": "h", "url": "http://camera.example/a", "headers": {"X-Key": "hush"}}
    assert "hush" not in api.post("/v1/cameras", json=spec).raise_for_status().text
    for url, headers in [("http://camera.example/b", {"X-Key": "hush"}), ("http://other.example/b", None)]:
        api.patch("/v1/cameras/h", json={"url": url}).raise_for_status()
        assert api.service.store.registry.get("h").headers == headers
