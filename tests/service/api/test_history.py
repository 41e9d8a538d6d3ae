from datetime import timedelta

import pytest

from fogline.alerts.status import dismissed
from fogline.runtime.clock import utc_now
from tests.support.past import camera, publish, rows_of, unzip

START = (utc_now() - timedelta(hours=9)).replace(minute=0, second=0, microsecond=0)
ODD_ROUTE = "=B\x00<b>"


def at(minute):
    return (START + timedelta(minutes=minute)).isoformat()


@pytest.fixture(scope="module")
def api(serve, postgres):
    """Fog at k0, k1 and k2 from minutes 0, 20 and 40. The first two alerts end after ten minutes."""
    with serve(database_url=postgres.create_database(), lease_s=300) as api:
        store = api.service.store
        for number, route in enumerate(["A7", "A7", ODD_ROUTE]):
            store.registry.add(camera(name := f"k{number}", route=route, km=number))
            for second in (0, 10, 20):
                publish(store, START + timedelta(minutes=20 * number, seconds=second), {name: 150 - second})
            if number < 2:
                end = START + timedelta(minutes=20 * number + 10)
                store.statuses.amend(name, lambda old, end=end: dismissed(old, old.watch.alert.id, end, "x"))
        yield api


@pytest.mark.parametrize(
    ("query", "cameras"),
    [
        ({}, "k2"),
        ({"route": "A7"}, ""),
        ({"camera": "k0"}, ""),
        ({"active": False}, "k2 k1 k0"),
        ({"active": False, "camera": ["k0", "k2"]}, "k2 k0"),
        ({"active": False, "route": ODD_ROUTE}, "k2"),
        ({"since": at(25)}, "k2 k1"),
        ({"until": at(20)}, "k0"),
        ({"since": at(11), "until": at(19)}, ""),
        ({"since": at(5), "until": at(6), "route": "A7"}, "k0"),
    ],
)
def test_alerts_are_filtered(api, query, cameras):
    assert [each["camera"] for each in api.get("/v1/alerts", params=query).json()] == cameras.split()


def test_pages_give_each_alert_once_though_one_changes_meanwhile(api):
    answer = api.get("/v1/alerts?active=false&limit=1")
    found = answer.json()
    api.post(f"/v1/alerts/{found[0]['id']}/acknowledge", json={"note": "a\x00b"}).raise_for_status()
    while answer.links:
        answer = api.get(answer.url.join(answer.links["next"]["url"]))
        found += answer.json()
    assert [each["camera"] for each in found] == ["k2", "k1", "k0"]
    assert api.get(f"/v1/alerts/{found[0]['id']}/events").json()[-1]["acknowledged"]["note"] == "a\x00b"


def test_old_readings_are_summaries_that_end_where_the_camera_went_blind(api):
    (summary,) = api.get("/v1/cameras/k0/readings").json()
    assert (summary["visibility_m"], summary["typical_m"], summary["until"][14:]) == (130, 130, "00:55Z")
    query = {"since": at(0), "until": at(5), "full": True}
    spans = api.get("/v1/cameras/k0/history", params=query).json()
    assert [(each["state"], each["least_m"]) for each in spans] == [
        *(("online", metres) for metres in (150, 140, 130)),
        ("stale", None),
    ]


def test_users_text_stays_text_in_the_evidence(api):
    query = {"route": ODD_ROUTE, "since": at(0), "until": at(60)}
    files = unzip(api.get("/v1/evidence.zip", params=query).raise_for_status().content)
    assert [row["route"] for row in rows_of(files["cameras.csv"])] == [f"'{ODD_ROUTE}"]
    assert b"\x00<b>" not in files["timeline.html"]


def test_a_hold_is_listed_until_it_is_released(api):
    body = {"route": "A7", "from_km": 0.5, "since": at(0), "until": at(60), "reason": "inquest"}
    hold = api.post("/v1/holds", json=body).json()
    assert (hold["cameras"], api.get("/v1/holds").json()) == (["k1"], [hold])
    assert [api.delete(f"/v1/holds/{hold['id']}").status_code for _ in range(2)] == [204, 404]


@pytest.mark.parametrize(
    ("path", "query", "status", "words"),
    [
        ("alerts", {"cameras": "k0"}, 422, "cameras"),
        ("alerts", {"since": "2027-01-01T05:00"}, 422, "timezone"),
        ("alerts", {"since": at(0), "active": True}, 422, "active cannot be true"),
        ("alerts/a%00b/events", {}, 404, "no alert"),
        ("cameras/k0/history", {"since": at(-60 * 24 * 40)}, 422, "31 days"),
        ("evidence.zip", {"camera": "k9", "since": at(0), "until": at(1)}, 404, "k9"),
        ("evidence.zip", {"route": "A8", "since": at(0), "until": at(1)}, 404, "no camera stood"),
        ("evidence.zip", {"route": "A7", "since": at(-60 * 300), "until": at(1)}, 422, "limit is 500"),
        (
            "evidence.zip",
            {"route": "A7", "since": at(0), "until": at(1), "timezone": "../x"},
            422,
            "timezone",
        ),
    ],
)
def test_a_question_that_cannot_be_answered_says_why(api, path, query, status, words):
    answer = api.get(f"/v1/{path}", params=query or None)
    assert (answer.status_code, words in answer.text) == (status, True), answer.text
